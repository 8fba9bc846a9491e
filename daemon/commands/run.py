"""`junkd run`: the daemon."""

import logging
import os
from pathlib import Path

import click
from msgspec.structs import replace

from junkd.daemon.app.dry_run import copied_state
from junkd.daemon.base.config import Account, Config
from junkd.daemon.base.errors import UsageError
from junkd.daemon.base.terminal import start_logging
from junkd.daemon.base.text import printable
from junkd.daemon.commands.common import config_with_accounts, current_config
from junkd.daemon.service.catch_up import catch_up
from junkd.daemon.service.supervisor import serve


@click.command()
@click.option("--once", is_flag=True, help="Catch up, finish learning, and exit.")
@click.option("--dry-run", is_flag=True, help="Print what would be moved, and change nothing.")
@click.option(
    "--maildir",
    type=click.Path(path_type=Path, readable=False),
    help="Watch this maildir, in place of the config's accounts.",
)
def run(once: bool, dry_run: bool, maildir: Path | None) -> None:
    """Watch your mail, file spam, and learn from your moves.

    Beside a running junkd, --once waits for that one to catch up.

    \b
    Example:
      junkd run --maildir ~/Maildir
    """

    def load() -> Config:
        return _with_maildir(current_config(), maildir) if maildir else config_with_accounts()

    config = load()
    start_logging(logging.INFO, timestamps=not once)
    if dry_run:
        succeeded = _dry_run(config, once)
    else:
        succeeded = catch_up(config) if once else serve(config, reload=load)
    if not succeeded:
        raise click.exceptions.Exit(1)


def _dry_run(config: Config, once: bool) -> bool:
    plans = []

    def show(plan: str) -> None:
        plans.append(plan)
        click.echo(printable(plan))

    with copied_state(config) as copy:
        succeeded = serve(copy, once=once, dry_run=show)
    if succeeded and not plans:
        click.echo("Nothing would be moved.", err=True)
    return succeeded


def _with_maildir(config: Config, maildir: Path) -> Config:
    root = Path(os.path.realpath(os.path.expanduser(maildir)))  # noqa: PTH111
    if not root.is_dir():
        raise UsageError(
            f"There is no maildir at {maildir}", "Give the directory that holds your mail folders."
        )
    # If the config knows this maildir, the account keeps its name and with it its history.
    known = [account for account in config.accounts if account.source == str(root)]
    return replace(config, accounts=(*known, Account(name=printable(str(root)), maildir=root))[:1])
