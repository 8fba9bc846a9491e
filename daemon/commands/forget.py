"""`junkd forget`: remove messages from the database and the model."""

import sys
from functools import partial

import click

from junkd.daemon.app.forgetting import forget_account, forget_everything, forget_messages
from junkd.daemon.base.errors import UsageError
from junkd.daemon.base.text import counted, printable
from junkd.daemon.commands.common import current_config


@click.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--sender", metavar="ADDRESS", help="All mail from this address or domain.")
@click.option("--account", metavar="NAME", help="All that came from this account.")
@click.option("--all", "everything", is_flag=True, help="Everything.")
@click.option("--yes", is_flag=True, help="Do not ask before --account or --all.")
def forget(
    ids: tuple[str, ...], sender: str | None, account: str | None, everything: bool, yes: bool
) -> None:
    """Remove messages from junkd's database and model.

    Your mail and your backups are not touched, and rules from `allow` and `block` go only with
    --all. Stop junkd before --account or --all. An account that is still in the config is
    learned afresh at the next run.

    \b
    Example:
      junkd forget --sender example.org
    """
    if sum(map(bool, (ids, sender, account, everything))) != 1:
        raise UsageError("Say what to forget", "Give ids, or one of --sender, --account and --all.")
    config, confirm = current_config(), partial(_confirm, yes=yes)
    if everything:
        forget_everything(config, confirm)
        click.echo("Forgot everything.")
    elif account:
        click.echo(printable(f"Forgot {forget_account(config, account.strip(), confirm)}."))
    else:
        click.echo(f"Forgot {counted(forget_messages(config, ids, sender), 'message')}.")


def _confirm(what: str, yes: bool) -> None:
    if yes:
        return
    if not sys.stdin.isatty():
        raise UsageError(f"This would forget {what}", "Add --yes to go ahead.")
    click.confirm(printable(f"Forget {what}?"), abort=True, err=True)
