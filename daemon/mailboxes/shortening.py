"""Make a large message fit the parser by leaving out the bulk of its big parts.

Cutting off its end would lose any text that comes after a photo. The message is read as a stream,
so memory stays bounded. Its start is kept as it is, because the fingerprint rests on that.
"""

import itertools
import re
from collections.abc import Iterable, Iterator

MAX_MESSAGE_BYTES = 2 * 1024 * 1024
"""What the parser takes. It is not imported from there, so that `junkd filter` starts quickly."""
MAX_READ_BYTES = 64 * 1024 * 1024
"""Of one message. The big providers take 25 to 50 MB."""

_KEPT_START = MAX_MESSAGE_BYTES // 2
_MOST_OF_A_PART = MAX_MESSAGE_BYTES // 8
_ROOM_FOR_TEXT = 2 * _MOST_OF_A_PART
_MOST_HEADER_BYTES = 48 * 1024
_PART_HEADERS = re.compile(
    rb"\n--[^\r\n]{1,200}+\r?\n(?:(?:[!-9;-~]{1,80}+:|[ \t])[^\n]{0,998}+\n){0,40}+\r?(?=\n)"
)
_MEDIA = re.compile(rb"(?i)\ncontent-type:\s*(?:image/(?!svg)|audio/|video/)")
_ATTACHED = re.compile(rb"(?i)\ncontent-(?:type:\s*+(?!text/|multipart/)|disposition:\s*attach)")


def shorten(blocks: Iterable[bytes]) -> tuple[bytes, int]:
    """The message in at most MAX_MESSAGE_BYTES, and how many bytes were read of it."""
    size = 0

    def counted() -> Iterator[bytes]:
        nonlocal size
        for block in blocks:
            size += len(block)
            yield block
            if size >= MAX_READ_BYTES:
                return

    stream, start = counted(), bytearray()
    for block in stream:
        start += block
        if len(start) > MAX_MESSAGE_BYTES:
            kept = _without_bulk(itertools.chain([bytes(start)], stream))
            return kept, size
    return bytes(start), size


def _without_bulk(blocks: Iterable[bytes]) -> bytes:
    kept, keep_until = bytearray(), _KEPT_START
    for headers, content in _parts(blocks):
        if headers:
            kept += headers
            keep_until = max(_KEPT_START, _limit_for(headers, len(kept)))
        if len(kept) < keep_until:
            # To the end of a line, so that base64 still decodes.
            end = content.find(b"\n", keep_until - len(kept), keep_until - len(kept) + 1000)
            kept += content[: end if end >= 0 else keep_until - len(kept) + 1000]
        if len(kept) >= MAX_MESSAGE_BYTES:
            break
    return bytes(kept[:MAX_MESSAGE_BYTES])


def _limit_for(headers: bytes, kept: int) -> int:
    """How long the shortened message may grow by the content of this part."""
    if _MEDIA.search(headers):
        return kept + 1
    if _ATTACHED.search(headers):
        return min(kept + _MOST_OF_A_PART, MAX_MESSAGE_BYTES - _ROOM_FOR_TEXT)
    return kept + _MOST_OF_A_PART


def _parts(blocks: Iterable[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """A part's boundary and headers, and some of its content. More content has no headers."""
    data = b""
    for block in itertools.chain(filter(None, blocks), [b""]):
        data, at, headers = data + block, 0, b""
        if block and len(data) < 8 * _MOST_HEADER_BYTES:
            continue
        # Headers that begin near the end of a block may go on in the next.
        whole_until = len(data) - (_MOST_HEADER_BYTES if block else 0)
        for found in _PART_HEADERS.finditer(data):
            if found.start() >= whole_until:
                break
            yield headers, data[at : found.start()]
            headers, at = found[0], found.end()
        yield headers, data[at : max(at, whole_until)]
        data = data[max(at, whole_until) :]
