"""The Mailbox interface on a maildir. The user's mail is only ever renamed."""

import contextlib
import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

from junkd.daemon.base.errors import MailboxError
from junkd.daemon.base.system import Wakeup
from junkd.daemon.mailboxes.base import Changes, Folder, Moved, RawMessage
from junkd.daemon.mailboxes.identity import MAX_HEADER_BYTES
from junkd.daemon.mailboxes.maildir import layout, names
from junkd.daemon.mailboxes.maildir.listing import Lister, Watch
from junkd.daemon.mailboxes.maildir.mbsync import SyncGuard
from junkd.daemon.mailboxes.roles import holds_unwanted_mail
from junkd.daemon.mailboxes.shortening import shorten
from junkd.daemon.policy.facts import Flag

_USUAL_HEADER_BYTES = 16 * 1024
_BLOCK_BYTES = 1024 * 1024
_RENAME_ATTEMPTS = 3


def _headers(file: BinaryIO) -> Iterator[bytes]:
    yield (start := file.read(_USUAL_HEADER_BYTES) or b"")
    if b"\n\n" not in start and b"\n\r\n" not in start:
        yield file.read(2 * MAX_HEADER_BYTES) or b""


def _blocks(file: BinaryIO, size: int) -> Iterator[bytes]:
    return (file.read(min(_BLOCK_BYTES, size - at)) for at in range(0, size, _BLOCK_BYTES))


class MaildirMailbox:
    """An account in a tree of maildir folders."""

    dates_deliveries = False  # a sync tool sets the file time to the time of the sync
    moves_in_one_step = True
    is_remote = False

    def __init__(self, root: Path) -> None:
        self._root = root
        self._sync_guard = SyncGuard()
        self._directories: dict[str, Path] = {}
        self._listers: dict[Path, Lister] = {}
        self._watch: Watch | None = None
        self._watched_inode = 0
        self.folders()
        if layout.lies_in_a_maildir(root) and holds_unwanted_mail(layout.folder_name(root.name)):
            raise MailboxError(
                f"{root} is one folder of a maildir, and its mail would be taken for good",
                f"Give {root.parent} instead.",
            )

    def folders(self) -> list[Folder]:
        with self._reporting("read"):
            self._directories = layout.find_folders(self._root)
        if not self._directories:
            raise MailboxError(
                f"{self._root} is not a maildir: no folder in it has cur/ and new/",
                "Check the path, and that its disk is mounted.",
            )
        self._listers = {d: self._listers.get(d) or Lister(d) for d in self._directories.values()}
        return [Folder(name, tuple(name.split("/"))) for name in self._directories]

    def create_folder(self, name: str) -> str:
        directory = layout.directory_for(self._root, name)
        with self._reporting("make a folder in"):
            directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            for path in (directory, directory / "tmp", directory / "new", directory / "cur"):
                path.mkdir(mode=0o700, exist_ok=True)
                self._hand_over(path)
        self.folders()
        return next(found for found, path in self._directories.items() if path == directory)

    def changes(self, folder: str, cursor: str | None, *, thorough: bool) -> Changes | None:
        with self._reporting("read"):
            self._sync_guard.listen(self._directories[folder])
            return self._lister(folder).changes(cursor, thorough=thorough)

    def newest(self, folder: str, count: int) -> dict[str, Flag]:
        changes = self.changes(folder, None, thorough=True)
        flags = changes.flags if changes else {}
        live = [uid for uid in flags if Flag.DELETED not in flags[uid]]
        # A name starts with the time of delivery and a counter.
        live.sort(key=lambda uid: list(map(int, re.findall("[0-9]+", uid))), reverse=True)
        return {uid: flags[uid] for uid in live[:count]}

    def read(
        self, folder: str, uids: Sequence[str], *, headers_only: bool = False
    ) -> Iterator[RawMessage]:
        for uid, path in self._locate(folder, uids):
            try:
                # Without O_NONBLOCK, a FIFO among the mail would block for ever.
                with open(path, "rb", opener=lambda p, f: os.open(p, f | os.O_NONBLOCK)) as file:
                    status = os.fstat(file.fileno())
                    blocks = _headers(file) if headers_only else _blocks(file, status.st_size)
                    raw, length = shorten(blocks)
            except OSError:
                continue
            yield RawMessage(uid, raw, status.st_mtime, length)

    def append(self, folder: str, raw: bytes) -> None:
        directory, name = self._directories[folder], f"{names.new_receipt()}0.local"
        draft = directory / "tmp" / name
        with self._reporting("add a message to"):
            draft.parent.mkdir(mode=0o700, exist_ok=True)
            draft.touch(mode=0o600)
            try:
                with draft.open("wb") as file:
                    file.write(raw.replace(b"\r\n", b"\n"))
                    file.flush()
                    os.fsync(file.fileno())
                self._hand_over(draft)
                draft.rename(directory / "new" / name)
            finally:
                draft.unlink(missing_ok=True)

    def _hand_over(self, path: Path) -> None:
        """What root makes in a maildir must belong to the maildir's owner."""
        if os.geteuid() == 0:
            owner = self._root.stat()
            os.chown(path, owner.st_uid, owner.st_gid)

    def take_duty(self, signature: str, *, from_other: bool) -> bool:
        """Any number may file at once, since only one rename of a file can succeed."""
        return True

    def prepare_move(self, source: str, uids: Sequence[str], target: str) -> Moved:
        origin, destination = self._directories[source], self._directories[target]
        with self._reporting("read"):
            ready = self._sync_guard.movable(origin, self._locate(source, uids), destination)
        return Moved(ready, names.new_receipt())

    def move(self, source: str, uids: Sequence[str], target: str, receipt: str) -> Moved:
        destination = self._directories[target]
        keywords, theirs = names.Keywords(self._directories[source]), names.Keywords(destination)
        numbers = itertools.count()

        def new_path(path: Path) -> Path | None:
            letters = names.split_name(path.name)[1]
            if Flag.DELETED in keywords.flags(letters):
                return None
            letters, size = keywords.translate(letters, theirs), path.stat().st_size
            name = names.moved_name(path.name, receipt, next(numbers), letters, size)
            return destination / path.parent.name / name

        with self._reporting("move mail in"):
            return Moved(self._rename(source, uids, new_path), receipt)

    def _rename(
        self, folder: str, uids: Sequence[str], new_path: Callable[[Path], Path | None]
    ) -> list[str]:
        """Return the UIDs that were renamed. A client may be renaming the same files."""
        renamed, left = [], list(uids)
        for _ in range(_RENAME_ATTEMPTS):
            located, left = self._locate(folder, left), []
            for uid, path in located:
                try:
                    if destination := new_path(path):
                        path.rename(destination)
                        renamed.append(uid)
                except FileNotFoundError:
                    if path.exists():
                        raise
                    left.append(uid)
        return renamed

    def results_of(self, target: str, receipt: str, uids: Iterable[str]) -> set[str] | None:
        return {uid for uid in uids if uid.startswith(receipt)}

    def finish_move(self, source: str, uids: Sequence[str]) -> None:
        """A rename is never left half done."""

    def set_flag(self, folder: str, uids: Sequence[str], flag: Flag, *, on: bool) -> bool:
        directory = self._directories[folder]
        wanted = names.Keywords(directory).letters(flag)
        if not wanted:
            return False

        def new_path(path: Path) -> Path | None:
            others = "".join(set(names.split_name(path.name)[1]) - set(wanted))
            name = names.with_letters(path.name, others + (wanted[0] if on else ""))
            return None if (directory / "cur" / name).exists() else directory / "cur" / name

        with self._reporting("flag mail in"):
            self._rename(folder, uids, new_path)
        return True

    def remove_old_keywords(self, folder: str) -> list[str]:
        return []  # junkd never put any on a file

    def wait(self, folder: str, seconds: float, wakeup: Wakeup) -> None:
        with self._reporting("read"):
            inode = self._root.stat().st_ino
        if self._watch is None or inode != self._watched_inode:
            self.close()
            self._watch = Watch(self._root, wakeup, lambda: self._listers)
            self._watched_inode = inode
            for lister in self._listers.values():
                lister.hear(None)
            return  # look again, for what came before the watch
        for lister in self._listers.values():
            lister.release()
        wakeup.wait(seconds)

    def close(self) -> None:
        if self._watch is not None:
            self._watch.stop()
            self._watch = None

    def _locate(self, folder: str, uids: Sequence[str]) -> Iterator[tuple[str, Path]]:
        for lister in set(self._listers.values()) - {self._lister(folder)}:
            lister.release()
        with self._reporting("read"):
            yield from self._lister(folder).locate(uids)

    def _lister(self, folder: str) -> Lister:
        return self._listers[self._directories[folder]]

    @contextlib.contextmanager
    def _reporting(self, doing: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise MailboxError(
                f"Cannot {doing} the maildir {self._root}: {error.strerror} ({error.filename})",
                "Check the path, its permissions, and that its disk is mounted and has room.",
            ) from error
