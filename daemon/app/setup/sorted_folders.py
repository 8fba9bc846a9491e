"""Find the folders that a server's or a client's rule delivers mail to."""

import contextlib
from collections.abc import Iterator

from junkd.daemon.base.durations import DAY
from junkd.daemon.base.errors import MailboxError
from junkd.daemon.mailboxes.base import Mailbox
from junkd.daemon.mailboxes.roles import Layout
from junkd.daemon.policy.facts import Flag, Role

_NEWEST = 20
_RECENT_SECONDS = 30 * DAY


def folders_that_get_mail(mailbox: Mailbox, layout: Layout, now: float) -> Iterator[str]:
    """People file what they have read, so recent unread mail shows a rule at work."""
    for folder in (name for name, role in layout.roles.items() if role is Role.ORDINARY):
        with contextlib.suppress(MailboxError):  # the check of the folders reports it
            newest = mailbox.newest(folder, _NEWEST)
            unread = [uid for uid, flags in newest.items() if Flag.SEEN not in flags]
            messages = mailbox.read(folder, unread[:3], headers_only=True)
            if any(now - message.received_at < _RECENT_SECONDS for message in messages):
                yield folder
