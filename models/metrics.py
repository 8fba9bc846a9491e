"""The figures by which spam filters are compared. A higher score means junk."""

import numpy as np
from numpy.typing import ArrayLike

from junkd.models.inputs import Floats, Integers


def ranking_error(scores: ArrayLike, junk: ArrayLike) -> float:
    """1-ROCA%: the chance in 100 that a good message outscores a junk one, a tie counting half.

    NaN unless both classes are present.
    """
    good_scores, junk_scores = _by_class(scores, junk)
    if not (len(good_scores) and len(junk_scores)):
        return float("nan")
    below = junk_scores.searchsorted(good_scores) + junk_scores.searchsorted(good_scores, "right")
    return 100 * float(below.mean()) / 2 / len(junk_scores)


def missed_at(scores: ArrayLike, junk: ArrayLike, good_lost: float) -> float:
    """The share of junk missed at the lowest threshold that loses at most `good_lost`."""
    good_scores, junk_scores = _by_class(scores, junk)
    if not (len(good_scores) and len(junk_scores)):
        return float("nan")
    allowed = int(good_lost * len(good_scores) + 1e-9)
    if allowed >= len(good_scores):
        return 0.0
    return float(np.mean(junk_scores <= good_scores[-1 - allowed]))


def roc_curve(scores: ArrayLike, junk: ArrayLike) -> tuple[Floats, Floats]:
    """The share of good mail lost and of junk missed, for each threshold from the lowest up."""
    good_scores, junk_scores = _by_class(scores, junk)
    thresholds = np.concatenate(([-np.inf], np.union1d(good_scores, junk_scores)))
    lost = 1 - good_scores.searchsorted(thresholds, "right") / max(len(good_scores), 1)
    return lost, junk_scores.searchsorted(thresholds, "right") / max(len(junk_scores), 1)


def reliability(
    probabilities: ArrayLike, junk: ArrayLike, edges: ArrayLike
) -> tuple[Floats, Floats, Integers]:
    """For each bin that is not empty: its mean probability, its share of junk, and its size."""
    stated = np.asarray(probabilities, dtype=float)
    bins = np.digitize(stated, np.asarray(edges, dtype=float))
    sizes = np.bincount(bins)
    filled = sizes > 0
    claimed, found = np.bincount(bins, stated), np.bincount(bins, np.asarray(junk, dtype=float))
    return claimed[filled] / sizes[filled], found[filled] / sizes[filled], sizes[filled]


def log_loss(log_odds: ArrayLike, junk: ArrayLike) -> float:
    """The mean of −log P(true label), in nats."""
    signs = np.where(np.asarray(junk, dtype=bool), -1.0, 1.0)
    return float(np.logaddexp(0, signs * np.asarray(log_odds, dtype=float)).mean())


def _by_class(scores: ArrayLike, junk: ArrayLike) -> tuple[Floats, Floats]:
    values, is_junk = np.asarray(scores, dtype=float), np.asarray(junk, dtype=bool)
    return np.sort(values[~is_junk]), np.sort(values[is_junk])
