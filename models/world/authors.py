"""Who wrote a message, where its From address carries the mail of many people.

A list, a forwarder, an alias or a contact form puts its own address on all that it passes on. It
names the writer elsewhere, or nobody could reply.
"""

import re
from typing import NamedTuple

from junkd.models.mail.domains import address_host, canonical_address, owner
from junkd.models.mail.extract import Extract
from junkd.models.world.reputation import DomainKind, sender_kind

_ADDRESS = re.compile(r"(?<![\w.+=-])[\w.+=-]{1,64}+@[\w-]++(?:\.[\w-]++)+")
_ORIGINAL_FROM = re.compile(r"x-(?:\w+-)?original-(?:from|sender)")
_PASSED_ON = re.compile(r"\b(?:via|on behalf of)\b")
_FORM_CHARS = 500


class Author(NamedTuple):
    """As the carrier gives them. Nothing proves either."""

    name: str
    address: str = ""

    @property
    def key(self) -> str:
        """What stays the same from one of their messages to the next."""
        return f"{self.name} {_party(self.address)}" if self.address else self.name


def author_behind(message: Extract) -> Author | None:
    """None if nothing shows that the From address speaks for somebody else."""
    name = message.sender_name.casefold()
    if is_discussion(message):
        return Author(name)
    original = (value for key, value in message.headers if _ORIGINAL_FROM.fullmatch(key.lower()))
    places = [*original, name, message.header("reply-to")]
    if _is_from_web_form(message):
        places.append(message.shown_text[:_FORM_CHARS])
    addresses = (canonical_address(found) for text in places for found in _ADDRESS.findall(text))
    if other := next((each for each in addresses if _party(each) != _party(message.sender)), None):
        return Author(name, other)
    return Author(name) if _PASSED_ON.search(name) else None


def is_discussion(message: Extract) -> bool:
    return "mailto:" in message.header("list-post").lower()


def _is_from_web_form(message: Extract) -> bool:
    scripted = message.header("x-php-originating-script") or message.header("x-php-script")
    return bool(scripted) or "php" in message.header("x-mailer").lower()


def _party(address: str) -> str:
    """A firm may use a new address for each reply. At a mail provider, each address is a person."""
    host = address_host(address)
    return address if sender_kind(host) is DomainKind.FREE_MAIL else owner(host)
