"""List only the end of a folder, which costs a big IMAP mailbox no more than a small one."""

import re
from collections.abc import Sequence

from imapclient import ANSWERED, DELETED, FLAGGED, SEEN, IMAPClient
from imapclient.exceptions import IMAPClientError

from junkd.daemon.config import Account
from junkd.daemon.errors import MailboxError
from junkd.daemon.mailboxes.base import Mailbox
from junkd.daemon.mailboxes.imap.connection import connect, drop
from junkd.daemon.policy.facts import Flag

_Flags = dict[str, Flag]
_FLAGS = {
    SEEN: Flag.SEEN,
    ANSWERED: Flag.ANSWERED,
    FLAGGED: Flag.FLAGGED,
    DELETED: Flag.DELETED,
    b"$Junk": Flag.JUNK,
}


def newest_flags(
    account: Account, mailbox: Mailbox, folders: Sequence[str], count: int
) -> dict[str, _Flags]:
    """For each folder, the flags of its newest messages by UID, newest first."""
    if account.maildir is not None:
        return {folder: _newest(_list_all(mailbox, folder), count) for folder in folders}
    client = connect(account)
    try:
        return {folder: _newest(_list_end(client, folder, count), count) for folder in folders}
    except (OSError, IMAPClientError, ValueError) as error:
        raise MailboxError(
            f"{account.host} did not list its mail: {error}", "`junkd doctor` checks the account."
        ) from error
    finally:
        drop(client)


def _list_all(mailbox: Mailbox, folder: str) -> _Flags:
    listing = mailbox.changes(folder, None, thorough=True)
    return listing.flags if listing else {}


def _list_end(client: IMAPClient, folder: str, count: int) -> _Flags:
    size = client.select_folder(folder, readonly=True).get(b"EXISTS", 0)
    uids = client.search([f"{max(size - count + 1, 1)}:*"]) if size else []
    return {
        str(uid): Flag(sum({_FLAGS.get(flag, 0) for flag in items.get(b"FLAGS", ())}))
        for uid, items in client.fetch(uids, ["FLAGS"]).items()
    }


def _newest(flags: _Flags, count: int) -> _Flags:
    # An IMAP UID counts up, and a maildir name starts with the time and a counter.
    live = [uid for uid in flags if Flag.DELETED not in flags[uid]]
    live.sort(key=lambda uid: [int(number) for number in re.findall("[0-9]+", uid)], reverse=True)
    return {uid: flags[uid] for uid in live[:count]}
