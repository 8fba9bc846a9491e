"""This mailbox's history with a message's sender, list and links."""

from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from junkd.models.filter.arrays import Arrays
from junkd.models.mail.authentication import authentication
from junkd.models.mail.domains import address_host, owner, url_host
from junkd.models.mail.extract import Extract
from junkd.models.mail.provider_score import provider_score
from junkd.models.world import is_shared
from junkd.models.world.authors import author_behind, is_discussion

# A list carries both classes, and a provider's score may be worth anything. No corpus has a Sent
# folder, so the two 3s are set by judgement.
HISTORY = {
    "address": 1.2,
    "domain": 1.2,
    "list": 0,
    "links": 1,
    "written_to": 3,
    "answers_user": 3,
    "provider": 0,
}
"""The names of the values that `History.of` gives, each with its usual worth in log-odds."""

# Anyone can write a friend's address in From, so without proof its good name counts for less.
_UNPROVEN_TRUST = 0.25
_READ_LINKS = 20


@dataclass(frozen=True, slots=True)
class Provenance:
    """Where a message comes from and where it leads."""

    names: tuple[tuple[int, ...], ...]
    """Hashes of the names of its address, its domain, its list and its links."""
    trust: float
    """How far the From address is believed, where it speaks for the message."""
    written_to: bool
    answers_user: bool
    provider_score: float = 0.0

    @property
    def origin(self) -> int:
        """The domain, or the address where a domain has many users. It is 0 for no sender."""
        return sum(self.names[1] or self.names[0])


def provenance_of(message: Extract, known_sender: bool, answers_user: bool) -> Provenance:
    """Proven, unchecked and forged mail are counted apart, so a forger inherits no good name."""
    checked, host = authentication(message), address_host(message.sender)
    proof = "proven" if checked.proven_domain else "forged" if checked.failed else "unchecked"
    hosts = list(dict.fromkeys(map(url_host, message.urls)))[:_READ_LINKS]
    found = {
        f"{proof} address": [message.sender],
        f"{proof} domain": [] if is_shared(host) else [owner(host)],
        "list": [message.header("list-id").rpartition("<")[2].strip("> ").lower()],
        "link": [host if is_shared(host) else owner(host) for host in hosts],
    }
    names = tuple(
        tuple(name_hash(f"{kind} {name}") for name in dict.fromkeys(each) if name)
        for kind, each in found.items()
    )
    # A forwarder or a form proves its own address, and not who wrote.
    passed_on = author_behind(message) and not is_discussion(message)
    trust = 1.0 if checked.proven_domain and not passed_on else _UNPROVEN_TRUST
    written_to = known_sender and not checked.failed
    return Provenance(names, trust, written_to, answers_user, provider_score(message))


def name_hash(name: str) -> int:
    digest = blake2b(name.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


class History:
    """The weight of the good mail and of the junk that has come under each name."""

    def __init__(self) -> None:
        self._seen: dict[int, tuple[float, float]] = {}

    def add(self, provenance: Provenance, junk: bool, weight: float) -> None:
        """Count a message. A negative weight takes it back."""
        for names in provenance.names:
            for name in names:
                good, bad = self._seen.pop(name, (0.0, 0.0))
                seen = (good, bad + weight) if junk else (good + weight, bad)
                if max(seen) > 0:
                    self._seen[name] = seen

    def of(
        self, provenance: Provenance, own_good: float = 0.0, own_junk: float = 0.0
    ) -> list[float]:
        """Values from −1, always good, to 1, always junk, with the message's own weight left out.

        A name's value is (junk − good) / (junk + good + ½), so a stranger's is 0.
        """
        values = []
        for names in provenance.names:
            total = 0.0
            for name in names:
                good, junk = self._seen.get(name, (0.0, 0.0))
                good, junk = max(good - own_good, 0), max(junk - own_junk, 0)
                total += (junk - good) / (junk + good + 0.5)
            values.append(total / max(len(names), 1))
        sender = [max(value, provenance.trust * value) for value in values[:2]]
        return [
            *sender,
            *values[2:],
            -provenance.trust * provenance.written_to,
            -float(provenance.answers_user),
            provenance.provider_score,
        ]

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {"seen": np.frombuffer(msgspec.msgpack.encode(self._seen), np.uint8)}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        history = cls()
        packed = arrays["seen"].tobytes()
        history._seen = msgspec.msgpack.decode(packed, type=dict[int, tuple[float, float]])
        return history
