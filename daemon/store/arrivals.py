"""The score that each message got when it came, and what junkd did about it."""

from dataclasses import dataclass
from enum import StrEnum

from junkd.daemon.policy.facts import Copy
from junkd.daemon.policy.verdicts import Reason
from junkd.daemon.store.database import Sql


class Place(StrEnum):
    """Where the message was when it was scored. The values are stored."""

    INBOX = "inbox"
    JUNK = "junk"
    SWEEP = "sweep"


class Action(StrEnum):
    """The values are stored."""

    LEFT = "left"
    FILED = "filed"
    FLAGGED = "flagged"
    SET_ASIDE = "set-aside"
    RETURNED = "returned"
    SWEPT = "swept"
    HELD = "held"
    """The brake is on."""
    WATCHED = "watched"
    """It would have been filed, but the account is only watched."""
    NOT_NEW = "not-new"
    """It would have been filed, but it was read, handled or rescued."""


@dataclass(frozen=True)
class Decision:
    score: float
    probability: float
    surely_good: bool
    verdict: str
    reason: Reason


class Arrivals:
    def __init__(self, sql: Sql) -> None:
        self._sql = sql

    def record(
        self,
        account: str,
        copy: Copy,
        place: Place,
        decision: Decision,
        now: float,
    ) -> None:
        """Mail that is judged again, as after a pause, keeps its first score."""
        self._sql.execute(
            """INSERT INTO arrivals VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET verdict = excluded.verdict, reason = excluded.reason""",
            [
                *(now, account, copy.id, copy.fingerprint, place),
                *(decision.score, decision.probability, decision.surely_good),
                *(decision.verdict, decision.reason, Action.LEFT),
            ],
        )

    def set_action(self, copy_id: int, place: Place, action: Action) -> None:
        query = "UPDATE arrivals SET action = ? WHERE copy = ? AND place = ?"
        self._sql.execute(query, [action, copy_id, place])

    def decision(self, copy_id: int) -> Decision | None:
        row = self._sql.execute(
            """SELECT score, probability, surely_good, verdict, reason FROM arrivals
            WHERE copy = ? ORDER BY id DESC""",
            [copy_id],
        ).fetchone()
        return Decision(row[0], row[1], bool(row[2]), row[3], Reason(row[4])) if row else None

    def held(self, account: str) -> set[int]:
        """The copies that wait for the brake."""
        rows = self._sql.execute(
            """SELECT copies.id FROM copies JOIN arrivals ON arrivals.copy = copies.id
            WHERE copies.account = ? AND due = 'judge' AND +gone_at IS NULL AND action = ?""",
            [account, Action.HELD],
        )
        return {copy_id for (copy_id,) in rows}

    def latest(self, account: str, limit: int) -> list[tuple[int, bool]]:
        """The id of each arrival in the inbox, and whether the model took it for junk."""
        rows = self._sql.execute(
            """SELECT id, verdict = 'junk' FROM arrivals WHERE account = ? AND place = 'inbox'
            AND reason = 'model' ORDER BY id DESC LIMIT ?""",
            [account, limit],
        )
        return rows.fetchall()[::-1]

    def tally(self, since: float) -> tuple[int, int, int, int]:
        """Arrivals in the inbox since then: all, filed, and the user's corrections of each kind."""
        arrivals, filed, missed, rescued = self._sql.execute(
            """SELECT count(*), total(action IN ('filed', 'flagged')),
                total(verdict != 'junk' AND junk = 1),
                total(action IN ('filed', 'flagged') AND junk = 0)
            FROM arrivals a LEFT JOIN examples e
                ON e.fingerprint = a.fingerprint AND evidence = 'verdict'
            WHERE place = 'inbox' AND at >= ?""",
            [since],
        ).fetchone()
        return arrivals, int(filed), int(missed), int(rescued)
