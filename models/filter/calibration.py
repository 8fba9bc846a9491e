"""From the members' scores to log-odds, to the chance that a label is right, and to a threshold."""

import math
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from junkd.models.evidence import Evidence
from junkd.models.filter.arrays import Arrays
from junkd.models.filter.ensemble import Opinion
from junkd.models.filter.ledger import Entries, opinion_of
from junkd.models.filter.members.member import Worth
from junkd.models.filter.members.witnesses import believed
from junkd.models.filter.settings import DEFAULT_TOLERANCE
from junkd.models.inputs import Floats, Mask

# Midway between the examples of the two classes, mail is more often good.
_INTERCEPT = Worth(-1.6, 1.6)
# Fewer good examples are too much alike to stand for all good mail, so the weights move less. With
# 30 of them beside a full Junk, the SVM's weight doubled and condemned other good mail.
_ENOUGH_GOOD = 100
# The chance that mail of the other class gets a label by a move, and by lying in Junk.
_SLIP, _LEFT_IN_JUNK = 0.01, 0.03
# Users differ in how much junk they leave among good mail. The estimate starts from 2 in 20.
_USUALLY_LEFT, _USUALLY_SEEN = 2, 20
# The base rate starts from this many arrivals of each class. It is bounded, since mail that is
# never read, or deleted at once, is never counted.
_USUAL_ARRIVALS, _MOST_BASE_RATE = 30, 1.5
# In the usual mailbox, the default tolerance's share of good mail passes this score, and e times
# less passes for each further rise by the scale. That is believed as much as this many rescues.
_USUAL_THRESHOLD, _TAIL_SCALE, _USUAL_RESCUES = 3.9, 1.7, 4.0
# A large archive is full of near copies, and so has a cleaner record than new mail will.
_LEAST_EXCESS = 0.5


@dataclass(frozen=True)
class Calibration:
    """Log-odds are weights · (scores − centre) + bias, with the hearsay cut to what is believed."""

    weights: Floats
    centre: Floats
    hearsay: Mask
    bias: float
    lift: float = 0.0
    """The part of the bias that speaks for junk. It centres the hearsay, and is cut with it."""
    junk_left: float = _USUALLY_LEFT / _USUALLY_SEEN
    """The share of junk that this user leaves among good mail."""
    anchor: float = _USUAL_THRESHOLD
    """The threshold for the default tolerance."""

    def terms(self, opinion: Opinion) -> Floats:
        return (opinion.scores - self.centre) * self.weights

    def log_odds(self, opinion: Opinion) -> Floats:
        terms = self.terms(opinion)
        hearsay = believed(np.asarray(terms @ self.hearsay + self.lift), opinion.testimony)
        return np.asarray(terms @ ~self.hearsay + hearsay + self.bias - self.lift)

    def threshold(self, tolerance: float) -> float:
        """Never below 0: mail that is more likely good than junk is not filed."""
        if tolerance <= 0:
            return math.inf
        return max(self.anchor + _TAIL_SCALE * math.log(DEFAULT_TOLERANCE / tolerance), 0.0)

    def junk_chances(self, log_odds: Floats, entries: Entries) -> Floats:
        """The chance that each example is junk, given its score and the act that labelled it."""
        by_staying = np.where(entries["junk"], _LEFT_IN_JUNK, self.junk_left)
        slips = np.log(np.where(_rests_on(entries, Evidence.VERDICT), _SLIP, by_staying))
        return sigmoid(log_odds + np.where(entries["junk"], -slips, slips))

    def chances_right(self, entries: Entries) -> Floats:
        chances = self.junk_chances(self.log_odds(opinion_of(entries)), entries)
        return np.where(entries["junk"], chances, 1 - chances)

    def example_weights(self, entries: Entries) -> Floats:
        """A verdict teaches in full. Any other label counts by the chance that it is right."""
        right = np.round(4 * self.chances_right(entries)) / 4
        return np.where(_rests_on(entries, Evidence.VERDICT), 1, right * full_weights(entries))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {name: np.asarray(value) for name, value in vars(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        parts: dict[str, Any] = {name: a if a.ndim else a.item() for name, a in arrays.items()}
        return cls(**parts)


def full_weights(entries: Entries) -> Floats:
    """An undoubted example's weight in Naive Bayes, and its share of C in the SVM."""
    acts = [_rests_on(entries, Evidence.VERDICT), _rests_on(entries, Evidence.HANDLED)]
    return np.select(acts, [1.0, 0.75], 0.5)


def sigmoid(log_odds: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))


def calibrate(entries: Entries, usual: list[Worth]) -> Calibration:
    """The likeliest weights and share of junk left, by expectation maximisation.

    The fit is to the scores that the examples got without their own lessons, before any bound:
    the weights say what a score is worth when enough witnesses stand behind it. The examples' own
    ratio of classes is an offset, so an emptied Junk does not bias them.
    """
    opinion, junk = opinion_of(entries), entries["junk"]
    mean, spread, hearsay, centred = np.array([*usual, _INTERCEPT], float).T
    centre = _midpoint(opinion.scores, junk) * centred[:-1]
    inputs = np.column_stack([opinion.scores - centre, np.ones(len(junk))])
    caution = max(_ENOUGH_GOOD / (np.count_nonzero(~junk) + 1), 1)
    precision, offset = caution * np.diag(spread**-2), _log_ratio(junk, 1)
    left_lying = ~junk & ~_rests_on(entries, Evidence.VERDICT)
    weights, fit = mean, Calibration(mean[:-1], centre, hearsay[:-1] > 0, mean[-1])
    for _ in range(20):
        chances = fit.junk_chances(fit.log_odds(opinion) + offset, entries)
        junk_left = float((chances @ left_lying + _USUALLY_LEFT) / (chances.sum() + _USUALLY_SEEN))
        stated = sigmoid(inputs @ weights + offset)
        slope = (chances - stated) @ inputs - precision @ (weights - mean)
        step = np.linalg.solve((inputs.T * (stated * (1 - stated))) @ inputs + precision, slope)
        # Nearly separable classes invite leaps, so each step is kept short.
        weights = weights + step / max(1.0, np.abs(step).max())
        # With few examples of a class, leaving one out can turn a score upside down.
        weights[:-1], bias = weights[:-1].clip(0), float(weights[-1])
        fit = replace(fit, weights=weights[:-1], bias=bias, lift=max(bias, 0), junk_left=junk_left)
        if np.abs(step).max() < 0.05:
            break
    fit = replace(fit, bias=fit.bias + _base_rate(entries))
    log_odds = fit.log_odds(opinion)
    return replace(fit, anchor=_anchor(log_odds, 1 - fit.junk_chances(log_odds, entries)))


def _rests_on(entries: Entries, evidence: Evidence) -> Mask:
    return np.asarray(entries["evidence"] == evidence.encode())


def _midpoint(scores: Floats, junk: Mask) -> Floats:
    """Midway between the classes' median scores. With one class, it is that class's median."""
    medians = [np.median(scores[mask], axis=0) for mask in (junk, ~junk) if mask.any()]
    return np.asarray(np.mean(medians or [np.zeros(scores.shape[1])], axis=0))


def _base_rate(entries: Entries) -> float:
    """The log-odds of junk among arrivals. What junkd found says only how often Junk is emptied."""
    ratio = _log_ratio(entries["junk"][~_rests_on(entries, Evidence.FOUND)], _USUAL_ARRIVALS)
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
