import tempfile
from pathlib import Path

import click


@click.command()
def demo() -> None:
    """Watch junkd file spam and learn, on synthetic mail.

    It needs no account and no network, and leaves nothing behind.

    \b
    Example:
      junkd demo
    """
    from junkd.daemon.demo.tour import Tour

    with tempfile.TemporaryDirectory(prefix="junkd-demo-") as home:
        Tour(Path(home), click.echo).run()
