"""What junkd asks of a mailbox. No call rewrites mail, and none removes its last copy."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from junkd.daemon.policy.facts import Flag
from junkd.daemon.system import Wakeup

MAX_MESSAGE_BYTES = 2 * 1024 * 1024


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
    name: str
    path: tuple[str, ...]
    """The name split into its levels."""
    uses: frozenset[str] = frozenset()
    """Special-use flags in lower case, without the backslash."""


@dataclass(frozen=True)
class Listing:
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


@dataclass(frozen=True)
class Message:
    uid: str
    raw: bytes
    """At most MAX_MESSAGE_BYTES, or the headers alone where only they were asked for."""
    received_at: float
    truncated: bool = False
    placed_by_client: bool = False
    """It lies where a mail client puts mail and a delivery agent does not."""


class Mailbox(Protocol):
    """Every method raises MailboxError when the account cannot be served."""

    dates_deliveries: bool
    """Whether `received_at` proves when a message was delivered."""
    moves_in_one_step: bool
    """Whether an original that is still there proves that no copy was made."""

    def folders(self) -> list[Folder]: ...

    def create_folder(self, name: str) -> str:
        """Make a folder beside the inbox, and return its full name."""

    def changes(self, folder: str, cursor: str | None, *, thorough: bool) -> Listing | None:
        """None if nothing changed. `thorough` also finds what a cheap check can miss."""

    def read(
        self, folder: str, uids: Sequence[str], *, headers_only: bool = False
    ) -> Iterator[Message]:
        """Leave out what has vanished or cannot be read. Never mark anything as read."""

    def prepare_move(self, source: str, target: str) -> str:
        """Return a marker by which `is_marked` will know the copies that the next move makes."""

    def move(self, source: str, uids: Sequence[str], target: str, marker: str) -> list[str]:
        """Return the UIDs that are not known to have stayed or vanished."""

    def may_have_received(self, target: str, marker: str) -> bool:
        """False if a move under this marker has certainly not reached the target."""

    def finish_move(self, source: str, uids: Sequence[str]) -> None:
        """Remove the originals of a move that was cut short after its copies were made."""

    def set_flag(self, folder: str, uids: Sequence[str], flag: Flag, *, on: bool) -> bool:
        """False if the folder cannot hold that flag."""

    def wait(self, folder: str, seconds: float, wakeup: Wakeup) -> None:
        """Return when the mailbox may have changed, on a wakeup, or when the time is up."""

    def close(self) -> None: ...


def is_marked(uid: str, marker: str) -> bool:
    """A marker is the target's next UID on IMAP, and the start of the new name in a maildir."""
    return int(uid) >= int(marker) if marker.isdigit() else uid.startswith(marker)
