"""What the user's verdicts on some mail say about later mail. It is final, and it is local.

- Two junked issues of a newsletter block it, and one rescue lifts that.
- A rescue shields the sender, as far as the From address can be believed.
- A message that repeats a junked one, word for word and from the same sender, is junk too.

Mere resemblance is left to the model, where the tolerance governs it.
"""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass

from junkd.daemon.policy.verdicts import Reason
from junkd.models.mail.authentication import authentication_failed, proven_domain
from junkd.models.mail.domains import address_host, owner, url_host
from junkd.models.mail.extract import Extract

ISSUES_TO_BLOCK = 2

_RECIPIENT_HEADERS = ("to", "cc", "delivered-to", "x-original-to", "envelope-to")
_BETWEEN_ADDRESSES = re.compile(r"[\s<>,;:\"()]")
_FEWEST_WORDS = 8


@dataclass(frozen=True)
class Traits:
    """Hashes by which one message speaks for another; None where it cannot. They are stored."""

    sender: int | None = None
    """The From address, apart for proven and unproven mail so that a forgery gains nothing."""
    newsletter: int | None = None
    """Bulk mail under one name and address. The same shop's receipts lack it."""
    list_id: int | None = None
    """The same newsletter, where its name or address changes from issue to issue."""
    text: int | None = None


@dataclass(frozen=True)
class Precedent:
    """The user's verdict on an earlier message."""

    traits: Traits
    junk: bool
    stands: bool
    """It blocks or shields. Any rescue, even one that does not, lifts a block."""


def traits_of(message: Extract) -> Traits:
    sender, proven = message.sender, bool(proven_domain(message))
    words = f"{message.subject} {message.shown_text}".split()
    hosts = sorted({url_host(link.url) for link in message.links})
    files = [(part.filename, part.size) for part in message.parts if part.filename]
    wordy = len(words) >= _FEWEST_WORDS
    text = _hash(sender, proven, " ".join(words), hosts, files) if wordy else None
    if not sender or authentication_failed(message) or (not proven and _is_to_itself(message)):
        return Traits(text=text)
    # A discussion list carries many people's mail, and may put its own address on all of it.
    discussion = "mailto:" in message.header("list-post").lower()
    name, list_id = message.sender_name.casefold(), message.header("list-id").rpartition("<")[2]
    bulk = _is_bulk(message)
    return Traits(
        sender=_hash(sender, proven, name if discussion else ""),
        newsletter=_hash(sender, proven, name) if bulk else None,
        list_id=_hash(owner(address_host(sender)), proven, list_id.lower())
        if list_id and not discussion
        else None,
        text=text,
    )


def standing(traits: Traits, precedents: Sequence[Precedent], text_was_good: bool) -> Reason | None:
    """`precedents` come in the order of the user's acts, the latest first."""
    heard = [each for each in precedents if each.stands or not each.junk]

    def sharing(name: str) -> list[Precedent]:
        trait = getattr(traits, name)
        return [each for each in heard if trait and getattr(each.traits, name) == trait]

    for issues in (sharing("newsletter"), sharing("list_id")):
        if sum(each.junk for each in issues[:ISSUES_TO_BLOCK]) == ISSUES_TO_BLOCK:
            return Reason.JUNKED_LIST
    if any(each.stands and not each.junk for each in _until_junked(sharing("sender"))):
        return Reason.RESCUED_SENDER
    if not text_was_good and any(each.junk for each in sharing("text")[:1]):
        return Reason.REPEAT
    return None


def _until_junked(precedents: list[Precedent]) -> list[Precedent]:
    return precedents[: next((at for at, each in enumerate(precedents) if each.junk), None)]


def _is_bulk(message: Extract) -> bool:
    return bool(
        message.header("list-id")
        or message.header("list-unsubscribe")
        or message.header("precedence").strip().lower() in ("bulk", "list")
        or "unsubscribe" in (message.html_text or message.text)[-1000:].lower()
    )


def _is_to_itself(message: Extract) -> bool:
    """As spam is that forges the user's own address."""
    recipients = [value for name, value in message.headers if name.lower() in _RECIPIENT_HEADERS]
    recipients.append(message.header("received").partition(" for ")[2])
    return message.sender in _BETWEEN_ADDRESSES.split(" ".join(recipients).lower())


def _hash(*facts: object) -> int:
    digest = hashlib.sha256(ascii(facts).encode()).digest()
    return int.from_bytes(digest[:8], signed=True)
