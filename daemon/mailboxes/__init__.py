"""Every kind of mailbox behind one interface, which base.py defines.

A kind is a folder here whose mailbox.py has `open_account(account)`. An account reaches a kind
other than maildir or IMAP by the scheme of its host: "jmap://example.org" would open jmap/.
"""

import importlib
import pkgutil

from junkd.daemon.config import Account
from junkd.daemon.errors import MailboxError
from junkd.daemon.mailboxes.base import Mailbox


def open_mailbox(account: Account) -> Mailbox:
    scheme = (account.host or "").rpartition("://")[0]
    kinds = {module.name for module in pkgutil.iter_modules(__path__) if module.ispkg}
    if scheme and scheme not in kinds - {"imap", "maildir", "memory"}:
        raise MailboxError(
            f"The `host` cannot begin with {scheme}://",
            'Give the bare name, such as "imap.example.org".',
        )
    kind = scheme or ("imap" if account.host else "maildir")
    # Imported only now, so that an account loads only the libraries that it needs.
    mailbox: Mailbox = importlib.import_module(f"{__name__}.{kind}.mailbox").open_account(account)
    return mailbox
