"""Work out what changed in the selected folder, within the limits of reply and command length."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

from imapclient import IMAPClient

from junkd.daemon.mailboxes.base import KEYWORD_FLAGS, Changes
from junkd.daemon.policy.facts import Flag

UIDS_PER_COMMAND = 500
UIDS_PER_REPLY = 50_000

_FLAGS = KEYWORD_FLAGS | {
    "\\seen": Flag.SEEN,
    "\\answered": Flag.ANSWERED,
    "\\flagged": Flag.FLAGGED,
    "\\deleted": Flag.DELETED,
}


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
    """IMAPClient takes only non-empty lists of integers safely."""
    for start in range(0, len(uids), size):
        yield [int(uid) for uid in uids[start : start + size]]


def list_changes(client: IMAPClient, old: Cursor | None, new: Cursor, thorough: bool) -> Changes:
    comparable = old and old.validity == new.validity and 0 < old.next_uid <= new.next_uid
    tracks_flags = old and 0 < old.modseq <= new.modseq
    if old is None or not comparable or (thorough and not tracks_flags):
        uids = _search(client, new, ["ALL"])
        return Changes(str(new), new.validity, fetch_flags(client, uids), set(map(str, uids)))

    since = ["MODSEQ", old.modseq + 1] if tracks_flags else ["UID", f"{old.next_uid}:*"]
    changed = _search(client, new, since)
    added = sum(uid >= old.next_uid for uid in changed)
    all_uids = None
    # Yahoo shows only the newest mail, so its count can stay the same when some vanishes.
    suspect = new != old and (thorough or (tracks_flags and not changed))
    if old.size + added != new.size or suspect:
        all_uids = set(map(str, _search(client, new, ["ALL"])))
    return Changes(str(new), new.validity, fetch_flags(client, changed), all_uids)


def _search(client: IMAPClient, folder: Cursor, criteria: list[Any]) -> list[int]:
    """Mail that came after the cursor was taken is left for the next one, which counts it."""
    found = _search_in_windows(client, folder, criteria)
    return sorted(uid for uid in found if uid < folder.next_uid or not folder.next_uid)


def _search_in_windows(client: IMAPClient, folder: Cursor, criteria: list[Any]) -> set[int]:
    if folder.size <= UIDS_PER_REPLY:
        return set(client.search(criteria)) if folder.size else set()
    # UIDs can be sparse, so the edges of the windows are found by position.
    positions = ",".join(map(str, range(UIDS_PER_REPLY, folder.size, UIDS_PER_REPLY)))
    edges = [1, *sorted(client.search([positions])), "*"]
    found: set[int] = set()
    for low, high in itertools.pairwise(edges):
        found.update(client.search(["UID", f"{low}:{high}", *criteria]))
    return found


def fetch_flags(client: IMAPClient, uids: list[int]) -> dict[str, Flag]:
    return {
        str(uid): _parse_flags(items.get(b"FLAGS") or ())
        for batch in batches(uids, UIDS_PER_COMMAND)
        for uid, items in client.fetch(batch, ["FLAGS"]).items()
    }


def _parse_flags(flags: Iterable[object]) -> Flag:
    # A keyword made of digits arrives as an integer.
    names = (flag.decode("latin-1").lower() for flag in flags if isinstance(flag, bytes))
    return Flag(sum({_FLAGS.get(name, 0) for name in names}))
