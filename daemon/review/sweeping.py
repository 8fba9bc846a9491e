"""Find the spam that already lies in the inbox, and have it moved to the review folder."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import msgspec

from junkd.daemon.config import Account, Config
from junkd.daemon.errors import JunkdError
from junkd.daemon.model.building import wanted_settings
from junkd.daemon.model.deciding import Decider
from junkd.daemon.model.history import held_examples, to_mail
from junkd.daemon.policy.facts import Copy, Purpose, Role
from junkd.daemon.policy.lessons import HANDLED_FLAGS
from junkd.daemon.policy.verdicts import Reason
from junkd.daemon.review.reading import read_copies
from junkd.daemon.review.suspects import build_without, find_suspects
from junkd.daemon.store.arrivals import Decision, Place
from junkd.daemon.store.examples import Cause
from junkd.daemon.store.messages import StoredMessage
from junkd.daemon.store.store import Store
from junkd.daemon.store.sweeps import drop_earlier_sweep
from junkd.models.evidence import Evidence, enough_to_file
from junkd.models.filter import DEFAULT_TOLERANCE, SpamFilter

# With the suspects' lessons gone, the good mail among them has lost its like. And the threshold
# was fitted without them. So overturning a lesson takes this much more than filing does.
_MARGIN = 2.0


@dataclass(frozen=True)
class Find:
    account: Account
    copy: Copy
    message: StoredMessage
    decision: Decision


@dataclass(frozen=True)
class Plan:
    finds: list[Find]
    """The least certain last, where the reader of a long list sees them."""
    checked: int
    spared: int


def plan_sweep(
    config: Config, store: Store, accounts: Sequence[Account], progress: Callable[[], None]
) -> Plan:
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
    keys = {copy.fingerprint for copies in candidates.values() for copy in copies}
    spam_filter, bars = _impartial_filter(config, store, keys, progress)

    decider, finds, checked = Decider(config, store), [], 0
    for account, copies in candidates.items():
        for copy, message in read_copies(config, account, store, copies):
            decision = decider.decide(spam_filter, message.fingerprint, to_mail(message))
            bar = bars.get(message.fingerprint, -math.inf)
            stays = decision.reason is Reason.MODEL and decision.score <= bar
            if decision.verdict == "junk" and not stays and not _is_spared(store, copy):
                finds.append(Find(account, copy, message, decision))
            checked += 1
            progress()
    finds.sort(key=lambda find: -find.decision.score)
    spared = sum(map(len, inboxes.values())) - sum(map(len, candidates.values()))
    return Plan(finds, checked, spared)


def request_sweep(store: Store, finds: Sequence[Find]) -> list[int | None]:
    """A filing for each find; None where the user has handled the message since the plan."""
    now = time.time()
    with store.transaction(durable=True):
        return [_request(store, find, now) for find in finds]


def _request(store: Store, find: Find, now: float) -> int | None:
    name, fingerprint = find.account.name, find.message.fingerprint
    copy = store.copies.get(find.copy.id)
    if copy is None or copy.gone_at is not None or copy.folder != find.copy.folder:
        return None
    copy = replace(copy, fingerprint=fingerprint, trace=find.copy.trace)
    if _is_spared(store, copy):
        return None
    store.copies.save(copy)
    store.messages.save(find.message, name, now)
    drop_earlier_sweep(store.sql, copy.id)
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
    handled = copy.flags & HANDLED_FLAGS or (label and label.evidence is Evidence.HANDLED)
    return bool(handled) or store.examples.was_rescued(fingerprint)


def _impartial_filter(
    config: Config, store: Store, keys: set[str | None], progress: Callable[[], None]
) -> tuple[SpamFilter, dict[str, float]]:
    """A filter without the lessons of suspects, and the score that overturns each lesson."""
    with store.frozen():
        examples = list(held_examples(store))
    in_question = {each.key for each in examples if each.key in keys and not each.junk}
    settings = wanted_settings(store, config)
    # Embeddings would be worked out again for each of a dozen builds.
    plain = msgspec.structs.replace(settings, embedding_model=None)
    suspects = find_suspects(examples, in_question, plain, progress)
    spam_filter = build_without(examples, suspects, settings, progress)
    bar = spam_filter.threshold(config.tolerance or DEFAULT_TOLERANCE) + _MARGIN
    return spam_filter, {key: bar if key in suspects else math.inf for key in in_question}
