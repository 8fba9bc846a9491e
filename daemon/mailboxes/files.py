"""Messages named on the command line: files, folders of them, maildirs, mbox files and stdin."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import BinaryIO

from junkd.daemon.mailboxes.base import MAX_MESSAGE_BYTES

# Stricter than the standard library, which splits at any body line that starts with "From ".
_MBOX_SEPARATOR = re.compile(rb"From \S.* \d\d?:\d\d(:\d\d)? .*\d{4}.*\r?\n")
# At the start of a line. A pattern that begins with a literal is searched far faster than ^.
_MBOX_ESCAPE = re.compile(rb">(?<![^\n]>)(>*From )")


@dataclass(frozen=True)
class MessageFile:
    """One message that was read from a path."""

    path: str
    """From the second message of an mbox on, its number follows a colon."""
    raw: bytes
    truncated: bool


def read_messages(
    paths: Iterable[str], on_error: Callable[[OSError], None]
) -> Iterator[MessageFile]:
    for path in paths:
        if path == "-":
            yield from _split(path, sys.stdin.buffer)
            continue
        for file in _walk(path, on_error) if Path(path).is_dir() else [path]:
            try:
                with Path(file).open("rb") as stream:
                    yield from _split(file, stream)
            except OSError as error:
                on_error(error)


def _walk(top: str, on_error: Callable[[OSError], None]) -> Iterator[str]:
    for directory, folders, files in os.walk(top, onerror=on_error):
        if {"cur", "new"} <= set(folders):
            # A maildir's other entries are indexes, and folders that may hold the other class.
            folders[:], files = ["cur", "new"], []
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (f"{directory.rstrip('/')}/{name}" for name in sorted(files) if name[0] != ".")
        yield from filter(os.path.isfile, paths)


def _split(path: str, stream: BinaryIO) -> Iterator[MessageFile]:
    first = stream.readline(1024).removeprefix(b"\xef\xbb\xbf")
    if not first.startswith(b"From ") or first[5:].lstrip().startswith(b":"):
        raw = first + stream.read(MAX_MESSAGE_BYTES + 1 - len(first))
        yield MessageFile(path, raw[:MAX_MESSAGE_BYTES], len(raw) > MAX_MESSAGE_BYTES)
        return
    for number, raw in enumerate(_mbox_messages(stream), 1):
        name = path if number == 1 else f"{path}:{number}"
        text = _MBOX_ESCAPE.sub(rb"\1", raw[:MAX_MESSAGE_BYTES])
        yield MessageFile(name, text, len(raw) > MAX_MESSAGE_BYTES)


def _mbox_messages(stream: BinaryIO) -> Iterator[bytes]:
    message, after_blank = bytearray(), False
    for line in iter(partial(stream.readline, 65536), b""):
        if after_blank and line.startswith(b"From ") and _MBOX_SEPARATOR.fullmatch(line[:200]):
            yield bytes(message)
            message.clear()
        elif len(message) <= MAX_MESSAGE_BYTES:
            message += line
        after_blank = line in (b"\n", b"\r\n")
    yield bytes(message)
