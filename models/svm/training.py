"""Trains the dual within a memory budget, on many examples at once or after a single lesson.

Only examples near the margin enter the dual; the others are set aside as soon as they are
scored. A second look at those makes sure that the result is the optimum over all of them.
"""

import sys
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from junkd.models.inputs import Floats, Integers
from junkd.models.svm.dual import BATCH_ROWS, NEAR_MARGIN, Dual, LabelledRows
from junkd.models.svm.solver import (
    ROUGH_TOLERANCE,
    WORKING_SET_SIZE,
    optimise_pairs,
    optimise_working_set,
)

_TRAINING_RESERVE = 512
_VIOLATORS_FETCHED = 8
_REMOVED_BEFORE_COMPACTING = 96


@dataclass(frozen=True)
class Budget:
    """At most `max_vectors` examples, of which at most `reserve` are not support vectors.

    If either is set, kernel rows are cached between lessons in at most `cache_mib`.
    """

    max_vectors: int | None = None
    reserve: int | None = None
    cache_mib: float | None = None

    @property
    def unlimited(self) -> bool:
        return self.max_vectors is None and self.reserve is None

    def excess_support(self, dual: Dual) -> int:
        if self.max_vectors is None:
            return 0
        return max(int(np.count_nonzero(dual.coef)) - self.max_vectors, 0)

    def drop_vectors(self, dual: Dual) -> bool:
        """Drop the spare examples farthest from the margin, then old and light support vectors.

        Return whether a support vector went, which leaves the dual short of its optimum.
        """
        if self.unlimited:
            return False
        lost_support = False
        while True:
            support = dual.support
            spare = np.flatnonzero(dual.held & (dual.coef == 0))
            room = len(spare) if self.reserve is None else self.reserve
            if self.max_vectors is not None:
                room = min(room, max(self.max_vectors - len(support), 0))
            if len(spare) > room:
                dual.remove(spare[np.argsort(dual.margins[spare])[room:]])
            if not (excess := self.excess_support(dual)):
                return lost_support
            # Age counts too, because mislabelled examples have a large α and would never go. On
            # enron1 with 3% wrong labels and room for a third of the vectors, that took 1-ROCA%
            # from 2.4 to 0.7; with true labels and room for half, from 0.07 to 0.15.
            worth = np.abs(dual.coef[support]) * np.arange(1, len(support) + 1) ** 2
            dual.remove(support[np.argsort(worth)[:excess]])
            lost_support = True

    def caches_all_support(self, dual: Dual) -> bool:
        return bool(np.count_nonzero(dual.coef) < self._cache_rows(dual))

    def drop_cached_rows(self, dual: Dual) -> None:
        """Keep the rows of support vectors before others, and of new vectors before old."""
        excess = len(dual.cache.positions) - self._cache_rows(dual)
        if excess > 0:
            cached = np.flatnonzero(dual.cache.present)
            dual.cache.evict(cached[np.argsort(dual.coef[cached] != 0, kind="stable")[:excess]])

    def _cache_rows(self, dual: Dual) -> int:
        if self.unlimited or self.cache_mib is None:
            return sys.maxsize
        row_bytes = max(len(dual.keys), 1) * dual.vectors.index.dtype.itemsize
        return int(self.cache_mib * 2**20) // row_bytes


def train(dual: Dual, examples: LabelledRows, budget: Budget, tolerance: float) -> Floats:
    """Solve an empty dual for these examples, and return the score that each had when last seen."""
    if len(examples) <= WORKING_SET_SIZE:
        admit(dual, examples, np.arange(len(examples)), tolerance)
        scores = dual.scores
    else:
        _stream(dual, examples, budget, max(tolerance, ROUGH_TOLERANCE))
        optimise_pairs(dual, tolerance)
        if budget.unlimited:
            admit(dual, examples, _left_out(dual, examples), tolerance)
            scores = dual.scores[[dual.position_of[key] for key in examples.keys]]
        else:
            scores = _recall_violators(dual, examples, budget, tolerance)
    settle(dual, budget, tolerance)
    return scores


def admit(dual: Dual, examples: LabelledRows, chosen: Integers, tolerance: float) -> None:
    """Add many examples: cvxopt places the worst violators, and pairwise steps do the rest."""
    for start in range(0, len(chosen), BATCH_ROWS):
        dual.add(examples.take(chosen[start : start + BATCH_ROWS]))
        optimise_working_set(dual, tolerance)
        last = start + BATCH_ROWS >= len(chosen)
        optimise_pairs(dual, tolerance if last else max(tolerance, ROUGH_TOLERANCE))


def settle(dual: Dual, budget: Budget, tolerance: float) -> None:
    """Reach the optimum over as many examples as the budget allows."""
    optimise_pairs(dual, tolerance)
    while budget.drop_vectors(dual):
        optimise_pairs(dual, tolerance)
    dual.update_intercept()
    dual.compact()


def release_memory(dual: Dual, budget: Budget) -> None:
    """Give back the room that only training needed."""
    budget.drop_cached_rows(dual)
    dual.cache.release_memory()
    dual.vectors.index.repack()


def _stream(dual: Dual, examples: LabelledRows, budget: Budget, tolerance: float) -> None:
    roomy = Budget(budget.max_vectors, _TRAINING_RESERVE)
    for batch in _growing_batches(len(examples)):
        margins = examples.labels[batch] * dual.decision_function(examples.read, batch)
        admit(dual, examples, batch[margins < NEAR_MARGIN], tolerance)
        settle(dual, roomy, tolerance)


def _growing_batches(count: int) -> Iterator[Integers]:
    # Shuffled, so that early batches resemble the whole, even if it is sorted by class or date.
    order = np.random.default_rng(0).permutation(count)
    start = 0
    while start < count:
        size = min(max(start // 2, WORKING_SET_SIZE), 4 * BATCH_ROWS)
        yield order[start : start + size]
        start += size


def _recall_violators(
    dual: Dual, examples: LabelledRows, budget: Budget, tolerance: float
) -> Floats:
    """Admit the examples left out that violate the margin, until none does or the budget is full.

    By Cauchy-Schwarz a score moves by at most ‖Δw‖ √K(x, x) + |Δb|, so after the first round only
    the examples within that distance of the margin are scored again. A machine that is already
    full promises no exact optimum, and takes no third look at those that were not near it.
    """
    scores = np.zeros(len(examples))
    lengths, doubt = np.zeros(len(examples)), np.full(len(examples), np.inf)
    outside = _left_out(dual, examples)
    for start in range(0, len(outside), BATCH_ROWS):
        batch = outside[start : start + BATCH_ROWS]
        lengths[batch] = np.sqrt(np.abs(dual.vectors.diagonal(examples.read(batch))))

    full = len(dual.position_of) == budget.max_vectors
    while True:
        stale = outside[(examples.labels * scores - doubt)[outside] < 1 - tolerance]
        scores[stale], doubt[stale] = dual.decision_function(examples.read, stale), 0
        margins = (examples.labels * scores)[stale]
        if not (margins < 1 - tolerance).any() or budget.excess_support(dual):
            break
        coef, gradient, intercept = dual.coef.copy(), dual.gradient.copy(), dual.intercept
        nearest = np.argsort(margins)[: 2 * BATCH_ROWS]
        recalled = stale[nearest[margins[nearest] < NEAR_MARGIN]]
        admit(dual, examples, recalled, tolerance)
        outside = np.setdiff1d(outside, recalled)
        doubt += _distance_moved(dual, coef, gradient) * lengths + abs(dual.intercept - intercept)
        if full:
            doubt = np.minimum(doubt, NEAR_MARGIN - 1)

    inside = np.setdiff1d(np.arange(len(examples)), outside)
    scores[inside] = dual.scores[[dual.position_of[examples.keys[at]] for at in inside]]
    return scores


def _distance_moved(dual: Dual, old_coef: Floats, old_gradient: Floats) -> float:
    """Return ‖w − w₀‖, from ‖w‖² − 2 wᵀw₀ + ‖w₀‖² and Kβ = y − g."""
    old = slice(len(old_coef))
    now, before = dual.labels - dual.gradient, dual.labels[old] - old_gradient
    return float(np.sqrt(abs(dual.coef @ now - 2 * old_coef @ now[old] + old_coef @ before)))


def _left_out(dual: Dual, examples: LabelledRows) -> Integers:
    return np.flatnonzero([key not in dual.position_of for key in examples.keys])


def settle_lesson(dual: Dual, budget: Budget, tolerance: float, max_steps: int | None) -> None:
    """Optimise from the β at hand, and end within the budget."""
    _optimise(dual, budget, tolerance, max_steps)
    while budget.drop_vectors(dual):
        _optimise(dual, budget, tolerance, max_steps)
    dual.update_intercept()
    if len(dual.keys) - len(dual.position_of) >= _REMOVED_BEFORE_COMPACTING:
        dual.compact()
    budget.drop_cached_rows(dual)


def _optimise(dual: Dual, budget: Budget, tolerance: float, max_steps: int | None) -> None:
    if budget.caches_all_support(dual):
        optimise_pairs(dual, tolerance, max_steps)
        return
    # The cached vectors are the working set. A step on any other costs a kernel row, so only
    # those that the lesson disturbed most are brought in.
    rising, falling = dual.movable_gradients()
    violations = np.maximum(rising - dual.intercept, dual.intercept - falling)
    if violations[dual.cache.present].max(initial=0) > ROUGH_TOLERANCE:
        optimise_pairs(dual, max(tolerance, ROUGH_TOLERANCE), max_steps, among=dual.cache.present)
        dual.fetch(dual.worst_violators(_VIOLATORS_FETCHED, among=~dual.cache.present))
    optimise_pairs(dual, tolerance, max_steps, among=dual.cache.present)
