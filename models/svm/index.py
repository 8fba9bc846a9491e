"""Sparse vectors indexed by feature, so that a product touches only the features it shares."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

from junkd.models.inputs import Floats, Integers, Mask, Rows
from junkd.models.svm.columns import Columns

# Merging moves the whole main block, so this many new vectors wait in the tail first.
_TAIL_ROWS = 48
# A dense product beats a sparse one on a feature that at least this share of pairs have in common.
_DENSE_SHARE = 0.012
_DENSE_CELLS = 2**23
_DENSE_MIN_ROWS = 48
# A feature that this share of vectors have is stored densely: as small, and far faster to multiply.
_FREQUENT_SHARE = 1 / 3
# Fewer than this do not repay the cost of a second product.
_LEAST_FREQUENT = 8


class FeatureIndex:
    """A growing list of vectors: a main block stored by column, then a short tail by row.

    The main block's `frequent` columns are empty in `main`, and are the rows of `frequent_values`.
    """

    def __init__(self, n_features: int, dtype: DTypeLike) -> None:
        self.n_features = n_features
        self.dtype = np.dtype(dtype)
        self.main = Columns(n_features, dtype)
        self.frequent: Integers = np.zeros(0, dtype=np.int32)
        self.frequent_values: Floats = np.zeros((0, 0), dtype=self.dtype)
        self._tail: Any = sparse.csr_array((0, n_features), dtype=self.dtype)
        self._scratch = np.zeros(n_features, dtype=self.dtype)

    def __len__(self) -> int:
        return self.main.height + int(self._tail.shape[0])

    def append(self, rows: Rows) -> None:
        self._tail = _stack(self._tail, rows)
        if self._tail.shape[0] >= _TAIL_ROWS:
            self.merge()

    def merge(self) -> None:
        """Move the tail into the main block."""
        if not self._tail.shape[0]:
            return
        tail, self._tail = self._tail, self._tail[:0]
        self.frequent_values = np.hstack([self.frequent_values, tail[:, self.frequent].T.toarray()])
        tail.data[np.isin(tail.indices, self.frequent, kind="table")] = 0
        tail.eliminate_zeros()
        self.main.append(tail)

    def repack(self) -> None:
        """Store the features that have become frequent densely, and give back unused memory."""
        self.merge()
        least = max(_FREQUENT_SHARE * len(self), _DENSE_MIN_ROWS)
        promoted = np.flatnonzero(np.diff(self.main.starts) >= least)
        if len(self.frequent) + len(promoted) < _LEAST_FREQUENT:
            promoted = promoted[:0]
        self.frequent = np.concatenate([self.frequent, promoted], dtype=np.int32)
        self.frequent_values = np.vstack(
            [self.frequent_values, self.main.take(promoted).toarray().T]
        )
        self.main.clear(promoted)

    def keep(self, kept: Mask) -> None:
        """Drop the other vectors, and number the rest anew."""
        split = self.main.height
        self.main.keep(kept[:split])
        self.frequent_values = self.frequent_values.compress(kept[:split], axis=1)
        self._tail = self._tail[np.flatnonzero(kept[split:])]

    def rows(self, positions: Integers) -> Rows:
        """Return the vectors at these rising positions."""
        split = self.main.height
        older, newer = positions[positions < split], positions[positions >= split] - split
        rare = self.main.rows(older)
        packed = sparse.csr_array(self.frequent_values[:, older].T)
        frequent = sparse.csr_array(
            (packed.data, self.frequent[packed.indices], packed.indptr), shape=rare.shape
        )
        frequent.sort_indices()
        return _stack(rare + frequent, self._tail[newer])

    def row_products(self, columns: Integers, values: Floats) -> Floats:
        """Return the dot product of one sparse row with every vector."""
        if len(self.frequent) or self._tail.shape[0]:
            row = self._scratch
            try:
                row[columns] = values
                parts = row.take(self.frequent) @ self.frequent_values, self._tail @ row
            finally:
                row[columns] = 0
            products: Floats = np.concatenate(parts)
        else:
            products = np.zeros(len(self), self.dtype)
        products[: self.main.height] += self.main.take(columns) @ values
        return products

    def products(self, rows: Rows) -> Floats:
        """Return the dot product of each row with every vector."""
        spans = list(map(slice, rows.indptr[:-1], rows.indptr[1:]))
        if len(spans) < _DENSE_MIN_ROWS:
            each = [self.row_products(rows.indices[span], rows.data[span]) for span in spans]
            return np.array(each, dtype=self.dtype).reshape(len(spans), len(self))
        self.merge()
        heights = np.diff(self.main.starts)
        common = self._common_features(rows, heights)
        products: Floats = rows[:, common].toarray() @ self.main.take(common).toarray().T
        if len(self.frequent):
            products += rows[:, self.frequent].toarray() @ self.frequent_values
        rare = np.setdiff1d(rows.indices, common)
        products += (rows[:, rare] @ self.main.take(rare).T).toarray()
        return products

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        self.merge()
        return {
            "column_starts": self.main.starts.copy(),
            "column_vectors": self.main.owners.copy(),
            "column_values": self.main.values.copy(),
            "frequent": self.frequent.copy(),
            "frequent_values": self.frequent_values.copy(),
        }

    def load(self, arrays: Mapping[str, NDArray[Any]], count: int) -> None:
        """Fill an empty index with the `count` vectors that `to_arrays` returned."""
        parts = (arrays[f"column_{part}"] for part in ("starts", "vectors", "values"))
        self.main.load(count, *parts)
        self.frequent = np.array(arrays["frequent"], dtype=np.int32)
        if ((self.frequent < 0) | (self.frequent >= self.n_features)).any():
            raise ValueError("a frequent feature lies outside the columns")
        shape = (len(self.frequent), count)
        self.frequent_values = np.array(arrays["frequent_values"], self.dtype).reshape(shape)

    def _common_features(self, rows: Rows, heights: Integers) -> Integers:
        candidates = np.flatnonzero(heights > _DENSE_SHARE * len(self))
        uses = np.bincount(rows.indices, minlength=self.n_features)
        pairs = uses[candidates] * heights[candidates]
        worthwhile = int((pairs > _DENSE_SHARE * rows.shape[0] * len(self)).sum())
        count = min(worthwhile, _DENSE_CELLS // max(len(self), rows.shape[0]))
        return np.sort(candidates[np.argsort(-pairs)[:count]])


def _stack(top: Rows, bottom: Rows) -> Rows:
    data = np.concatenate([top.data, bottom.data])
    columns = np.concatenate([top.indices, bottom.indices], dtype=np.int32)
    starts = np.concatenate([top.indptr, top.nnz + bottom.indptr[1:]], dtype=np.int32)
    return sparse.csr_array((data, columns, starts), shape=(len(starts) - 1, top.shape[1]))
