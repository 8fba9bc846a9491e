"""`junkd addon`: the Thunderbird add-on and its host."""

import os
import sys
from functools import partial
from pathlib import Path

import click

from junkd.daemon.app.addon import installing
from junkd.daemon.base.config import Config, load_config
from junkd.daemon.base.errors import UsageError
from junkd.daemon.base.text import printable
from junkd.daemon.commands.common import config_option, current_config, with_served_maildirs
from junkd.daemon.service.addon_host import Host


@click.group()
def addon() -> None:
    """Show junkd inside Thunderbird.

    \b
    Example:
      junkd addon install
    """


@addon.command()
def install() -> None:
    """Install the add-on in each Thunderbird profile.

    Run it again after you upgrade junkd.

    \b
    Example:
      junkd addon install
    """
    current_config()  # a faulty one is better told here than in a popup
    for line in installing.install(config_option()):
        click.echo(printable(line))


@addon.command()
def uninstall() -> None:
    """Remove the add-on and its host.

    \b
    Example:
      junkd addon uninstall
    """
    removed = installing.uninstall()
    click.echo("Removed. Restart Thunderbird." if removed else "The add-on is not installed.")


@addon.command()
@click.option("--output", required=True, type=click.Path(path_type=Path), metavar="FILE.xpi")
def build(output: Path) -> None:
    """Write the add-on's package.

    \b
    Example:
      junkd addon build --output junkd.xpi
    """
    output.write_bytes(installing.build())
    click.echo(printable(f"Wrote {output}."))


@addon.command()
@click.argument("caller", nargs=-1)
def host(caller: tuple[str, ...]) -> None:
    """Serve the add-on; Thunderbird runs this.

    \b
    Example:
      junkd addon host MANIFEST ADDON-ID
    """
    if caller[1:] != (installing.ADDON_ID,):
        raise UsageError("The host serves only junkd's add-on", "Run `junkd addon install`.")
    # A stray line of output would break the framing, so the frames get a descriptor of their own.
    output, source = os.fdopen(os.dup(1), "wb"), os.fdopen(os.dup(0), "rb", closefd=False)
    os.dup2(sys.stderr.fileno(), 1)
    file = config_option()
    Host(output, partial(_load, file), [*installing.junkd_command(file), "run"]).serve(source)


def _load(file: Path | None) -> Config:
    return with_served_maildirs(load_config(file))
