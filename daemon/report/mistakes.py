"""Rank the mail in Junk by how likely it is to be there by mistake."""

from collections.abc import Callable
from dataclasses import dataclass

from junkd.daemon.config import Config
from junkd.daemon.model.deciding import Decider
from junkd.daemon.model.history import to_example, to_mail
from junkd.daemon.policy.verdicts import Decision, Reason
from junkd.daemon.store.messages import StoredMessage
from junkd.daemon.store.overview import InJunk, count_unscored_in_junk, mail_in_junk
from junkd.daemon.store.store import Store
from junkd.models.filter import SpamFilter

MOST_TO_RESCORE = 500
"""Older mail keeps the score that it got on arrival."""


@dataclass(frozen=True)
class Suspect:
    """A message in Junk, with the verdict that it would get now."""

    place: InJunk
    sender: str
    subject: str
    decision: Decision


@dataclass(frozen=True)
class Ranking:
    """The mail in Junk, likeliest mistakes first."""

    suspects: list[Suspect]
    """What junkd is sure is good, then the rest from the lowest score up."""
    unscored: int


def rank_junk(
    config: Config, store: Store, spam_filter: SpamFilter, progress: Callable[[], None]
) -> Ranking:
    """Scored afresh, so that one rescue brings up the rest of its kind. It alters the filter."""
    decider = Decider(config, store)
    suspects, unscored = [], count_unscored_in_junk(store.sql)
    for number, place in enumerate(mail_in_junk(store.sql)):
        message = store.messages.get(place.fingerprint)
        decision = store.arrivals.decision(place.copy_id)
        if message and message.extract and number < MOST_TO_RESCORE:
            decision = _without_own_lesson(store, decider, spam_filter, message)
            progress()
        if message is None or decision is None:
            unscored += 1
        elif decision.reason is not Reason.BLOCK:
            suspects.append(Suspect(place, message.sender, message.subject, decision))
    suspects.sort(key=lambda each: (not each.decision.surely_good, each.decision.score))
    return Ranking(suspects, unscored)


def _without_own_lesson(
    store: Store, decider: Decider, spam_filter: SpamFilter, message: StoredMessage
) -> Decision:
    """Mail that stayed in Junk was learned as junk, which would raise its own score."""
    label = store.examples.label(message.fingerprint)
    if label is None or not label.junk:
        return decider.decide(spam_filter, message.fingerprint, to_mail(message))
    example = to_example(message, label)
    spam_filter.unlearn(example.key, example.mail)
    decision = decider.decide(spam_filter, example.key, example.mail)
    spam_filter.learn(example)
    return decision
