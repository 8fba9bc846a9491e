"""Open the mailbox of an account."""

from junkd.daemon.base.config import Account
from junkd.daemon.mailboxes.base import Mailbox
from junkd.daemon.mailboxes.thunderbird import AddonAccount, AddonMailbox


def open_mailbox(account: Account) -> Mailbox:
    if isinstance(account, AddonAccount):
        return AddonMailbox(account)
    # Imported only now, so that the daemon holds IMAPClient or watchdog only if it needs them.
    if account.maildir is not None:
        from junkd.daemon.mailboxes.maildir.mailbox import MaildirMailbox

        return MaildirMailbox(account.maildir)
    from junkd.daemon.mailboxes.imap.mailbox import ImapMailbox

    return ImapMailbox(account)
