"""Put a notice into an inbox, at most once."""

import contextlib
from dataclasses import dataclass

from junkd.daemon.app.notices.letter import Letter
from junkd.daemon.base.config import Account
from junkd.daemon.base.errors import ConnectionLostError, MailboxError
from junkd.daemon.engine import seal
from junkd.daemon.mailboxes.base import Mailbox
from junkd.daemon.mailboxes.opening import open_mailbox
from junkd.daemon.mailboxes.roles import assign_roles
from junkd.daemon.store.store import Store

_NEWEST = 100


@dataclass(frozen=True)
class Notice:
    """A letter, and what must be recorded so that it is not sent again."""

    letter: Letter
    topics: tuple[str, ...]
    written_at: float
    follows: str | None
    """The token of the latest notice when this one was written."""


def post(store: Store, account: Account, notice: Notice) -> bool:
    """False if another process has sent a notice since this one was written."""
    token = seal.new_token()
    raw = notice.letter.as_mail(token, account.username, notice.written_at)
    with contextlib.closing(open_mailbox(account)) as mailbox:
        inbox = assign_roles(mailbox.folders(), account.folders).inbox
        with store.transaction(durable=True):
            if store.notices.latest() != notice.follows:
                return False
            store.notices.begin(token, notice.topics, notice.written_at)
        try:
            mailbox.append(inbox, raw)
        except MailboxError as error:
            if not isinstance(error, ConnectionLostError):  # then it may have arrived
                with store.transaction():
                    store.notices.cancel(token)
            raise
        with store.transaction(durable=True):
            store.notices.confirm(token)
        with contextlib.suppress(MailboxError):
            _read_back(store, mailbox, inbox, token)
    return True


def _read_back(store: Store, mailbox: Mailbox, inbox: str, token: str) -> None:
    """Fix the notice's stored form now, before anyone can have seen its token."""
    headers = mailbox.read(inbox, list(mailbox.newest(inbox, _NEWEST)), headers_only=True)
    ours = [message.uid for message in headers if seal.claimed_token(message.raw) == token]
    for message in mailbox.read(inbox, ours):
        seal.recognise(store, message.raw)
