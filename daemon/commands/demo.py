"""`junkd demo`: watch junkd at work on synthetic mail."""

import tempfile
from pathlib import Path

import click

from junkd.daemon.app.demo import Tour


@click.command()
def demo() -> None:
    """Watch junkd file spam and learn, on synthetic mail.

    It needs no account and no network, and leaves nothing behind.

    \b
    Example:
      junkd demo
    """
    with tempfile.TemporaryDirectory(prefix="junkd-demo-") as home:
        Tour(Path(home), click.echo).run()
