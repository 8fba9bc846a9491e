"""The soft-margin kernel SVM, which learns and unlearns one example at a time."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from junkd.models.errors import InvalidInputError
from junkd.models.inputs import (
    Floats,
    Integers,
    Key,
    Matrix,
    as_keys,
    as_labels,
    as_row,
    as_rows,
    as_weights,
    is_sparse,
    require_positive,
)
from junkd.models.kernels import DotProductKernel, Kernel, Linear, check_mercer, require_kernel
from junkd.models.spool import SpooledRows
from junkd.models.svm import snapshot
from junkd.models.svm.diagnostics import Diagnostics, leave_one_out_scores
from junkd.models.svm.dual import BATCH_ROWS, Dual, LabelledRows
from junkd.models.svm.gram import Vectors
from junkd.models.svm.training import Budget, admit, release_memory, settle, settle_lesson, train

if TYPE_CHECKING:
    from scipy import sparse

# Fewer new examples than this are placed faster by pairwise steps alone than with cvxopt.
_BULK = 32
_MERCER_SAMPLE = 256
_STEP = 1e-3


class SVM:
    """The soft-margin support vector machine of Cortes and Vapnik (1995), solved in the dual.

    It maximises Σαᵢ − ½ ΣΣ αᵢαⱼyᵢyⱼK(xᵢ, xⱼ) with 0 ≤ αᵢ ≤ C · sample_weightᵢ and Σαᵢyᵢ = 0, and
    scores by f(x) = Σ αᵢyᵢK(xᵢ, x) + b. Untrained it scores 0, and with one class that class's
    label. It works in float32 if its first examples are float32. It is not thread-safe.

    tolerance: the largest violation of the KKT conditions that counts as optimal.
    max_vectors: the most examples held. Past it, even support vectors go: old ones with a small α.
    reserve: the most examples held that are not support vectors; those nearest the margin stay.
    max_steps: the most pairwise steps that a lesson takes; later lessons carry on from there.
    cache_mib: with `max_vectors` or `reserve`, the memory for kernel rows between lessons. Once the
        support vectors' rows outgrow it, a lesson optimises only the newest and the most disturbed.

    Without `max_vectors`, `reserve` and `max_steps`, any sequence of calls ends at the optimum for
    all its examples.
    """

    def __init__(
        self,
        kernel: Kernel = Linear(),  # noqa: B008 - it is immutable
        C: float = 1.0,
        tolerance: float = 1e-3,
        max_vectors: int | None = None,
        reserve: int | None = None,
        max_steps: int | None = None,
        cache_mib: float | None = 8,
    ) -> None:
        require_kernel(kernel)
        require_positive("C", C)
        require_positive("tolerance", tolerance)
        _require_limit("max_vectors", max_vectors, least=2)
        _require_limit("reserve", reserve, least=0)
        _require_limit("max_steps", max_steps, least=1)
        if cache_mib is not None:
            require_positive("cache_mib", cache_mib)
        self.kernel = kernel
        self.C = C
        self.tolerance = tolerance
        self.max_vectors = max_vectors
        self.reserve = reserve
        self.max_steps = max_steps
        self.cache_mib = cache_mib
        self.n_features_: int | None = None
        self._dual = Dual(Vectors(kernel, 0, np.float64, dense=False))
        self._next_key = 0
        self._known_normal: tuple[bytes, Floats] | None = None

    def fit(
        self,
        X: Matrix,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        keys: Iterable[Key] | None = None,
    ) -> Self:
        """Forget everything, then learn these examples. Keys default to the row numbers."""
        self._fit(X, y, sample_weight, keys)
        release_memory(self._dual, self._budget)
        return self

    def fit_leave_one_out(
        self,
        X: "Matrix | SpooledRows",
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        keys: Iterable[Key] | None = None,
    ) -> Floats:
        """Fit, and estimate for each row the score that it would get had it been left out.

        The estimate costs one Cholesky factorisation over the free support vectors.
        """
        given, scores = self._fit(X, y, sample_weight, keys)
        release_memory(self._dual, self._budget)
        estimates = leave_one_out_scores(self._dual)
        for row in _effective_rows(given):
            if (position := self._dual.position_of.get(given.keys[row])) is not None:
                scores[row] = estimates[position]
        return scores

    def partial_fit(
        self,
        X: Matrix,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        keys: Iterable[Key] | None = None,
    ) -> Self:
        """Add examples. A key seen before replaces that example; by default keys count upwards."""
        if self.n_features_ is None:
            return self.fit(X, y, sample_weight, keys)
        given = self._examples(X, y, sample_weight, keys, self.n_features_, self._next_key)
        _check_kernel(self._dual.vectors, given)
        self._note_keys(given.keys)
        self._remove(given.keys)
        chosen = np.array(_effective_rows(given), dtype=np.intp)
        if len(chosen) >= _BULK:
            for start in range(0, len(chosen), BATCH_ROWS):
                admit(self._dual, given, chosen[start : start + BATCH_ROWS], self.tolerance)
                settle(self._dual, self._budget, self.tolerance)
            release_memory(self._dual, self._budget)
            return self
        if len(chosen):
            self._dual.add(given if len(chosen) == len(given) else given.take(chosen))
        self._settle()
        return self

    def unlearn(self, keys: Iterable[Key]) -> Self:
        """Take examples back. A key that is not held is passed over: the budget may have had it."""
        self._remove(as_keys(keys))
        self._settle()
        return self

    def decision_function(self, X: Matrix) -> Floats:
        """Return f(x) for each row: positive for class +1, and ±1 on the margin."""
        rows = as_rows(X, self.n_features_)
        if self.n_features_ is None:
            return np.zeros(len(rows))
        return self._dual.decision_function(rows.take, np.arange(len(rows)))

    def score_row(self, indices: ArrayLike, values: ArrayLike) -> float:
        """Return f(x) for one sparse row, without the cost of building a matrix."""
        if isinstance(self.kernel, Linear) and self.n_features_ is not None:
            columns, numbers = self._row(indices, values)
            return float(self._normal().take(columns) @ numbers) + self.intercept_
        return float(self._kernel_values(indices, values) @ self._dual.coef) + self.intercept_

    def kernel_row(self, indices: ArrayLike, values: ArrayLike) -> Floats:
        """Return K(xᵢ, x) for one sparse row, in the order of `support_keys_`."""
        return self._kernel_values(indices, values)[self._dual.support]

    def slopes(self, indices: ArrayLike, values: ArrayLike) -> Floats:
        """Return the slope of f in each entry of one sparse row, by way of the products xᵢᵀx.

        The indices must rise, and the kernel must be a built-in one.
        """
        vectors, (columns, numbers) = self._dual.vectors, self._row(indices, values)
        kernel: Any = self.kernel
        products = vectors.index.row_products(columns, numbers).astype(np.float64)
        here, before = (
            kernel.from_products(products - back, vectors.norms, numbers @ numbers)
            for back in (0, _STEP)
        )
        return vectors.index.combination(self._dual.coef * (here - before) / _STEP).take(columns)

    def diagnostics(self) -> Diagnostics:
        """Return the margins, slacks, kinds and optimality of the examples held."""
        dual, held = self._dual, self._dual.held
        squared_norm = max(float(dual.coef @ (dual.labels - dual.gradient)), 0)
        alpha = np.abs(dual.coef[held])
        return Diagnostics(
            self.keys_, alpha, dual.bounds[held], dual.margins[held], squared_norm**0.5
        )

    @property
    def keys_(self) -> list[Key]:
        """The keys of all the examples held."""
        return list(self._dual.position_of)

    @property
    def support_keys_(self) -> list[Key]:
        """The keys of the examples with α > 0."""
        return [self._dual.keys[at] for at in self._dual.support]

    @property
    def support_vectors_(self) -> "sparse.csr_array[Any, tuple[int, int]]":
        """A copy of the examples with α > 0, in the order of `support_keys_`."""
        return self._dual.vectors.index.rows(self._dual.support).to_scipy()

    @property
    def dual_coef_(self) -> Floats:
        """αᵢyᵢ, in the order of `support_keys_`."""
        return self._dual.coef[self._dual.support]

    @property
    def intercept_(self) -> float:
        return self._dual.intercept

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Return the whole machine as plain arrays, fit for `numpy.savez`."""
        names = ("C", "tolerance", "max_vectors", "reserve", "max_steps", "cache_mib")
        header = {
            "settings": {name: getattr(self, name) for name in names},
            "kernel": snapshot.describe_kernel(self.kernel),
            "n_features": self.n_features_,
            "next_key": self._next_key,
        }
        return {"header": snapshot.pack_json(header), **snapshot.dual_to_arrays(self._dual)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]], kernel: Kernel | None = None) -> Self:
        """Restore what `to_arrays` returned. Only a kernel of your own must be passed again."""
        try:
            header = snapshot.unpack_json(arrays["header"])
            model = cls(kernel or snapshot.build_kernel(header["kernel"]), **header["settings"])
            model.n_features_, model._next_key = header["n_features"], header["next_key"]
            model._dual = snapshot.dual_from_arrays(arrays, model.kernel, model.n_features_ or 0)
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise InvalidInputError(f"cannot restore an SVM from these arrays: {error}") from error
        return model

    def _fit(
        self,
        X: "Matrix | SpooledRows",
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        keys: Iterable[Key] | None,
    ) -> tuple[LabelledRows, Floats]:
        given = self._examples(X, y, sample_weight, keys, n_features=None, first_key=0)
        form, dense = given.read(np.arange(0)), not (is_sparse(X) or isinstance(X, SpooledRows))
        n_features = form.width
        dual = Dual(Vectors(self.kernel, n_features, form.dtype, dense))
        _check_kernel(dual.vectors, given)
        chosen = np.array(_effective_rows(given), dtype=np.intp)
        examples = given if len(chosen) == len(given) else given.take(chosen)
        scores = np.empty(len(given))
        scores[chosen] = train(dual, examples, self._budget, self.tolerance)
        unused = np.setdiff1d(np.arange(len(given)), chosen)
        scores[unused] = dual.decision_function(given.read, unused)
        self._dual, self.n_features_, self._next_key = dual, n_features, 0
        self._known_normal = None
        self._note_keys(given.keys)
        return given, scores

    def _examples(
        self,
        X: "Matrix | SpooledRows",
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        keys: Iterable[Key] | None,
        n_features: int | None,
        first_key: int,
    ) -> LabelledRows:
        rows = X if isinstance(X, SpooledRows) else as_rows(X, n_features)
        count = len(rows)
        names = as_keys(range(first_key, first_key + count) if keys is None else keys)
        if len(names) != count:
            raise InvalidInputError(f"there are {len(names)} keys, but X has {count} rows")
        return LabelledRows(
            rows.take, as_labels(y, count), self.C * as_weights(sample_weight, count), names
        )

    @property
    def _budget(self) -> Budget:
        return Budget(self.max_vectors, self.reserve, self.cache_mib)

    def _note_keys(self, keys: list[Key]) -> None:
        self._next_key = max([self._next_key, *(key + 1 for key in keys if isinstance(key, int))])

    def _remove(self, keys: list[Key]) -> None:
        known = self._dual.position_of
        if positions := sorted({known[key] for key in keys if key in known}):
            if self._dual.coef[positions].any():
                self._known_normal = None
            self._dual.remove(np.array(positions))

    def _settle(self) -> None:
        settle_lesson(self._dual, self._budget, self.tolerance, self.max_steps)

    def _normal(self) -> Floats:
        """w = Σ αᵢyᵢxᵢ, for the linear kernel. Most lessons move no α, and leave it as it is."""
        coefficients = self.dual_coef_.tobytes()
        if self._known_normal is None or self._known_normal[0] != coefficients:
            self._known_normal = coefficients, self._dual.vectors.index.combination(self._dual.coef)
        return self._known_normal[1]

    def _kernel_values(self, indices: ArrayLike, values: ArrayLike) -> Floats:
        if self.n_features_ is None:
            return np.zeros(0)
        return self._dual.vectors.against_row(*self._row(indices, values))

    def _row(self, indices: ArrayLike, values: ArrayLike) -> tuple[Integers, Floats]:
        return as_row(indices, values, self.n_features_ or 0)


def _effective_rows(examples: LabelledRows) -> list[int]:
    """Return the rows that count: the last one with each key, unless its weight is 0."""
    last = {key: row for row, key in enumerate(examples.keys)}
    return sorted(row for row in last.values() if examples.bounds[row] > 0)


def _check_kernel(vectors: Vectors, examples: LabelledRows) -> None:
    """Refuse, before anything changes, a kernel that overflows or is not one on a sample."""
    for start in range(0, len(examples), BATCH_ROWS):
        rows = examples.read(np.arange(start, min(start + BATCH_ROWS, len(examples))))
        with np.errstate(over="ignore", invalid="ignore"):
            if not np.isfinite(vectors.diagonal(rows)).all():
                raise InvalidInputError("the kernel overflows on these examples: scale them down")
    if not isinstance(vectors.kernel, DotProductKernel):
        sample = examples.read(np.arange(0, len(examples), len(examples) // _MERCER_SAMPLE + 1))
        trial = Vectors(vectors.kernel, sample.width, vectors.index.dtype, vectors.dense)
        trial.append(sample)
        check_mercer(trial.against(sample))


def _require_limit(name: str, value: int | None, least: int) -> None:
    if value is not None and not (isinstance(value, int | np.integer) and value >= least):
        raise InvalidInputError(f"{name} must be None or a whole number from {least}, not {value}")
