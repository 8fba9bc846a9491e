"""The user's word on messages and senders: verdicts, and the rules of `allow` and `block`."""

from collections.abc import Collection
from dataclasses import astuple, dataclass

from junkd.daemon.policy.facts import DAY
from junkd.daemon.policy.standing import Precedent, Traits, standing
from junkd.daemon.policy.verdicts import Reason, SenderLists
from junkd.daemon.policy.weighing import Weight, Withheld
from junkd.daemon.store.database import Sql

RETURN_SECONDS = 30 * DAY
"""How far back mail comes out of the provider's Junk when its sender is allowed or rescued."""

_TRAITS = "t.sender, t.newsletter, t.list_id, t.text"
_PRECEDENTS = 100
_RECENT_TIDYINGS = 6


@dataclass(frozen=True)
class SenderRule:
    """An address or domain that is allowed or blocked."""

    name: str
    allow: bool
    since: float
    by_moves: bool = False
    """The user's moves made it. A block of this kind covers only the newsletter."""


class Verdicts:
    """The user's latest word on each message, whether or not the model learned from it."""

    def __init__(self, sql: Sql) -> None:
        self._sql = sql

    def record(self, fingerprint: str, junk: bool, lesson: int, weight: Weight, now: float) -> None:
        self._sql.execute(
            "INSERT OR REPLACE INTO verdicts VALUES (?, ?, ?, ?, ?, ?)",
            [fingerprint, junk, lesson, now, weight.withheld, weight.stands],
        )

    def get(self, fingerprint: str) -> tuple[bool, Weight] | None:
        query = "SELECT junk, withheld, stands FROM verdicts WHERE fingerprint = ?"
        row = self._sql.execute(query, [fingerprint]).fetchone()
        return (bool(row[0]), Weight(row[1] and Withheld(row[1]), bool(row[2]))) if row else None

    def withheld_since(self, since: float) -> list[tuple[str, Withheld, float]]:
        """Fingerprint, reason and time, oldest first."""
        rows = self._sql.execute(
            """SELECT fingerprint, withheld, at FROM verdicts
            WHERE withheld IS NOT NULL AND at >= ? ORDER BY lesson""",
            [since],
        )
        return [(fingerprint, Withheld(withheld), at) for fingerprint, withheld, at in rows]

    def standing(self, traits: Traits) -> Reason | None:
        """Tidying says nothing of a sender, so it is left out."""
        rows = self._sql.execute(
            f"""SELECT {_TRAITS}, junk, stands FROM traits t JOIN verdicts USING (fingerprint)
            WHERE (t.sender = ? OR t.newsletter = ? OR t.list_id = ? OR t.text = ?)
                AND withheld IS NOT 'tidying' ORDER BY lesson DESC LIMIT {_PRECEDENTS}""",
            astuple(traits),
        )
        precedents = [Precedent(Traits(*row[:4]), bool(row[4]), bool(row[5])) for row in rows]
        good_text = bool(precedents and self._good("text", traits.text, ()))
        return standing(traits, precedents, good_text)

    def is_familiar(self, traits: Traits, apart_from: Collection[str]) -> bool:
        """Whether the sender has other good mail, or is the one whom the user keeps taking out
        of Junk."""
        if self._good("sender", traits.sender, apart_from):
            return True
        rows = self._sql.execute(
            """SELECT fingerprint, t.sender FROM verdicts JOIN traits t USING (fingerprint)
            WHERE withheld = 'tidying' ORDER BY lesson DESC LIMIT ?""",
            [_RECENT_TIDYINGS],
        )
        tidied = [sender for fingerprint, sender in rows if fingerprint not in apart_from]
        return bool(traits.sender and tidied) and 2 * tidied.count(traits.sender) >= len(tidied)

    def is_subscribed(self, traits: Traits, fingerprint: str) -> bool:
        """Whether another issue of this newsletter was good, or was junked as a newsletter."""
        return bool(
            self._sql.execute(
                """SELECT 1 FROM traits t LEFT JOIN examples e USING (fingerprint)
                LEFT JOIN verdicts v USING (fingerprint)
                WHERE (t.newsletter = ? OR t.list_id = ?) AND fingerprint != ?
                    AND (e.junk = 0 OR v.withheld = 'newsletter')""",
                [traits.newsletter, traits.list_id, fingerprint],
            ).fetchone()
        )

    def _good(self, trait: str, value: int | None, apart_from: Collection[str]) -> bool:
        """A message that the user has junked, or is about to, does not count."""
        rows = self._sql.execute(
            f"""SELECT fingerprint FROM traits t JOIN examples e USING (fingerprint)
            LEFT JOIN verdicts v USING (fingerprint)
            WHERE t.{trait} = ? AND e.junk = 0 AND v.junk IS NOT 1""",
            [value],
        )
        return any(fingerprint not in apart_from for (fingerprint,) in rows)


class Senders:
    """Rules for senders. A name is an address or a domain, in lower case."""

    def __init__(self, sql: Sql, verdicts: Verdicts) -> None:
        self._sql = sql
        self._verdicts = verdicts

    def set(self, name: str, allow: bool, now: float) -> None:
        self._sql.execute("INSERT OR REPLACE INTO senders VALUES (?, ?, ?)", [name, allow, now])
        if allow:
            self.look_again_in_junk([name], now)

    def remove(self, name: str, allow: bool) -> bool:
        """Whether there was such a rule. One that moves made is lifted too."""
        covers = SenderLists([name], []).find
        by_moves = any(rule.allow == allow and covers(rule.name) for rule in self._from_moves())
        rows = self._sql.execute(
            """SELECT fingerprint, sender FROM verdicts JOIN messages USING (fingerprint)
            WHERE stands AND junk != ?""",
            [allow],
        )
        for lifted in [fingerprint for fingerprint, sender in rows if covers(sender)]:
            self._sql.execute("UPDATE verdicts SET stands = 0 WHERE fingerprint = ?", [lifted])
        query = "DELETE FROM senders WHERE name = ? AND allow = ?"
        return bool(self._sql.execute(query, [name, allow]).rowcount) or by_moves

    def typed(self) -> list[SenderRule]:
        rows = self._sql.execute("SELECT name, allow, since FROM senders ORDER BY since")
        return [SenderRule(name, bool(allow), since) for name, allow, since in rows]

    def rules(self) -> list[SenderRule]:
        return self.typed() + self._from_moves()

    def look_again_in_junk(self, names: Collection[str], now: float) -> None:
        """Have these senders' mail that the provider put in Junk judged again."""
        if not names:
            return
        covers = SenderLists(names, []).find
        rows = self._sql.execute(
            """SELECT copy, sender FROM arrivals JOIN messages USING (fingerprint)
            WHERE place = 'junk' AND at > ?""",
            [now - RETURN_SECONDS],
        )
        for copy_id in [copy_id for copy_id, sender in rows if covers(sender)]:
            self._sql.execute(
                """UPDATE copies SET due = 'judge'
                WHERE id = ? AND due IS NULL AND gone_at IS NULL AND origin = 'delivered'""",
                [copy_id],
            )

    def _from_moves(self) -> list[SenderRule]:
        rows = self._sql.execute(
            f"""SELECT m.sender, junk, max(at), {_TRAITS} FROM verdicts
            JOIN traits t USING (fingerprint) JOIN messages m USING (fingerprint)
            WHERE stands AND m.sender != '' AND t.sender IS NOT NULL
                AND (NOT junk OR t.newsletter IS NOT NULL)
            GROUP BY t.sender, t.newsletter, junk ORDER BY 3"""
        ).fetchall()
        rules = {
            (name, junk): SenderRule(name, not junk, at, by_moves=True)
            for name, junk, at, *traits in rows
            if self._verdicts.standing(Traits(*traits))
            is (Reason.JUNKED_LIST if junk else Reason.RESCUED_SENDER)
        }
        return list(rules.values())
