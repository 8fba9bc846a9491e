"""Copy a message that is being delivered, with a verdict as its first header.

Beside a daemon this is all that `junkd filter` loads, so keep its imports as few as they are.
"""

import io
import os
import sys

from junkd.daemon.service.client import RemoteJudge

TYPE_CHECKING = False  # typing itself is slow to load
if TYPE_CHECKING:
    from typing import BinaryIO

HEADER = b"X-Junkd"

_READ_BYTES = 2 * 1024 * 1024 + 1024
"""A little more than junkd reads of any message, so that the judge can tell that it goes on."""

# Recipes and scripts match on `reason`, so the header and the JSON keep to its four values.
PLAIN_REASONS = {
    "junked-list": "block",
    "rescued-sender": "allow",
    "repeat": "user",
    "unreadable": "model",
}


def deliver(config_file: "str | os.PathLike[str] | None", stray_argument: str = "") -> None:
    """From standard input to standard output. On any failure the message passes unchanged."""
    source, output = sys.stdin.buffer, sys.stdout.buffer
    start = source.read(_READ_BYTES) + source.readline()
    verdict = None
    try:
        if stray_argument:
            raise ValueError(
                f"`filter` does not take {stray_argument}. Only --config may precede it."
            )
        if message := start[message_start(start) :]:
            verdict = _verdict(message, config_file)
    except Exception as error:  # whatever it is, the delivery goes on
        _warn(f"junkd: The message passes unchanged. {error}")
    if verdict is None:
        output.write(start)
        _copy(source, output)
    else:
        stamp(start, source, verdict, output)
    output.flush()


def header_value(verdict: str, score: float, reason: str) -> str:
    return f"{verdict}; score={score:.2f}; reason={PLAIN_REASONS.get(reason, reason)}"


def message_start(start: bytes) -> int:
    """Where the message begins: after a byte order mark and an mbox From line."""
    at = 3 if start.startswith(b"\xef\xbb\xbf") else 0
    line = start[at : start.find(b"\n") + 1]
    return at + len(line) if line.startswith(b"From ") and not _is_field(line, b"From") else at


def stamp(start: bytes, rest: "BinaryIO", verdict: bytes, output: "BinaryIO") -> None:
    """`start` is whole lines. A header of our name that came with the message gets "Old-"."""
    at = message_start(start)
    lines = io.BytesIO(start[at:])
    line_end = b"\r\n" if lines.readline().endswith(b"\r\n") else b"\n"
    lines.seek(0)
    output.write(b"%b%b: %b%b" % (start[:at], HEADER, verdict, line_end))
    while line := lines.readline() or rest.readline():
        output.write(b"Old-" + line if _is_field(line, HEADER) else line)
        if line in (b"\n", line_end):
            break
    output.write(lines.read())
    _copy(rest, output)


def _verdict(message: bytes, config_file: "str | os.PathLike[str] | None") -> bytes:
    if answer := RemoteJudge(config_file).judge(message):
        verdict, score, _, reason, _ = answer
        return header_value(verdict, score, reason).encode()
    from junkd.daemon.commands.filter import ask_child

    return ask_child(message, config_file)


def _is_field(line: bytes, name: bytes) -> bool:
    found, colon, _ = line.partition(b":")
    return bool(colon) and found.rstrip(b" \t").lower() == name.lower()


def _copy(source: "BinaryIO", output: "BinaryIO") -> None:
    while block := source.read(_READ_BYTES):
        output.write(block)


def _warn(text: str) -> None:
    import contextlib

    from junkd.daemon.text import printable

    with contextlib.suppress(OSError, ValueError):
        if sys.stderr:  # print would fall back to standard output, into the message
            print(printable(text, 1000), file=sys.stderr)
