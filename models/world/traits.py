"""A message's names and shapes, as tokens whose weights are learned.

Nothing is judged here. What `signals` has found joins them by name. Tokens for the links' domains
only tied in replays of four corpora, since the links have a field and a history of their own.
"""

import re
from collections.abc import Iterator, Mapping

from junkd.models.mail.authentication import authentication
from junkd.models.mail.domains import address_host, owner
from junkd.models.mail.extract import Extract
from junkd.models.mail.headers import signers, untagged_subject

_DOMAIN = re.compile(r"(?<![\w-])(?:[a-z\d-]++\.)+[a-z]{2,}+")
_LITTLE_TEXT = 200


def traits(message: Extract, signals: Mapping[str, float], known_sender: bool) -> Iterator[str]:
    yield from (name for name, value in signals.items() if value >= 0.5)
    yield from _identity(message, known_sender)
    yield from _structure(message, decoy="decoy_alternative" in signals)
    yield from _style(message)


def _identity(message: Extract, known_sender: bool) -> Iterator[str]:
    checked = authentication(message)
    for method, result in checked.results.items():
        yield f"{method}={result}@{checked.server}"
    if known_sender:
        yield "known-sender-unproven" if checked.failed else "known-sender"
    home = owner(address_host(message.sender))
    if message.sender:
        proof = "unproven-" if checked.failed else ""
        yield f"{proof}sender={message.sender}"
        yield f"{proof}sender-domain={home}"
    for name in ("reply-to", "return-path", "message-id", "to"):
        if value := message.header(name):
            yield f"{name}-domain-{_agreement(owner(address_host(value)), home)}"
    for signer in signers(message)[:4]:
        yield f"signer={owner(signer)}"
        yield f"signer-{_agreement(owner(signer), home)}"
    for shown in _DOMAIN.findall(message.sender_name.lower())[:1]:
        yield f"display-name-domain-{_agreement(owner(shown), home)}"
    if message.sender:
        yield f"recipients={_magnitude((message.header('to') + message.header('cc')).count('@'))}"
        replying = bool(message.header("in-reply-to") or message.header("references"))
        yield f"subject-is-reply={message.subject[:3].lower() == 're:'},in-thread={replying}"


def _structure(message: Extract, decoy: bool) -> Iterator[str]:
    layout = [part.content_type for part in message.parts]
    if decoy:
        # Good mail tends to have a plain alternative, and a decoy must not pass for one.
        layout = [kind for kind in layout if kind not in ("multipart/alternative", "text/plain")]
    yield "layout=" + ",".join(layout[:5])
    for part in message.parts[:20]:
        if part.filename:
            yield f"attachment={part.filename.lower().rpartition('.')[2][:8]}"
            yield f"attachment={part.content_type},size={_magnitude(part.size // 4096)}"
    length = len(message.shown_text)
    yield f"text-length={_magnitude(length // 32)}"
    pictures = len(message.images) + sum(p.content_type.startswith("image/") for p in message.parts)
    if pictures:
        yield f"images={_magnitude(pictures)}"
        if length < _LITTLE_TEXT:
            yield "nearly-all-image"
    if message.hidden_text:
        yield f"hidden-text={_magnitude(len(message.hidden_text) // 256)}"
    yield from (f"defect={defect}" for defect in message.defects)
    yield from (f"over-limit={limit}" for limit in message.limits_exceeded)


def _style(message: Extract) -> Iterator[str]:
    subject = untagged_subject(message)
    body = message.shown_text[:4000]
    for name, text in (("subject", subject), ("name", message.sender_name), ("text", body[:2000])):
        if text:
            yield f"{name}-capitals={_capitals(text)}"
    for name, mark in (("exclamations", "!"), ("dollars", "$"), ("quoted-lines", "\n>")):
        yield f"{name}={_magnitude(body.count(mark))}"
    if "    " in subject.strip():
        yield "subject-has-gap"


def _capitals(text: str) -> int:
    letters = text.encode()
    count = len(letters) - len(letters.translate(None, b"ABCDEFGHIJKLMNOPQRSTUVWXYZ"))
    return _magnitude(32 * count // len(letters))


def _agreement(domain: str, other: str) -> str:
    return "matches" if domain == other else "differs"


def _magnitude(count: int) -> int:
    """0, 1, 2 to 3, 4 to 7 and so on, each named by its least member."""
    return 1 << count.bit_length() >> 1
