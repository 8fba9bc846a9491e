"""From the model's opinion to a verdict. What the user has said comes first, as a reason."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import StrEnum

from junkd.models.mail.authentication import proven_domain
from junkd.models.mail.domains import canonical_address
from junkd.models.mail.extract import Extract

SURELY_GOOD = -6.0
"""Log-odds under which only one message in 400 is spam."""


class Reason(StrEnum):
    """Who had the last word. The values are stored."""

    USER = "user"
    ALLOW = "allow"
    BLOCK = "block"
    JUNKED_LIST = "junked-list"
    RESCUED_SENDER = "rescued-sender"
    CORRESPONDENT = "correspondent"
    ANSWER = "answer"
    REPEAT = "repeat"
    UNREADABLE = "unreadable"
    MODEL = "model"


SHIELDS = (Reason.RESCUED_SENDER, Reason.CORRESPONDENT, Reason.ANSWER)


@dataclass(frozen=True)
class Assessment:
    """What the model makes of a message."""

    score: float
    """The log-odds of junk."""
    threshold: float
    """The score above which the tolerance allows filing."""
    ready: bool
    """The model has enough examples to be acted on."""

    @property
    def verdict(self) -> str:
        if self.ready and self.score > self.threshold:
            return "junk"
        return "unsure" if self.score > 0 else "not-junk"

    @property
    def surely_good(self) -> bool:
        return self.ready and self.score < SURELY_GOOD


@dataclass(frozen=True)
class Decision:
    """A verdict and its reason. The score and the probability are the model's alone."""

    score: float
    probability: float
    surely_good: bool
    verdict: str
    reason: Reason


class SenderLists:
    """Addresses and domains. A domain covers its subdomains, and the closest entry wins."""

    def __init__(
        self, allow: Iterable[str], block: Iterable[str], overruling: Mapping[str, bool] = {}
    ) -> None:
        self._entries = {
            canonical_address(entry.removeprefix("@")): reason
            for reason, entries in ((Reason.BLOCK, block), (Reason.ALLOW, allow))
            for entry in entries
        } | {name: Reason.ALLOW if allows else Reason.BLOCK for name, allows in overruling.items()}

    def find(self, sender: str) -> Reason | None:
        if "@" not in sender:
            return None
        names = names_of(canonical_address(sender))
        return next((self._entries[name] for name in names if name in self._entries), None)

    def find_for(self, message: Extract) -> Reason | None:
        """Of several From addresses, one that is blocked is enough, and all must be allowed."""
        found = {self.find(sender) for sender in (message.sender, *message.other_senders)}
        if Reason.BLOCK in found:
            return Reason.BLOCK
        return Reason.ALLOW if found == {Reason.ALLOW} else None


def names_of(address: str) -> tuple[str, ...]:
    """The address, its domain, and each domain above that."""
    labels = address.rpartition("@")[2].split(".")
    return address, *(".".join(labels[start:]) for start in range(len(labels)))


def decide(
    message: Extract,
    assessment: Assessment,
    listed: Reason | None,
    user_said_junk: bool | None,
    standing: Reason | None,
) -> Decision:
    """`listed` is the rule of `allow` or `block` that holds for the message."""
    if user_said_junk is not None:
        verdict, reason = "junk" if user_said_junk else "not-junk", Reason.USER
    elif listed is Reason.BLOCK:
        verdict, reason = "junk", Reason.BLOCK
    elif listed is Reason.ALLOW:
        verdict, reason = "not-junk", Reason.ALLOW
    elif standing is not None:
        verdict, reason = "not-junk" if standing in SHIELDS else "junk", standing
    elif not message.headers and not message.text:
        # It gives nothing to judge by, and may be a delivery gone wrong.
        verdict, reason = "unsure", Reason.UNREADABLE
    else:
        verdict, reason = assessment.verdict, Reason.MODEL
    # A rule for a sender overrules the provider's filter only where the sender is proven.
    surely_good = verdict == "not-junk" and (
        assessment.surely_good
        or reason is Reason.USER
        or (reason is not Reason.MODEL and bool(proven_domain(message)))
    )
    return Decision(assessment.score, probability(assessment.score), surely_good, verdict, reason)


def probability(log_odds: float) -> float:
    return math.exp(min(log_odds, 0)) / (1 + math.exp(-abs(log_odds)))
