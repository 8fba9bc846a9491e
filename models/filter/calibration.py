"""From the members' scores to log-odds, and from a tolerance to a threshold.

`docs/maths.md` states the model, and `docs/accuracy.md` the experiment behind each constant.
"""

import math
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from junkd.models.evidence import Evidence
from junkd.models.filter.arrays import Arrays
from junkd.models.filter.ledger import Record
from junkd.models.filter.members.member import Worth
from junkd.models.filter.settings import DEFAULT_TOLERANCE
from junkd.models.inputs import Floats, Mask

# Midway between the examples of the two classes, mail is more often good.
_INTERCEPT = Worth(-1.5, 0.5)
# The chance that mail of the other class gets a label by a move, and by lying in Junk.
_SLIP = 0.01
_LEFT_IN_JUNK = 0.03
# Users differ in how much junk they leave among good mail, so that share is fitted. It starts from
# this many left, of this many.
_USUALLY_LEFT, _USUALLY_SEEN = 2, 20
# The base rate starts from this many arrivals of each class. It is bounded, since mail that is
# never read, or deleted at once, is never counted.
_USUAL_ARRIVALS = 30
_MOST_BASE_RATE = 1.5

# In the usual mailbox, the default tolerance's share of good mail passes this score, and e times
# less passes for each further rise by the scale. That is believed as much as this many rescues.
_USUAL_THRESHOLD = 3.9
_TAIL_SCALE = 1.7
_USUAL_RESCUES = 4.0
# A large archive is full of near copies, and so has a cleaner record than new mail will.
_LEAST_EXCESS = 0.5

_NEWTON_STEPS = 20


@dataclass(frozen=True)
class Calibration:
    """Log-odds are weights · (scores − centre) + bias."""

    weights: Floats
    centre: Floats
    bias: float
    junk_left: float
    """The share of junk that this user leaves among good mail."""
    anchor: float
    """The threshold for the default tolerance."""

    def log_odds(self, scores: Floats) -> Floats:
        return np.asarray((scores - self.centre) @ self.weights + self.bias)

    def threshold(self, tolerance: float) -> float:
        """Never below 0: mail that is more likely good than junk is not filed."""
        if tolerance <= 0:
            return math.inf
        return max(self.anchor + _TAIL_SCALE * math.log(DEFAULT_TOLERANCE / tolerance), 0.0)

    def doubted(self, record: Record) -> Mask:
        """The labels that are more likely wrong than right. The user's verdicts never are."""
        chances = _junk_chances(self.log_odds(record.scores), record, self.junk_left)
        return np.asarray(((chances > 0.5) != record.junk) & ~record.rests_on(Evidence.VERDICT))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {name: np.asarray(value) for name, value in asdict(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        numbers = (float(arrays[name]) for name in ("bias", "junk_left", "anchor"))
        return cls(arrays["weights"], arrays["centre"], *numbers)


def sigmoid(log_odds: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))


def calibrate(record: Record, usual: list[Worth]) -> Calibration:
    """Fit to the scores that the examples got without their own lessons."""
    centre = _midpoint(record) * [worth.relative for worth in usual]
    inputs = np.column_stack([record.scores - centre, np.ones(len(record.junk))])
    fitted, junk_left = _regress(inputs, record, [*usual, _INTERCEPT])
    fitted[-1] += _base_rate(record)
    log_odds = inputs @ fitted
    anchor = _anchor(log_odds, 1 - _junk_chances(log_odds, record, junk_left))
    return Calibration(fitted[:-1], centre, float(fitted[-1]), junk_left, anchor)


def _midpoint(record: Record) -> Floats:
    """Midway between the classes' median scores. With one class, it is that class's median."""
    classes = [record.scores[mask] for mask in (record.junk, ~record.junk) if mask.any()]
    medians = [np.median(scores, axis=0) for scores in classes]
    return np.asarray(np.mean(medians or [np.zeros(record.scores.shape[1])], axis=0))


def _regress(inputs: Floats, record: Record, usual: list[Worth]) -> tuple[Floats, float]:
    """The likeliest weights and share of junk left, by expectation maximisation.

    The examples' own ratio of classes is an offset, so the weights give a log-likelihood ratio.
    """
    mean = np.array([worth.mean for worth in usual])
    precision = np.diag([worth.spread**-2 for worth in usual])
    offset = _log_ratio(record.junk, 1)
    left_lying = ~record.junk & ~record.rests_on(Evidence.VERDICT)
    weights, junk_left = mean.copy(), _USUALLY_LEFT / _USUALLY_SEEN
    for _ in range(_NEWTON_STEPS):
        log_odds = inputs @ weights + offset
        stated, chances = sigmoid(log_odds), _junk_chances(log_odds, record, junk_left)
        junk_left = float((chances @ left_lying + _USUALLY_LEFT) / (chances.sum() + _USUALLY_SEEN))
        slope = (chances - stated) @ inputs - precision @ (weights - mean)
        step = np.linalg.solve((inputs.T * (stated * (1 - stated))) @ inputs + precision, slope)
        # Nearly separable classes invite leaps, so each step is kept short.
        weights += step / max(1.0, np.abs(step).max())
        if np.abs(step).max() < 0.02:
            break
    return weights, junk_left


def _junk_chances(log_odds: Floats, record: Record, junk_left: float) -> Floats:
    """The chance that each example is junk, given both its score and its label."""
    by_staying = np.where(record.junk, math.log(_LEFT_IN_JUNK), math.log(junk_left))
    slips = np.where(record.rests_on(Evidence.VERDICT), math.log(_SLIP), by_staying)
    return sigmoid(log_odds + np.where(record.junk, -slips, slips))


def _base_rate(record: Record) -> float:
    """The log-odds of junk among arrivals. What junkd found says only how often Junk is emptied."""
    ratio = _log_ratio(record.junk[~record.rests_on(Evidence.FOUND)], _USUAL_ARRIVALS)
    return min(max(ratio, -_MOST_BASE_RATE), _MOST_BASE_RATE)


def _log_ratio(junk: Mask, added: int) -> float:
    count = np.count_nonzero(junk)
    return math.log((count + added) / (len(junk) - count + added))


def _anchor(log_odds: Floats, good: Floats) -> float:
    """The usual threshold, moved by how much more good mail passed it than was to be expected.

    An example counts by the chance that it is good, however high it scores: none moves it far.
    """
    passed, expected = good @ (log_odds > _USUAL_THRESHOLD), DEFAULT_TOLERANCE * good.sum()
    excess = (_USUAL_RESCUES + passed) / (_USUAL_RESCUES + expected)
    return _USUAL_THRESHOLD + _TAIL_SCALE * math.log(max(excess, _LEAST_EXCESS))
