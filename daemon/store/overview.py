"""What the report reads: the mail that lies in Junk, and how arrivals fared."""

from dataclasses import dataclass

from junkd.daemon.store.database import Sql


@dataclass(frozen=True)
class InJunk:
    """A message that lies in Junk, or that junkd set aside or flagged."""

    fingerprint: str
    account: str
    folder: str
    dated_at: float
    filed: bool
    """junkd put it there, or flagged it, so `undo` can take it back."""
    copy_id: int


@dataclass(frozen=True)
class Arrival:
    """How one new message fared."""

    at: float
    score: float
    in_junk: bool
    """It came straight to Junk."""
    filed: bool
    missed: bool
    rescued: bool


def mail_in_junk(sql: Sql) -> list[InJunk]:
    """Newest first, with what junkd set aside or flagged, and without what the user called junk."""
    rows = sql.execute(
        """SELECT c.fingerprint, c.account, c.folder, dated_at, c.origin != 'moved' AND coalesce((
                SELECT purpose NOT IN ('undo', 'return') AND target = c.folder FROM filings
                WHERE copy = c.id AND state = 'done' ORDER BY id DESC), 0), c.id
        FROM copies c JOIN folders f ON f.account = c.account AND f.name = c.folder
        JOIN messages m ON m.fingerprint = c.fingerprint
        WHERE gone_at IS NULL AND (role IN ('junk', 'unsure') OR (role = 'inbox' AND was_junk))
            AND NOT EXISTS (SELECT 1 FROM verdicts v WHERE v.fingerprint = c.fingerprint AND junk)
        ORDER BY dated_at DESC, c.id DESC"""
    )
    return [InJunk(*row) for row in rows]


def count_unscored_in_junk(sql: Sql) -> int:
    """How much of the mail there junkd knows by its headers alone."""
    (count,) = sql.execute(
        """SELECT count(*) FROM copies c
        JOIN folders f ON f.account = c.account AND f.name = c.folder
        WHERE gone_at IS NULL AND role IN ('junk', 'unsure') AND fingerprint IS NULL"""
    ).fetchone()
    return int(count)


def arrivals_since(sql: Sql, since: float) -> list[Arrival]:
    """Missed and rescued mean what they mean in `status`."""
    rows = sql.execute(
        """SELECT at, score, place = 'junk', action IN ('filed', 'flagged'),
            place = 'inbox' AND verdict != 'junk' AND junk IS 1,
            action IN ('filed', 'flagged') AND junk IS 0
        FROM arrivals a LEFT JOIN examples e
            ON e.fingerprint = a.fingerprint AND evidence = 'verdict'
        WHERE place != 'sweep' AND at >= ? ORDER BY at""",
        [since],
    )
    return [Arrival(at, score, *map(bool, marks)) for at, score, *marks in rows]
