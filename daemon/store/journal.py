"""Decisions, lessons and undone filings as one history."""

from collections.abc import Iterator
from dataclasses import dataclass

from junkd.daemon.store.database import Sql


@dataclass(frozen=True)
class Entry:
    """One line of the history."""

    at: float
    event: str
    """decision, lesson or undo."""
    fingerprint: str
    account: str | None
    verdict: str | None
    """None for an undo, and for a lesson that was withdrawn."""
    reason: str | None
    """Who had the last word in a decision, or what caused a lesson."""
    action: str | None
    place: str | None
    folder: str | None
    score: float | None
    probability: float | None
    evidence: str | None
    withheld: str | None
    """Why the model did not learn from a lesson."""
    sender: str
    subject: str


@dataclass(frozen=True)
class Search:
    """Which entries are wanted."""

    since: float | None = None
    until: float | None = None
    account: str | None = None
    verdict: str | None = None
    fingerprint: str | None = None
    sender: str = ""
    subject: str = ""


_EVENTS = """
    SELECT at, 'decision' AS event, fingerprint, account, verdict, reason, action, place, folder,
        score, probability, NULL AS evidence, NULL AS withheld, id AS number FROM arrivals
    UNION ALL SELECT at, 'lesson', fingerprint, account,
        CASE junk WHEN 1 THEN 'junk' WHEN 0 THEN 'not-junk' END, cause, NULL, NULL, NULL,
        NULL, NULL, evidence, withheld, number FROM lessons
    UNION ALL SELECT at, 'undo', fingerprint, account, NULL, NULL, NULL, NULL, NULL,
        NULL, NULL, NULL, NULL, id FROM filings WHERE purpose = 'undo' AND state = 'done'"""


def newest_entries(sql: Sql, search: Search) -> Iterator[Entry]:
    tests = {
        "at >= ?": search.since,
        "at < ?": search.until,
        "e.account = ?": search.account,
        "verdict = ?": search.verdict,
        "fingerprint = ?": search.fingerprint,
    }
    wanted = {test: value for test, value in tests.items() if value is not None}
    rows = sql.execute(
        f"""SELECT at, event, fingerprint, e.account, verdict, reason, action, place, folder,
            score, probability, evidence, withheld, sender, subject
        FROM ({_EVENTS}) e JOIN messages USING (fingerprint) WHERE {" AND ".join(wanted) or 1}
        ORDER BY at DESC, event DESC, number DESC""",
        list(wanted.values()),
    )
    # SQLite folds the case of ASCII letters only.
    sender, subject = search.sender.strip().casefold(), search.subject.strip().casefold()
    for entry in (Entry(*row) for row in rows):
        if sender in entry.sender.casefold() and subject in entry.subject.casefold():
            yield entry


def held_lessons(sql: Sql) -> list[Entry]:
    """The lesson behind each example, and each last lesson that was withheld. Oldest first."""
    rows = sql.execute(
        """WITH held AS (
            SELECT fingerprint, junk, evidence, lesson FROM examples WHERE junk IS NOT NULL
            UNION ALL SELECT fingerprint, junk, evidence, max(number) FROM lessons
                GROUP BY fingerprint HAVING withheld IS NOT NULL)
        SELECT coalesce(at, stored_at), 'lesson', held.fingerprint, l.account,
            CASE held.junk WHEN 1 THEN 'junk' ELSE 'not-junk' END, cause, NULL, NULL, NULL, NULL,
            NULL, held.evidence, withheld, sender, subject
        FROM held JOIN messages USING (fingerprint) LEFT JOIN lessons l ON number = lesson
        ORDER BY lesson"""
    )
    return [Entry(*row) for row in rows]
