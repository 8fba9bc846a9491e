"""The two ways to improve the dual: many variables at once by cvxopt, and two at a time.

The first is the decomposition of Osuna, Freund and Girosi (1997). The second, sequential minimal
optimisation, gains from a good start, so it serves single lessons and polishing. Its step is
Platt's (1998), and its choice of the pair that of Fan, Chen and Lin (2005).
"""

import numpy as np

from junkd.models.errors import ConvergenceError
from junkd.models.inputs import Integers, Mask
from junkd.models.svm.dual import Dual
from junkd.models.svm.qp import solve_box

WORKING_SET_SIZE = 256
# Near enough to the optimum to tell which examples matter.
ROUGH_TOLERANCE = 0.05
# Stands in for the zero curvature between duplicates.
_LEAST_CURVATURE = 1e-12
_GIVE_UP_AFTER = 2_000_000


def optimise_working_set(dual: Dual, tolerance: float) -> None:
    """Solve exactly for the worst violators, or for every example if there are few enough.

    If cvxopt fails, as it can on a degenerate problem, β stays as it is for pairwise steps.
    """
    rising, falling = dual.movable_gradients()
    if rising.max(initial=-np.inf) - falling.min(initial=np.inf) <= tolerance:
        return
    chosen: Integers = np.flatnonzero(dual.held)
    if len(chosen) > WORKING_SET_SIZE:
        chosen = dual.worst_violators(WORKING_SET_SIZE, among=dual.held)

    gram, coef = dual.gram(chosen, chosen), dual.coef[chosen]
    lower, upper = dual.box()
    gain = dual.gradient[chosen] + gram @ coef
    solution = solve_box(gram, gain, lower[chosen], upper[chosen], float(coef.sum()))
    if solution is not None:
        changed = solution != coef
        for position, value in zip(chosen[changed].tolist(), solution[changed], strict=True):
            dual.move(position, value)


def optimise_pairs(
    dual: Dual, tolerance: float, max_steps: int | None = None, among: Mask | None = None
) -> None:
    """Step until no pair violates the KKT conditions by more than `tolerance`, or steps run out."""
    movable = dual.held if among is None else among
    converged = not dual.keys or _step(dual, movable, tolerance, max_steps or _GIVE_UP_AFTER)
    dual.update_intercept()
    if not converged and max_steps is None:
        raise ConvergenceError("the SVM did not converge: scale the features down, or lower C")


def _step(dual: Dual, movable: Mask, tolerance: float, max_steps: int) -> bool:
    coef, gradient = dual.coef, dual.gradient
    lower, upper = dual.box()
    # Adding these hides the variables that cannot move, and is cheaper than masking.
    cannot_rise = np.where(movable & (coef < upper), 0, -np.inf)
    cannot_fall = np.where(movable & (coef > lower), 0, np.inf)
    half_diagonal = (dual.diagonal / 2).astype(dual.vectors.index.dtype)
    slopes, curvatures = np.empty_like(gradient), np.empty_like(half_diagonal)

    for _ in range(max_steps):
        i = int(np.add(gradient, cannot_rise, out=slopes).argmax())
        highest = slopes[i]
        np.subtract(highest, np.add(gradient, cannot_fall, out=slopes), out=slopes)
        if slopes[slopes.argmax()] <= tolerance:
            return True

        # Moving βᵢ up and βⱼ down gains slope² / curvature, so slope / √curvature picks j.
        row_i = dual.kernel_row(i)
        np.subtract(half_diagonal, row_i, out=curvatures)
        curvatures += half_diagonal[i]
        np.abs(curvatures, out=curvatures)
        curvatures += _LEAST_CURVATURE
        slopes /= np.sqrt(curvatures, out=curvatures)
        j = int(slopes.argmax())

        room_i, room_j = upper[i] - coef[i], coef[j] - lower[j]
        step = min(slopes[j] / (2 * curvatures[j]), room_i, room_j)
        np.subtract(row_i, dual.kernel_row(j), out=curvatures)
        gradient -= np.multiply(curvatures, step, out=slopes)
        # A variable that all but reaches its bound is put on it, so that it is not seen as free.
        reach = step * (1 + 1e-12)
        coef[i] = upper[i] if reach >= room_i else coef[i] + step
        coef[j] = lower[j] if reach >= room_j else coef[j] - step
        cannot_rise[i], cannot_fall[i] = 0 if coef[i] < upper[i] else -np.inf, 0
        cannot_rise[j], cannot_fall[j] = 0, 0 if coef[j] > lower[j] else np.inf
    return False
