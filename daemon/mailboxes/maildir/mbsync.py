"""Move mail only into a folder that mbsync still syncs.

Otherwise mbsync sees the message leave the inbox, deletes it on the server, and never uploads it.
The only copy is then on this machine.

Its config does not tell, since a command line can name any folders. But each visit leaves a trace.
Where mbsync keeps its state in the folder, it makes and removes a lock file there. Where it does
not, it still reads the folder's UID file, which shows in the time of access.
"""

import contextlib
import os
import time
from collections.abc import Iterable
from pathlib import Path

from junkd.daemon.base.durations import HOUR, MINUTE
from junkd.daemon.base.errors import MailboxError, NotYetError
from junkd.daemon.mailboxes.maildir.names import OWN_MARK

PATIENCE_SECONDS = 3.0
"""For a run that has done the inbox to reach Junk."""

_STATE = ".mbsyncstate"
_UID_FILES = (".uidvalidity", ".isyncuidmap.db")
_RUN_SECONDS = MINUTE


class SyncGuard:
    """Knows when mbsync last visited each folder of a maildir."""

    def __init__(self) -> None:
        self._noticed_at: dict[Path, float] = {}

    def listen(self, folder: Path) -> None:
        """Linux records only the first read after a change, so make a change after each read."""
        for file in () if (folder / _STATE).exists() else _uid_files(folder):
            with contextlib.suppress(OSError):
                status = file.stat()
                if status.st_atime_ns >= status.st_ctime_ns or folder not in self._noticed_at:
                    was_read = status.st_atime_ns >= status.st_ctime_ns
                    self._noticed_at[folder] = time.time() if was_read else status.st_atime
                    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))

    def movable(self, source: Path, files: Iterable[tuple[str, Path]], target: Path) -> list[str]:
        """The UIDs of those files that may go to the target now. Raises if that is none."""
        if (source_at := _changed_at(source)) is None:
            return [uid for uid, _ in files]
        what = f"{target}, so mail moved there would vanish from the server"
        if _changed_at(target) is None or _has_unsent_filings(target, source_at):
            raise MailboxError(
                f"mbsync does not sync {what}",
                "Add that folder to the channel's Patterns and run mbsync.",
            )
        while (
            self._visited_at(target) < source_at and 0 < time.time() - source_at < PATIENCE_SECONDS
        ):
            time.sleep(0.1)
        target_at, arrivals = self._visited_at(target), _arrivals(files)
        if target_at >= source_at or not arrivals:
            return list(arrivals)
        # A run may do the target first. Then it vouches only for what earlier runs brought.
        earlier = [uid for uid in arrivals if arrivals[uid] < target_at]
        if earlier and source_at - target_at < _RUN_SECONDS:
            return earlier
        raise NotYetError(
            f"mbsync's last run passed over {what}",
            "Spam waits in the inbox until that folder is synced. Check the channel's Patterns.",
        )

    def _visited_at(self, folder: Path) -> float:
        if (folder / _STATE).exists():
            return folder.stat().st_mtime
        self.listen(folder)
        if os.statvfs(folder).f_flag & getattr(os, "ST_NOATIME", 0):
            return time.time()  # there is no trace to go by
        return max(self._noticed_at.get(folder, 0), _changed_at(folder) or 0)


def _uid_files(folder: Path) -> list[Path]:
    return [folder / name for name in _UID_FILES if (folder / name).exists()]


def _changed_at(folder: Path) -> float | None:
    """When mbsync last changed something there. None if it never has."""
    files = [*_uid_files(folder), *folder.glob(_STATE)]
    return max((file.stat().st_mtime for file in files), default=None)


def _arrivals(files: Iterable[tuple[str, Path]]) -> dict[str, float]:
    """When each file got its name. One that has gone is for the move to find out about."""
    return {uid: path.stat().st_ctime if path.exists() else 0 for uid, path in files}


def _has_unsent_filings(target: Path, source_at: float) -> bool:
    """Whether mail that junkd filed over an hour before the last sync has yet to get a UID."""
    for part in ("new", "cur"):
        with os.scandir(target / part) as entries:
            for entry in entries:
                stamp = entry.name.partition(".")[0]
                waiting = OWN_MARK in entry.name and ",U=" not in entry.name
                if waiting and stamp.isdecimal() and int(stamp) < source_at - HOUR:
                    return (_changed_at(target) or 0) < int(stamp)
    return False
