"""`junkd report`: write the HTML report."""

import os
import stat
import time
from pathlib import Path

import click

from junkd.daemon.app.report.page import render_report
from junkd.daemon.base.errors import UsageError
from junkd.daemon.base.terminal import progress_bar, ticks
from junkd.daemon.base.text import printable
from junkd.daemon.commands.common import current_config
from junkd.daemon.engine.model.building import current_model
from junkd.daemon.store.store import Store


@click.command()
@click.option(
    "--output",
    required=True,
    metavar="FILE",
    type=click.Path(dir_okay=False, readable=False, allow_dash=True),
    help="Write the page here, or to standard output for -.",
)
def report(output: str) -> None:
    """Write an HTML page with likely mistakes in Junk, and plots.

    The page loads nothing from outside. It holds senders and subjects, so only you may read
    the file.

    \b
    Example:
      junkd report --output ~/junkd.html
    """
    config, path = current_config(), Path(os.path.expanduser(output))  # noqa: PTH111
    if not output or not path.parent.is_dir():
        raise UsageError(f"There is no folder for {output!r}", "Give a path in one that exists.")

    with Store.open(config.state_dir) as store, progress_bar("scoring", unit="steps") as bar:
        spam_filter = current_model(store, config, ticks(bar)).filter
        page = render_report(config, store, spam_filter, time.time(), ticks(bar)).encode()
    if output == "-":
        click.echo(page)
        return
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            os.fchmod(file.fileno(), 0o600)  # it may have been there before
        file.write(page)
    click.echo(printable(f"Wrote {path}.", 4096), err=True)
