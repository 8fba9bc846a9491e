"""The hard-margin SVM (Boser, Guyon and Vapnik, 1992), as one dense quadratic program."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from junkd.models.errors import InvalidInputError, NotSeparableError
from junkd.models.inputs import Floats, Matrix, as_labels, as_rows, is_sparse
from junkd.models.kernels import Kernel, Linear, check_mercer, require_kernel
from junkd.models.rows import Rows
from junkd.models.svm import qp
from junkd.models.svm.diagnostics import Diagnostics
from junkd.models.svm.gram import Vectors

# A solution counts only if it puts every example this near to where the KKT conditions want it.
_TOLERANCE = 1e-3


class _HardMargin(ABC):
    """What both forms share. `fit` sets `support_` (rows), `dual_coef_` (αᵢyᵢ) and `intercept_`."""

    def __init__(self) -> None:
        self._diagnostics: Diagnostics | None = None

    def fit(self, X: Matrix, y: ArrayLike) -> Self:
        """Find the widest margin between the classes, or raise NotSeparableError."""
        self._diagnostics = None
        rows = as_rows(X).astype(np.float64)
        labels = as_labels(y, len(rows))
        if len(np.unique(labels)) < 2:
            raise InvalidInputError("a hard margin needs examples of both classes")
        found = self._solve(rows, labels, dense=not is_sparse(X))
        if found is not None:
            alpha, weight_norm = found
            margins = labels * self._scores(rows)
            unbounded = np.full(len(alpha), np.inf)
            report = Diagnostics([*range(len(alpha))], alpha, unbounded, margins, weight_norm)
            if report.kkt_violation <= _TOLERANCE:
                self._diagnostics, self.n_features_ = report, rows.width
                self.support_ = np.flatnonzero(alpha)
                self.dual_coef_ = (alpha * labels)[self.support_]
                return self
        raise NotSeparableError(
            "the classes cannot be separated, or only by a margin too thin to compute: "
            "use the soft-margin SVM, or a richer kernel"
        )

    def decision_function(self, X: Matrix) -> Floats:
        """Return f(x) for each row: positive for class +1, and ±1 on the margin."""
        self.diagnostics()
        return self._scores(as_rows(X, self.n_features_))

    def diagnostics(self) -> Diagnostics:
        if self._diagnostics is None:
            raise InvalidInputError("this machine has no solution yet: call fit first")
        return self._diagnostics

    @abstractmethod
    def _solve(self, rows: Rows, labels: Floats, dense: bool) -> tuple[Floats, float] | None:
        """Prepare `_scores` and return α and ‖w‖, or None if cvxopt found nothing."""

    @abstractmethod
    def _scores(self, rows: Rows) -> Floats: ...


class HardMarginPrimal(_HardMargin):
    """Minimises ½‖w‖² with yᵢ(wᵀxᵢ + b) ≥ 1. `coef_` is w. Time is cubic in the features in use."""

    def _solve(self, rows: Rows, labels: Floats, dense: bool) -> tuple[Floats, float] | None:
        used = np.unique(rows.indices)
        points = rows.to_scipy()[:, used].toarray()
        # The solver's tolerances suit points of about unit length around the origin.
        centre = points.mean(axis=0)
        scale = float(np.linalg.norm(points - centre) / np.sqrt(len(points)))
        solution = qp.solve_hard_primal((points - centre) / scale, labels) if scale else None
        if solution is None:
            return None
        weights, intercept, alpha = solution
        self.coef_ = np.zeros(rows.width)
        self.coef_[used] = weights / scale
        self.intercept_ = intercept - float(centre @ weights) / scale
        return alpha / scale**2, float(np.linalg.norm(self.coef_))

    def _scores(self, rows: Rows) -> Floats:
        return np.asarray(rows.to_scipy() @ self.coef_ + self.intercept_)


class HardMarginDual(_HardMargin):
    """Maximises Σαᵢ − ½ ΣΣ αᵢαⱼyᵢyⱼK(xᵢ, xⱼ) with αᵢ ≥ 0 and Σαᵢyᵢ = 0. Time is cubic in N."""

    def __init__(self, kernel: Kernel = Linear()) -> None:  # noqa: B008 - it is immutable
        super().__init__()
        require_kernel(kernel)
        self.kernel = kernel

    def _solve(self, rows: Rows, labels: Floats, dense: bool) -> tuple[Floats, float] | None:
        self._vectors = Vectors(self.kernel, rows.width, np.float64, dense)
        self._vectors.append(rows)
        gram = self._vectors.against(rows)
        check_mercer(gram)
        # As Σαᵢyᵢ = 0, centring the points in feature space changes nothing but the rounding.
        centred = gram - gram.mean(axis=0) - gram.mean(axis=1)[:, None] + gram.mean()
        scale = float(centred.diagonal().mean())
        alpha = qp.solve_hard_dual(centred / scale, labels) if scale > 0 else None
        if alpha is None or not alpha.any():
            return None
        alpha = alpha / scale
        coef, support = alpha * labels, alpha > 0
        self._vectors.keep(support)
        self._coef = coef[support]
        self.intercept_ = float((labels - gram @ coef)[support].mean())
        return alpha, float(np.sqrt(abs(coef @ centred @ coef)))

    def _scores(self, rows: Rows) -> Floats:
        return np.asarray(self._vectors.against(rows) @ self._coef + self.intercept_)
