"""The score that each message got when it came, and what junkd did about it."""

from junkd.daemon.policy.facts import Copy
from junkd.daemon.policy.filing import Action, Place
from junkd.daemon.policy.verdicts import Decision, Reason
from junkd.daemon.store.database import Tables


class Arrivals(Tables):
    """One row for each copy and place in which it was judged."""

    def record(
        self,
        account: str,
        copy: Copy,
        place: Place,
        decision: Decision,
        now: float,
    ) -> None:
        """Mail that is judged again, as after a pause, keeps its first score."""
        if place is Place.SWEEP:  # a copy belongs to its latest sweep
            self._sql.execute("DELETE FROM arrivals WHERE copy = ? AND place = ?", [copy.id, place])
        self._sql.execute(
            """INSERT INTO arrivals VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)
            ON CONFLICT DO UPDATE SET verdict = excluded.verdict, reason = excluded.reason,
                folder = excluded.folder""",
            [
                *(now, account, copy.id, copy.fingerprint, place),
                *(decision.score, decision.probability, decision.surely_good),
                *(decision.verdict, decision.reason, Action.LEFT, copy.folder),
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

    def score(self, fingerprint: str) -> float:
        """Of a message that has been judged."""
        query = "SELECT score FROM arrivals WHERE fingerprint = ?"
        return float(self._sql.execute(query, [fingerprint]).fetchone()[0])

    def held(self, account: str) -> set[int]:
        """The copies that wait for the brake."""
        rows = self._sql.execute(
            """SELECT copies.id FROM copies JOIN arrivals ON arrivals.copy = copies.id
            WHERE copies.account = ? AND due = 'judge' AND +gone_at IS NULL AND action = ?""",
            [account, Action.HELD],
        )
        return {copy_id for (copy_id,) in rows}

    def verdicts_on_wave(self, account: str, after: int) -> list[bool]:
        """Whether the user junked, or else rescued, what the model has called junk since then."""
        rows = self._sql.execute(
            """SELECT junk FROM arrivals JOIN verdicts USING (fingerprint) WHERE account = ?
            AND place = 'inbox' AND id > ? AND verdict = 'junk' AND withheld IS NULL""",
            [account, after],
        )
        return [bool(junk) for (junk,) in rows]

    def latest(self, account: str, limit: int) -> list[tuple[int, bool]]:
        """The id of each arrival in the inbox, and whether the model took it for junk."""
        rows = self._sql.execute(
            """SELECT id, verdict = 'junk' FROM arrivals WHERE account = ? AND place = 'inbox'
            AND reason = 'model' ORDER BY id DESC LIMIT ?""",
            [account, limit],
        )
        return rows.fetchall()[::-1]

    def spam_filed(self, limit: int) -> list[bool]:
        """Of the latest spam in the inbox, oldest first, whether the model took it for junk."""
        rows = self._sql.execute(
            """SELECT a.verdict = 'junk' FROM arrivals a LEFT JOIN verdicts v USING (fingerprint)
            WHERE place = 'inbox' AND reason = 'model'
                AND CASE WHEN a.verdict = 'junk' THEN v.junk IS NOT 0 OR v.withheld IS NOT NULL
                    ELSE v.junk AND v.withheld IS NULL END
            ORDER BY a.id DESC LIMIT ?""",
            [limit],
        )
        return [bool(caught) for (caught,) in rows][::-1]

    def last_sweep(self) -> set[int]:
        """The copies of the last sweep that has not been undone. They share one time."""
        rows = self._sql.execute(
            """WITH swept AS (
                SELECT copy, at FROM arrivals a WHERE place = 'sweep' AND 'sweep' = (
                    SELECT purpose FROM filings f WHERE f.copy = a.copy ORDER BY id DESC))
            SELECT copy FROM swept WHERE at = (SELECT max(at) FROM swept)"""
        )
        return {copy_id for (copy_id,) in rows}
