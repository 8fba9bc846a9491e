"""Messages named on the command line: files, folders of them, maildirs, mbox files and stdin."""

import codecs
import contextlib
import email.errors
import email.header
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial
from itertools import chain, dropwhile, groupby, islice, takewhile
from pathlib import Path
from typing import IO, Any

from junkd.daemon.base.errors import JunkdError, UsageError
from junkd.daemon.mailboxes.roles import role_by_name
from junkd.daemon.mailboxes.shortening import shorten
from junkd.daemon.policy.facts import Role

_BLOCK = 64 * 1024
_MOST_HELD_LINES = 1000
_LINES_IN_A_BLOCK = 256

_SAVE = "Give messages saved as .eml, an mbox file or a maildir."
_UNPACK = "Unpack it, and give the mail that it holds."
_CONVERT = "Export it as .eml or mbox."
_NOT_MAIL = (
    (
        rb"\xff\xfe|\xfe\xff",
        "is UTF-16 text, not mail as it was sent",
        "Save it as .eml, or as UTF-8.",
    ),
    (rb"%PDF-", "is a PDF, not mail", _SAVE),
    (rb"(?i)BEGIN:VCARD", "is a vCard, not mail", _SAVE),
    (rb"(?i)BEGIN:VCALENDAR", "is a calendar, not mail", _SAVE),
    (rb"\xd0\xcf\x11\xe0", "is an Outlook .msg or Office file", "Save the message as .eml."),
    (rb"!BDN", "is an Outlook .pst or .ost file", "Convert it to mbox, as `readpst` does."),
    (rb"\x01{4}|BABYL OPTIONS", "is an MMDF or Babyl mailbox", _CONVERT),
    (rb"PK\x03\x04|BZh\d|\xfd7zXZ|\(\xb5/\xfd|7z\xbc\xaf|Rar!\x1a", "is packed", _UNPACK),
    (rb"(?s).{257}ustar(?:\0|  \0)", "is a tar archive", _UNPACK),
    (rb"\x89PNG|\xff\xd8\xff|GIF8", "is a picture, not mail", _SAVE),
    (rb"[^:]{0,64}\0", "is a binary file, not mail", _SAVE),
)
# The indexes that Thunderbird, Dovecot and Apple Mail keep beside the mail.
_INDEX_FILE = re.compile(r".*\.msf|dovecot[.-].*|table_of_contents|Info\.plist")

_FIELD = re.compile(rb"[!-9;-~]+[ \t]*:|[ \t]+\S|>From ")
_MAIL_FIELD = re.compile(rb"(?i)(?:from|subject|received|message-id|return-path)[ \t]*:")
_FROM_LINE = re.compile(rb"From(?![ \t]*:)(?:[ \t]|\r?$)")
# After "From", writers put nothing, a dash, an address or a date. Prose has none of these.
_ENVELOPE = re.compile(rb"From\s*(?:$|-\s|\S*@|MAILER-DAEMON|.*\d\d?:\d\d)")
# At the start of a line. A pattern that begins with a literal is searched far faster than ^.
_MBOX_ESCAPE = re.compile(rb">(?<![^\n]>)(>*From )")
_EMLX_LENGTH = re.compile(rb"\d{1,10} *\n")

_MARK_FIELD = re.compile(
    rb"(?im)^(x-gmail-labels|x-keywords|x-mozilla-keys|x-mozilla-status):(.*(?:\n[ \t].*)*)"
)
_MOZILLA_EXPUNGED = 0x0008


class Mark(Enum):
    """What an export says of a message, by a label, a keyword or the name of its folder."""

    JUNK = auto()
    GOOD = auto()
    DELETED = auto()
    """Thunderbird leaves moved and deleted mail in its mbox until the folder is compacted."""


@dataclass(frozen=True)
class MessageFile:
    """One message that was read from a path."""

    path: str
    """From the second message of an mbox on, its number follows a colon."""
    raw: bytes
    truncated: bool
    folders: tuple[str, ...] = ()
    """The folders and the mbox file that it lies in, below the path that the user gave."""

    @property
    def mark(self) -> Mark | None:
        """Another filter's header, such as X-Spam-Flag, is a guess and does not count."""
        head = self.raw[:_BLOCK].replace(b"\r", b"").partition(b"\n\n")[0]
        fields = {name.lower(): value for name, value in reversed(_MARK_FIELD.findall(head))}
        with contextlib.suppress(KeyError, ValueError):
            if int(fields[b"x-mozilla-status"], 16) & _MOZILLA_EXPUNGED:
                return Mark.DELETED
        keywords = fields.get(b"x-keywords", b"") + b" " + fields.get(b"x-mozilla-keys", b"")
        words = set(re.findall(rb"[^\s,$]+", keywords.lower()))
        if words & {b"notjunk", b"nonjunk"}:
            return Mark.GOOD
        labels = _gmail_labels(fields.get(b"x-gmail-labels", b""))
        if b"junk" in words or Role.JUNK in map(role_by_name, [*labels, *self.folders]):
            return Mark.JUNK
        kept = {Role.INBOX, Role.SENT}.intersection(map(role_by_name, self.folders))
        return Mark.GOOD if labels or kept else None


def read_messages(
    paths: Iterable[str], refuse: Callable[[JunkdError], None]
) -> Iterator[MessageFile]:
    """A file that cannot be read, or is not mail, goes to `refuse`, and the others go on."""
    for top in dict.fromkeys(paths):
        is_folder = top != "-" and Path(top).is_dir()
        for path in _walk(top, refuse) if is_folder else [top]:
            folders = Path(path).relative_to(top).parts if is_folder else ()
            try:
                for file in read_file(path):
                    yield replace(file, folders=(*folders[:-1], *file.folders[: len(folders)]))
            except JunkdError as error:
                refuse(error)


def read_file(path: str, *, bare_text: bool = False) -> Iterator[MessageFile]:
    """The messages in one file. With `bare_text`, text without headers counts as a message."""
    try:
        with sys.stdin.buffer if path == "-" else Path(path).open("rb") as stream:
            yield from _split(path, _unwrapped(stream), bare_text)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise JunkdError(f"{path} is damaged or cut short", "Fetch or pack it again.") from error
    except OSError as error:
        raise _unreadable(path, error) from error


def _walk(top: str, refuse: Callable[[JunkdError], None]) -> Iterator[str]:
    for directory, folders, files in os.walk(
        top, onerror=lambda error: refuse(_unreadable(error.filename, error))
    ):
        if {"cur", "new"} <= set(folders):
            # A maildir's other entries are indexes, and folders that may hold the other class.
            folders[:], files = ["cur", "new"], []
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        names = (name for name in files if name[0] != "." and not _INDEX_FILE.fullmatch(name))
        yield from filter(os.path.isfile, (f"{directory.rstrip('/')}/{n}" for n in sorted(names)))


def _unreadable(path: str, error: OSError) -> JunkdError:
    return JunkdError(f"Cannot read {path}: {error.strerror}", "Check the path and permissions.")


def _unwrapped(source: Any) -> IO[bytes]:
    """Undoes gzip, UTF-8's byte order mark and CR-only line ends."""
    stream = io.BufferedReader(source, _BLOCK)
    if stream.peek().startswith(b"\x1f\x8b"):
        stream = io.BufferedReader(gzip.GzipFile(fileobj=stream), _BLOCK)
    start = stream.peek()
    if start.startswith(codecs.BOM_UTF8):
        stream.read(len(codecs.BOM_UTF8))
    if b"\n" not in start.rstrip() and re.search(rb"\r[^\r\n]", start):
        return io.BytesIO(stream.read().replace(b"\r\n", b"\n").replace(b"\r", b"\n"))
    return stream


def _split(path: str, stream: IO[bytes], bare_text: bool) -> Iterator[MessageFile]:
    # A long line comes in pieces.
    lines = dropwhile(bytes.isspace, iter(partial(stream.readline, _BLOCK), b""))
    first, length = next(lines, b""), None
    if not first:
        raise UsageError(f"There is no message in {path}: it is empty", "Save the message again.")
    for pattern, what, next_step in _NOT_MAIL:
        if re.match(pattern, first):
            raise UsageError(f"{_name(path)} {what}", next_step)
    if _EMLX_LENGTH.fullmatch(first) and not bare_text:
        first, length = next(lines, b""), int(first)  # Apple Mail's; a property list follows

    is_mbox = bool(_FROM_LINE.match(first))
    whole_file = chain([first], iter(partial(stream.read, _BLOCK), b""))
    messages = map(_blocks, _mbox_messages(first, lines)) if is_mbox else [whole_file]
    for number, blocks in enumerate(messages, 1):
        raw, size = shorten(blocks)
        if number == 1 and not bare_text and not _starts_as_mail(raw, path):
            raise UsageError(f"{_name(path)} is not mail: it has no From or Subject", _SAVE)
        yield MessageFile(
            path if number == 1 else f"{path}:{number}",
            _MBOX_ESCAPE.sub(rb"\1", raw) if is_mbox else raw[:length],
            size > len(raw),
            (Path(path).name.removesuffix(".mbox"),) if is_mbox else (),
        )


def _name(path: str) -> str:
    return "Standard input" if path == "-" else path


def _blocks(lines: Iterator[bytes]) -> Iterator[bytes]:
    return iter(lambda: b"".join(islice(lines, _LINES_IN_A_BLOCK)), b"")


def _starts_as_mail(raw: bytes, path: str) -> bool:
    if not _FIELD.match(raw):
        return False
    head = takewhile(lambda line: line.strip(b"\r\n"), io.BytesIO(raw))
    return path.lower().endswith(".eml") or any(map(_MAIL_FIELD.match, head))


def _mbox_messages(first: bytes, lines: Iterator[bytes]) -> Iterator[Iterator[bytes]]:
    for _, numbered in groupby(_numbered_by_message(first, lines), key=lambda each: each[0]):
        yield (line for _, line in numbered)


def _numbered_by_message(first: bytes, lines: Iterator[bytes]) -> Iterator[tuple[int, bytes]]:
    """A From line ends a message only if a mail header follows, since bodies go unescaped too."""
    number = 0
    held: list[bytes] = []  # a From line, and the header lines after it so far
    for line in lines:
        if held and _MAIL_FIELD.match(line):
            number += 1
            yield number, b"".join([*held[1:], line])
            held = []
        elif held and _FIELD.match(line) and len(held) < _MOST_HELD_LINES:
            held.append(line)
        else:
            bare = line.removeprefix(codecs.BOM_UTF8)
            separates = _FROM_LINE.match(bare) and (bare == first or _ENVELOPE.match(bare[:200]))
            yield number, b"".join(held) + (b"" if separates else line)
            held = [line] if separates else []
    yield number, b"".join(held)


def _gmail_labels(value: bytes) -> list[str]:
    """Takeout writes them in the account's language, with commas inside the encoded words."""
    text = value.decode(errors="replace")
    with contextlib.suppress(ValueError, LookupError, email.errors.MessageError):
        text = str(email.header.make_header(email.header.decode_header(text)))
    return [label for part in text.split(",") if (label := " ".join(part.split()).strip('"\\'))]
