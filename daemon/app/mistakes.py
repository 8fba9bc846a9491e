"""The mail in Junk, by what a mistake would cost, for the report and the digest."""

import contextlib
from collections.abc import Callable, Collection
from dataclasses import dataclass

from junkd.daemon.base.config import Config
from junkd.daemon.engine.model.deciding import Decider
from junkd.daemon.engine.model.stored_mail import DamagedMessageError, to_mail
from junkd.daemon.policy.standing import Stake, stake_of
from junkd.daemon.policy.verdicts import Decision, Reason
from junkd.daemon.policy.weighing import Withheld
from junkd.daemon.store.overview import (
    InJunk,
    count_unscored_in_junk,
    filed_during_undone_drags,
    mail_in_junk,
)
from junkd.daemon.store.store import Store
from junkd.models.filter import Mail, SpamFilter

MOST_TO_RESCORE = 500
"""Older mail keeps the score that it got on arrival, unless it is an example."""
WORTH_A_LOOK = 0.1
"""The chance of being good from which a message is put before the user."""

_DRAGGED = "It was filed because of a move into Junk that you have since taken back."
_RULES = {
    Reason.USER: "You have said that it is good.",
    Reason.ALLOW: "You have allowed this sender.",
    Reason.RESCUED_SENDER: "You have taken mail from this sender out of Junk before.",
    Reason.CORRESPONDENT: "It is from someone you write to.",
    Reason.ANSWER: "It answers a message of yours, or says that one did not arrive.",
}
_STAKES = {
    Stake.PERSON: "You write to this address, though nothing proves that the message is theirs.",
    Stake.FIRST_MAIL: "It looks like spam, but is the first mail from a proven sender.",
}


@dataclass(frozen=True)
class Suspect:
    """A message in Junk, with the verdict that it would get without its own lesson."""

    place: InJunk
    sender: str
    subject: str
    decision: Decision
    chance_good: float
    stake: Stake
    reason: str
    """Why it may be good, in a sentence. Of the message it quotes at most single words."""
    dragged_along: bool
    """It was filed after a move into Junk that the user took back, and would not be filed now."""

    @property
    def is_likely(self) -> bool:
        return self.chance_good >= WORTH_A_LOOK or self.stake is Stake.PERSON

    @property
    def rank(self) -> tuple[bool, bool, float, float]:
        cost = self.chance_good * self.stake
        return self.stake is not Stake.PERSON, not self.is_likely, -cost, self.decision.score


@dataclass(frozen=True)
class Ranking:
    """The mail in Junk, the costliest mistakes first."""

    suspects: list[Suspect]
    unscored: int

    @property
    def expected_good(self) -> float:
        return sum(each.chance_good for each in self.suspects)

    def likely(self, most: int) -> list[Suspect]:
        return [each for each in self.suspects[:most] if each.is_likely]


def rank_junk(
    config: Config,
    store: Store,
    spam_filter: SpamFilter,
    progress: Callable[[], None] = lambda: None,
    only: Collection[int] | None = None,
) -> Ranking:
    """What the user has called junk or blocked is left out. `only` names copies."""
    decider = Decider(config, store)
    during_drags = filed_during_undone_drags(store.sql)
    suspects, unscored = [], count_unscored_in_junk(store.sql)
    places = [each for each in mail_in_junk(store.sql) if only is None or each.copy_id in only]
    for number, place in enumerate(places):
        message = store.messages.get(place.fingerprint)
        decision, mail = store.arrivals.decision(place.copy_id), None
        # Mail that stayed in Junk was learned as junk, which would raise its own score.
        learned = spam_filter.held_out_score(place.fingerprint) is not None
        if message and message.extract and (learned or number < MOST_TO_RESCORE):
            with contextlib.suppress(DamagedMessageError):
                mail = to_mail(message)
                decision = decider.decide(spam_filter, place.fingerprint, mail, held_out=True)
            progress()
        if message is None or decision is None:
            unscored += 1
        elif _was_tidied(store, place.fingerprint):
            continue
        elif decision.reason is Reason.MODEL or decision.verdict == "not-junk":
            chance = 1 - decision.probability if decision.reason is Reason.MODEL else 1.0
            dragged = place.copy_id in during_drags and decision.verdict == "not-junk"
            stake = Stake.USUAL
            if mail:
                stake = stake_of(mail.extract, place.fingerprint, store.messages, store.verdicts)
            reason = _DRAGGED if dragged else _why_good(decision, stake, place, mail, spam_filter)
            headline = message.sender, message.subject
            suspects.append(Suspect(place, *headline, decision, chance, stake, reason, dragged))
    suspects.sort(key=lambda each: each.rank)
    return Ranking(suspects, unscored)


def _was_tidied(store: Store, fingerprint: str) -> bool:
    """Spam often comes twice, and tidying one copy away does not call the other good."""
    said = store.verdicts.get(fingerprint)
    return said is not None and said[1].withheld is Withheld.TIDYING


def _why_good(
    decision: Decision, stake: Stake, place: InJunk, mail: Mail | None, spam_filter: SpamFilter
) -> str:
    if decision.reason in _RULES:
        return _RULES[decision.reason]
    if stake is Stake.PERSON or (stake is Stake.FIRST_MAIL and decision.verdict == "junk"):
        return _STAKES[stake]
    # Explaining is slow, and nobody reads the reasons of the surest spam.
    shown = mail if decision.probability < 0.9999 else None
    explanation = spam_filter.explain(shown, place.fingerprint) if shown else None
    looks_good = decision.verdict == "not-junk"
    if looks_good and explanation and explanation.score < 0 and explanation.reasons:
        return explanation.reasons[0]
    if explanation and explanation.caution and explanation.parts["too few witnesses"] < 0:
        return explanation.caution
    if looks_good:
        return "Little in it points to spam."
    if decision.verdict == "unsure":
        return "It looks somewhat like spam, but junkd is not sure."
    return "It looks like spam, but less so than the rest."
