"""Refuse to file into a folder that mbsync leaves out.

mbsync would see the message leave the inbox and delete it on the server, and never upload it
to the server's Junk. The only copy would then be on this machine.
"""

import os
from pathlib import Path

from junkd.daemon.errors import MailboxError
from junkd.daemon.policy.facts import HOUR

_SYNC_FILES = (".mbsyncstate", ".uidvalidity", ".isyncuidmap.db")


def check_synced_alike(source: Path, target: Path) -> None:
    synced_at = _last_sync(source)
    if synced_at is None:
        return
    if _last_sync(target) is None or _passed_over(target, synced_at):
        raise MailboxError(
            f"mbsync syncs {source} but not {target}, so mail moved there would vanish "
            "from the server",
            "Add that folder to the channel's Patterns and run mbsync.",
        )


def _last_sync(folder: Path) -> float | None:
    files = [folder / name for name in _SYNC_FILES]
    return max((file.stat().st_mtime for file in files if file.exists()), default=None)


def _passed_over(target: Path, synced_at: float) -> bool:
    """Whether a folder that was once synced has dropped out: earlier filings never got a UID."""
    for part in ("new", "cur"):
        with os.scandir(target / part) as entries:
            for entry in entries:
                stamp = entry.name.partition(".")[0]
                waiting = ".junkd" in entry.name and ",U=" not in entry.name
                if waiting and stamp.isdecimal() and int(stamp) < synced_at - HOUR:
                    return (_last_sync(target) or 0) < int(stamp)
    return False
