"""The soft-margin dual over the examples held, with the solution reached so far.

In terms of βᵢ = αᵢyᵢ the problem is: maximise yᵀβ − ½ βᵀKβ, with Σβᵢ = 0 and each βᵢ between 0 and
yᵢCᵢ. Its gradient is g = y − Kβ. Every method here leaves β feasible and g true.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from junkd.models.inputs import Floats, Integers, Key, Mask
from junkd.models.rows import Rows
from junkd.models.svm.gram import KernelCache, Vectors

# An example with a functional margin under this may soon be a support vector.
NEAR_MARGIN = 1.1
BATCH_ROWS = 512
_MISSES_FETCHED_TOGETHER = 16


@dataclass(frozen=True)
class LabelledRows:
    """Rows with their labels (±1), their upper bounds on α, and their keys."""

    read: Callable[[Integers], Rows]
    """Gives the rows at these positions, so that they need never all be in memory."""
    labels: Floats
    bounds: Floats
    keys: list[Key]

    def __len__(self) -> int:
        return len(self.keys)

    def take(self, chosen: Integers) -> "LabelledRows":
        keys = [self.keys[at] for at in chosen]
        labels, bounds = self.labels[chosen], self.bounds[chosen]
        return LabelledRows(lambda at: self.read(chosen[at]), labels, bounds, keys)


class Dual:
    """The examples held, each with its β (`coef`) and its gradient.

    A removed example stays in place with a bound of 0 until `compact` clears it away.
    """

    def __init__(self, vectors: Vectors) -> None:
        self.vectors = vectors
        self.cache = KernelCache(vectors.index.dtype)
        self.keys: list[Key] = []
        self.position_of: dict[Key, int] = {}
        self.labels: Floats = np.zeros(0)
        self.bounds: Floats = np.zeros(0)
        self.coef: Floats = np.zeros(0)
        self.gradient: Floats = np.zeros(0)
        self.diagonal: Floats = np.zeros(0)
        self.intercept = 0.0

    @property
    def held(self) -> Mask:
        return self.bounds > 0

    @property
    def support(self) -> Integers:
        return np.flatnonzero(self.coef)

    @property
    def free(self) -> Mask:
        alpha = np.abs(self.coef)
        return (alpha > 0) & (alpha < self.bounds)

    @property
    def scores(self) -> Floats:
        return self.labels - self.gradient + self.intercept

    @property
    def margins(self) -> Floats:
        return self.labels * self.scores

    def box(self) -> tuple[Floats, Floats]:
        """Return the least and the greatest value of each β."""
        far_end = self.labels * self.bounds
        return np.minimum(far_end, 0), np.maximum(far_end, 0)

    def movable_gradients(self) -> tuple[Floats, Floats]:
        """Return g where β can rise (else −∞), and g where β can fall (else +∞).

        β is optimal when no value of the first exceeds a value of the second.
        """
        lower, upper = self.box()
        return (
            np.where(self.coef < upper, self.gradient, -np.inf),
            np.where(self.coef > lower, self.gradient, np.inf),
        )

    def worst_violators(self, count: int, among: Mask) -> Integers:
        """Return up to `count` examples: half with most to gain from rising, half from falling."""
        rising, falling = self.movable_gradients()
        halves = []
        for gains in rising, -falling:
            movable = np.flatnonzero(among & np.isfinite(gains))
            halves.append(movable[np.argsort(-gains[movable])[: count // 2]])
        return _distinct(np.concatenate(halves))

    def update_intercept(self) -> None:
        """Set b to the mean g of the free vectors, or else to the middle of the KKT interval."""
        candidates = self.gradient[self.free]
        if not candidates.size:
            rising, falling = self.movable_gradients()
            ends = np.array([rising.max(initial=-np.inf), falling.min(initial=np.inf)])
            candidates = ends[np.isfinite(ends)]
        self.intercept = float(candidates.mean()) if candidates.size else 0.0

    def decision_function(self, read: Callable[[Integers], Rows], chosen: Integers) -> Floats:
        scores = np.empty(len(chosen))
        for start in range(0, len(chosen), BATCH_ROWS):
            batch = slice(start, start + BATCH_ROWS)
            gram = self.vectors.against(read(chosen[batch]))
            scores[batch] = np.einsum("ij,j->i", gram, self.coef)
        return scores + self.intercept

    def add(self, new: LabelledRows) -> None:
        """Take in examples with β = 0."""
        positions = len(self.keys) + np.arange(len(new))
        rows = new.read(np.arange(len(new)))
        self.vectors.append(rows)
        gram = self.vectors.against(rows)
        self.keys += new.keys
        self.position_of.update(zip(new.keys, positions.tolist(), strict=True))
        self.labels = np.concatenate([self.labels, new.labels])
        self.bounds = np.concatenate([self.bounds, new.bounds])
        self.coef = np.concatenate([self.coef, np.zeros(len(new))])
        gradient = new.labels - np.einsum("ij,j->i", gram, self.coef)
        self.gradient = np.concatenate([self.gradient, gradient])
        self.diagonal = np.concatenate([self.diagonal, gram[np.arange(len(new)), positions]])
        near = self.margins[positions] < NEAR_MARGIN
        self.cache.extend(gram)
        self.cache.store(positions[near], gram[near])

    def remove(self, positions: Integers) -> None:
        """Take examples out, and restore Σβ = 0 with the vectors that gain most from moving."""
        for position in positions.tolist():
            del self.position_of[self.keys[position]]
        self.bounds[positions] = 0
        for position in positions[self.coef[positions] != 0].tolist():
            owed = self.coef[position]
            self.move(position, 0.0)
            self._absorb(owed)

    def move(self, position: int, coef: float) -> None:
        self.gradient -= np.float64(coef - self.coef[position]) * self.kernel_row(position)
        self.coef[position] = coef

    def kernel_row(self, position: int) -> Floats:
        """Return a row of the Gram matrix. It is a view, valid until the cache drops a row."""
        while (row := self.cache.row(position)) is None:
            # A miss scans the whole index, so fetch the likeliest next misses with it.
            absent = np.flatnonzero(self.held & (self.coef == 0) & ~self.cache.present)
            nearest = absent[np.argsort(self.margins[absent])[:_MISSES_FETCHED_TOGETHER]]
            self.fetch(np.append(nearest[self.margins[nearest] < NEAR_MARGIN], position))
        return row

    def gram(self, positions: Integers, columns: Integers) -> Floats:
        self.fetch(positions)
        return self.cache.block(positions, columns)

    def fetch(self, positions: Integers) -> None:
        """Make sure that these vectors' rows are in the cache."""
        absent = _distinct(positions[~self.cache.present[positions]])
        for start in range(0, len(absent), BATCH_ROWS):
            batch = absent[start : start + BATCH_ROWS]
            self.cache.store(batch, self.vectors.against(self.vectors.index.rows(batch)))

    def compact(self) -> None:
        """Free the memory of removed examples, and the cached rows of those far from the margin."""
        kept = self.held
        far = (self.coef == 0) & (self.margins >= NEAR_MARGIN)
        self.cache.evict(np.flatnonzero(far & self.cache.present))
        self.cache.keep(kept)
        self.vectors.keep(kept)
        self.keys = [self.keys[at] for at in np.flatnonzero(kept)]
        self.position_of = {key: at for at, key in enumerate(self.keys)}
        self.labels, self.bounds, self.coef = self.labels[kept], self.bounds[kept], self.coef[kept]
        self.gradient, self.diagonal = self.gradient[kept], self.diagonal[kept]

    def _absorb(self, owed: float) -> None:
        direction = np.sign(owed)
        limits = self.box()[int(owed > 0)]
        while owed * direction > 0 and (has_room := self.coef != limits).any():
            best = int(np.where(has_room, direction * self.gradient, -np.inf).argmax())
            room = limits[best] - self.coef[best]
            if abs(room) > abs(owed) * (1 + 1e-12):
                self.move(best, self.coef[best] + owed)
                return
            self.move(best, limits[best])
            owed = owed - room if abs(owed - room) > 1e-12 * abs(room) else 0.0


def _distinct(positions: Integers) -> Integers:
    """As `np.unique`, which would load all of `numpy.ma` into the daemon."""
    return np.bincount(positions).nonzero()[0]
