import contextlib
import sys
from typing import TYPE_CHECKING

import click

from junkd.daemon.commands.common import config_with_accounts, json_option, print_json
from junkd.daemon.config import Config
from junkd.daemon.errors import JunkdError, UsageError
from junkd.daemon.review.accounts import account_named
from junkd.daemon.review.wording import headline, message_json, minute
from junkd.daemon.service.catching_up import catch_up
from junkd.daemon.store.messages import message_id
from junkd.daemon.store.store import Store
from junkd.daemon.terminal import progress_bar, ticks
from junkd.daemon.text import counted, printable

if TYPE_CHECKING:
    from junkd.daemon.review.sweeping import Find, Plan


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


def _plan(config: Config, name: str | None, *, dry_run: bool) -> "Plan":
    from junkd.daemon.review.sweeping import plan_sweep
    from junkd.daemon.service.rehearsal import copied_state
    from junkd.daemon.service.supervisor import serve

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


def _show(plan: "Plan", *, with_account: bool) -> None:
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


def _carry_out(config: Config, finds: "list[Find]") -> list[str]:
    from junkd.daemon.review.sweeping import request_sweep

    catch_up(config, judge_new_mail=False)  # the user may have handled some while we asked
    with Store.open(config.state_dir) as store:
        requests = request_sweep(store, finds)
        catch_up(config, judge_new_mail=False)
        filings = [store.filings.get(number) if number else None for number in requests]
    return [
        "left" if filing is None else "moved" if filing.state in ("sent", "done") else "pending"
        for filing in filings
    ]
