"""Read mail for a command, on a connection of its own that changes nothing."""

import contextlib
import time
from collections.abc import Iterator, Sequence

from junkd.daemon.config import Account, Config
from junkd.daemon.engine.reader import Reader
from junkd.daemon.engine.session import Session, Shared
from junkd.daemon.mailboxes import open_mailbox
from junkd.daemon.model.live_model import LiveModel
from junkd.daemon.model.parser import Parser
from junkd.daemon.policy.facts import Copy
from junkd.daemon.store.messages import StoredMessage
from junkd.daemon.store.store import Store

_BATCH = 100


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
