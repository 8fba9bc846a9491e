"""Chooses the kernel, C and γ for a user's own mail, by cross-validation in time order."""

from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from junkd.models.filter.generation import Progress
from junkd.models.filter.mail import Example
from junkd.models.filter.settings import KernelName, Settings
from junkd.models.filter.spam_filter import SpamFilter
from junkd.models.metrics import ranking_error

_NEWEST_A_CLASS = 2_000
_LEAST_JUNK = 12
_LEAST_GOOD = 40
_FOLDS = 4
_KERNELS: list[tuple[KernelName, float]] = [
    ("linear", 1.0),
    ("polynomial", 0.1),
    ("polynomial", 0.5),
    ("gaussian", 0.05),
    ("gaussian", 0.25),
]
_BOUNDS = (2.0, 10.0, 50.0)
# The best of fifteen settings wins a little by luck alone.
_CLEAR_GAIN = 0.9


@dataclass(frozen=True)
class Trial:
    """How one setting did on held-out mail."""

    settings: Settings
    errors: int
    """Held-out messages on the wrong side of even odds."""
    ranking_error: float
    """1-ROCA%."""
    support_vectors: int


@dataclass(frozen=True)
class Tuning:
    """The settings tried, and the one chosen."""

    rows: list[Trial]
    """The current settings first. Empty if there are too few examples to tell."""
    adopted: Settings


def tune(
    examples: Callable[[], Iterable[Example]], current: Settings, progress: Progress = lambda: None
) -> Tuning:
    """Try a grid, and adopt its best only if that ranks clearly better and errs no more often."""
    good, junk = deque[Example](maxlen=_NEWEST_A_CLASS), deque[Example](maxlen=_NEWEST_A_CLASS)
    for example in examples():
        (junk if example.junk else good).append(example)
        progress()
    if len(junk) < _LEAST_JUNK or len(good) < _LEAST_GOOD:
        return Tuning([], current)
    # Each class is cut by itself, for Junk often reaches back only a few weeks.
    folds = [_slice(list(good), fold) + _slice(list(junk), fold) for fold in range(_FOLDS)]
    grid = [replace(current, kernel=k, gamma=gamma, C=C) for k, gamma in _KERNELS for C in _BOUNDS]
    rows = [_try(settings, folds, progress) for settings in dict.fromkeys([current, *grid])]
    best = min((r for r in rows if r.errors <= rows[0].errors), key=lambda r: r.ranking_error)
    better = best.ranking_error < _CLEAR_GAIN * rows[0].ranking_error
    return Tuning(rows, best.settings if better else current)


def _slice(examples: list[Example], fold: int) -> list[Example]:
    return examples[len(examples) * fold // _FOLDS : len(examples) * (fold + 1) // _FOLDS]


def _try(settings: Settings, folds: list[list[Example]], progress: Progress) -> Trial:
    """Score each fold by a filter that knows only the folds before it."""
    scores, junk, past = [], [], list[Example]()
    for known, coming in pairwise(folds):
        past += known
        model = SpamFilter.build(past.copy, settings, progress)
        for example in coming:
            scores.append(model.score(example.mail))
            junk.append(example.junk)
            progress()
    errors = int(np.count_nonzero((np.array(scores) > 0) != junk))
    return Trial(settings, errors, ranking_error(scores, junk), model.support_vectors)
