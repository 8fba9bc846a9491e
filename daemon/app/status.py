"""How junkd is doing and what would help: the facts and sentences of `status` and the report."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from junkd.daemon.app.running import is_running, live_problems
from junkd.daemon.base.config import Config, Folders
from junkd.daemon.base.durations import DAY
from junkd.daemon.base.errors import JunkdError
from junkd.daemon.base.text import counted, minute, printable
from junkd.daemon.engine import collapse
from junkd.daemon.mailboxes.thunderbird import SOURCE_PREFIX
from junkd.daemon.policy import floods
from junkd.daemon.policy.facts import Due
from junkd.daemon.store.accounts import AccountState, standby_key
from junkd.daemon.store.overview import (
    Totals,
    arrivals_since,
    filed_during_undone_drags,
    spam_in_unwatched,
    totals,
)
from junkd.daemon.store.store import Store
from junkd.models.evidence import MIN_NOT_JUNK, enough_to_file

RECENT_DAYS = 30

_SEASONED = 50
"""With fewer examples of a class than this, junkd calls itself a beginner."""
# Advice on the tolerance needs a pattern: this many mistakes, and this share of the mail.
_MANY_MISTAKES, _OFTEN_MISSED, _OFTEN_RESCUED = 5, 0.25, 0.01


@dataclass(frozen=True)
class AccountHealth:
    """One account's state: stopped, learning, connected, paused or failing."""

    name: str
    state: str
    detail: str | None
    since: float | None
    last_activity: float | None

    @property
    def troubled(self) -> bool:
        return self.state in ("failing", "paused")

    @property
    def description(self) -> str:
        if self.since is None:
            last = self.last_activity
            return f"{self.state}, last activity {minute(last)}" if last else self.state
        text = f"{self.state} since {minute(self.since)}: {self.detail}"
        if self.state == "paused":
            text += ". It resumes when arrivals are normal again, or with `junkd resume`."
        return text


@dataclass(frozen=True)
class Condition:
    """The daemon, its accounts, its examples and its recent record."""

    running: bool
    died: bool
    accounts: list[AccountHealth]
    junk: int
    not_junk: int
    recent: Totals
    collapse: str | None
    news: Sequence[str] = ()
    not_spam: int = 0
    """How many of the recent misses were junked as a flood, a clear-out or a newsletter."""

    @property
    def ready(self) -> bool:
        return enough_to_file(self.junk, self.not_junk)

    @property
    def headline(self) -> str:
        if self.running:
            return "junkd is running."
        died = ", and was not stopped: it crashed or was killed" * self.died
        return f"junkd is not running{died}."

    def advice(self) -> Iterator[str]:
        recent = replace(self.recent, missed=self.recent.missed - self.not_spam)
        if self.collapse:
            yield f"{self.collapse} {collapse.ADVICE}"
        yield from self.news
        if not self.accounts:
            yield "There is no account yet. Run `junkd init` to set one up."
            if not self.junk + self.not_junk:
                return
        unread = any(each.state == "learning" or not each.last_activity for each in self.accounts)
        if unread and not self.ready:
            yield "Not filing yet: junkd has still to learn from the mail that you have."
        elif self.not_junk < MIN_NOT_JUNK:
            lacking = counted(MIN_NOT_JUNK - self.not_junk, "more good message")
            yield (
                f"Not filing yet: it needs {lacking} at the least. "
                "Archive or answer some, or run `junkd learn --not-junk PATH`."
            )
        elif max(self.junk, recent.spam - recent.missed) < _SEASONED:
            yield (
                "junkd has seen little of your spam, so expect it to miss some for a while. Move "
                "each miss to Junk rather than delete it; `junkd learn --junk PATH` takes old spam."
            )
        elif self.not_junk < _SEASONED:
            yield "junkd has seen little of your good mail. It learns from what you read and keep."
        elif _is_pattern(recent.rescued, recent.arrivals - recent.spam, _OFTEN_RESCUED):
            yield (
                "Good mail has often been filed. `junkd allow SENDER` protects one sender, and a "
                "lower `tolerance` in the config makes junkd more careful."
            )
        elif _is_pattern(recent.missed, recent.spam, _OFTEN_MISSED) and not self.collapse:
            bolder = ", and a higher `tolerance` in the config files more" * (not recent.rescued)
            yield f"Much spam gets through. `junkd lessons --doubtful` may show why{bolder}."


def unwatched_advice(config: Config, store: Store, account: str, since: float) -> Iterator[str]:
    """It gives the whole line, since a `watch` that names only that folder drops the inbox."""
    folders = next((each.folders for each in config.accounts if each.name == account), Folders())
    for where, folder, count in spam_in_unwatched(store.sql, since):
        if where == account:
            line = json.dumps([*folders.watch, folder], ensure_ascii=False)
            step = (
                "Move it to Junk yourself."  # the add-on's accounts take no settings
                if store.accounts.get(account).source.startswith(SOURCE_PREFIX)
                else f"To have such mail filed, set `watch = {printable(line)}` under "
                "[account.folders] in junkd's config, and reload or restart junkd."
            )
            spam = counted(count, "likely spam")
            yield f"{spam} came to {printable(folder)}, which junkd does not watch. {step}"


def find_condition(config: Config, store: Store, now: float) -> Condition:
    running = is_running(config.state_dir)
    states = {state.name: state for state in store.accounts.all()}
    # Accounts that only --maildir named are in the store alone.
    names = [account.name for account in config.accounts] or list(states)
    problems = live_problems(config.state_dir, names)
    arrivals = arrivals_since(store.sql, now - RECENT_DAYS * DAY)
    return Condition(
        running,
        not running and bool(store.meta.number("serving")),
        [_health(store, n, states.get(n), problems.get(n), running, now) for n in names],
        *store.examples.counts(),
        totals(arrivals),
        collapse.describe(store),
        [sentence for name in names for sentence in _news(config, store, name, running, now)],
        sum(each.missed and each.withheld for each in arrivals),
    )


def _news(config: Config, store: Store, account: str, running: bool, now: float) -> Iterator[str]:
    if flood := find_flood(store, account, now):
        where = "A note in your inbox, or else `junkd digest`,"
        yield f"{flood[1]} {where} names what came in it from senders you know."
    if running and store.meta.number(standby_key(account)):
        yield f"Another junkd files for {account}. This one takes over if that stops."
    yield from unwatched_advice(config, store, account, now - RECENT_DAYS * DAY)


def find_flood(store: Store, account: str, now: float) -> tuple[float, str] | None:
    """When it was noticed and what to say of it, if there is one to tell of."""
    noticed_at = store.floods.latest(account)
    if noticed_at is None or now - noticed_at > floods.TROUBLE_SECONDS:
        return None
    times = [delivered_at for *_, delivered_at in store.floods.mail(account, noticed_at)]
    all_judged = store.copies.count_due(account, Due.JUDGE) == len(store.arrivals.held(account))
    if not times or not floods.is_time_to_tell(times, noticed_at, now, all_judged=all_judged):
        return None
    return noticed_at, (
        f"A flood of {len(times):,} messages began at {minute(times[0])}. Thieves send one to "
        "bury a real alert, so check your bank and shop accounts."
    )


def _health(
    store: Store,
    name: str,
    state: AccountState | None,
    problem: JunkdError | None,
    running: bool,
    now: float,
) -> AccountHealth:
    last = (state.last_activity_at or state.first_scan_at) if state else None
    failing_since = state.failing_since if state else None
    if problem:
        return AccountHealth(name, "failing", str(problem), failing_since or now, last)
    if state is None:
        return AccountHealth(name, "stopped", None, None, last)
    if failing_since is not None:
        return AccountHealth(name, "failing", state.problem, failing_since, last)
    if state.paused_since is not None:
        return AccountHealth(name, "paused", state.pause_reason, state.paused_since, last)
    learning = state.first_scan_at is None or store.copies.count_due(name, Due.LEARN_FOUND)
    activity = "stopped" if not running else "learning" if learning else "connected"
    return AccountHealth(name, activity, None, None, last)


def _is_pattern(mistakes: int, among: int, share: float) -> bool:
    return mistakes >= max(_MANY_MISTAKES, share * among)


def offer_back(config: Config, store: Store) -> Iterator[str]:
    """The model is slow to load, so it is asked only after a drag was taken back."""
    if not (copies := filed_during_undone_drags(store.sql)):
        return
    from junkd.daemon.app.mistakes import rank_junk
    from junkd.daemon.engine.model.model_file import load_caught_up

    if (model := load_caught_up(store)) is None or model.backlog(store):
        return
    suspects = rank_junk(config, store, model.filter, only=copies).suspects
    if count := sum(each.dragged_along for each in suspects):
        yield (
            f"junkd filed {counted(count, 'message')} because of a move to Junk that you have "
            "taken back. `junkd undo --drag` puts back what it filed."
        )
