"""The `junkd` group, and the one place where an error becomes a line and an exit status."""

import importlib
import logging
import pkgutil
import sys
from pathlib import Path
from typing import Any

import click

from junkd.daemon.errors import JunkdError
from junkd.daemon.terminal import print_failure, start_logging
from junkd.models.errors import ModelError

_HELPERS = ("common", "given_mail", "main", "wording")
# A module holds the command of its name. These commands lie beside a close relative instead.
_GUESTS = {
    "allow": "senders",
    "block": "senders",
    "restore": "backup",
    "download-embeddings": "retrain",
}


class _Group(click.Group):
    """Imports a command's module only when it is needed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = pkgutil.iter_modules([str(Path(__file__).parent)])
        return sorted([*_GUESTS, *(each.name for each in modules if each.name not in _HELPERS)])

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = importlib.import_module(f"{__package__}.{_GUESTS.get(cmd_name, cmd_name)}")
        command: click.Command = getattr(module, cmd_name.replace("-", "_"))
        command.short_help = command.get_short_help_str(200)  # wrapped in --help, not cut off
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        try:
            return super().resolve_command(ctx, args)
        except click.NoSuchCommand as error:
            names = self.list_commands(ctx)
            raise click.NoSuchCommand(error.command_name, possibilities=names, ctx=ctx) from None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except click.NoSuchOption as error:
            if error.option_name != "--config":
                raise
            click.echo("junkd: --config goes first, as in `junkd --config FILE status`.", err=True)
            ctx.exit(2)
        except JunkdError as error:
            print_failure(str(error))
            ctx.exit(error.exit_status)
        except ModelError as error:
            print_failure(str(error))
            ctx.exit(1)
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            where = error.filename or "the input or output"
            problem = f"Cannot use {where}: {error.strerror or error}. Check the path and the disk."
            print_failure(problem)
            ctx.exit(1)


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--config",
    type=click.Path(path_type=Path, readable=False),
    metavar="FILE",
    help="Use this config, not $XDG_CONFIG_HOME/junkd/config.toml.",
)
@click.version_option(package_name="junkd", message="%(prog)s %(version)s")
def junkd(config: Path | None) -> None:
    """A spam filter that runs beside your mail client and learns from your moves.

    \b
    Example:
      junkd init
    """
    start_logging(logging.WARNING)
    if hasattr(sys.stdout, "reconfigure"):
        sys.stdout.reconfigure(errors="replace")  # mail may hold what the terminal cannot show
