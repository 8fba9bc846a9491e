"""The mail that a command works on: given by path or by id, or read from the mailbox."""

import contextlib
import os
import re
import time
from collections.abc import Callable, Iterator, Sequence

import click

from junkd.daemon.config import Account, Config
from junkd.daemon.errors import JunkdError, UsageError
from junkd.daemon.mailboxes.files import MessageFile, read_messages
from junkd.daemon.mailboxes.identity import identify
from junkd.daemon.policy.facts import Copy
from junkd.daemon.store.messages import StoredMessage, message_id
from junkd.daemon.store.store import Store
from junkd.daemon.text import printable

_BATCH = 100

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


def parse_files(
    store: Store, files: Iterator[MessageFile], *, as_new: bool = True
) -> Iterator[tuple[str, StoredMessage]]:
    """Parses in the guarded child. Unless `as_new`, a message is dated by its delivery."""
    from junkd.daemon.model.history import to_stored
    from junkd.daemon.model.parser import Parser
    from junkd.models.mail.extract import Extract

    with contextlib.closing(Parser()) as parser:
        for file in files:
            identity, now = identify(file.raw), time.time()
            packed = parser.parse(file.raw, truncated=file.truncated)
            extract, fingerprint = Extract.from_bytes(packed), identity.fingerprint or ""
            dated_at = now if as_new else min(identity.delivered_at or now, now)
            yield file.path, to_stored(store, fingerprint, extract, dated_at, packed)


def with_text(config: Config, store: Store, fingerprint: str) -> StoredMessage:
    fetch_pruned_text(config, store, fingerprint)
    message = store.messages.get(fingerprint)
    if message is None or message.extract is None:
        raise JunkdError(
            f"junkd no longer keeps the text of {message_id(fingerprint)}",
            "Save the message from your mail client, and give that file.",
        )
    return message


def fetch_pruned_text(config: Config, store: Store, fingerprint: str) -> None:
    """The text of mail that taught nothing is dropped in time, but the mailbox may have it."""
    for account in config.accounts:
        if not store.messages.has_extract(fingerprint):
            copies = store.copies.of_message(account.name, fingerprint)[:1]
            for _, message in read_copies(config, account, store, copies) if copies else ():
                with store.transaction():
                    store.messages.save(message, account.name, time.time())


def read_copies(
    config: Config, account: Account, store: Store, copies: Sequence[Copy]
) -> Iterator[tuple[Copy, StoredMessage]]:
    """Downloads only what is not stored, and leaves out what cannot be read."""
    from junkd.daemon.engine.reader import Reader
    from junkd.daemon.engine.session import Session, Shared
    from junkd.daemon.mailboxes.opening import open_mailbox
    from junkd.daemon.model.live_model import LiveModel
    from junkd.daemon.model.parser import Parser

    with (
        contextlib.closing(open_mailbox(account)) as mailbox,
        contextlib.closing(Parser()) as parser,
    ):
        shared = Shared(LiveModel(), parser, time.time)
        reader = Reader(Session(config, account, store, mailbox, shared))
        for start in range(0, len(copies), _BATCH):
            yield from reader.load(copies[start : start + _BATCH])
