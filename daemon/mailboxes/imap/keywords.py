"""Flags and keywords on a server, and how two junkds on one account keep out of each other's way.

Before it moves a message, a junkd puts a keyword of its own on it, and then reads the flags back.
Of two that do so at once, at least one sees the other's keyword, so only one moves the message.
The keyword goes with the message, and tells the other junkd that the move was not the user's.
"""

import functools
import time

from junkd.daemon.mailboxes.base import KEYWORD_FLAGS
from junkd.daemon.mailboxes.imap.client import Client, uid_set
from junkd.daemon.policy.facts import Flag

FILED = "junkd-filed"
NAMES = {Flag.SEEN: "\\Seen", Flag.DELETED: "\\Deleted", Flag.JUNK: "$Junk"}

_CLAIM = "junkd-by-"
_CLAIM_CHECKS = 15
_SECONDS_BETWEEN_CHECKS = 0.2
_FLAGS = KEYWORD_FLAGS | {
    "\\seen": Flag.SEEN,
    "\\answered": Flag.ANSWERED,
    "\\flagged": Flag.FLAGGED,
    "\\deleted": Flag.DELETED,
    FILED: Flag.FILED,
}


class Claims:
    """One junkd's keyword, and its reading of everybody else's."""

    def __init__(self, signature: str) -> None:
        self.keyword = _CLAIM + signature
        self.parse = functools.lru_cache(256)(self._parse)

    def claim(self, client: Client, uids: list[int]) -> list[int]:
        """Those that this junkd alone may move. In a tie, the lower keyword waits and wins."""
        client.add_flags(uids, [self.keyword], silent=True)
        won, tied = [], uids
        for check in range(_CLAIM_CHECKS):
            time.sleep(_SECONDS_BETWEEN_CHECKS if check else 0)
            client.send("NOOP")
            names = client.flag_names(uid_set(tied))
            rivals = {uid: self._rivals(names[uid]) for uid in tied if uid in names}
            won += [uid for uid in rivals if not rivals[uid] and "\\deleted" not in names[uid]]
            lost = [uid for uid in rivals if rivals[uid] and min(rivals[uid]) < self.keyword]
            client.remove_flags(lost, [self.keyword], silent=True)
            if not (tied := [uid for uid in rivals if rivals[uid] and uid not in lost]):
                break
        client.remove_flags(tied, [self.keyword], silent=True)
        return sorted(won)

    def _rivals(self, names: str) -> set[str]:
        return {name for name in names.split() if name.startswith(_CLAIM)} - {self.keyword}

    def _parse(self, names: str) -> Flag:
        flags = Flag(sum({_FLAGS.get(name, 0) for name in names.split()}))
        return flags | Flag.OTHER_JUNKD if self._rivals(names) else flags
