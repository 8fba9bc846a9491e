"""What junkd asks of a mailbox. No call rewrites mail, and none removes its last copy."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from junkd.daemon.policy.facts import ASKED_FOR, Flag, Purpose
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
    """A folder as the mailbox lists it."""

    name: str
    path: tuple[str, ...]
    """The name split into its levels."""
    uses: frozenset[str] = frozenset()
    """Special-use flags in lower case, without the backslash."""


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


@dataclass(frozen=True)
class RawMessage:
    """A message as it was read from a folder."""

    uid: str
    raw: bytes
    """At most MAX_MESSAGE_BYTES, or the headers alone where only they were asked for."""
    received_at: float
    truncated: bool = False
    placed_by_client: bool = False
    """It lies where a mail client puts mail and a delivery agent does not."""


class Moved(NamedTuple):
    """What a move did."""

    uids: list[str]
    """The originals that are not known to have stayed or vanished."""
    receipt: str
    """It replaces the receipt from `prepare_move`, and may name the new copies more closely."""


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

    def sign_as(self, signature: str) -> None:
        """Name this junkd, in lower-case letters and digits. Any other shows as OTHER_JUNKD."""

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

    def prepare_move(self, source: str, target: str) -> str:
        """A receipt for the next move, to store first, so that it survives a kill in mid-move."""

    def move(
        self, source: str, uids: Sequence[str], target: str, receipt: str, purpose: Purpose
    ) -> Moved:
        """Sign the messages, mark a filing as FILED, and leave what another junkd has taken."""

    def results_of(self, target: str, receipt: str, uids: Iterable[str]) -> set[str] | None:
        """Those of the target's UIDs that the move may have made. None if it surely made none."""

    def finish_move(self, source: str, uids: Sequence[str]) -> None:
        """Remove the originals of a move that was cut short after its copies were made."""

    def set_flag(self, folder: str, uids: Sequence[str], flag: Flag, *, on: bool) -> bool:
        """False if the folder cannot hold that flag."""

    def wait(self, folder: str, seconds: float, wakeup: Wakeup) -> None:
        """Return when the mailbox may have changed, on a wakeup, or when the time is up."""

    def close(self) -> None: ...


def unmovable(purpose: Purpose) -> Flag:
    """The flags of what `move` leaves. Only a command may move what another junkd has taken."""
    return Flag.DELETED if purpose in ASKED_FOR else Flag.DELETED | Flag.OTHER_JUNKD
