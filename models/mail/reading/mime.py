"""Parses a message into its tree of parts, with the standard `email` package held to limits.

The parser is given the bytes as Latin-1, so each character of a raw value stands for one byte.
"""

import binascii
import contextlib
import email.parser
import email.policy
import re
from email.message import Message
from functools import cached_property
from typing import Any, cast

from junkd.models.mail.reading import limits
from junkd.models.mail.reading.charsets import decode
from junkd.models.mail.reading.limits import ReadingBudget, before_nth

# These are read even from beyond MAX_HEADERS, so that padding cannot hide them.
_ESSENTIAL = ("from", "subject", "content-type", "content-transfer-encoding")
_FOLD = re.compile(r"\n[ \t]+")
_ENDS_IN_CR = re.compile(rb"[^\r\n]*+\r++(?!\n)")
_HEAD = re.compile(r"\n(?:from|subject|received|content-type)[ \t]*:", re.IGNORECASE)
_ODD_LINE = re.compile(r"\n(?![ \t]|[!-9;-~]++:)(?:([!-9;-~]++)[ \t]++(?=:)|.*)")
_TYPE = re.compile(r"[\w.+-]++/[\w.+-]+", re.ASCII)
_NOT_BASE64 = re.compile(r"[^A-Za-z0-9+/]+")
_JOINED_LINE_END = "\N{LINE SEPARATOR}"  # Not in Latin-1, so no byte stands for it.
_PROSE = re.compile(r"\S \S")


class _OverLimitError(Exception):
    """Stops the parser. The parts that it has read so far are kept."""


class MimePart(Message):
    """A message or one of its parts. The parser calls the methods that are overridden here."""

    def __init__(self, budget: ReadingBudget, nesting_left: int) -> None:
        super().__init__()
        self.fields: list[tuple[str, str]] = []
        self.children: list[MimePart] = []
        self._first: dict[str, str] = {}
        self._budget = budget
        self._nesting_left = nesting_left

    def set_raw(self, name: str, value: str) -> None:
        key = name.lower()
        if len(self.fields) >= limits.MAX_HEADERS:
            self._budget.exceeded.add("header count")
            if key not in _ESSENTIAL or key in self._first:
                return
        kept = value[: limits.MAX_HEADER_BYTES]
        if key in ("content-type", "content-disposition"):
            # The library takes time quadratic in the semicolons after an open quote.
            kept = before_nth(kept, ";", limits.MAX_PARAMETERS)
        if len(kept) < len(value):
            self._budget.exceeded.add("header length")
        kept = (_FOLD.sub(" ", kept) if "\n" in kept else kept).strip(" \t")
        self.fields.append((name, kept))
        if key not in self._first:
            self._first[key] = kept
            super().set_raw(name, kept)

    def attach(self, payload: Any) -> None:
        self._budget.parts -= 1
        payload._nesting_left = self._nesting_left - 1
        allows = self._budget.allows
        if not (allows(self._budget.parts, "parts") and allows(payload._nesting_left, "nesting")):
            raise _OverLimitError
        self.children.append(payload)
        super().attach(payload)

    def set_payload(self, payload: Any, charset: Any = None) -> None:
        super().set_payload(payload.replace(_JOINED_LINE_END, "\n"))

    def get(self, name: str, failobj: Any = None) -> Any:
        """The library searches all headers, a dozen times for each part."""
        return self._first.get(name.lower(), failobj)

    def get_content_type(self) -> str:
        """An attached message stays bytes here, and is opened like any other attachment."""
        return "application/octet-stream" if self.kind.startswith("message/") else self.kind

    def get_param(
        self, param: str, failobj: Any = None, header: str = "content-type", unquote: bool = True
    ) -> Any:
        """Always a raw value: the library would decode RFC 2231 by any codec that it names."""
        if param not in self.get(header, "").lower():
            return failobj
        try:
            value = super().get_param(param, failobj, header)
        except (TypeError, ValueError):  # Continuations whose numbers make no sense.
            return failobj
        if isinstance(value, tuple):
            value = decode(value[2].encode("latin-1"), value[0] or "").encode().decode("latin-1")
        return value[: limits.MAX_PARAMETER_BYTES] if isinstance(value, str) else value

    @cached_property
    def kind(self) -> str:
        """The content type, without what follows it where a semicolon was forgotten."""
        found = _TYPE.match(super().get_content_type())
        return found[0] if found else "text/plain"

    @cached_property
    def declared_charset(self) -> str:
        return str(self.get_param("charset", ""))

    @cached_property
    def filename(self) -> str:
        name = self.get_param("filename", "", "content-disposition") or self.get_param("name", "")
        return str(name)

    @cached_property
    def source(self) -> str:
        """The body as it was sent. A part that has children has none."""
        return "" if self.children else cast(str, self.get_payload() or "")

    def content(self) -> bytes:
        """The body without its transfer encoding."""
        known_defects = len(self.defects)
        content = cast(bytes, self.get_payload(decode=True) or b"")
        if len(self.defects) == known_defects:
            return content
        self._budget.defects.add("undecodable-part")
        # The library stops at the first padding, and mail clients go on. Without these lines, spam
        # hides behind a block of one byte: "two base64 blocks" in `python -m benchmarks evasion`.
        first, *later = re.split("=+", self.source, maxsplit=limits.MAX_LINES)
        blocks = [first, *(block for block in later if not _PROSE.search(block))]
        letters = (_NOT_BASE64.sub("", block) for block in blocks)
        return b"".join(
            binascii.a2b_base64(run[: len(run) - (len(run) % 4 == 1)] + "==") for run in letters
        )


def parse(raw: bytes, budget: ReadingBudget) -> list[MimePart]:
    """The message, followed by all its parts in order."""
    raw = raw.removeprefix(b"\xef\xbb\xbf")
    if _ENDS_IN_CR.match(raw):
        raw = raw.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    whole = raw.replace(b"\r", b"").decode("latin-1")
    source = before_nth(whole, "\n", budget.lines)
    lines = whole.count("\n")
    budget.lines -= lines
    budget.allows(budget.lines, "lines")
    # The parser compares each line with the boundary of every part around it.
    nesting = min(
        limits.MAX_NESTING, limits.MAX_LINES_TIMES_NESTING // min(lines + 1, limits.MAX_LINES)
    )
    parts: list[MimePart] = []

    def new_part(policy: object) -> MimePart:
        parts.append(MimePart(budget, nesting))
        return parts[-1]

    parser = email.parser.FeedParser(policy=email.policy.compat32.clone(message_factory=new_part))
    with contextlib.suppress(_OverLimitError):
        parser.feed(_with_bodies_joined(_with_tidy_head(source)))
        parser.close()
        return parts
    return parts[:-1]


def _with_bodies_joined(source: str) -> str:
    """The library takes its time over every line, so each body is given to it as one line.

    A body begins after an empty line, and lasts at least until a line that starts with "--".
    """
    pieces = (piece.partition("\n\n") for piece in source.split("\n--"))
    return "\n--".join(
        head + gap + body.replace("\n", _JOINED_LINE_END) for head, gap, body in pieces
    )


def _with_tidy_head(source: str) -> str:
    """The library ends the headers at a line that is none, and mail clients skip that line.

    Folded headers are joined here too, which is faster than the library's way.
    """
    end = source.find("\n\n")
    head = "\n" + source[:end]
    if end < 0 or source[0] == "\n" or not _HEAD.search(head):
        return source
    head = _ODD_LINE.sub(lambda line: f"\n{line[1]}" if line[1] else "", head)[1:]
    return _FOLD.sub(" ", head) + source[end:]
