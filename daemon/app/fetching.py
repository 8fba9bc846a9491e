"""The text of a message that junkd knows: from the store, or else from the mailbox."""

import contextlib
import time
from collections.abc import Iterator, Sequence

from junkd.daemon.base.config import Account, Config
from junkd.daemon.base.errors import JunkdError
from junkd.daemon.engine.model.live_model import LiveModel
from junkd.daemon.engine.parser import Parser
from junkd.daemon.engine.reader import Reader
from junkd.daemon.engine.session import Session, Shared
from junkd.daemon.mailboxes.opening import open_mailbox
from junkd.daemon.policy.facts import Copy
from junkd.daemon.store.messages import StoredMessage, message_id
from junkd.daemon.store.store import Store

_BATCH = 100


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
    with (
        contextlib.closing(open_mailbox(account)) as mailbox,
        contextlib.closing(Parser()) as parser,
    ):
        shared = Shared(LiveModel(), parser, time.time)
        reader = Reader(Session(config, account, store, mailbox, shared))
        for start in range(0, len(copies), _BATCH):
            yield from reader.load(copies[start : start + _BATCH])
