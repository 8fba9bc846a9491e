"""The Mailbox interface on a maildir. The user's mail is only ever renamed."""

import contextlib
import itertools
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from junkd.daemon.config import Account
from junkd.daemon.errors import MailboxError
from junkd.daemon.mailboxes.base import (
    MAX_MESSAGE_BYTES,
    Changes,
    Folder,
    Moved,
    RawMessage,
    unmovable,
)
from junkd.daemon.mailboxes.identity import MAX_HEADER_BYTES
from junkd.daemon.mailboxes.maildir import layout, names
from junkd.daemon.mailboxes.maildir.listing import Lister, Watch
from junkd.daemon.mailboxes.roles import holds_unwanted_mail
from junkd.daemon.policy.facts import BACK_OUT, Flag, Purpose
from junkd.daemon.system import Wakeup

_USUAL_HEADER_BYTES = 16 * 1024
_RENAME_ATTEMPTS = 3


def open_account(account: Account) -> "MaildirMailbox":
    assert account.maildir is not None
    return MaildirMailbox(account.maildir)


class MaildirMailbox:
    """An account in a tree of maildir folders."""

    dates_deliveries = False  # a sync tool sets the file time to the time of the sync
    moves_in_one_step = True
    is_remote = False

    def __init__(self, root: Path) -> None:
        self._root = root
        self._signature = ""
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

    def sign_as(self, signature: str) -> None:
        self._signature, self._listers = signature, {}
        self.folders()

    def folders(self) -> list[Folder]:
        with self._reporting("read"):
            self._directories = layout.find_folders(self._root)
        if not self._directories:
            raise MailboxError(
                f"{self._root} is not a maildir: no folder in it has cur/ and new/",
                "Check the path, and that its disk is mounted.",
            )
        self._listers = {
            d: self._listers.get(d) or Lister(d, self._signature)
            for d in self._directories.values()
        }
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
                    limit = _USUAL_HEADER_BYTES if headers_only else MAX_MESSAGE_BYTES
                    raw = file.read(min(limit, status.st_size))
                    if headers_only and b"\n\n" not in raw and b"\n\r\n" not in raw:
                        raw += file.read(2 * MAX_HEADER_BYTES) or b""
            except OSError:
                continue
            yield RawMessage(
                uid,
                raw,
                received_at=status.st_mtime,
                truncated=status.st_size > MAX_MESSAGE_BYTES,
                placed_by_client=path.parent.name == "cur",
            )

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

    def prepare_move(self, source: str, target: str) -> str:
        with self._reporting("read"):
            layout.check_synced_alike(self._directories[source], self._directories[target])
        return names.new_receipt()

    def move(
        self, source: str, uids: Sequence[str], target: str, receipt: str, purpose: Purpose
    ) -> Moved:
        destination = self._directories[target]
        keywords, theirs = names.Keywords(self._directories[source]), names.Keywords(destination)
        numbers, prefix = (
            itertools.count(),
            names.signed(receipt, self._signature, purpose in BACK_OUT),
        )

        def new_path(path: Path) -> Path | None:
            letters = names.split_name(path.name)[1]
            if (
                keywords.flags(letters) | names.signed_flags(path.name, self._signature)
            ) & unmovable(purpose):
                return None
            letters, size = keywords.translate(letters, theirs), path.stat().st_size
            name = names.moved_name(path.name, prefix, next(numbers), letters, size)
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
