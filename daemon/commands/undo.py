"""`junkd undo`: put back what junkd filed."""

import time

import click

from junkd.daemon.app.undo import (
    Chooser,
    Fate,
    by_id,
    dragged_along,
    filed_since,
    last,
    last_sweep,
    put_back,
)
from junkd.daemon.base.errors import JunkdError, UsageError
from junkd.daemon.base.text import counted, printable
from junkd.daemon.commands.common import config_with_accounts, json_option, parse_time, print_json
from junkd.daemon.commands.wording import headline, message_json
from junkd.daemon.service.catch_up import do_as_asked
from junkd.daemon.store.messages import message_id

_OUTCOMES = {
    "put-back": "Put back in {folder}",
    "unflagged": "Took the flag off",
    "already-back": "Already back in {folder}",
    "moved": "Left in {folder}, where you moved it",
    "confirmed": "Left in {folder}, since you called it junk",
    "gone": "Already gone from the mailbox",
    "pending": "Still in {folder}",
    "no-account": "Left alone, since the config has no account {account}",
}
_AS_WISHED = ("put-back", "unflagged", "already-back")


@click.command()
@click.argument("message", metavar="[ID]", required=False)
@click.option("--since", metavar="TIME", help="All that was filed from then on: 2h, yesterday.")
@click.option("--sweep", is_flag=True, help="All that the last sweep moved.")
@click.option("--drag", is_flag=True, help="What was filed because of a drag that you took back.")
@json_option
def undo(message: str | None, since: str | None, sweep: bool, drag: bool, as_json: bool) -> None:
    """Put back what junkd filed.

    Without arguments, that is the last message, or the last sweep if nothing was filed after
    it. Undoing one message teaches junkd that it is good. Undoing many only takes
    back what those filings taught.

    \b
    Example:
      junkd undo --since 2h
    """
    if (message is not None) + (since is not None) + sweep + drag > 1:
        raise UsageError(
            "An id, --since, --sweep and --drag exclude each other", "Give one of them."
        )
    start = None if since is None else parse_time(since, time.time())
    config = config_with_accounts()

    choose: Chooser = last_sweep if sweep else last
    if message is not None:
        choose = by_id(message)
    elif start is not None:
        choose = filed_since(start)
    elif drag:
        choose = dragged_along(config, do_as_asked)
    undone = put_back(config, choose, do_as_asked)

    for result in undone.results:
        facts = {"account": result.account, "outcome": result.outcome, "folder": result.folder}
        if as_json:
            print_json(message_json(result.message) | facts)
        else:
            outcome = printable(_OUTCOMES[result.outcome].format(**facts))
            name = message_id(result.message.fingerprint)
            click.echo(f"{outcome}: {name}  {headline(result.message)}")
    outcomes = [result.outcome for result in undone.results]
    if not outcomes:
        click.echo("There is nothing to undo.", err=True)
    elif undone.rescued and not as_json:
        click.echo("Learned that it is not junk. If it is junk after all, move it to Junk.")
    if pending := outcomes.count(Fate.PENDING):
        raise JunkdError(
            f"{counted(pending, 'message')} could not be put back yet",
            "junkd does it as soon as the mailbox lets it; `junkd doctor` says what is wrong.",
        )
    if outcomes and start is None and not (sweep or drag) and not set(outcomes) & set(_AS_WISHED):
        raise JunkdError("Nothing was put back", "For another message, give its id from the log.")
