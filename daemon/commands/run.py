import logging
import os
from pathlib import Path

import click
from msgspec.structs import replace

from junkd.daemon.commands.common import config_with_accounts, current_config
from junkd.daemon.config import Account, Config
from junkd.daemon.errors import UsageError
from junkd.daemon.service.control import catch_up
from junkd.daemon.terminal import start_logging
from junkd.daemon.text import printable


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
    if once and not dry_run:
        succeeded = catch_up(config)
    else:
        from junkd.daemon.service.supervisor import copied_state, serve

        if dry_run:
            planned = False

            def show(plan: str) -> None:
                nonlocal planned
                planned = True
                click.echo(printable(plan))

            with copied_state(config) as copy:
                succeeded = serve(copy, once=once, dry_run=show)
            if succeeded and not planned:
                click.echo("Nothing would be moved.", err=True)
        else:
            succeeded = serve(config, reload=load)
    if not succeeded:
        raise click.exceptions.Exit(1)


def _with_maildir(config: Config, maildir: Path) -> Config:
    root = Path(os.path.realpath(os.path.expanduser(maildir)))  # noqa: PTH111
    if not root.is_dir():
        raise UsageError(
            f"There is no maildir at {maildir}", "Give the directory that holds your mail folders."
        )
    # If the config knows this maildir, the account keeps its name and with it its history.
    known = [account for account in config.accounts if account.source == str(root)]
    return replace(config, accounts=(*known, Account(name=printable(str(root)), maildir=root))[:1])
