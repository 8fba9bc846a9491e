"""Reads a corpus: an index with a line for each message, `spam PATH` or `ham PATH`."""

import contextlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from junkd.daemon.app.replay.simulation import Sample
from junkd.daemon.base.errors import JunkdError, UsageError
from junkd.daemon.base.text import printable
from junkd.daemon.engine.parser import Parser
from junkd.daemon.mailboxes.files import MessageFile, read_file
from junkd.models.filter import Mail
from junkd.models.mail.extract import Extract

_IS_JUNK = {"spam": True, "ham": False}


class IndexLine(NamedTuple):
    """One message of a corpus, and the line of the index that names it."""

    line: int
    junk: bool
    path: Path


def read_index(index: Path) -> list[IndexLine]:
    """The messages in order of arrival. A corpus's folder stands for the `index` in it."""
    if index.is_dir():
        index /= "index"
    try:
        text = index.read_text(encoding="utf-8-sig", errors="surrogateescape")
    except OSError as error:
        raise UsageError(f"Cannot read {index}: {error.strerror}", "Check the path.") from error
    entries = [
        _entry(index, number, line.strip())
        for number, line in enumerate(text.split("\n"), 1)
        if line.strip() and not line.lstrip().startswith("#")
    ]
    if not entries:
        raise UsageError(f"{index} lists no messages", "Add lines of `spam PATH` or `ham PATH`.")
    return entries


def read_corpus(entries: Iterable[IndexLine]) -> Iterator[Sample]:
    """An mbox gives all its messages."""
    with contextlib.closing(Parser()) as parser:
        for entry in entries:
            for number, file in enumerate(_messages(entry), 1):
                key = str(entry.line) if number == 1 else f"{entry.line}:{number}"
                packed = parser.parse(file.raw, truncated=file.truncated)
                yield Sample(key, Mail(Extract.from_bytes(packed)), entry.junk)


def _messages(entry: IndexLine) -> Iterator[MessageFile]:
    """Some public corpora have no headers, so bare text counts as a message."""
    try:
        yield from read_file(str(entry.path), bare_text=True)
    except JunkdError as error:
        raise UsageError(
            f"{error.cause}, on line {entry.line} of the index",
            f"{error.next_step} Paths are relative to the index.",
        ) from error


def _entry(index: Path, number: int, line: str) -> IndexLine:
    label, *path = line.split(maxsplit=1)
    if label.lower() not in _IS_JUNK or not path or "\0" in line:
        raise UsageError(
            f"Line {number} of {index} is `{printable(line, 60)}`",
            "Each line must be `spam PATH` or `ham PATH`, in UTF-8.",
        )
    return IndexLine(number, _IS_JUNK[label.lower()], index.parent / path[0])
