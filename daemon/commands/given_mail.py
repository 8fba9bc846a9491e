"""The mail that a command works on: given by path or by id."""

import os
import re
from collections.abc import Callable, Iterator, Sequence

import click

from junkd.daemon.base.config import Config
from junkd.daemon.base.errors import JunkdError, UsageError
from junkd.daemon.base.text import printable
from junkd.daemon.mailboxes.files import MessageFile, read_messages
from junkd.daemon.store.messages import StoredMessage, message_id
from junkd.daemon.store.store import Store

mail_argument = click.argument(
    "paths",
    nargs=-1,
    required=True,
    metavar="PATH|ID...",
    type=click.Path(allow_dash=True, readable=False),
)


class GivenMail:
    """The messages behind some paths and ids. What is not mail is named, and the rest goes on."""

    def __init__(self, given: Sequence[str]) -> None:
        self.paths = [each for each in given if each == "-" or os.path.lexists(each)]
        paths = set(self.paths)
        self.ids = [each for each in given if each not in paths]
        for typed in self.ids:
            if not re.fullmatch(r"\s*[0-9a-fA-F]{4,}\s*", typed):
                raise UsageError(
                    f"There is no file or folder {typed}, and it is no message id",
                    "Check the path; `junkd log` shows the ids.",
                )
        self._exit_status = 0
        self._found = bool(self.ids)

    def files(self) -> Iterator[MessageFile]:
        for file in read_messages(self.paths, self._refuse):
            self._found = True
            yield file

    def read(
        self,
        config: Config,
        store: Store,
        choose: Callable[[Iterator[MessageFile]], Iterator[MessageFile]] = iter,
        *,
        as_new: bool = True,
    ) -> Iterator[tuple[str, StoredMessage]]:
        """Each message with its id or path, the ids first."""
        # Imported only now, since `score` beside a daemon answers before they could load.
        from junkd.daemon.app.fetching import with_text
        from junkd.daemon.app.judging import parse_files

        for fingerprint in dict.fromkeys(map(store.messages.resolve, self.ids)):
            yield message_id(fingerprint), with_text(config, store, fingerprint)
        yield from parse_files(store, choose(self.files()), as_new=as_new)

    def finish(self) -> None:
        if self._exit_status:
            raise click.exceptions.Exit(self._exit_status)
        if not self._found:
            click.echo("junkd: There are no messages there.", err=True)

    def _refuse(self, error: JunkdError) -> None:
        self._exit_status = max(self._exit_status, error.exit_status)
        click.echo(f"junkd: {printable(str(error), 1000)}", err=True)
