"""Trouble that lasts, and telling of it once in each way: in the inbox, and by notification."""

import contextlib
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from junkd.daemon.app.notices.flood import buried_mail
from junkd.daemon.app.notices.letter import Letter, Passage
from junkd.daemon.app.notices.post import Notice
from junkd.daemon.app.status import find_flood
from junkd.daemon.base.durations import DAY
from junkd.daemon.base.errors import StateError
from junkd.daemon.base.text import day, printable
from junkd.daemon.engine import collapse, seal
from junkd.daemon.policy import telling
from junkd.daemon.store.accounts import AccountState
from junkd.daemon.store.database import reporting
from junkd.daemon.store.store import Store


@dataclass(frozen=True)
class Trouble:
    """It is failing, paused, collapsed or flooded; or recovered, which ends the first two."""

    state: str
    account: str
    """Empty if it concerns them all."""
    since: float
    brief: str
    """For a notification. It may name a server, a user or a folder."""
    headline: str = ""
    text: str = ""

    @property
    def topic(self) -> str:
        return f"{self.state} {self.account}"

    def may_go_to(self, account: str) -> bool:
        """Of one account, only the bare fact of a failure reaches another's provider."""
        return self.state == "failing" or self.account in ("", account)

    def text_for(self, account: str) -> str:
        cause = self.brief if account == self.account else "`junkd status` says why."
        return f"{self.text} {cause}" if self.state == "failing" else self.text

    def details(self, store: Store) -> list[Passage]:
        """They quote mail, so they are for the account's own inbox alone."""
        return [buried_mail(store, self.account, self.since)] if self.state == "flooded" else []

    def has_lasted(self, now: float, states: Collection[str] = ("failing",)) -> bool:
        """False if it is of one of those states, and may yet pass by itself."""
        return self.state not in states or now - self.since >= telling.OUTAGE_SECONDS

    def is_news(self, store: Store, now: float) -> bool:
        """For the inbox, which trouble that comes and goes reaches at most once a day."""
        return telling.is_news(self.since, store.notices.told_at(self.topic, now), now, DAY)


def find_trouble(store: Store, accounts: Sequence[AccountState], now: float) -> Iterator[Trouble]:
    for account in accounts:
        name = printable(account.name)
        if (since := account.failing_since) is not None:
            # A name that is an address would tell another provider more than the failure.
            which = "one of your accounts" if "@" in name else f"the account {name}"
            moment = f"{day(since)}, {time.strftime('%H:%M', time.localtime(since))}"
            yield Trouble(
                "failing",
                account.name,
                since,
                account.problem or "",
                f"{which} is not being filtered",
                f"Since {moment}, junkd has been unable to filter {which}. "
                "Your mail is safe, but spam stays in the inbox.",
            )
        if account.paused_since is not None:
            yield Trouble(
                "paused",
                account.name,
                account.paused_since,
                f"Filing is paused: {account.pause_reason}.",
                f"filing is paused for {name}",
                f"junkd has paused filing for the account {name}, in case it has gone wrong: "
                f"{account.pause_reason}. All mail stays in the inbox. Filing goes on by itself "
                "when arrivals are normal again, or at once with `junkd resume`.",
            )
        if flood := find_flood(store, account.name, now):
            noticed_at, brief = flood
            headline = "a flood of mail may hide a real alert"
            advice = "Then move the rest to Junk, or delete it. junkd takes that as one act."
            yield Trouble("flooded", account.name, noticed_at, brief, headline, f"{brief} {advice}")
    if sentence := collapse.describe(store):
        advice = "If you have moved spam out of Junk, or archived some, move it back to Junk."
        text, since = f"{sentence} {advice} {collapse.ADVICE}", now - telling.REMINDER_SECONDS
        yield Trouble("collapsed", "", since, text, "spam is getting through", text)


def write_alarm(
    store: Store, troubles: Sequence[Trouble], account: str, urgent: Collection[str], now: float
) -> Notice | None:
    """Of what is new. `urgent` names the accounts whose failure will not pass by itself."""
    follows = store.notices.latest()
    due = (each for each in troubles if each.account in urgent or each.has_lasted(now))
    if not (new := [each for each in due if each.may_go_to(account) and each.is_news(store, now)]):
        return None
    letter = Letter(
        subject=f"junkd: {new[0].headline}",
        passages=(
            Passage("junkd needs you", tuple(each.text_for(account) for each in new)),
            *(passage for each in new for passage in each.details(store)),
        ),
        counts="",
        about="To get no alarms, set `inbox_alarms = false` in its config.",
    )
    return Notice(letter, tuple(each.topic for each in new), now, follows)


class Notified:
    """What has been told by notification. It is kept in memory too, since the disk may be full."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._told_at: dict[str, float] = {}

    def news(
        self, troubles: Sequence[Trouble], well: Sequence[str], urgent: Collection[str], now: float
    ) -> list[Trouble]:
        """`well` names the accounts that work, and `urgent` those whose login was rejected."""
        passing = ("failing", "paused")
        due = [each for each in troubles if each.account in urgent or each.has_lasted(now, passing)]
        for account in well:
            if since := max(self._at(f"{state} {account}", now) or 0 for state in passing):
                due.append(Trouble("recovered", account, since, "junkd is working again."))
        return [each for each in due if telling.is_news(each.since, self._at(each.topic, now), now)]

    def record(self, trouble: Trouble, now: float) -> None:
        store, self._told_at[trouble.topic] = self._store, now
        with contextlib.suppress(StateError), reporting(store.state_dir), store.transaction():
            store.notices.begin(token := seal.new_token(), [f"notified {trouble.topic}"], now)
            store.notices.confirm(token)

    def _at(self, topic: str, now: float) -> float | None:
        return self._told_at.get(topic) or self._store.notices.told_at(f"notified {topic}", now)
