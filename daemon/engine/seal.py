"""Know junkd's own messages again, and no imitation of one.

A notice's Message-ID holds a hash of the notice. Anyone can compute such a hash, but nobody can
send mail without its getting a Received header on the way, and a notice has none. So this needs
no secret, and also knows the notices of a second junkd, or from before a restore.
"""

import re
import secrets

from junkd.daemon.mailboxes.identity import MAX_HEADER_BYTES, identify
from junkd.daemon.store.store import Store

DOMAIN = "junkd.invalid"

_BLANK = b"0" * 16
_MESSAGE_ID = re.compile(
    rb"(?m)^(?i:message-id):\s*<([0-9a-f]{16})\.([0-9a-f]{16})@junkd\.invalid>"
)


def new_token() -> str:
    return secrets.token_hex(8)


def unsealed_id(token: str) -> str:
    return f"<{token}.{_BLANK.decode()}@{DOMAIN}>"


def seal(raw: bytes) -> bytes:
    """Fill the hash into the Message-ID that `unsealed_id` made."""
    found = _find_id(raw)
    assert found
    return raw[: found.start(2)] + _hash(raw, found) + raw[found.end(2) :]


def claimed_token(raw: bytes) -> str | None:
    """The token of the notice that this message says it is. Its headers are enough."""
    return found[1].decode() if (found := _find_id(raw)) else None


def is_notice(store: Store, raw: bytes) -> bool:
    """For a whole message. One that its server rewrote is known by the form that it first had."""
    if not (found := _find_id(raw)):
        return False
    return _is_sealed(raw, found) or store.notices.may_be(found[1].decode(), _form(raw))


def recognise(store: Store, raw: bytes) -> bool:
    """As `is_notice`, for a message from a mailbox: it proves the arrival and fixes the form."""
    if not (found := _find_id(raw)) or not is_notice(store, raw):
        return False
    with store.transaction():
        store.notices.confirm(found[1].decode(), "" if _is_sealed(raw, found) else _form(raw))
    return True


def _is_sealed(raw: bytes, found: re.Match[bytes]) -> bool:
    return identify(raw).trace is None and found[2] == _hash(raw, found)


def _form(raw: bytes) -> str:
    identity = identify(raw)
    return f"{identity.fingerprint} {(identity.trace or b'').hex()}"


def _find_id(raw: bytes) -> re.Match[bytes] | None:
    """In the headers only, since a forwarded notice quotes it in its body."""
    found = _MESSAGE_ID.search(raw, 0, MAX_HEADER_BYTES)
    return found if found and not re.search(rb"\n\r?\n", raw[: found.start()]) else None


def _hash(raw: bytes, found: re.Match[bytes]) -> bytes:
    blanked = raw[: found.start(2)] + _BLANK + raw[found.end(2) :]
    return (identify(blanked).fingerprint or "")[-len(_BLANK) :].encode()
