"""The `junkd` group, and the one place where an error becomes a line and an exit status."""

import importlib
import logging
import sys
from pathlib import Path
from typing import Any

import click

from junkd.daemon.base.errors import JunkdError
from junkd.daemon.base.terminal import print_failure, start_logging
from junkd.models.errors import ModelError

# Each command's module, and its line in --help. Importing them all for that would take a second.
COMMANDS = {
    "init": ("init", "Set up a mailbox."),
    "service": ("service", "Keep junkd running in the background."),
    "addon": ("addon", "Show junkd inside Thunderbird."),
    "run": ("run", "Watch your mail, file spam, and learn from your moves."),
    "demo": ("demo", "Watch junkd work on synthetic mail."),
    "status": ("status", "Show how junkd is doing, and what would help."),
    "doctor": ("doctor", "Check the set-up, and say how to fix it."),
    "login": ("login", "Sign in again, or enter a new password."),
    "log": ("log", "Show decisions and lessons."),
    "explain": ("explain", "Say why a message gets its verdict."),
    "undo": ("undo", "Put back what junkd filed."),
    "allow": ("senders", "Never file mail from a sender."),
    "block": ("senders", "File all new mail from a sender."),
    "senders": ("senders", "List the allowed and blocked senders."),
    "sweep": ("sweep", "Move the spam that is already in your inbox."),
    "resume": ("resume", "Release the brake."),
    "digest": ("digest", "Show or send the digest."),
    "report": ("report", "Write an HTML page of likely mistakes."),
    "notify": ("notify", "Send a test notification."),
    "learn": ("learn", "Teach from message files or ids."),
    "lessons": ("lessons", "List what was learned."),
    "score": ("score", "Judge message files."),
    "filter": ("filter", "Add a verdict header, for procmail or maildrop."),
    "evaluate": ("evaluate", "Measure the filter by replaying mail."),
    "retrain": ("retrain", "Rebuild the model."),
    "download-embeddings": ("retrain", "Fetch the optional sentence model."),
    "backup": ("backup", "Save what junkd has learned."),
    "restore": ("backup", "Bring back a backup."),
    "forget": ("forget", "Remove messages from junkd's memory."),
}


class _Group(click.Group):
    """Imports a command's module only when it is needed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"{__package__}.{COMMANDS[cmd_name][0]}")
        command: click.Command = getattr(module, cmd_name.replace("-", "_"))
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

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
