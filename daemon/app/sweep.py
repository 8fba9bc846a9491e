"""Find the spam that already lies in the inbox, and have it moved to the review folder."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from junkd.daemon.app.doubts import doubt_lessons
from junkd.daemon.app.fetching import read_copies
from junkd.daemon.app.running import CatchUp
from junkd.daemon.base.config import Account, Config
from junkd.daemon.base.errors import JunkdError
from junkd.daemon.engine.model.deciding import Decider
from junkd.daemon.engine.model.stored_mail import to_mail
from junkd.daemon.policy.facts import Copy, Purpose, Role
from junkd.daemon.policy.filing import Place, is_spared_by_sweep, is_swept
from junkd.daemon.policy.lessons import Cause
from junkd.daemon.policy.verdicts import Decision
from junkd.daemon.store.messages import StoredMessage
from junkd.daemon.store.store import Store
from junkd.models.evidence import enough_to_file
from junkd.models.filter import DEFAULT_TOLERANCE

# Good mail among the suspects is scored without the lessons most like it, and the threshold was
# fitted without them. So overturning a lesson takes this much more than filing does.
_MARGIN = 1.0


@dataclass(frozen=True)
class Find:
    """A message in an inbox that the sweep would move."""

    account: Account
    copy: Copy
    message: StoredMessage
    decision: Decision


@dataclass(frozen=True)
class SweepPlan:
    """What a sweep would move, and how many messages it checked and spared."""

    finds: list[Find]
    """The least certain last, where the reader of a long list sees them."""
    checked: int
    spared: int


def plan_sweep(
    config: Config, store: Store, accounts: Sequence[Account], progress: Callable[[], None]
) -> SweepPlan:
    for account in accounts:
        if (found := store.accounts.find(account.name)) is None or not found.first_scan_at:
            raise JunkdError(
                f"junkd has not been able to look at {account.name} yet",
                "`junkd doctor` says why; --account sweeps another one alone.",
            )
    junk, not_junk = store.examples.counts()
    if not enough_to_file(junk, not_junk) and not config.block:
        raise JunkdError(
            "junkd has too few examples to tell spam from good mail",
            "`junkd status` says what it needs.",
        )
    inboxes = {account: _inbox(store, account) for account in accounts}
    candidates = {
        account: [copy for copy in copies if not _is_spared(store, copy)]
        for account, copies in inboxes.items()
    }
    keys = {copy.fingerprint or "" for copies in candidates.values() for copy in copies}
    good = {key for key in keys if (label := store.examples.label(key)) and not label.junk}
    spam_filter, doubts = doubt_lessons(config, store, good, progress)
    overturning = spam_filter.threshold(config.tolerance or DEFAULT_TOLERANCE) + _MARGIN
    bars = dict.fromkeys(good, math.inf) | dict.fromkeys(doubts, overturning)

    decider, finds, checked = Decider(config, store), [], 0
    for account, copies in candidates.items():
        for copy, message in read_copies(config, account, store, copies):
            decision = decider.decide(spam_filter, message.fingerprint, to_mail(message))
            bar = bars.get(message.fingerprint, -math.inf)
            if is_swept(decision, bar) and not _is_spared(store, copy):
                finds.append(Find(account, copy, message, decision))
            checked += 1
            progress()
    finds.sort(key=lambda find: -find.decision.score)
    spared = sum(map(len, inboxes.values())) - sum(map(len, candidates.values()))
    return SweepPlan(finds, checked, spared)


def carry_out(config: Config, finds: list[Find], catch_up: CatchUp) -> list[str]:
    """What became of each: moved, left or pending."""
    catch_up(config)  # the user may have handled some while we asked
    with Store.open(config.state_dir) as store:
        with store.transaction(durable=True):
            now = time.time()
            requests = [_request(store, find, now) for find in finds]
        catch_up(config)
        filings = [store.filings.get(number) if number else None for number in requests]
    return [
        "left" if filing is None else "moved" if filing.state in ("sent", "done") else "pending"
        for filing in filings
    ]


def _request(store: Store, find: Find, now: float) -> int | None:
    """None if the user has handled the message since the plan."""
    name, fingerprint = find.account.name, find.message.fingerprint
    copy = store.copies.get(find.copy.id)
    if copy is None or copy.gone_at is not None or copy.folder != find.copy.folder:
        return None
    copy = replace(copy, digest=find.copy.digest, fingerprint=fingerprint, trace=find.copy.trace)
    if _is_spared(store, copy):
        return None
    store.copies.save(copy)
    store.messages.save(find.message, name, now)
    store.arrivals.record(name, copy, Place.SWEEP, find.decision, now)
    if (label := store.examples.label(fingerprint)) and not label.junk:
        store.examples.withdraw_weak(fingerprint, Cause.SWEEP, name, now)
    return store.filings.request(name, copy, Purpose.SWEEP, find.account.folders.review, now)


def _inbox(store: Store, account: Account) -> list[Copy]:
    """Without the mail that is already waiting to be moved."""
    waiting = {filing.copy_id for filing in store.filings.requested(account.name)}
    return [
        copy
        for folder in store.accounts.folders(account.name).values()
        if folder.role is Role.INBOX
        for copy in store.copies.live(account.name, folder.name)
        if copy.id not in waiting
    ]


def _is_spared(store: Store, copy: Copy) -> bool:
    fingerprint = copy.fingerprint or ""
    label = store.examples.label(fingerprint)
    return is_spared_by_sweep(copy, label, store.examples.was_rescued(fingerprint))
