"""A maildir's folders, and where they lie in each layout."""

import os
from collections.abc import Iterator
from pathlib import Path

from junkd.daemon.mailboxes.roles import decode_name, encode_name

MAX_DEPTH = 12

_NOT_FOLDERS = {"cur", "new", "tmp", ".notmuch", ".git"}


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
