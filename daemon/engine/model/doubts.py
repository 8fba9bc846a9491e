"""Score each example as the other lessons see it, so that slips stand out.

Leaving out one lesson finds a lone slip. Many slips vouch for each other, and make the right
lessons look wrong. So the lessons are gone through in the order they were given, in blocks that
double in size, and each block is scored by a model of the blocks before it. What that model is
sure is wrong stays out of the later ones, and the last model scores everything.
"""

from collections import Counter
from collections.abc import Callable, Mapping

from junkd.daemon.base.config import Config
from junkd.daemon.engine.model.building import current_model, wanted_settings
from junkd.daemon.engine.model.stored_mail import held_examples
from junkd.daemon.store.store import Store
from junkd.models.filter import SpamFilter

_FIRST_BLOCK = 20
"""The examples of each class that the first model needs."""
_SURELY_WRONG = 1.0
"""Log-odds against a label from which it is left out."""


def impartial_scores(
    config: Config, store: Store, is_junk: Mapping[str, bool], progress: Callable[[], None]
) -> dict[str, float]:
    """`is_junk` has the label of each example, oldest lesson first."""
    keys, settings = list(is_junk), wanted_settings(store, config)

    def score(scored: set[str], learned: set[str]) -> dict[str, float]:
        model = SpamFilter.build(
            lambda: (each for each in held_examples(store) if each.key in learned),
            settings,
            progress,
        )
        fresh = {e.key: model.score(e.mail) for e in held_examples(store) if e.key in scored}
        return model.held_out_scores() | fresh

    suspects: set[str] = set()
    known = _first_block(is_junk)
    while known < len(keys):
        block = set(keys[known : 2 * known])
        for key, odds in score(block, set(keys[:known]) - suspects).items():
            if key in block and (-odds if is_junk[key] else odds) > _SURELY_WRONG:
                suspects.add(key)
        known *= 2
    if not suspects:
        return current_model(store, config, progress).filter.held_out_scores()
    return score(suspects, set(keys) - suspects)


def _first_block(is_junk: Mapping[str, bool]) -> int:
    counts: Counter[bool] = Counter()
    for junk in is_junk.values():
        counts[junk] += 1
        if min(counts[True], counts[False]) >= _FIRST_BLOCK:
            break
    return counts.total()
