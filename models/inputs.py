"""Checks that turn a caller's examples into the one form that the classifiers work on."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from junkd.models.errors import InvalidInputError
from junkd.models.rows import Rows

if TYPE_CHECKING:
    from scipy import sparse

Floats: TypeAlias = NDArray[np.floating[Any]]
Integers: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
Matrix: TypeAlias = "ArrayLike | Rows | sparse.sparray[Any, Any] | sparse.spmatrix[Any]"
Key: TypeAlias = int | str


def is_sparse(X: object) -> bool:
    return isinstance(X, Rows) or hasattr(X, "tocsr")


def as_rows(X: Matrix, n_features: int | None = None) -> Rows:
    """Return X as `Rows`, sharing its memory if it can. Only float32 is not made float64."""
    rows = X if isinstance(X, Rows) else _convert(X)
    if n_features is not None and rows.width != n_features:
        raise InvalidInputError(f"X has {rows.width} features, but the model has {n_features}")
    return rows


def _convert(X: Any) -> Rows:
    matrix: Any = X if is_sparse(X) else _as_numbers(X, "X")
    if matrix.ndim != 2:
        raise InvalidInputError(f"X must be a matrix, one example a row, not shape {matrix.shape}")
    if not is_sparse(X):
        lines, columns = matrix.nonzero()
        return Rows.of_entries(lines, columns, matrix[lines, columns], matrix.shape)
    matrix = matrix.tocsr()
    if not matrix.has_canonical_format:
        matrix = matrix.astype(_as_numbers(matrix.data, "X").dtype)
        matrix.sum_duplicates()
    if matrix.nnz and (matrix.indices.min() < 0 or matrix.indices.max() >= matrix.shape[1]):
        raise InvalidInputError("X has entries outside its own columns")
    return Rows(_as_numbers(matrix.data, "X"), matrix.indices, matrix.indptr, matrix.shape[1])


def as_row(indices: ArrayLike, values: ArrayLike, n_features: int) -> tuple[Integers, Floats]:
    """Return one sparse row with rising indices; the values of a repeated index are added."""
    columns, numbers = np.asarray(indices), _as_numbers(values, "values")
    if columns.ndim != 1 or columns.shape != numbers.shape:
        raise InvalidInputError("indices and values must be flat and equally long")
    if columns.size and columns.dtype.kind not in "iu":
        raise InvalidInputError("indices must be integers")
    columns = columns.astype(np.intp, copy=False)
    if (columns[1:] <= columns[:-1]).any():
        columns, places = np.unique(columns, return_inverse=True)
        numbers = np.bincount(places, numbers).astype(numbers.dtype)
    if columns.size and (columns[0] < 0 or columns[-1] >= n_features):
        raise InvalidInputError(f"indices must lie between 0 and {n_features - 1}")
    return columns, numbers


def as_labels(y: ArrayLike, count: int) -> Floats:
    labels = _one_per_example(y, count, "y")
    if (np.abs(labels) != 1).any():
        raise InvalidInputError("every label must be -1 or +1")
    return labels


def as_weights(sample_weight: ArrayLike | None, count: int) -> Floats:
    if sample_weight is None:
        return np.ones(count)
    weights = _one_per_example(sample_weight, count, "sample_weight")
    if (weights < 0).any():
        raise InvalidInputError("sample_weight must not be negative")
    return weights


def as_keys(keys: Iterable[Key]) -> list[Key]:
    if isinstance(keys, str) or not isinstance(keys, Iterable):
        raise InvalidInputError("keys must be a list, even of one key")
    plain = [key.item() if isinstance(key, np.generic) else key for key in keys]
    if not all(isinstance(key, int | str) for key in plain):
        raise InvalidInputError("keys must be integers or strings")
    return plain


def require_positive(name: str, value: float) -> None:
    if not (math.isfinite(value) and value > 0):
        raise InvalidInputError(f"{name} must be a finite number above 0, not {value}")


def _one_per_example(values: ArrayLike, count: int, name: str) -> Floats:
    numbers = _as_numbers(values, name)
    if numbers.shape != (count,):
        raise InvalidInputError(f"{name} has shape {numbers.shape}, but X has {count} rows")
    return numbers.astype(np.float64)


def _as_numbers(values: object, name: str) -> Floats:
    try:
        numbers = np.asarray(values)
    except ValueError as error:
        raise InvalidInputError(f"{name} has rows of different lengths") from error
    if numbers.dtype.kind not in "biuf":
        raise InvalidInputError(f"{name} must hold real numbers, not {numbers.dtype}")
    if numbers.dtype != np.float32:
        numbers = numbers.astype(np.float64, copy=False)
    # The extremes show any NaN or infinity without a temporary as large as the data.
    if numbers.size and not (math.isfinite(numbers.min()) and math.isfinite(numbers.max())):
        raise InvalidInputError(f"{name} holds NaN or infinity")
    return numbers
