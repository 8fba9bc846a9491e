"""Sorts what a message says into fields. Each has its own budget, so none can crowd out another."""

import re
from collections.abc import Iterable
from enum import IntEnum

from junkd.models.mail import headers
from junkd.models.mail.extract import URL, Extract
from junkd.models.mail.normalise import plain, undated


class Field(IntEnum):
    """A part of a message whose tokens are kept apart from the others."""

    SUBJECT = 0
    TEXT = 1
    SENDER = 2
    ROUTE = 3
    MAILER = 4
    LINKS = 5
    MARKUP = 6
    SIGNALS = 7


TEXT_HEAD_CHARS = 4_000
TEXT_TAIL_CHARS = 500
_URL_CHARS = 60
_TAG = re.compile(r"<[a-z!][^<>]{0,100}")
_TAG_TARGET = re.compile(r"(?:href|src)=[^ <]*")


def fields(message: Extract, traits: Iterable[str] = ()) -> list[str]:
    """The normalised text of each field, in the order of `Field`."""
    readable = headers.readable(message)
    urls = [*message.urls, *message.images]
    sender = headers.addresses(readable, headers.SENDER + headers.RECIPIENTS)
    subject = undated(plain(headers.untagged_subject(message)))
    return [
        subject,
        # As part of the text, the subject's words share what is known of them from any body.
        f"{subject} {undated(_text(message))}",
        plain(f"{message.sender_name} {sender}"[:800]),
        headers.route(message)[:1500],
        headers.mailer(readable)[:1200],
        undated(_links(message, urls)),
        _markup(message.html),
        " ".join(dict.fromkeys(trait.replace(" ", "-") for trait in traits)),
    ]


def _text(message: Extract) -> str:
    """The beginning and the end of what the reader sees."""
    text = message.shown_text
    if "://" in text:
        text = URL.sub(lambda url: url[0][:30], text)
    if len(text) > TEXT_HEAD_CHARS + TEXT_TAIL_CHARS:
        text = f"{text[:TEXT_HEAD_CHARS]} {text[-TEXT_TAIL_CHARS:]}"
    return plain(text)[: 2 * TEXT_HEAD_CHARS]


def _links(message: Extract, urls: list[str]) -> str:
    """Tracking links differ only far along, so each is cut short and counted once."""
    starts = dict.fromkeys(url.partition("//")[2][:_URL_CHARS] or url[:_URL_CHARS] for url in urls)
    filenames = [part.filename for part in message.parts[:10] if part.filename]
    return plain(" ".join([*filenames, *starts])[:800])


def _markup(html: str) -> str:
    """Each different opening tag once, which leaves out style sheets and repeated layout."""
    tags = _TAG_TARGET.sub("", " ".join(_TAG.findall(html[:16_000].lower())[:300])).split("<")
    return " ".join("<".join(dict.fromkeys(tags))[:1200].split())
