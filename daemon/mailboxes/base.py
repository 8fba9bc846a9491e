"""What junkd asks of a mailbox. No call rewrites mail, and none removes its last copy."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from junkd.daemon.base.system import Wakeup
from junkd.daemon.policy.facts import Flag

DUTY_PREFIX = "mail-filter-"
"""Of the empty folder that names the junkd on duty. Clients may take "junkd" for Junk."""
_DUTY_FOLDER = re.compile(DUTY_PREFIX + "([0-9a-f]{8})")


# Keywords as mail clients spell them, in lower case.
KEYWORD_FLAGS = {
    "$junk": Flag.JUNK,
    "junk": Flag.JUNK,
    "$notjunk": Flag.NOT_JUNK,
    "notjunk": Flag.NOT_JUNK,
    "nonjunk": Flag.NOT_JUNK,
}


@dataclass(frozen=True)
class Folder:
    """A folder as the mailbox lists it."""

    name: str
    path: tuple[str, ...]
    """The name split into its levels."""
    uses: frozenset[str] = frozenset()
    """Special-use flags in lower case, without the backslash."""

    @property
    def junkd_on_duty(self) -> str | None:
        found = _DUTY_FOLDER.fullmatch(self.path[-1])
        return found[1] if found and "shared" not in self.uses else None


@dataclass(frozen=True)
class Changes:
    """How a folder differs from what a cursor saw."""

    cursor: str
    validity: int
    """UIDs of different validities have nothing to do with each other."""
    flags: dict[str, Flag]
    """By UID, at least for every new or changed message. DELETED means absent."""
    all_uids: set[str] | None
    """None when nothing has vanished beyond what `flags` shows."""
    replaced: bool = False
    """Another folder has taken this name, although the validity does not show it."""
    unseen: tuple[range, ...] = ()
    """Where UIDs count up: those that were given out since the cursor, and are absent."""
    moved_here: frozenset[str] = frozenset()
    """UIDs that the mailbox itself can tell from new mail."""


@dataclass(frozen=True)
class RawMessage:
    """A message as it was read from a folder."""

    uid: str
    raw: bytes
    """Shortened if it is large, or the headers alone where only they were asked for."""
    received_at: float
    bytes_read: int

    @property
    def truncated(self) -> bool:
        return self.bytes_read > len(self.raw)


class Moved(NamedTuple):
    """The originals of a move, and a receipt by which to know their new copies."""

    uids: list[str]
    receipt: str


class Mailbox(Protocol):
    """One account's mail. Every method raises MailboxError when the account cannot be served.

    Cursors, UIDs and receipts are opaque: callers store them and hand them back.
    """

    dates_deliveries: bool
    """Whether `received_at` proves when a message was delivered."""
    moves_in_one_step: bool
    """Whether an original that is still there proves that no copy was made."""
    is_remote: bool
    """Whether reading counts against a provider's limits."""

    def folders(self) -> list[Folder]: ...

    def create_folder(self, name: str) -> str:
        """Make a folder beside the inbox, and return its full name."""

    def changes(self, folder: str, cursor: str | None, *, thorough: bool) -> Changes | None:
        """None if nothing changed. `thorough` also finds what a cheap check can miss."""

    def newest(self, folder: str, count: int) -> dict[str, Flag]:
        """The flags of the last `count` live messages by UID, newest first."""

    def read(
        self, folder: str, uids: Sequence[str], *, headers_only: bool = False
    ) -> Iterator[RawMessage]:
        """Leave out what has vanished or cannot be read. Never mark anything as read."""

    def append(self, folder: str, raw: bytes) -> None:
        """Add a message of junkd's own, unread and dated now."""

    def take_duty(self, signature: str, *, from_other: bool) -> bool:
        """Whether the junkd of that name is, or has now become, the only one that may file."""

    def prepare_move(self, source: str, uids: Sequence[str], target: str) -> Moved:
        """Those that can be moved now. Store the receipt first, to survive a kill in mid-move."""

    def move(self, source: str, uids: Sequence[str], target: str, receipt: str) -> Moved:
        """Those that were still there, and a receipt that may name their copies more closely."""

    def results_of(self, target: str, receipt: str, uids: Iterable[str]) -> set[str] | None:
        """Those of the target's UIDs that the move may have made. None if it surely made none."""

    def finish_move(self, source: str, uids: Sequence[str]) -> None:
        """Remove the originals of a move that was cut short after its copies were made."""

    def set_flag(self, folder: str, uids: Sequence[str], flag: Flag, *, on: bool) -> bool:
        """False if the folder cannot hold that flag."""

    def remove_old_keywords(self, folder: str) -> list[str]:
        """Take off the keywords that junkd 0.2.0 left, and return the UIDs that had them."""

    def wait(self, folder: str, seconds: float, wakeup: Wakeup) -> None:
        """Return when the mailbox may have changed, on a wakeup, or when the time is up."""

    def close(self) -> None: ...
