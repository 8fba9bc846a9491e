"""What several commands need."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from junkd.daemon.config import Config, default_config_path, load_config
from junkd.daemon.errors import JunkdError, UsageError
from junkd.daemon.mailboxes.files import MessageFile, read_messages
from junkd.daemon.review.accounts import with_served_maildirs
from junkd.daemon.text import counted, printable

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
paths_argument = click.argument(
    "paths", nargs=-1, required=True, type=click.Path(allow_dash=True, readable=False)
)


def config_option() -> Path | None:
    """The file that --config named, if any."""
    path: Path | None = click.get_current_context().find_root().params["config"]
    return path


def current_config() -> Config:
    return load_config(config_option())


def config_with_accounts() -> Config:
    config = with_served_maildirs(current_config())
    if not config.accounts:
        raise UsageError(
            f"There is no account in {config_option() or default_config_path()}",
            "Run `junkd init` to set one up, or `junkd run --maildir PATH`.",
        )
    return config


def print_json(value: object) -> None:
    """One line, in ASCII, so that no character from a message can reach a terminal."""
    click.echo(json.dumps(value).replace("\x7f", "\\u007f"))


class MessageFiles:
    """The messages in some paths. One that cannot be read is reported, and the rest go on."""

    def __init__(self, paths: Sequence[str]) -> None:
        self._paths = paths
        self._failures = 0
        self._found = False
        for path in paths:
            if path != "-" and not Path(path).exists():
                raise UsageError(f"There is no file or folder {path}", "Check the path.")

    def __iter__(self) -> Iterator[MessageFile]:
        for message in read_messages(self._paths, self._report):
            self._found = True
            yield message

    def finish(self) -> None:
        if self._failures:
            raise JunkdError(
                f"{counted(self._failures, 'file')} could not be read", "Check the permissions."
            )
        if not self._found:
            click.echo("junkd: There are no messages there.", err=True)

    def _report(self, error: OSError) -> None:
        self._failures += 1
        click.echo(printable(f"junkd: Cannot read {error.filename}: {error.strerror}."), err=True)
