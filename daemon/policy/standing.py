"""What the user's verdicts on some mail say about later mail. It is final, and it is local.

- Two junked issues of a newsletter block it, and one rescue lifts that.
- A rescue shields the sender, as far as the From address can be believed.
- A message that repeats a junked one, word for word and from the same sender, is junk too.

Mere resemblance is left to the model, where the tolerance governs it.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Protocol

from junkd.daemon.base.durations import DAY
from junkd.daemon.policy.journeys import hashed, is_to_itself, way_of
from junkd.daemon.policy.verdicts import Reason
from junkd.models.mail.authentication import authentication
from junkd.models.mail.domains import address_host, owner, url_host
from junkd.models.mail.extract import Extract

ISSUES_TO_BLOCK = 2
RETURN_SECONDS = 30 * DAY
"""How far back mail comes out of the provider's Junk when its sender is allowed or rescued."""

_FEWEST_WORDS = 8
_RECENT_TIDYINGS = 6


@dataclass(frozen=True)
class Traits:
    """Hashes by which one message speaks for another; None where it cannot. They are stored."""

    sender: int | None = None
    """The From address with its proof, or its way of failing, so that a forgery gains nothing."""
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


@dataclass(frozen=True)
class SenderRule:
    """An address or domain that is allowed or blocked."""

    name: str
    allow: bool
    since: float
    by_moves: bool = False
    """The user's moves made it. A block of this kind covers only the newsletter."""


class VerdictRecord(Protocol):
    """What the store knows of the user's verdicts. Its methods are described there."""

    def precedents(self, traits: Traits) -> list[Precedent]: ...
    def good_mail(self, trait: str, value: int | None) -> Iterable[str]: ...
    def wanted_issues(self, traits: Traits) -> Iterable[str]: ...
    def latest_tidied(self, count: int) -> list[tuple[str, int | None]]: ...
    def that_stand(self) -> list[tuple[SenderRule, Traits]]: ...


def traits_of(message: Extract) -> Traits:
    sender, checked = message.sender, authentication(message)
    proven = bool(checked.proven_domain)
    words = f"{message.subject} {message.shown_text}".split()
    hosts = sorted({url_host(link.url) for link in message.links})
    files = [(part.filename, part.size) for part in message.parts if part.filename]
    wordy = len(words) >= _FEWEST_WORDS
    text = hashed(sender, proven, " ".join(words), hosts, files) if wordy else None
    doubtful = looks_forged(message)
    if not sender or (doubtful and not (checked.results or checked.local)):
        return Traits(text=text)
    # Mail that looks forged speaks only for mail that comes in the very same way.
    proof = way_of(message) if doubtful or checked.forwarder else proven
    # A discussion list carries many people's mail, and may put its own address on all of it.
    discussion = "mailto:" in message.header("list-post").lower()
    name, list_id = message.sender_name.casefold(), message.header("list-id").rpartition("<")[2]
    return Traits(
        sender=hashed(sender, proof, name if discussion else ""),
        newsletter=hashed(sender, proof, name) if _is_bulk(message) else None,
        list_id=hashed(owner(address_host(sender)), proof, list_id.lower())
        if list_id and not discussion
        else None,
        text=text,
    )


def looks_forged(message: Extract) -> bool:
    checked = authentication(message)
    return checked.failed or (not checked.proven_domain and is_to_itself(message))


def standing(traits: Traits, record: VerdictRecord) -> Reason | None:
    heard = [each for each in record.precedents(traits) if each.stands or not each.junk]

    def sharing(name: str) -> list[Precedent]:
        trait = getattr(traits, name)
        return [each for each in heard if trait and getattr(each.traits, name) == trait]

    for issues in (sharing("newsletter"), sharing("list_id")):
        if sum(each.junk for each in issues[:ISSUES_TO_BLOCK]) == ISSUES_TO_BLOCK:
            return Reason.JUNKED_LIST
    if any(each.stands and not each.junk for each in _until_junked(sharing("sender"))):
        return Reason.RESCUED_SENDER
    junked = any(each.junk for each in sharing("text")[:1])
    return Reason.REPEAT if junked and not any(record.good_mail("text", traits.text)) else None


def is_familiar(traits: Traits, apart_from: Collection[str], record: VerdictRecord) -> bool:
    """Whether the sender has other good mail, or is whom the user keeps taking out of Junk."""
    if any(other not in apart_from for other in record.good_mail("sender", traits.sender)):
        return True
    latest = record.latest_tidied(_RECENT_TIDYINGS)
    tidied = [sender for fingerprint, sender in latest if fingerprint not in apart_from]
    return bool(traits.sender and tidied) and 2 * tidied.count(traits.sender) >= len(tidied)


def is_subscribed(traits: Traits, fingerprint: str, record: VerdictRecord) -> bool:
    """Whether another issue of this newsletter was good, or was junked as a newsletter."""
    return any(other != fingerprint for other in record.wanted_issues(traits))


def rules_from_moves(record: VerdictRecord) -> list[SenderRule]:
    """The shields and blocks that hold now, oldest first."""
    rules = {
        (rule.name, rule.allow): rule
        for rule, traits in record.that_stand()
        if standing(traits, record) is (Reason.RESCUED_SENDER if rule.allow else Reason.JUNKED_LIST)
    }
    return list(rules.values())


def _until_junked(precedents: list[Precedent]) -> list[Precedent]:
    return precedents[: next((at for at, each in enumerate(precedents) if each.junk), None)]


def _is_bulk(message: Extract) -> bool:
    return bool(
        message.header("list-id")
        or message.header("list-unsubscribe")
        or message.header("precedence").strip().lower() in ("bulk", "list")
        or "unsubscribe" in (message.html_text or message.text)[-1000:].lower()
    )
