"""Mail in memory, for the replay: the Mailbox interface, and the acts of a simulated user."""

import itertools
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from junkd.daemon.base.errors import MailboxError
from junkd.daemon.base.system import Wakeup
from junkd.daemon.mailboxes.base import Changes, Folder, Moved, RawMessage
from junkd.daemon.mailboxes.shortening import shorten
from junkd.daemon.policy.facts import Flag


@dataclass(eq=False)
class HeldMessage:
    """One message. `folder` and `uid` follow it, whoever moves it."""

    raw: bytes
    received_at: float
    flags: Flag
    folder: str = ""
    """Empty once it is deleted."""
    uid: str = ""


@dataclass
class _Shelf:
    """A folder's messages by UID, and a log of the UIDs that changed. A cursor is its length."""

    messages: dict[str, HeldMessage] = field(default_factory=dict)
    log: list[str] = field(default_factory=list)


class MemoryMailbox:
    """A mailbox that never fails, and whose `changes` costs only what has changed."""

    dates_deliveries = True
    moves_in_one_step = True
    is_remote = False

    def __init__(self) -> None:
        self._shelves = {name: _Shelf() for name in ("INBOX", "Junk", "Trash", "Sent", "Archive")}
        self._numbers = itertools.count(1)

    def deliver(
        self, raw: bytes, received_at: float, folder: str = "INBOX", flags: Flag = Flag.NONE
    ) -> HeldMessage:
        message = HeldMessage(raw, received_at, flags)
        self.user_moves(message, folder)
        return message

    def user_moves(self, message: HeldMessage, target: str) -> None:
        shelf = self._shelf(target)
        self.user_deletes(message)
        message.folder, message.uid = target, str(next(self._numbers))
        shelf.messages[message.uid] = message
        shelf.log.append(message.uid)

    def user_flags(self, message: HeldMessage, flags: Flag) -> None:
        message.flags = flags
        self._shelf(message.folder).log.append(message.uid)

    def user_deletes(self, message: HeldMessage) -> None:
        if shelf := self._shelves.get(message.folder):
            del shelf.messages[message.uid]
            shelf.log.append(message.uid)
        message.folder = ""

    def held(self, folder: str) -> list[HeldMessage]:
        """In the order in which they came to the folder."""
        return list(self._shelf(folder).messages.values())

    def folders(self) -> list[Folder]:
        return [Folder(name, tuple(name.split("/"))) for name in self._shelves]

    def create_folder(self, name: str) -> str:
        self._shelves.setdefault(name, _Shelf())
        return name

    def changes(self, folder: str, cursor: str | None, *, thorough: bool) -> Changes | None:
        shelf = self._shelf(folder)
        held, now = shelf.messages, str(len(shelf.log))
        if cursor == now:
            return None
        uids = held if cursor is None else shelf.log[int(cursor) :]
        flags = {uid: held[uid].flags if uid in held else Flag.DELETED for uid in uids}
        return Changes(now, 0, flags, set(held) if cursor is None else None)

    def newest(self, folder: str, count: int) -> dict[str, Flag]:
        live = (each for each in reversed(self.held(folder)) if Flag.DELETED not in each.flags)
        return {each.uid: each.flags for each in itertools.islice(live, count)}

    def read(
        self, folder: str, uids: Sequence[str], *, headers_only: bool = False
    ) -> Iterator[RawMessage]:
        for each in self._find(folder, uids):
            raw, length = shorten([each.raw])
            yield RawMessage(each.uid, raw, each.received_at, length)

    def append(self, folder: str, raw: bytes) -> None:
        self.deliver(raw, time.time(), folder)

    def take_duty(self, signature: str, *, from_other: bool) -> bool:
        return True  # no other junkd can reach this mailbox

    def prepare_move(self, source: str, uids: Sequence[str], target: str) -> Moved:
        return Moved(list(uids), str(next(self._numbers)))

    def move(self, source: str, uids: Sequence[str], target: str, receipt: str) -> Moved:
        live = {m.uid: m for m in self._find(source, uids) if Flag.DELETED not in m.flags}
        for message in live.values():
            self.user_moves(message, target)
        return Moved(list(live), f"{receipt} {next(self._numbers)}")

    def results_of(self, target: str, receipt: str, uids: Iterable[str]) -> set[str] | None:
        before, _, after = receipt.partition(" ")
        return {uid for uid in uids if int(before) < int(uid) < float(after or "inf")}

    def finish_move(self, source: str, uids: Sequence[str]) -> None:
        """No move is ever left half done."""

    def set_flag(self, folder: str, uids: Sequence[str], flag: Flag, *, on: bool) -> bool:
        for message in self._find(folder, uids):
            self.user_flags(message, message.flags | flag if on else message.flags & ~flag)
        return True

    def remove_old_keywords(self, folder: str) -> list[str]:
        return []

    def wait(self, folder: str, seconds: float, wakeup: Wakeup) -> None:
        wakeup.wait(seconds)

    def close(self) -> None:
        """There is nothing to release."""

    def _find(self, folder: str, uids: Sequence[str]) -> list[HeldMessage]:
        held = self._shelf(folder).messages
        return [held[uid] for uid in uids if uid in held]

    def _shelf(self, folder: str) -> _Shelf:
        if folder not in self._shelves:
            raise MailboxError(f"There is no folder {folder!r}", "Make it first.")
        return self._shelves[folder]
