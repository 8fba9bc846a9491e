"""Which arrivals came in a flood. A flood is named by the time at which junkd noticed it."""

from collections.abc import Iterable
from itertools import takewhile

from junkd.daemon.policy.floods import Delivery
from junkd.daemon.store.copies import DATED_AT
from junkd.daemon.store.database import Tables
from junkd.models.mail.domains import address_host

_MOST_RECENT = 500


class Floods(Tables):
    """Queries for policy/floods.py."""

    def recent(self, account: str, since: float) -> list[Delivery]:
        """The latest arrivals that were judged since then, the newest first."""
        rows = self._sql.execute(
            f"""SELECT at, a.id, {DATED_AT}, sender, flood,
                verdict = 'junk' OR known_sender OR answers_user OR EXISTS (
                    SELECT 1 FROM journeys p CROSS JOIN journeys o USING (domain, address)
                    CROSS JOIN examples e ON e.fingerprint = o.fingerprint AND e.junk = 0
                    WHERE p.fingerprint = a.fingerprint)
            FROM arrivals a NOT INDEXED CROSS JOIN copies c ON c.id = copy
            CROSS JOIN messages m ON m.fingerprint = a.fingerprint
            WHERE a.account = ? AND place != 'sweep' ORDER BY a.id DESC LIMIT {_MOST_RECENT}""",
            [account],
        )
        return [
            Delivery(number, delivered_at, "" if known else address_host(sender), flood)
            for _, number, delivered_at, sender, flood, known in takewhile(
                lambda row: row[0] >= since, rows
            )
        ]

    def count_arrivals(self, account: str, since: float, until: float) -> int:
        query = "SELECT count(*) FROM arrivals WHERE account = ? AND at BETWEEN ? AND ?"
        return int(self._sql.execute(query, [account, since, until]).fetchone()[0])

    def add(self, deliveries: Iterable[Delivery], flood: float) -> None:
        for each in deliveries:
            self._sql.execute("UPDATE arrivals SET flood = ? WHERE id = ?", [flood, each.number])

    def of(self, copy_id: int) -> float | None:
        (flood,) = self._sql.execute(
            "SELECT max(flood) FROM arrivals WHERE copy = ?", [copy_id]
        ).fetchone()
        return None if flood is None else float(flood)

    def latest(self, account: str) -> float | None:
        query = "SELECT max(flood) FROM arrivals WHERE account = ? AND flood IS NOT NULL"
        (flood,) = self._sql.execute(query, [account]).fetchone()
        return None if flood is None else float(flood)

    def mail(self, account: str, flood: float) -> list[tuple[str, str, float]]:
        """Fingerprint, present folder and time of delivery, oldest first."""
        return self._sql.execute(
            f"""SELECT a.fingerprint, c.folder, {DATED_AT} FROM arrivals a
            JOIN copies c ON c.id = copy WHERE a.account = ? AND flood = ?
            GROUP BY copy ORDER BY 3""",
            [account, flood],
        ).fetchall()

    def has_taught(self, account: str, flood: float) -> bool:
        """Whether the user has junked any of it."""
        query = """SELECT 1 FROM arrivals JOIN verdicts USING (fingerprint)
            WHERE account = ? AND flood = ? AND junk"""
        return self._exists(query, [account, flood])
