"""Know a message again after it has moved.

The digests are stored, so they rest on a few fixed rules and not on a parsing library, whose
output may change between versions. They ignore what moving and syncing change: line ends, an
mbox "From " line and added headers.
"""

import contextlib
import email.utils
import hashlib
import re
from datetime import UTC

from junkd.daemon.policy.facts import Identity
from junkd.models.mail.domains import canonical_address

IDENTITY_HEADERS = (b"message-id", b"date", b"from", b"to", b"subject")
HEADERS_TO_FETCH = (*IDENTITY_HEADERS, b"cc")
MAX_HEADER_BYTES = 256 * 1024

_VERSION = "1"
_MAX_VALUE_BYTES = 4096
_MAX_BODY_BYTES = 256 * 1024
_CRLF = re.compile(rb"(?<!\r)\r++\n")
_PLACEHOLDER = b"Retrieval using the IMAP4 protocol failed"
_HEADER = re.compile(
    rb"^(%b)[ \t]*:(.*+(?:\n[ \t].*+)*+)" % b"|".join((*HEADERS_TO_FETCH, b"received")),
    re.IGNORECASE | re.MULTILINE,
)


def identify(raw: bytes, *, headers_only: bool = False) -> Identity:
    headers, body = _split(raw)
    digest = _hash(b"\n".join(headers.get(name, b"") for name in IDENTITY_HEADERS))
    fingerprint = _hash(digest + body[:_MAX_BODY_BYTES].rstrip(b"\n")).hex()
    received = headers.get(b"received")
    return Identity(
        digest=digest,
        fingerprint=None if headers_only else f"{_VERSION}:{fingerprint}",
        trace=_hash(received)[:8] if received else None,
        delivered_at=_timestamp(received.rpartition(b";")[2]) if received else None,
        has_message_id=bool(headers.get(b"message-id")),
    )


def is_placeholder(raw: bytes) -> bool:
    """Exchange serves these for appointments, contacts and mail that it cannot convert.

    Delivered mail has a Received header, so a sender cannot pass for one.
    """
    if _PLACEHOLDER not in raw[:4096]:
        return False
    headers, _ = _split(raw)
    return headers.get(b"subject", b"").startswith(_PLACEHOLDER) and b"received" not in headers


def recipients(raw: bytes) -> tuple[set[str], float | None]:
    """Whom a sent message went to, its own sender aside, and its date."""
    headers, _ = _split(raw)

    def addresses(name: bytes) -> set[str]:
        try:
            pairs = email.utils.getaddresses([headers.get(name, b"").decode(errors="replace")])
        except RecursionError:
            return set()
        return {canonical_address(address) for _, address in pairs if "@" in address}

    written_to = (addresses(b"to") | addresses(b"cc")) - addresses(b"from")
    # A reply to one of junkd's own messages must not vouch for a forgery of one.
    written_to = {address for address in written_to if not address.endswith(".invalid")}
    return written_to, _timestamp(headers.get(b"date", b""))


def own_id(raw: bytes) -> str:
    """The Message-ID header, which a reply will name."""
    return _split(raw)[0].get(b"message-id", b"").decode(errors="replace")


def _split(raw: bytes) -> tuple[dict[bytes, bytes], bytes]:
    # Twice the limits, since CRLF line ends can at most double a length.
    text = raw[: 2 * (MAX_HEADER_BYTES + _MAX_BODY_BYTES)].removeprefix(b"\xef\xbb\xbf")
    # mbsync drops every CR, also one in mid-line, and Dovecot sends a NUL as 0x80.
    lines = text.replace(b"\r", b"")
    headers, body = _parse(lines)
    one_line = b"\n" not in lines.rstrip(b"\n")
    if one_line or not (b"message-id" in headers or body.strip(b"\n")):
        # Whatever CRs it has are its line ends, or all such messages would look alike.
        return _parse(_CRLF.sub(b"\n", text).replace(b"\r", b"\n"))
    return headers, body


def _parse(text: bytes) -> tuple[dict[bytes, bytes], bytes]:
    head, _, body = (b"\n" + text.replace(b"\0", b"\x80")).partition(b"\n\n")
    headers: dict[bytes, bytes] = {}
    for name, value in _HEADER.findall(head[:MAX_HEADER_BYTES]):
        if name.lower() not in headers:
            headers[name.lower()] = b" ".join(value[:_MAX_VALUE_BYTES].split())
    return headers, body


def _hash(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:16]


def _timestamp(date: bytes) -> float | None:
    with contextlib.suppress(ValueError, OverflowError, IndexError):
        parsed = email.utils.parsedate_to_datetime(date.decode("latin-1"))
        return parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
    return None
