"""Which lessons are at odds with the rest, for `lessons --doubtful` and `sweep`."""

from collections.abc import Callable, Collection
from itertools import pairwise
from typing import NamedTuple

from junkd.daemon.base.config import Config
from junkd.daemon.base.durations import MINUTE
from junkd.daemon.engine.model.building import wanted_settings
from junkd.daemon.engine.model.stored_mail import held_examples
from junkd.daemon.policy.lessons import STRONG
from junkd.daemon.store.journal import Entry, held_lessons
from junkd.daemon.store.store import Store
from junkd.models.filter import SpamFilter
from junkd.models.filter.doubts import without_suspects


class Doubt(NamedTuple):
    """What the other lessons make of one."""

    score: float
    chance_wrong: float
    """Given that score, and the act that gave the lesson."""


def doubt_lessons(
    config: Config, store: Store, keys: Collection[str], progress: Callable[[], None]
) -> tuple[SpamFilter, dict[str, Doubt]]:
    """A filter without the suspects among these lessons, and the doubt about each suspect."""
    with store.frozen():
        examples, acts = list(held_examples(store)), _acts(store)
    settings = wanted_settings(store, config)
    spam_filter, suspects = without_suspects(examples, set(keys), acts, settings, progress)
    return spam_filter, {
        each.key: Doubt(spam_filter.score(each.mail), spam_filter.chance_wrong(each))
        for each in examples
        if each.key in suspects
    }


def at_odds(
    config: Config, store: Store, held: list[Entry], progress: Callable[[], None]
) -> dict[str, float]:
    """The score of each lesson that the others speak against, the likeliest to be wrong first."""
    is_junk = {each.fingerprint: each.verdict == "junk" for each in held if not each.withheld}
    _, doubts = doubt_lessons(config, store, is_junk, progress)
    order = sorted(doubts, key=lambda key: -doubts[key].chance_wrong)
    return {key: doubts[key].score for key in order if (doubts[key].score > 0) != is_junk[key]}


def _acts(store: Store) -> dict[str, int]:
    """Verdicts with one label that follow each other within a minute are one act."""
    verdicts = [e for e in held_lessons(store.sql) if e.evidence == STRONG and not e.withheld]
    acts = {each.fingerprint: number for number, each in enumerate(verdicts)}
    for last, each in pairwise(verdicts):
        if each.verdict == last.verdict and each.at - last.at < MINUTE:
            acts[each.fingerprint] = acts[last.fingerprint]
    return acts
