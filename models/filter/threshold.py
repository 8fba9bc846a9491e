"""Finds the score that no more than a given share of good mail will pass.

A share of 0.1% cannot be read off a few hundred messages. But the highest scores of good mail fall
off about exponentially, so a tail is fitted to them and followed outwards.
"""

import math
from dataclasses import dataclass

import numpy as np

from junkd.models.inputs import Floats

_REFERENCE = 0.001
_TAIL_SHARE = 0.03
_LEAST_IN_TAIL = 8
# A small mailbox says little about its tail, so the fit is drawn towards what is usual.
_USUAL_SCALE = 2.0
_USUAL_SCALE_SIGHTINGS = 10
_USUAL_ANCHOR = 3.5
_PULL = 0.4
# An example is scored with later mail known, replies to it included. New mail has no such help.
_OPTIMISM = 1.0
# Good mail lies closer together below the anchor than the fit of its far tail suggests.
_INWARD_SCALE = 0.55


@dataclass(frozen=True)
class Tail:
    """An exponential fit to the highest scores of good mail."""

    anchor: float
    """The score that one good message in a thousand passes."""
    scale: float
    """The rise in score for which e times fewer pass."""

    def threshold(self, tolerance: float) -> float:
        if tolerance <= 0:
            return math.inf
        rise = self.scale * math.log(_REFERENCE / tolerance)
        return max(self.anchor + (rise if rise > 0 else _INWARD_SCALE * rise), 0.0)


def fit_tail(log_odds: Floats, junk_chances: Floats) -> Tail:
    """Fit the scores of good mail. Each example counts by the chance that it is good."""
    order = np.argsort(-log_odds)
    scores, good = log_odds[order], 1 - junk_chances[order]
    total = good.sum()
    if total < 2:
        return Tail(_USUAL_ANCHOR, _USUAL_SCALE)
    size = min(max(_TAIL_SHARE * total, _LEAST_IN_TAIL), total / 2)
    end = np.cumsum(good).searchsorted(size)
    excess = (scores[:end] - scores[end]) @ good[:end]
    scale = (excess + _USUAL_SCALE * _USUAL_SCALE_SIGHTINGS) / (size + _USUAL_SCALE_SIGHTINGS)
    fitted = scores[end] + scale * math.log(size / total / _REFERENCE) + _OPTIMISM
    return Tail(float(fitted + _PULL * (_USUAL_ANCHOR - fitted)), float(scale))
