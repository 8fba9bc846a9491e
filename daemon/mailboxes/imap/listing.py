"""Work out what changed in the selected folder, within the limits of reply and command length.

A server may cut a result short and still say OK (RFC 9738). So a list of UIDs is checked against
the folder's size, and what it lacks is asked for again before anything is taken to have gone.
"""

import bisect
import itertools
from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

from junkd.daemon.mailboxes.base import Changes
from junkd.daemon.mailboxes.imap.client import Client, uid_set
from junkd.daemon.mailboxes.imap.keywords import parse_flags
from junkd.daemon.policy.facts import Flag

UIDS_PER_COMMAND = 500
UIDS_PER_REPLY = 50_000

_MAX_UID = 2**32 - 1
_FEW_LOST = 20
"""Up to this many are tracked down one by one. For more, the whole folder is listed."""


class Cursor(NamedTuple):
    """The figures of a folder that change when its contents do."""

    validity: int
    next_uid: int
    size: int
    modseq: int
    """0 without CONDSTORE, and then a change of flags does not show in the cursor."""

    @classmethod
    def from_reply(cls, reply: Mapping[bytes, Any]) -> Self:
        """From the answer to STATUS, SELECT or EXAMINE."""
        return cls(
            reply.get(b"UIDVALIDITY", 0),
            reply.get(b"UIDNEXT", 0),
            reply.get(b"EXISTS", reply.get(b"MESSAGES", 0)),
            reply.get(b"HIGHESTMODSEQ", 0),
        )

    @classmethod
    def parse(cls, text: str) -> Self:
        return cls(*map(int, text.split()))

    def __str__(self) -> str:
        return " ".join(map(str, self))


def batches(uids: Sequence[str] | Sequence[int], size: int) -> Iterator[list[int]]:
    for start in range(0, len(uids), size):
        yield [int(uid) for uid in uids[start : start + size]]


class UidLister:
    """Lists the folders of one connection, and remembers their UIDs to find a loss cheaply."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._known: dict[str, tuple[Cursor, Sequence[int]]] = {}
        names = [name.partition("=") for name in client.capabilities]
        limits = [int(n) for name, _, n in names if name == "MESSAGELIMIT" and n.isdecimal()]
        self.batch_size = min([UIDS_PER_COMMAND, *filter(None, limits)])

    def changes(self, folder: str, old: Cursor | None, new: Cursor, thorough: bool) -> Changes:
        if old is None or old.validity != new.validity or not 0 < old.next_uid <= new.next_uid:
            return self._everything(folder, new, {}, 0)
        changes = self._since(folder, old, new, thorough)
        live = (int(uid) for uid, flags in changes.flags.items() if Flag.DELETED not in flags)
        edges = [old.next_uid - 1, *sorted(u for u in live if u >= old.next_uid), new.next_uid]
        gaps = (range(low + 1, high) for low, high in itertools.pairwise(edges))
        return replace(changes, unseen=tuple(filter(None, gaps)))

    def _since(self, folder: str, old: Cursor, new: Cursor, thorough: bool) -> Changes:
        tracks_flags = 0 < old.modseq <= new.modseq
        if thorough and not tracks_flags:
            return self._everything(folder, new, {}, 0)

        if new.size == 0:
            flags = {}
        elif tracks_flags:
            names = self._client.flag_names("1:*", changed_since=old.modseq)
            flags = {uid: parse_flags(names[uid]) for uid in names if uid < new.next_uid}
        else:
            flags = self.flags(self._between(old.next_uid, new.next_uid - 1))
        added = sorted(uid for uid in flags if uid >= old.next_uid)
        listed_at, known = self._known.pop(folder, (None, ()))
        expected = array("I", known) + array("I", added) if listed_at == old else None

        # A server that shows only the newest mail keeps its count when some vanishes.
        if thorough and new != old:
            return self._everything(folder, new, flags, old.next_uid)
        if old.size + len(added) != new.size:
            if expected is None or (gone := self._missing(expected, new)) is None:
                return self._everything(folder, new, flags, old.next_uid)
            for uid in gone:
                del expected[bisect.bisect_left(expected, uid)]
                flags[uid] = Flag.DELETED
        if expected is not None:
            self._known[folder] = new, expected
        return Changes(str(new), new.validity, {str(uid): flags[uid] for uid in flags}, None)

    def last(self, count: int, size: int) -> list[int]:
        first = self._at([max(size - count + 1, 1)]) if size and count else []
        return self._between(first[0], _MAX_UID) if first else []

    def flags(self, uids: Sequence[int]) -> dict[int, Flag]:
        """Of those that still exist."""
        found: dict[int, Flag] = {}
        for batch in batches(uids, self.batch_size):
            while batch:
                names = self._client.flag_names(uid_set(batch))
                found |= {uid: parse_flags(names[uid]) for uid in batch if uid in names}
                rest = [uid for uid in batch if uid not in names]
                batch = rest if rest != batch else []
        return found

    def _everything(
        self, folder: str, new: Cursor, flags: dict[int, Flag], first_new: int
    ) -> Changes:
        uids = self._all(new)
        flags |= self.flags([uid for uid in uids if uid >= first_new and uid not in flags])
        self._known[folder] = new, array("I", uids)
        by_name = {str(uid): flags[uid] for uid in flags}
        return Changes(str(new), new.validity, by_name, set(map(str, uids)))

    def _all(self, folder: Cursor) -> list[int]:
        """Mail that came after the cursor was taken is left for the next one, which counts it."""
        if not folder.size:
            return []
        last = folder.next_uid - 1 if folder.next_uid else _MAX_UID
        # UIDs can be sparse, so the edges of the windows are found by position.
        edges = [0, *self._at(range(UIDS_PER_REPLY, folder.size, UIDS_PER_REPLY)), last]
        windows = [(low + 1, high) for low, high in itertools.pairwise(edges)]
        uids = [uid for window in windows for uid in self._search(*window)]
        if len(uids) < folder.size:
            uids = [uid for window in windows for uid in self._between(*window)]
        if len(uids) < folder.size:  # mail has just gone, or SEARCH is not to be trusted
            uids = sorted({*uids, *(uid for uid in self._client.flag_names("1:*") if uid <= last)})
        return uids

    def _missing(self, expected: Sequence[int], folder: Cursor) -> list[int] | None:
        """Which have gone, from the stretches whose count is off. None if it does not add up."""
        if not 0 < len(expected) - folder.size <= _FEW_LOST:
            return None
        step = max(self.batch_size, folder.size // self.batch_size + 1)
        edges = [0, *self._at(range(step, folder.size, step)), folder.next_uid - 1]
        stretches = []
        for number, (low, high) in enumerate(itertools.pairwise(edges)):
            stretch = expected[bisect.bisect(expected, low) : bisect.bisect(expected, high)]
            if len(stretch) != min(step, folder.size - number * step):
                stretches.append((low + 1, high, stretch))
        gone = [
            uid for low, high, ours in stretches for uid in {*ours} - {*self._search(low, high)}
        ]
        return gone if len(expected) - len(gone) == folder.size else None

    def _at(self, positions: Sequence[int]) -> list[int]:
        return self._client.uids(uid_set(positions)) if positions else []

    def _between(self, low: int, high: int) -> list[int]:
        """Whichever end a server has cut off, the search goes on there until it finds no more."""
        found: list[int] = []
        ranges = [(low, high)]
        while ranges:
            low, high = ranges.pop()
            if uids := self._search(low, high):
                found += uids
                ranges += [(low, uids[0] - 1), (uids[-1] + 1, high)]
        return sorted(found)

    def _search(self, low: int, high: int) -> list[int]:
        uids = self._client.uids(f"UID {low}:{high}") if low <= high else []
        return [uid for uid in uids if low <= uid <= high]
