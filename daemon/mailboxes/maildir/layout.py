"""A maildir's folders, in any layout: where they lie, and which of them mbsync syncs."""

import os
from collections.abc import Iterator
from pathlib import Path

from junkd.daemon.errors import MailboxError
from junkd.daemon.mailboxes.roles import decode_name, encode_name
from junkd.daemon.policy.facts import HOUR

MAX_DEPTH = 12

_NOT_FOLDERS = {"cur", "new", "tmp", ".notmuch", ".git"}
_SYNC_FILES = (".mbsyncstate", ".uidvalidity", ".isyncuidmap.db")


def is_folder(directory: Path | str) -> bool:
    return os.path.isdir(f"{directory}/cur") and os.path.isdir(f"{directory}/new")  # noqa: PTH112


def lies_in_a_maildir(directory: Path) -> bool:
    return any(is_folder(directory.parent / inbox) for inbox in (".", "INBOX", "Inbox", "inbox"))


def find_folders(root: Path) -> dict[str, Path]:
    """Directories by folder name."""
    below = sorted(_walk(str(root), "", {os.path.realpath(root)}))
    found: dict[str, Path] = {}
    if is_folder(root):
        found["INBOX"] = root
    for relative in below:
        name = folder_name(relative)
        if name.upper() == "INBOX":
            if "INBOX" in found and not _holds_mail(root):
                del found["INBOX"]  # the root was made a maildir, but the mail is in INBOX/
            name = "INBOX"
        while name in found:
            name += "/"
        found[name] = root / relative
    return found


def folder_name(relative: str) -> str:
    return decode_name(os.fsencode(relative.removeprefix(".").replace("/.", "/")))


def directory_for(root: Path, name: str) -> Path:
    """Where a new folder goes, in the layout that the maildir already has."""
    if is_folder(root) and not is_folder(root / "INBOX"):
        return root / f".{encode_name(name.replace('/', '.'))}"
    return root.joinpath(*(level for level in name.split("/") if level.strip(".")))


def _walk(directory: str, prefix: str, visited: set[str]) -> Iterator[str]:
    try:
        with os.scandir(directory) as entries:
            children = [e for e in entries if e.name not in _NOT_FOLDERS and e.is_dir()]
    except OSError:
        if not prefix:
            raise
        return
    for child in children:
        if child.is_symlink():
            # A second name for a folder would show all its mail twice.
            target = os.path.realpath(child.path)
            if any(os.path.commonpath([target, seen]) in (target, seen) for seen in visited):
                continue
            visited.add(target)
        if is_folder(child.path):
            yield prefix + child.name
        if prefix.count("/") < MAX_DEPTH:
            yield from _walk(child.path, f"{prefix}{child.name}/", visited)


def _holds_mail(folder: Path) -> bool:
    return any(any((folder / part).iterdir()) for part in ("new", "cur"))


def check_synced_alike(source: Path, target: Path) -> None:
    """Refuse to file into a folder that mbsync leaves out.

    mbsync would see the message leave the inbox and delete it on the server, and never upload it
    to the server's Junk. The only copy would then be on this machine.
    """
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
