"""Finds the labels that are wrong, even where there are many.

A build leaves out one example at a time, which finds a lone slip. Many slips vouch for each other.
So here the examples are scored in folds, each by a filter built without it, and near copies and the
mail of one act share a fold. Suspects are set aside, and the next round, with fewer wrong labels,
finds more.
"""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

import msgspec
import numpy as np

from junkd.models.evidence import MIN_NOT_JUNK
from junkd.models.filter.generation import Progress
from junkd.models.filter.mail import Example
from junkd.models.filter.settings import Settings
from junkd.models.filter.spam_filter import SpamFilter
from junkd.models.mail.tokens import resemblances, text_signature

_FOLDS = 3
# The log-odds against its label from which an example is set aside, round by round. Wrong labels
# blunt all scores, so the bar starts low. The last round gives the right labels back.
_BARS = (-2.0, -2.0, -2.0, 1.0)


def without_suspects(
    examples: Sequence[Example],
    in_question: Collection[str],
    acts: Mapping[str, int],
    settings: Settings,
    progress: Progress,
) -> tuple[SpamFilter, set[str]]:
    """A filter built without the suspects, and their keys. `acts` numbers the acts, by key."""

    def build(left_out: set[str], settings: Settings) -> SpamFilter:
        kept = [example for example in examples if example.key not in left_out]
        return SpamFilter.build(kept.copy, settings, progress)

    # Embeddings would be worked out again for each of a dozen builds.
    plain = msgspec.structs.replace(settings, embedding_model=None)
    questioned = [example for example in examples if example.key in in_question]
    copies, suspects = _near_copies(questioned), set[str]()
    for turn, bar in enumerate(_BARS):
        # An act is held out whole only once, so that the right labels in it can clear each other.
        groups = copies if turn else _joined_by_act(examples, questioned, copies, acts)
        folds = [(group + turn * (group // _FOLDS)) % _FOLDS for group in groups]
        found = set()
        for fold in set(folds):
            held_out = [e for e, its in zip(questioned, folds, strict=True) if its == fold]
            model = build(suspects | {each.key for each in held_out}, plain)
            found |= {e.key for e in held_out if model.score(e.mail) * (-1 if e.junk else 1) > bar}
        suspects = found
        if not suspects:
            break
    return build(suspects, settings), suspects


def _near_copies(examples: Sequence[Example]) -> list[int]:
    """A number for each example, which it shares with those that have half its word pairs."""
    signatures = np.array([text_signature(example.mail.tokens) for example in examples])
    groups, count = np.full(len(examples), -1), 0
    for at, signature in enumerate(signatures):
        if groups[at] < 0:
            groups[(groups < 0) & (resemblances(signatures, signature) >= 0.5)] = count
            groups[at], count = count, count + 1
    return [int(group) for group in groups]


def _joined_by_act(
    examples: Sequence[Example],
    questioned: Sequence[Example],
    groups: list[int],
    acts: Mapping[str, int],
) -> list[int]:
    """An act stays apart only if enough of its class is left to judge it by."""
    class_sizes, act_sizes = Counter(each.junk for each in examples), Counter(acts.values())
    first_group: dict[int, int] = {}
    return [
        first_group.setdefault(acts[each.key], group)
        if each.key in acts and class_sizes[each.junk] - act_sizes[acts[each.key]] >= MIN_NOT_JUNK
        else group
        for each, group in zip(questioned, groups, strict=True)
    ]
