"""`junkd sweep`: find the spam that already lies in the inbox, and move it to the review folder."""

import contextlib
import math
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import click

from junkd.daemon.commands.common import (
    account_named,
    config_with_accounts,
    json_option,
    print_json,
)
from junkd.daemon.commands.given_mail import read_copies
from junkd.daemon.commands.wording import headline, message_json
from junkd.daemon.config import Account, Config
from junkd.daemon.errors import JunkdError, UsageError
from junkd.daemon.policy.facts import Copy, Purpose, Role
from junkd.daemon.policy.filing import Place, is_spared_by_sweep, is_swept
from junkd.daemon.policy.lessons import Cause
from junkd.daemon.policy.verdicts import Decision
from junkd.daemon.service.control import catch_up
from junkd.daemon.store.messages import StoredMessage, message_id
from junkd.daemon.store.store import Store
from junkd.daemon.terminal import progress_bar, ticks
from junkd.daemon.text import counted, minute, printable
from junkd.models.evidence import enough_to_file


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


@click.command()
@click.option("--account", metavar="NAME", help="Only this account.")
@click.option("--yes", is_flag=True, help="Do not ask.")
@click.option("--dry-run", is_flag=True, help="Show the plan, and change nothing.")
@json_option
def sweep(account: str | None, yes: bool, dry_run: bool, as_json: bool) -> None:
    """Move the spam that is already in your inbox to a review folder.

    It shows its plan and asks first. Answered, flagged and rescued mail stays, and
    `junkd undo --sweep` puts everything back.

    \b
    Example:
      junkd sweep --dry-run
    """
    if as_json and not (yes or dry_run):
        raise UsageError("With --json, junkd cannot ask", "Add --yes or --dry-run.")
    config = config_with_accounts()
    if account is not None:
        account = account_named(account, [each.name for each in config.accounts])

    plan = _plan(config, account, dry_run=dry_run)
    if not as_json:
        _show(plan, with_account=len(config.accounts) > 1)
    folders = printable(", ".join(sorted({find.account.folders.review for find in plan.finds})))
    question = f"Move {counted(len(plan.finds), 'message')} to {folders}?"
    going_ahead = plan.finds and not dry_run and (yes or _confirm(question))
    outcomes = _carry_out(config, plan.finds) if going_ahead else ["planned"] * len(plan.finds)

    if as_json:
        for find, outcome in zip(plan.finds, outcomes, strict=True):
            facts = {"account": find.account.name, "score": find.decision.score, "outcome": outcome}
            print_json(message_json(find.message) | facts)
    elif moved := outcomes.count("moved"):
        click.echo(f"Moved {counted(moved, 'message')} to {folders}.")
        click.echo("Move any good ones back, or put all back with `junkd undo --sweep`.")
    elif plan.finds:
        click.echo("Nothing was moved.")
    if left := outcomes.count("left"):
        click.echo(f"Left {counted(left, 'message')} that you handled meanwhile.", err=True)
    if pending := outcomes.count("pending"):
        raise JunkdError(
            f"{counted(pending, 'message')} could not be moved yet",
            "junkd does it as soon as the mailbox lets it; `junkd doctor` says what is wrong.",
        )


def _plan(config: Config, name: str | None, *, dry_run: bool) -> SweepPlan:
    from junkd.daemon.service.supervisor import copied_state, serve

    accounts = [each for each in config.accounts if name in (None, each.name)]
    with copied_state(config) if dry_run else contextlib.nullcontext(config) as state:
        if dry_run:
            serve(state, once=True, judge_new_mail=False, dry_run=lambda _: None)
        else:
            catch_up(state, judge_new_mail=False)
        with Store.open(state.state_dir) as store, progress_bar("scoring", unit="steps") as bar:
            for account in accounts:
                if (found := store.accounts.find(account.name)) is None or not found.first_scan_at:
                    raise JunkdError(
                        f"junkd has not been able to look at {account.name} yet",
                        "`junkd doctor` says why; --account sweeps another one alone.",
                    )
            return plan_sweep(state, store, accounts, ticks(bar))


def _show(plan: SweepPlan, *, with_account: bool) -> None:
    for find in plan.finds:
        cells = [minute(find.message.dated_at), message_id(find.message.fingerprint)]
        cells += [printable(find.account.name, 30)] if with_account else []
        click.echo("  ".join([*cells, f"{find.decision.score:+5.1f}", headline(find.message)]))
    spared = f" Skipped {plan.spared:,} that you answered, flagged or rescued." * bool(plan.spared)
    click.echo(f"Found {len(plan.finds):,} junk among {counted(plan.checked, 'message')}.{spared}")


def _confirm(question: str) -> bool:
    try:
        return click.confirm(question, err=True)
    except click.Abort:
        if sys.stdin.isatty():
            raise
        click.echo(err=True)
        raise UsageError("Nobody answered, so nothing was moved", "Add --yes.") from None


def _carry_out(config: Config, finds: list[Find]) -> list[str]:
    catch_up(config, judge_new_mail=False)  # the user may have handled some while we asked
    with Store.open(config.state_dir) as store:
        requests = request_sweep(store, finds)
        catch_up(config, judge_new_mail=False)
        filings = [store.filings.get(number) if number else None for number in requests]
    return [
        "left" if filing is None else "moved" if filing.state in ("sent", "done") else "pending"
        for filing in filings
    ]


def plan_sweep(
    config: Config, store: Store, accounts: Sequence[Account], progress: Callable[[], None]
) -> SweepPlan:
    from junkd.daemon.model.deciding import Decider
    from junkd.daemon.model.history import to_mail
    from junkd.daemon.model.suspects import impartial_filter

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
    spam_filter, bars = impartial_filter(config, store, keys, progress)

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
