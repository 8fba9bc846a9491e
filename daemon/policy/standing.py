"""What the user has said and done, applied to later mail. It is final, and it is local.

- An answer to the user's own message, or a bounce of it, is good.
- Two junked issues of a newsletter block it, and one rescue lifts that.
- A rescue shields the sender, as far as the From address can be believed. So does writing to them,
  if their mail is proven.
- A message that repeats a junked one, from the same sender, is junk too.

Junking shielded mail ends that shield. Mere resemblance is left to the model, where the tolerance
governs it.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from enum import Enum, IntEnum, auto
from typing import Literal, Protocol

from junkd.daemon.base.durations import DAY
from junkd.daemon.policy.journeys import is_to_itself, way_of
from junkd.daemon.policy.verdicts import SHIELDS, Reason
from junkd.models.mail.authentication import authentication, proven_domain
from junkd.models.mail.domains import address_host, owner, url_host
from junkd.models.mail.extract import URL, Extract
from junkd.models.mail.own_headers import hashed
from junkd.models.world.authors import author_behind, is_discussion
from junkd.models.world.signals import is_bounce

ISSUES_TO_BLOCK = 2
RETURN_SECONDS = 30 * DAY
"""How far back mail comes out of the provider's Junk when its sender is allowed or rescued."""

_FEWEST_WORDS = 8
_RECENT_TIDYINGS = 6
_WITH_A_DIGIT = re.compile(
    r"(?<![\da-zA-Z])(?<![\da-zA-Z][.,/-])(?:[a-zA-Z]++[.,/-])*+[a-zA-Z]*+"
    r"\d[\da-zA-Z]*+(?:[.,/-][\da-zA-Z]++)*"
)
_AMOUNT = re.compile(r"[\d.,]+[.,]\d\d")
_ABOUT_A_CODE = re.compile(r"code\b|\b(?:kode?|c[oó]digo|codice|pin|otp)\b|код|コード|验证码", re.I)


class Tie(Enum):
    """What the user's own mail has to do with a message."""

    ANSWER = auto()
    CORRESPONDENT = auto()
    UNPROVEN = auto()
    """The user writes to its From address, and no check shows whether it is theirs."""


class Stake(IntEnum):
    """How much worse than usual it would be to lose a message. These only order lists."""

    USUAL = 1
    FIRST_MAIL = 100
    """The first from a proven sender, such as a booking or a sign-up: the user may be waiting."""
    PERSON = 1000


@dataclass(frozen=True)
class Traits:
    """Hashes by which one message speaks for another; None where it cannot. They are stored."""

    sender: int | None = None
    """The From address with its proof, or its way of failing, so that a forgery gains nothing.
    Where the address carries many people's mail, also the author."""
    newsletter: int | None = None
    """Bulk mail under one name and address. The same shop's receipts lack it."""
    list_id: int | None = None
    """The same newsletter, where its name or address changes from issue to issue."""
    text: int | None = None
    answers: int | None = None
    """The user's own message that it answers or bounces."""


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
    source: Literal["config", "command", "moves"] = "config"
    """A block that the user's moves made covers only the newsletter."""
    since: float = 0
    narrow: bool = False
    """It shields one writer behind the address, or one way in which its mail comes."""


class VerdictRecord(Protocol):
    """What the store knows of the user's verdicts. Its methods are described there."""

    def precedents(self, traits: Traits) -> list[Precedent]: ...
    def good_mail(self, trait: str, value: int | None) -> Iterable[str]: ...
    def mail_of(self, sender: int | None) -> Iterable[str]: ...
    def wanted_issues(self, traits: Traits) -> Iterable[str]: ...
    def latest_tidied(self, count: int) -> list[tuple[str, int | None]]: ...
    def that_stand(self) -> list[tuple[SenderRule, Traits]]: ...


class SentMail(Protocol):
    """What the store knows of the user's own mail. Its methods are described there."""

    def is_correspondent(self, address: str, by: float = ...) -> bool: ...
    def last_sent(self, ids: str) -> int | None: ...


def traits_of(message: Extract, sent: SentMail) -> Traits:
    sender, checked = message.sender, authentication(message)
    proven = bool(checked.proven_domain)
    text, answers = _text_trait(message, proven), _answered(message, sent)
    doubtful = looks_forged(message)
    if not sender or (doubtful and not (checked.results or checked.local)):
        return Traits(text=text, answers=answers)
    # Mail that looks forged speaks only for mail that comes in the very same way.
    proof = way_of(message) if doubtful or checked.forwarder else proven
    author = author_behind(message)
    name, list_id = message.sender_name.casefold(), message.header("list-id").rpartition("<")[2]
    return Traits(
        sender=hashed(sender, proof, author.key if author else ""),
        newsletter=hashed(sender, proof, name) if _is_bulk(message) else None,
        list_id=hashed(owner(address_host(sender)), proof, list_id.lower())
        if list_id and not is_discussion(message)
        else None,
        text=text,
        answers=answers,
    )


def looks_forged(message: Extract) -> bool:
    checked = authentication(message)
    return checked.failed or (not checked.proven_domain and is_to_itself(message))


def is_own_device(message: Extract, traits: Traits) -> bool:
    """Of mail that the user wants: it comes unproven from their address, in a way that is known."""
    return traits.sender is not None and is_to_itself(message) and not proven_domain(message)


def tie_of(message: Extract, sent: SentMail) -> Tie | None:
    forged = looks_forged(message)
    # One real bounce in nine fails the checks, and it claims to be from nobody.
    if _answered(message, sent) and (not forged or is_bounce(message)):
        return Tie.ANSWER
    if forged or not sent.is_correspondent(message.sender):
        return None
    # To write to a list or a form's address is not to know everyone who writes through it.
    if (author := author_behind(message)) and not sent.is_correspondent(author.address):
        return None
    return Tie.CORRESPONDENT if proven_domain(message) else Tie.UNPROVEN


def standing(traits: Traits, record: VerdictRecord, tie: Tie | None = None) -> Reason | None:
    heard = [each for each in record.precedents(traits) if each.stands or not each.junk]

    def sharing(name: str) -> list[Precedent]:
        trait = getattr(traits, name)
        return [each for each in heard if trait and getattr(each.traits, name) == trait]

    def last_was_junked(name: str) -> bool:
        return any(each.junk for each in sharing(name)[:1])

    if tie is Tie.ANSWER and not last_was_junked("answers"):
        return Reason.ANSWER
    for issues in (sharing("newsletter"), sharing("list_id")):
        if sum(each.junk for each in issues[:ISSUES_TO_BLOCK]) == ISSUES_TO_BLOCK:
            return Reason.JUNKED_LIST
    if any(each.stands and not each.junk for each in _until_junked(sharing("sender"))):
        return Reason.RESCUED_SENDER
    if tie is Tie.CORRESPONDENT and not last_was_junked("sender"):
        return Reason.CORRESPONDENT
    if last_was_junked("text") and not any(record.good_mail("text", traits.text)):
        return Reason.REPEAT
    return None


def stake_of(message: Extract, fingerprint: str, sent: SentMail, record: VerdictRecord) -> Stake:
    traits, tie = traits_of(message, sent), tie_of(message, sent)
    # Unproven mail is a person's if, with proof, it would have been shielded.
    if (
        tie
        and standing(traits, record, Tie.CORRESPONDENT if tie is Tie.UNPROVEN else tie) in SHIELDS
    ):
        return Stake.PERSON
    is_first = all(other == fingerprint for other in record.mail_of(traits.sender))
    return Stake.FIRST_MAIL if is_first and proven_domain(message) else Stake.USUAL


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
        (rule.name, rule.allow): replace(rule, narrow=_is_narrow(rule.name, traits))
        for rule, traits in record.that_stand()
        if standing(traits, record) is (Reason.RESCUED_SENDER if rule.allow else Reason.JUNKED_LIST)
    }
    return list(rules.values())


def _is_narrow(address: str, traits: Traits) -> bool:
    return traits.sender not in [hashed(address, proven, "") for proven in (True, False)]


def _answered(message: Extract, sent: SentMail) -> int | None:
    ids = (message.header("references"), message.header("in-reply-to"), *message.quoted_ids)
    return sent.last_sent(" ".join(ids))


def _text_trait(message: Extract, proven: bool) -> int | None:
    """The words, linked hosts and files, without what a sender changes for each copy."""
    text = f"{message.subject} {message.shown_text}"
    if len(text.split(maxsplit=_FEWEST_WORDS)) < _FEWEST_WORDS:
        return None
    # The number is all that tells a sign-in code that the user asked for from one that they junked.
    if not _ABOUT_A_CODE.search(message.subject):
        text = _without_references(text)
    hosts = sorted({url_host(link.url) for link in message.links})
    files = [
        (_without_references(part.filename), 0 if message.attached_text else part.size)
        for part in message.parts
        if part.filename
    ]
    return hashed(message.sender, proven, " ".join(text.split()), hosts, files)


def _without_references(text: str) -> str:
    """Amounts stay, so that one junked bill does not speak for the next."""
    text = URL.sub(lambda url: url_host(url[0]), text)
    return _WITH_A_DIGIT.sub(lambda word: word[0] if _AMOUNT.fullmatch(word[0]) else "#", text)


def _until_junked(precedents: list[Precedent]) -> list[Precedent]:
    return precedents[: next((at for at, each in enumerate(precedents) if each.junk), None)]


def _is_bulk(message: Extract) -> bool:
    return bool(
        message.header("list-id")
        or message.header("list-unsubscribe")
        or message.header("precedence").strip().lower() in ("bulk", "list")
        or "unsubscribe" in (message.html_text or message.text)[-1000:].lower()
    )
