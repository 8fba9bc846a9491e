"""How mail usually reaches this mailbox: through its server, and from each sender.

No check tells a forgery from a router, or from a bank behind a forwarder: all of them fail. But
the router fails in the same way every time, and a sender who always signs does not stop.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from junkd.daemon.base.durations import DAY
from junkd.models.mail.authentication import authentication
from junkd.models.mail.domains import address_host, owner
from junkd.models.mail.extract import Extract
from junkd.models.mail.headers import RECIPIENTS
from junkd.models.mail.own_headers import ServerHabits, hashed, route_of
from junkd.models.world.reputation import DomainKind, sender_kind

WITNESSES = 30
"""The latest good senders speak for the server, so a change of its habits is soon followed."""
KEPT_WITNESSES_A_DAY = 3
"""Spam that was read and left in the inbox counts as good. A flood of it must not outvote all."""
MESSAGES_TO_SHOW_A_WAY = 3
"""Fewer good messages from an address do not show that another way is unusual."""

_BETWEEN_ADDRESSES = re.compile(r"[\s<>,;:\"()]")


@dataclass(frozen=True)
class Journey:
    """How one message came, as hashes. It is stored."""

    server: int
    domain: int
    address: int
    way: int
    forwarder: int | None
    marks: Sequence[int]


@dataclass(frozen=True)
class Witness:
    """A good message that came through some server."""

    domain: int
    marks: Sequence[int]
    dated_at: float
    merely_kept: bool


class EarlierMail(Protocol):
    """What the store knows of earlier mail. The methods are described there."""

    def good_ways(self, journey: Journey, *, whole_domain: bool) -> Counter[int]: ...
    def ways_before(self, journey: Journey, time: float) -> set[int]: ...
    def has_brought_good_mail(self, forwarder: int) -> bool: ...


PROVEN = hashed("proven")


def way_of(message: Extract) -> int:
    """What a forger would have to match to pass for this message's sender."""
    checked = authentication(message)
    if checked.proven_domain:
        return PROVEN
    if checked.local:
        return hashed("local")
    if checked.forwarder:
        return hashed("forwarded by", checked.forwarder)
    if checked.carrier:
        return hashed("carried by", checked.carrier, message.other_senders)
    if checked.results:  # One network has many customers, so the name must fit too.
        name = message.sender_name.casefold()
        return hashed("handed in by", checked.network, name, message.other_senders)
    return hashed("unchecked")


def server_of(message: Extract) -> int:
    route = route_of(message.headers)
    return hashed(route.server, bool(route.hops))


def journey_of(message: Extract) -> Journey:
    forwarder = authentication(message).forwarder
    return Journey(
        server=server_of(message),
        domain=hashed(owner(address_host(message.sender))),
        address=hashed(message.sender),
        way=way_of(message),
        forwarder=hashed(forwarder) if forwarder else None,
        marks=sorted(route_of(message.headers).marks),
    )


def habits_shown_by(good_mail: Iterable[Witness]) -> ServerHabits:
    """`good_mail` comes the latest first. A domain has one voice, however much it sends."""
    chosen: dict[int, Sequence[int]] = {}
    kept: Counter[float] = Counter()
    for witness in good_mail:
        day = witness.dated_at // DAY
        if witness.domain in chosen or (witness.merely_kept and kept[day] >= KEPT_WITNESSES_A_DAY):
            continue
        kept[day] += witness.merely_kept
        chosen[witness.domain] = witness.marks
        if len(chosen) == WITNESSES:
            break
    return ServerHabits.of(list(chosen.values()))


def is_genuine(message: Extract, earlier: EarlierMail, allowed_since: float) -> bool:
    """Whether a message from an allowed address is taken to be from that sender."""
    checked, journey = authentication(message), journey_of(message)
    if checked.proven_domain or checked.local:
        return True
    if journey.forwarder and earlier.has_brought_good_mail(journey.forwarder):
        return True
    own = earlier.good_ways(journey, whole_domain=False)
    # If all their mail has come this way, that is the mail which the user meant to allow.
    if not own and earlier.ways_before(journey, allowed_since) == {journey.way}:
        return True
    usual = own or earlier.good_ways(journey, whole_domain=True)
    if journey.way in usual:
        return True
    if set(usual) == {PROVEN} or own.total() >= MESSAGES_TO_SHOW_A_WAY:
        return False
    if own or _poses_as_user(message):
        return not checked.failed
    return not checked.disowned


def is_known(message: Extract, earlier: EarlierMail) -> bool:
    """Whether good mail came in the same way from its address, or from its firm if it is proven."""
    journey = journey_of(message)
    of_a_firm = (
        journey.way == PROVEN
        and sender_kind(address_host(message.sender)) is not DomainKind.FREE_MAIL
    )
    return journey.way in earlier.good_ways(journey, whole_domain=of_a_firm)


def _poses_as_user(message: Extract) -> bool:
    """A device that writes from the user's address says what it is. Blackmail does not."""
    name, mailbox = message.sender_name.casefold(), message.sender.partition("@")[0]
    says_what = message.header("auto-submitted") or (name and mailbox not in name)
    return is_to_itself(message) and not says_what


def is_to_itself(message: Extract) -> bool:
    """As spam is that forges the user's own address."""
    recipients = [value for name, value in message.headers if name.lower() in RECIPIENTS]
    recipients.append(message.header("received").partition(" for ")[2])
    return message.sender in _BETWEEN_ADDRESSES.split(" ".join(recipients).lower())
