"""What a solution says about each example, and how near it is to the optimum."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from junkd.models.inputs import Floats, Integers, Key
from junkd.models.svm.dual import BATCH_ROWS, Dual

# Keeps the matrix invertible when free vectors are duplicates, as a share of its diagonal.
_RIDGE = 1e-5


class PointKind(IntEnum):
    """Where an example lies in relation to the margin."""

    NOT_SUPPORT = 0  # α = 0: on or beyond the margin.
    FREE = 1  # 0 < α < C: on the margin.
    BOUNDED = 2  # α = C: on or inside the margin, or misclassified.


@dataclass(frozen=True, eq=False)
class Diagnostics:
    """The examples that a machine holds, in the order of `keys`. A hard margin's bounds are ∞."""

    keys: list[Key]
    alpha: Floats
    bounds: Floats
    functional_margins: Floats  # yᵢ f(xᵢ)
    weight_norm: float  # ‖w‖, in the kernel's feature space

    @property
    def geometric_margins(self) -> Floats:
        """yᵢ f(xᵢ) / ‖w‖: the signed distance from the boundary, or ±∞ if there is no boundary."""
        if not self.weight_norm:
            return np.copysign(np.inf, self.functional_margins)
        return self.functional_margins / self.weight_norm

    @property
    def margin(self) -> float:
        """1 / ‖w‖: the distance from the boundary to either edge of the margin."""
        return 1 / self.weight_norm if self.weight_norm else np.inf

    @property
    def slack(self) -> Floats:
        """ξᵢ = max(0, 1 − yᵢ f(xᵢ))."""
        return np.maximum(1 - self.functional_margins, 0)

    @property
    def kinds(self) -> Integers:
        """Each example's `PointKind`."""
        support = np.where(self.alpha < self.bounds, PointKind.FREE, PointKind.BOUNDED)
        return np.where(self.alpha > 0, support, PointKind.NOT_SUPPORT)

    @property
    def kkt_violation(self) -> float:
        """The worst breach of: α < C implies y f(x) ≥ 1, and α > 0 implies y f(x) ≤ 1."""
        too_near = self.slack[self.alpha < self.bounds]
        too_far = self.functional_margins[self.alpha > 0] - 1
        return float(max(too_near.max(initial=0), too_far.max(initial=0)))

    @property
    def primal_objective(self) -> float:
        """½‖w‖² + Σ Cᵢξᵢ, without the second term for a hard margin."""
        soft = np.isfinite(self.bounds)
        return self.weight_norm**2 / 2 + float(self.bounds[soft] @ self.slack[soft])

    @property
    def dual_objective(self) -> float:
        """Σαᵢ − ½‖w‖²."""
        return float(self.alpha.sum()) - self.weight_norm**2 / 2

    @property
    def duality_gap(self) -> float:
        """Primal less dual objective, which is 0 at the optimum."""
        return self.primal_objective - self.dual_objective

    @property
    def leave_one_out_bound(self) -> float:
        """#SV / N. Only a support vector can be misclassified when it is left out."""
        return float(np.mean(self.alpha > 0)) if len(self.alpha) else 0.0


def leave_one_out_scores(dual: Dual) -> Floats:
    """Estimate the score that each example would get from a machine trained without it.

    By the span rule of Vapnik and Chapelle (2000), leaving out vector p lowers its score by βₚSₚ²,
    where Sₚ is its distance in feature space from the affine hull of the other free vectors. This
    is exact if no other vector changes its kind.
    """
    from scipy.linalg import cho_factor, lapack

    free = np.flatnonzero(dual.free)
    bounded = np.flatnonzero((dual.coef != 0) & ~dual.free)
    spans = dual.diagonal.copy()
    if len(free) > 1:
        # Adding a constant to K moves no distance, and makes K definite on an affine basis.
        shift = float(dual.diagonal[free].mean()) or 1.0
        # Only one triangle is ever written, and pages that are not written take no memory.
        gram = np.zeros((len(free), len(free)))
        for start, block in _kernel_blocks(dual, free, free):
            for line, values in enumerate(block, start):
                gram[line, line:] = values[line:] + np.float64(shift)
        gram[np.diag_indices_from(gram)] += _RIDGE * shift
        factor, _ = cho_factor(gram.T, lower=True, overwrite_a=True, check_finite=False)
        root, _ = lapack.dtrtri(factor, lower=1, overwrite_c=1)  # K⁻¹ = rootᵀ root
        ones = root.sum(axis=1)
        inverse_diagonal = np.einsum("ij,ij->j", root, root) - (ones @ root) ** 2 / (ones @ ones)
        spans[free] = 1 / inverse_diagonal
        for start, block in _kernel_blocks(dual, bounded, free):
            batch = bounded[start : start + len(block)]
            images = (block + np.float64(shift)) @ root.T
            off_hull = (1 - images @ ones) ** 2 / (ones @ ones)
            spans[batch] += shift - np.einsum("ij,ij->i", images, images) + off_hull
    return dual.scores - dual.coef * spans


def _kernel_blocks(dual: Dual, rows: Integers, columns: Integers) -> Iterator[tuple[int, Floats]]:
    """Part of the Gram matrix, by batches of rows. It bypasses the cache, which would double it."""
    for start in range(0, len(rows), BATCH_ROWS):
        vectors = dual.vectors.index.rows(rows[start : start + BATCH_ROWS])
        yield start, dual.vectors.against(vectors).take(columns, axis=1)
