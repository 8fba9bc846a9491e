"""Find the spam among mail that was learned as good only because it lay read in the inbox.

Leaving out one message's lesson is not enough. In an inbox full of spam the others vouch for
it, and the calibration has learned that what looks like spam is often good. So the messages are
scored in folds, by models built without them and their near copies. The lessons of those that
score high are set aside, and the next round, with fewer wrong lessons, finds more.
"""

import math
from collections.abc import Callable, Collection, Sequence

import msgspec
import numpy as np

from junkd.daemon.base.config import Config
from junkd.daemon.engine.model.building import wanted_settings
from junkd.daemon.engine.model.stored_mail import held_examples
from junkd.daemon.store.store import Store
from junkd.models.filter import DEFAULT_TOLERANCE, Example, Settings, SpamFilter
from junkd.models.filter.sketch import resemblance

_FOLDS = 3
_NEAR_COPY = 0.5
# The score from which a lesson is set aside, round by round. Wrong lessons press all scores
# down, so the bar starts low; the last round gives the good mail its lessons back.
_BARS = (-2.0, -2.0, -2.0, 1.0)
# With the suspects' lessons gone, the good mail among them has lost its like. And the threshold
# was fitted without them. So overturning a lesson takes this much more than filing does.
_MARGIN = 2.0


def impartial_filter(
    config: Config, store: Store, keys: set[str | None], progress: Callable[[], None]
) -> tuple[SpamFilter, dict[str, float]]:
    """A filter without the lessons of suspects, and the score that overturns each lesson."""
    with store.frozen():
        examples = list(held_examples(store))
    in_question = {each.key for each in examples if each.key in keys and not each.junk}
    settings = wanted_settings(store, config)
    # Embeddings would be worked out again for each of a dozen builds.
    plain = msgspec.structs.replace(settings, embedding_model=None)
    suspects = find_suspects(examples, in_question, plain, progress)
    spam_filter = build_without(examples, suspects, settings, progress)
    bar = spam_filter.threshold(config.tolerance or DEFAULT_TOLERANCE) + _MARGIN
    return spam_filter, {key: bar if key in suspects else math.inf for key in in_question}


def find_suspects(
    examples: Sequence[Example],
    in_question: Collection[str],
    settings: Settings,
    progress: Callable[[], None],
) -> set[str]:
    """Those of the keys in question that look like junk without their lessons."""
    questioned = [example for example in examples if example.key in in_question]
    groups = _group_near_copies(questioned)
    suspects: set[str] = set()
    for turn, bar in enumerate(_BARS):
        found = set()
        # Other groups share a fold in each round.
        folds = [(group + turn * (group // _FOLDS)) % _FOLDS for group in groups]
        for fold in set(folds):
            held_out = [e for e, its in zip(questioned, folds, strict=True) if its == fold]
            model = build_without(
                examples, suspects | {e.key for e in held_out}, settings, progress
            )
            found |= {each.key for each in held_out if model.score(each.mail) > bar}
        suspects = found
        if not suspects:
            break
    return suspects


def build_without(
    examples: Sequence[Example], keys: set[str], settings: Settings, progress: Callable[[], None]
) -> SpamFilter:
    return SpamFilter.build(lambda: (e for e in examples if e.key not in keys), settings, progress)


def _group_near_copies(examples: Sequence[Example]) -> list[int]:
    signatures = np.array([example.mail.sketch["content"] for example in examples])
    groups, count = np.full(len(examples), -1), 0
    for at, signature in enumerate(signatures):
        if groups[at] < 0:
            groups[(groups < 0) & (resemblance(signatures, signature) >= _NEAR_COPY)] = count
            groups[at], count = count, count + 1
    return [int(group) for group in groups]
