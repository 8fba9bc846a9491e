"""Find what changed in a maildir folder, at little cost even where it holds years of mail."""

import logging
import os
import secrets
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from watchdog import events
from watchdog.observers import Observer

from junkd.daemon.base.system import Wakeup
from junkd.daemon.mailboxes.base import Changes
from junkd.daemon.mailboxes.maildir import names
from junkd.daemon.policy.facts import Flag

_FEW = 50
_LONG_LISTING_CHARS = 300_000
_TICK_NS = 20_000_000


class _File(NamedTuple):
    """A message's flag letters and its place."""

    letters: str
    path: str
    """Below the folder."""


@dataclass(frozen=True)
class _Snapshot:
    """The file names of a folder when a cursor was taken."""

    new: set[str]
    cur: str
    """The names joined by slashes, in a third of the memory of a set."""


class Lister:
    """One folder. Only the names that differ from the cursor's listing are taken apart."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory
        self._cur = directory / "cur"
        self._snapshots: dict[str, _Snapshot] = {}
        self._located: dict[str, _File] = {}
        self._last_cursor = ""
        self._heard: deque[str | None] = deque(maxlen=_FEW + 1)

    def hear(self, name: str | None) -> None:
        """A file in cur/ has come or gone; None if that may have been missed. For any thread."""
        self._heard.append(name)

    def changes(self, cursor: str | None, *, thorough: bool) -> Changes | None:
        stamps = _stamps(self.directory)
        if stamps == cursor and not thorough and not self._heard:
            return None
        changes = self._changes(cursor, stamps, thorough)
        self._last_cursor = changes.cursor
        return changes

    def _changes(self, cursor: str | None, stamps: str, thorough: bool) -> Changes:
        before = self._snapshots.get(cursor or "")
        # The cursor may be asked about again, if its changes could not be recorded.
        self._snapshots = {cursor: before} if cursor and before else {}
        if thorough:
            before = None

        new = self._list("new")
        if cursor and before and not self._heard and cursor.split()[1] == _stamp(self._cur):
            self._snapshots[stamps] = _Snapshot(new, before.cur)
            return self._difference(stamps, before.new - new, _by_uid(new - before.new, set()))

        is_long = before is not None and len(before.cur) > _LONG_LISTING_CHARS
        if is_long:
            # Let the file system's clock tick first: a stamp taken within a tick of the last
            # change cannot be trusted, and the long listing would have to be repeated.
            time.sleep(_TICK_NS / 1e9)
            stamps, new = _stamps(self.directory), self._list("new")
        replaced = cursor is not None and cursor.split()[-1] != stamps.split()[-1]
        heard = [self._heard.popleft() for _ in range(len(self._heard))]
        complete = 0 < len(heard) <= _FEW and all(heard) and cursor == self._last_cursor
        if before and is_long and complete and not replaced:
            return self._patch(stamps, before, new, set(filter(None, heard)))

        cur = self._list("cur")
        if _stamps(self.directory) != stamps:
            # A file that is renamed during a listing can be missing from it.
            new, cur = new | self._list("new"), cur | self._list("cur")
        self._snapshots[stamps] = _Snapshot(new, "/".join(cur))
        if before and not replaced:
            changed = (new ^ before.new) | (cur.symmetric_difference(before.cur.split("/")) - {""})
            if len(changed) <= _FEW:
                # A name that did not change can belong to the same UID as one that did.
                stems = tuple({names.stem(name) for name in changed})
                kin = ({name for name in part if name.startswith(stems)} for part in (new, cur))
                return self._difference(stamps, changed, _by_uid(*kin))
        flags = self._flags(_by_uid(new, cur))
        return Changes(stamps, 0, flags, set(flags), replaced)

    def _patch(self, stamps: str, before: _Snapshot, new: set[str], heard: set[str]) -> Changes:
        """Check only the names that were heard of. The next listing shows any that were not."""
        cur = f"/{before.cur}/"
        for name in heard:
            cur = cur.replace(f"/{name}/", "/")
            if name[0] != "." and os.path.lexists(self._cur / name):
                cur += f"{name}/"
        self._snapshots[stamps] = _Snapshot(new, cur.strip("/"))
        changed = heard | (new ^ before.new)
        stems = tuple({names.stem(name) for name in changed})
        kin = {name for stem in stems for name in _starting_with(stem, cur)}
        present = _by_uid({name for name in new if name.startswith(stems)}, kin)
        return self._difference(stamps, changed, present)

    def locate(self, uids: Sequence[str]) -> Iterator[tuple[str, Path]]:
        """The present file of each UID, listing the folder at most once."""
        listed = False
        for uid in uids:
            if not listed and not os.path.lexists(self._path(uid)):
                listed, new = True, self._list("new")
                self._located = _by_uid(new, set())
                if not self._located.keys() >= set(uids):
                    self._located = _by_uid(new, self._list("cur"))
            yield uid, self._path(uid)

    def release(self) -> None:
        """Give up the paths, unless they are those of a few recent changes."""
        if len(self._located) > _FEW:
            self._located = {}

    def _path(self, uid: str) -> Path:
        file = self._located.get(uid)
        return self.directory / (file.path if file else f"new/{uid}")

    def _difference(self, stamps: str, changed: set[str], present: dict[str, _File]) -> Changes:
        self._located |= present
        gone = {names.split_name(name)[0]: Flag.DELETED for name in changed}
        return Changes(stamps, 0, gone | self._flags(present), None)

    def _flags(self, files: dict[str, _File]) -> dict[str, Flag]:
        keywords = names.Keywords(self.directory)
        flags = {uid: keywords.flags(file.letters) for uid, file in files.items()}
        for uid in filter(lambda uid: names.OWN_MARK in uid, files):
            flags[uid] |= Flag.NAMED_BY_JUNKD
        return flags

    def _list(self, part: str) -> set[str]:
        return {name for name in os.listdir(self.directory / part) if name[0] != "."}  # noqa: PTH208


def _starting_with(stem: str, joined: str) -> Iterator[str]:
    end = 0
    while 0 < (start := joined.find(f"/{stem}", end) + 1) < len(joined):
        end = joined.index("/", start)
        yield joined[start:end]


def _by_uid(new: set[str], cur: set[str]) -> dict[str, _File]:
    """Dovecot keeps a file's name when it copies, so a message that is moved out and back can lie
    beside its own deleted original. The live one counts."""
    found: dict[str, _File] = {}
    for part, files in (("new", new), ("cur", cur)):
        for name in files:
            uid, letters = names.split_name(name)
            if "T" not in letters or uid not in found:
                found[uid] = _File(letters, f"{part}/{name}")
    return found


def _stamps(directory: Path) -> str:
    inode = (directory / "cur").stat().st_ino
    return f"{_stamp(f'{directory}/new')} {_stamp(f'{directory}/cur')} {inode}"


def _stamp(directory: Path | str) -> str:
    """Changes whenever the directory does."""
    changed = os.stat(directory).st_ctime_ns  # noqa: PTH116
    # A second change within one tick of the file system's clock would leave the time as it is.
    tick = _TICK_NS if changed % 1_000_000_000 else 2_000_000_000
    return secrets.token_hex(8) if abs(time.time_ns() - changed) < tick else str(changed)


# Open and close events are left out, or each look would set off the next.
_EVENTS: list[type[events.FileSystemEvent]] = [
    events.FileCreatedEvent,
    events.FileDeletedEvent,
    events.FileMovedEvent,
    events.DirCreatedEvent,
    events.DirDeletedEvent,
    events.DirMovedEvent,
    events.EventsLostEvent,
]


class Watch(events.FileSystemEventHandler):
    """Sets a wakeup when anything in a maildir changes, and tells the listers what to check."""

    def __init__(
        self, root: Path, wakeup: Wakeup, listers: Callable[[], dict[Path, Lister]] = dict
    ) -> None:
        self._root, self._real_root = root, os.path.realpath(root)
        self._wakeup, self._listers = wakeup, listers
        self._observer = Observer()
        try:
            self._observer.schedule(self, self._real_root, recursive=True, event_filter=_EVENTS)
            self._observer.start()
        except OSError as error:
            logging.getLogger(__name__).warning(
                "Cannot watch %s (%s), so it is only polled. Raise the fs.inotify limits.",
                root,
                error.strerror,
            )

    def on_any_event(self, event: events.FileSystemEvent) -> None:
        listers = self._listers()
        if event.is_directory:
            for lister in listers.values():
                lister.hear(None)
            self._wakeup.set()
            return
        paths = [Path(os.fsdecode(path)) for path in (event.src_path, event.dest_path)]
        for path in (path for path in paths if path.parent.name == "cur"):
            folder = self._root / os.path.relpath(path.parent.parent, self._real_root)
            if folder in listers:
                listers[folder].hear(path.name)
        if any(path.parent.name in ("new", "cur") for path in paths):
            self._wakeup.set()

    def stop(self) -> None:
        self._observer.stop()
        if self._observer.is_alive():
            self._observer.join()
