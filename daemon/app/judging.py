"""Judge a message that is given as bytes: for `score`, for `filter`, and on the socket."""

import contextlib
import time
from collections.abc import Iterable, Iterator

from junkd.daemon.base.config import Config
from junkd.daemon.base.socket_client import Answer
from junkd.daemon.engine.model.deciding import Decider
from junkd.daemon.engine.model.stored_mail import to_mail, to_stored
from junkd.daemon.engine.parser import Parser
from junkd.daemon.engine.session import Parsing
from junkd.daemon.mailboxes.files import MessageFile
from junkd.daemon.mailboxes.identity import identify
from junkd.daemon.store.messages import StoredMessage
from junkd.daemon.store.store import Store
from junkd.models.filter import SpamFilter
from junkd.models.mail.extract import Extract


def parse(
    store: Store, parser: Parsing, file: MessageFile, *, as_new: bool = True, keep_ready: float = 0
) -> StoredMessage:
    """The message as it would be stored. Unless `as_new`, it is dated by its delivery."""
    identity, now = identify(file.raw), time.time()
    packed = parser.parse(file.raw, truncated=file.truncated, keep_ready=keep_ready)
    dated_at = now if as_new else min(identity.delivered_at or now, now)
    extract = Extract.from_bytes(packed)
    return to_stored(store, identity.fingerprint or "", extract, dated_at, packed)


def parse_files(
    store: Store, files: Iterable[MessageFile], *, as_new: bool = True
) -> Iterator[tuple[str, StoredMessage]]:
    with contextlib.closing(Parser()) as parser:
        for file in files:
            yield file.path, parse(store, parser, file, as_new=as_new)


def judge(config: Config, store: Store, spam_filter: SpamFilter, message: StoredMessage) -> Answer:
    said = Decider(config, store).decide(spam_filter, message.fingerprint, to_mail(message))
    figures = float(said.score), float(said.probability)
    return said.verdict, *figures, str(said.reason), bool(spam_filter.ready)
