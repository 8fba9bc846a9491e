"""Weighs the members' scores into log-odds, knowing that some weak labels are wrong.

This is logistic regression on scores that the examples got before they were learned. A Gaussian
prior holds it near the default weights while there is little to go by. The true class of an example
with a weak label is hidden, and is estimated with the weights, by expectation maximisation.
"""

from dataclasses import dataclass

import numpy as np

from junkd.models.evidence import Evidence
from junkd.models.filter.ledger import Record
from junkd.models.filter.members.member import Prior
from junkd.models.inputs import Floats, Integers, Mask

# Standard deviations of the prior: of all weights together, as a share of each, and of the bias.
_COMMON_SPREAD = 0.2
_BIAS_SPREAD = 2.0
# New good mail scores a little higher than the examples did, which had later mail to go by.
_CAUTION = 0.5
_TRUSTING_ROUNDS = 5
_DOUBTING_ROUNDS = 15

# The chance that a good message stays in Junk unnoticed, by how such mail got there.
_GOOD_LEFT_IN_JUNK = {Evidence.FILED: 0.3, Evidence.PROVIDER: 0.05, Evidence.FOUND: 0.01}
_GOOD_LEFT = np.array([_GOOD_LEFT_IN_JUNK.get(evidence, 0.0) for evidence in Evidence])
# The share of junk that the user leaves among good mail is estimated, but never taken for less.
_MAY_BE_JUNK = np.array([evidence in (Evidence.FOUND, Evidence.KEPT) for evidence in Evidence])
_LEAST_JUNK_LEFT = 0.12
_BENEFIT_OF_DOUBT = 10
_DOUBTED_FROM = 0.4

# What the user does on purpose is always learned. But hands slip, and three rescues of plain spam
# would otherwise pass for the tail of good mail and all but end the filing.
_SLIPS = {Evidence.VERDICT: 0.002, Evidence.HANDLED: 0.03}
_SLIP = np.array([_SLIPS.get(evidence, 0.0) for evidence in Evidence])
_MOST_SLIPPED_RESCUES = 5


@dataclass(frozen=True)
class Calibration:
    """The weights that turn the members' scores into log-odds."""

    weights: Floats
    bias: float
    junk_left: float
    """The share of junk that this user leaves among good mail."""

    def doubted(self, record: Record) -> Mask:
        """Which labels are too likely wrong to be learned from."""
        log_odds = self.log_odds(record.scores) + _CAUTION
        wrong = _chance_wrong(log_odds, record.junk, record.evidence_codes, self.junk_left)
        return np.asarray((wrong > _DOUBTED_FROM) & (_SLIP.take(record.evidence_codes) == 0))

    def log_odds(self, scores: Floats) -> Floats:
        return np.asarray(scores @ self.weights + self.bias)


def sigmoid(log_odds: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))


def calibrate(record: Record, priors: list[Prior]) -> tuple[Calibration, Floats]:
    """Return the calibration, and for each example the chance that it really is junk."""
    regression = _Regression(record.scores, priors)
    chances: Floats = record.junk.astype(float)
    for _ in range(_TRUSTING_ROUNDS):
        regression.step(chances)

    # What junkd filed was never the user's to leave lying.
    junk_moved = np.count_nonzero(record.junk & ~record.rests_on(Evidence.FILED))
    junk_left = _LEAST_JUNK_LEFT
    rescued = record.rests_on(Evidence.VERDICT) & ~record.junk
    left_lying = _MAY_BE_JUNK.take(record.evidence_codes) & ~record.junk
    for _ in range(_DOUBTING_ROUNDS):
        wrong = _chance_wrong(regression.log_odds(), record.junk, record.evidence_codes, junk_left)
        wrong[rescued] /= max(wrong[rescued].sum() / _MOST_SLIPPED_RESCUES, 1)
        chances = np.where(record.junk, 1 - wrong, wrong)
        regression.step(chances)
        hidden = float(wrong @ left_lying)
        junk_left = max(hidden / (hidden + junk_moved + _BENEFIT_OF_DOUBT), _LEAST_JUNK_LEFT)
    weights, bias = regression.parameters[:-1], regression.parameters[-1]
    return Calibration(weights, float(bias) - _CAUTION, junk_left), chances


def _chance_wrong(
    log_odds: Floats, junk: Mask, evidence_codes: Integers, junk_left: float
) -> Floats:
    """Bayes' rule: the odds of the other class, times the chance that it would get this label."""
    slip = _SLIP.take(evidence_codes) + np.where(
        junk, _GOOD_LEFT.take(evidence_codes), junk_left * _MAY_BE_JUNK.take(evidence_codes)
    )
    odds = slip * np.exp(np.where(junk, -log_odds, log_odds).clip(-30, 30))
    return np.asarray(odds / (1 + odds))


class _Regression:
    """Logistic regression with a Gaussian prior on its weights."""

    def __init__(self, scores: Floats, priors: list[Prior]) -> None:
        self._inputs = np.vstack([scores.T, np.ones(len(scores))])
        self._mean, spreads = np.array([*priors, Prior(0.0, _BIAS_SPREAD)]).T
        covariance = np.diag(spreads**2) + _COMMON_SPREAD**2 * np.outer(self._mean, self._mean)
        self._precision = np.linalg.inv(covariance)
        self.parameters = self._mean.copy()

    def log_odds(self) -> Floats:
        return np.asarray(self.parameters @ self._inputs)

    def step(self, targets: Floats) -> None:
        """One step of Newton's method, kept short because nearly separable classes invite leaps."""
        stated = sigmoid(self.log_odds())
        slope = self._inputs @ (targets - stated) - self._precision @ (self.parameters - self._mean)
        curvature = (self._inputs * (stated * (1 - stated))) @ self._inputs.T + self._precision
        step = np.linalg.solve(curvature, slope)
        self.parameters += step / max(1.0, np.abs(step).max() / 1.5)
