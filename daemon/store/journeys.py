"""How each stored message reached the mailbox."""

from collections import Counter
from collections.abc import Iterator

import msgspec

from junkd.daemon.policy.journeys import Journey, Witness
from junkd.daemon.store.database import Sql, Tables

_LABELLED = """journeys p LEFT JOIN examples e USING (fingerprint)
    LEFT JOIN verdicts v USING (fingerprint)"""
_GOOD = "(e.junk = 0 AND v.junk IS NOT 1 OR v.junk = 0 AND v.stands)"
_MOST_WITNESS_ROWS = 2_000


def save_journey(sql: Sql, fingerprint: str, journey: Journey, *, anew: bool = False) -> None:
    """Unless `anew`, the first stays, as the first extract does."""
    sql.execute(
        f"""INSERT OR {"REPLACE" if anew else "IGNORE"} INTO journeys
        SELECT fingerprint, dated_at, ?, ?, ?, ?, ?, ? FROM messages WHERE fingerprint = ?""",
        [
            *(journey.server, journey.domain, journey.address, journey.way, journey.forwarder),
            *(msgspec.msgpack.encode(journey.marks), fingerprint),
        ],
    )


class Journeys(Tables):
    """Queries for policy/journeys.py."""

    def missing(self) -> list[str]:
        """The messages that an earlier release stored, with their extracts."""
        rows = self._sql.execute(
            """SELECT fingerprint FROM messages WHERE fingerprint IN (
                SELECT fingerprint FROM messages EXCEPT SELECT fingerprint FROM journeys)
            AND length(extract) > 0"""
        )
        return [fingerprint for (fingerprint,) in rows]

    def witnesses(self, server: int, account: str | None) -> Iterator[Witness]:
        """The good examples that came through a server, the latest first.

        Files belong to no account, so they count for each, and all accounts count for them.
        """
        rows = self._sql.execute(
            f"""SELECT domain, marks, p.dated_at, evidence = 'kept' FROM journeys p
            CROSS JOIN examples e USING (fingerprint) CROSS JOIN messages m USING (fingerprint)
            WHERE server = ? AND e.junk = 0 AND coalesce(m.account = ?, 1)
            ORDER BY p.dated_at DESC LIMIT {_MOST_WITNESS_ROWS}""",
            [server, account],
        )
        for domain, marks, dated_at, kept in rows:
            yield Witness(domain, msgspec.msgpack.decode(marks), dated_at, bool(kept))

    def good_ways(self, journey: Journey, *, whole_domain: bool) -> Counter[int]:
        """How many good messages of the same address, or domain, came in each way."""
        rows = self._sql.execute(
            f"""SELECT way, count(*) FROM {_LABELLED}
            WHERE domain = ? AND (address = ? OR ?) AND {_GOOD} GROUP BY way""",
            [journey.domain, journey.address, whole_domain],
        )
        return Counter(dict(rows))

    def ways_before(self, journey: Journey, time: float) -> set[int]:
        """The ways of what the address had sent by then, but for what the user junked."""
        rows = self._sql.execute(
            f"""SELECT DISTINCT way FROM {_LABELLED}
            WHERE domain = ? AND address = ? AND dated_at <= ? AND v.junk IS NOT 1""",
            [journey.domain, journey.address, time],
        )
        return {way for (way,) in rows}

    def has_brought_good_mail(self, forwarder: int) -> bool:
        query = f"SELECT 1 FROM {_LABELLED} WHERE forwarder = ? AND {_GOOD}"
        return self._exists(query, [forwarder])
