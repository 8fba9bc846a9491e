"""Copy a message that is being delivered, with a verdict as its first header.

Beside a daemon this is all that `junkd filter` loads, so keep its imports as few as they are.
"""

import io
import itertools
import os
import sys

from junkd.daemon.base.socket_client import RemoteJudge

TYPE_CHECKING = False  # typing itself is slow to load
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import BinaryIO

HEADER = b"X-Junkd"

_READ_BYTES = 2 * 1024 * 1024
"""A message of this size or more may have to be shortened before it is judged."""


def deliver(config_file: "str | os.PathLike[str] | None", stray_argument: str = "") -> None:
    """From standard input to standard output. On any failure the message passes unchanged."""
    source, output = sys.stdin.buffer, sys.stdout.buffer
    start = _whole_lines(source)
    more: list[bytes] = []
    verdict = None
    try:
        if stray_argument:
            raise ValueError(
                f"`filter` does not take {stray_argument}. Only --config may precede it."
            )
        if message := start[message_start(start) :]:
            truncated = False
            if len(start) >= _READ_BYTES:
                message, truncated = _shortened(message, source, more)
            verdict = _verdict(message, truncated, config_file)
    except Exception as error:  # whatever it is, the delivery goes on
        _warn(f"junkd: The message passes unchanged. {error}")
    rest = itertools.chain(more, iter(lambda: _whole_lines(source), b""))
    blocks = itertools.chain([start], rest) if verdict is None else stamped(start, rest, verdict)
    output.writelines(blocks)
    output.flush()


def header_value(verdict: str, score: float, reason: str) -> str:
    return f"{verdict}; score={score:.2f}; reason={reason}"


def message_start(start: bytes) -> int:
    """Where the message begins: after a byte order mark and an mbox From line."""
    at = 3 if start.startswith(b"\xef\xbb\xbf") else 0
    line = start[at : start.find(b"\n") + 1]
    return at + len(line) if line.startswith(b"From ") and not _is_field(line, b"From") else at


def stamped(start: bytes, rest: "Iterator[bytes]", verdict: bytes) -> "Iterator[bytes]":
    """From blocks of whole lines. A header of our name that came with the message gets "Old-"."""
    at = message_start(start)
    line_end = b"\r\n" if start[at : start.find(b"\n", at) + 1].endswith(b"\r\n") else b"\n"
    yield b"%b%b: %b%b" % (start[:at], HEADER, verdict, line_end)
    for block in itertools.chain([start[at:]], rest):
        lines = io.BytesIO(block)
        for line in lines:
            yield b"Old-" + line if _is_field(line, HEADER) else line
            if line in (b"\n", line_end):
                yield lines.read()
                yield from rest
                return


def _shortened(start: bytes, source: "BinaryIO", more: list[bytes]) -> tuple[bytes, bool]:
    """What is read of the source is kept in `more`, to be passed on whatever happens."""
    from junkd.daemon.mailboxes.shortening import shorten

    def blocks() -> "Iterator[bytes]":
        yield start
        while block := _whole_lines(source):
            more.append(block)
            yield block

    message, size = shorten(blocks())
    return message, size > len(message)


def _verdict(
    message: bytes, truncated: bool, config_file: "str | os.PathLike[str] | None"
) -> bytes:
    if (answer := RemoteJudge(config_file).judge(message, truncated)) is None:
        from junkd.daemon.app.lone_judge import ask_child

        answer = ask_child(message, truncated, config_file)
    verdict, score, _, reason, _ = answer
    return header_value(verdict, score, reason).encode()


def _is_field(line: bytes, name: bytes) -> bool:
    found, colon, _ = line.partition(b":")
    return bool(colon) and found.rstrip(b" \t").lower() == name.lower()


def _whole_lines(source: "BinaryIO") -> bytes:
    return source.read(_READ_BYTES) + source.readline()


def _warn(text: str) -> None:
    import contextlib

    from junkd.daemon.base.text import printable

    with contextlib.suppress(OSError, ValueError):
        if sys.stderr:  # print would fall back to standard output, into the message
            print(printable(text, 1000), file=sys.stderr)
