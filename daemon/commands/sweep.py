"""`junkd sweep`: find the spam that already lies in the inbox, and move it to the review folder."""

import contextlib
import sys

import click

from junkd.daemon.app.dry_run import copied_state
from junkd.daemon.app.sweep import SweepPlan, carry_out, plan_sweep
from junkd.daemon.base.config import Config
from junkd.daemon.base.errors import JunkdError, UsageError
from junkd.daemon.base.terminal import progress_bar, ticks
from junkd.daemon.base.text import counted, minute, printable
from junkd.daemon.commands.common import (
    account_named,
    config_with_accounts,
    json_option,
    print_json,
)
from junkd.daemon.commands.wording import headline, message_json
from junkd.daemon.service.catch_up import do_as_asked
from junkd.daemon.service.supervisor import serve
from junkd.daemon.store.messages import message_id
from junkd.daemon.store.store import Store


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
    outcomes = ["planned"] * len(plan.finds)
    if going_ahead:
        outcomes = carry_out(config, plan.finds, do_as_asked)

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
    accounts = [each for each in config.accounts if name in (None, each.name)]
    with copied_state(config) if dry_run else contextlib.nullcontext(config) as state:
        if dry_run:
            serve(state, once=True, judge_new_mail=False, dry_run=lambda _: None)
        else:
            do_as_asked(state)
        with Store.open(state.state_dir) as store, progress_bar("scoring", unit="steps") as bar:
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
