"""The user's word on messages and senders: verdicts, and the rules of `allow` and `block`."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import astuple

from junkd.daemon.policy.journeys import PROVEN
from junkd.daemon.policy.standing import RETURN_SECONDS, Precedent, SenderRule, Traits
from junkd.daemon.policy.verdicts import SenderLists
from junkd.daemon.policy.weighing import Weight, Withheld
from junkd.daemon.store.database import Tables

_TRAITS = "t.sender, t.newsletter, t.list_id, t.text, t.answers"
_PRECEDENTS = 100


class Verdicts(Tables):
    """The user's latest word on each message, whether or not the model learned from it."""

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

    def precedents(self, traits: Traits) -> list[Precedent]:
        """The verdicts on mail that shares a trait, the latest first, and without tidying."""
        rows = self._sql.execute(
            f"""SELECT {_TRAITS}, junk, stands FROM traits t JOIN verdicts USING (fingerprint)
            WHERE (t.sender = ? OR t.newsletter = ? OR t.list_id = ? OR t.text = ? OR t.answers = ?)
                AND withheld IS NOT 'tidying' ORDER BY lesson DESC LIMIT {_PRECEDENTS}""",
            astuple(traits),
        )
        return [Precedent(Traits(*row), bool(junk), bool(stands)) for *row, junk, stands in rows]

    def good_mail(self, trait: str, value: int | None) -> Iterator[str]:
        """The good examples with that trait which the user has not junked since."""
        return self._column(
            f"""SELECT fingerprint FROM traits t JOIN examples e USING (fingerprint)
            LEFT JOIN verdicts v USING (fingerprint)
            WHERE t.{trait} = ? AND e.junk = 0 AND v.junk IS NOT 1""",
            [value],
        )

    def proven_sender_of(self, fingerprint: str) -> int | None:
        query = """SELECT sender FROM traits JOIN journeys USING (fingerprint)
            WHERE fingerprint = ? AND way = ?"""
        row = self._sql.execute(query, [fingerprint, PROVEN]).fetchone()
        return row[0] if row else None

    def has_example(self, sender: int | None) -> bool:
        query = """SELECT 1 FROM traits JOIN examples USING (fingerprint)
            WHERE sender = ? AND junk IS NOT NULL"""
        return self._exists(query, [sender])

    def mail_of(self, sender: int | None) -> Iterator[str]:
        """All stored messages with that sender trait, whatever became of them."""
        return self._column("SELECT fingerprint FROM traits WHERE sender = ?", [sender])

    def wanted_issues(self, traits: Traits) -> Iterator[str]:
        """The issues of a newsletter that are good examples, or were junked as a newsletter."""
        return self._column(
            """SELECT fingerprint FROM traits t LEFT JOIN examples e USING (fingerprint)
            LEFT JOIN verdicts v USING (fingerprint)
            WHERE (t.newsletter = ? OR t.list_id = ?)
                AND (e.junk = 0 OR v.withheld = 'newsletter')""",
            [traits.newsletter, traits.list_id],
        )

    def latest_tidied(self, count: int) -> list[tuple[str, int | None]]:
        """Fingerprint and sender trait of what was last tidied out of Junk."""
        return self._sql.execute(
            """SELECT fingerprint, t.sender FROM verdicts JOIN traits t USING (fingerprint)
            WHERE withheld = 'tidying' ORDER BY lesson DESC LIMIT ?""",
            [count],
        ).fetchall()

    def that_stand(self) -> list[tuple[SenderRule, Traits]]:
        """For each rescued sender and junked newsletter, the rule that it may make."""
        rows = self._sql.execute(
            f"""SELECT m.sender, junk, max(at), {_TRAITS} FROM verdicts
            JOIN traits t USING (fingerprint) JOIN messages m USING (fingerprint)
            WHERE stands AND m.sender != '' AND t.sender IS NOT NULL
                AND (NOT junk OR t.newsletter IS NOT NULL)
            GROUP BY t.sender, t.newsletter, junk ORDER BY 3"""
        )
        return [
            (SenderRule(name, not junk, "moves", at), Traits(*traits))
            for name, junk, at, *traits in rows
        ]


class Senders(Tables):
    """Rules for senders. A name is an address or a domain, in lower case."""

    def set(self, name: str, allow: bool, now: float) -> None:
        self._sql.execute("INSERT OR REPLACE INTO senders VALUES (?, ?, ?)", [name, allow, now])
        if allow:
            self.look_again_in_junk([name], now)

    def remove(self, name: str, allow: bool) -> bool:
        """Whether such a rule had been typed. The verdicts of its kind cease to stand too."""
        covers = SenderLists([name], []).find
        rows = self._sql.execute(
            """SELECT fingerprint, sender FROM verdicts JOIN messages USING (fingerprint)
            WHERE stands AND junk != ?""",
            [allow],
        )
        for lifted in [fingerprint for fingerprint, sender in rows if covers(sender)]:
            self._sql.execute("UPDATE verdicts SET stands = 0 WHERE fingerprint = ?", [lifted])
        query = "DELETE FROM senders WHERE name = ? AND allow = ?"
        return bool(self._sql.execute(query, [name, allow]).rowcount)

    def lists(self, allow: Iterable[str], block: Iterable[str]) -> SenderLists:
        """The config's lists, and the typed rules that overrule them."""
        return SenderLists(allow, block, {rule.name: rule.allow for rule in self.typed()})

    def typed(self) -> list[SenderRule]:
        rows = self._sql.execute("SELECT name, allow, since FROM senders ORDER BY since")
        return [SenderRule(name, bool(allow), "command", since) for name, allow, since in rows]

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
