"""Sparse vectors indexed by feature, so that a product touches only the features it shares."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from junkd.models.inputs import Floats, Integers, Mask
from junkd.models.rows import Rows
from junkd.models.svm.columns import Columns

# Merging moves the whole main block, so this many new vectors wait in the tail first.
_TAIL_ROWS = 48
# A dense product beats a sparse one on a feature that at least this share of pairs have in common.
_DENSE_SHARE = 0.012
_DENSE_CELLS = 2**21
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
        self._tail = Rows.empty(n_features, dtype)
        self._scratch = np.zeros(n_features, dtype=self.dtype)

    def __len__(self) -> int:
        return self.main.height + len(self._tail)

    def append(self, rows: Rows) -> None:
        self._tail = Rows.stack([self._tail, rows])
        if len(self._tail) >= _TAIL_ROWS:
            self.merge()

    def merge(self) -> None:
        """Move the tail into the main block."""
        if not len(self._tail):
            return
        tail, self._tail = self._tail, Rows.empty(self.n_features, self.dtype)
        block, rare = _split(tail, self.frequent)
        self.frequent_values = np.hstack([self.frequent_values, block.T])
        self.main.append(tail.lines[rare], tail.indices[rare], tail.data[rare], len(tail))

    def repack(self) -> None:
        """Store the features that have become frequent densely, and give back unused memory."""
        self.merge()
        least = max(_FREQUENT_SHARE * len(self), _DENSE_MIN_ROWS)
        promoted = np.flatnonzero(np.diff(self.main.starts) >= least)
        if len(self.frequent) + len(promoted) < _LEAST_FREQUENT:
            promoted = promoted[:0]
        self.frequent = np.concatenate([self.frequent, promoted], dtype=np.int32)
        new_values = self.main.take(promoted).to_dense()
        self.frequent_values = np.vstack([self.frequent_values, new_values])
        self.main.clear(promoted)

    def keep(self, kept: Mask) -> None:
        """Drop the other vectors, and number the rest anew."""
        split = self.main.height
        self.main.keep(kept[:split])
        self.frequent_values = self.frequent_values.compress(kept[:split], axis=1)
        self._tail = self._tail.take(np.flatnonzero(kept[split:]))

    def rows(self, positions: Integers) -> Rows:
        """Return the vectors at these rising positions."""
        split = self.main.height
        older, newer = positions[positions < split], positions[positions >= split] - split
        block = self.frequent_values[:, older]
        places, lines = block.nonzero()
        frequent = lines, self.frequent.take(places), block[places, lines]
        pairs: Any = zip(self.main.entries(older), frequent, strict=True)
        lines, columns, values = map(np.concatenate, pairs)
        found = Rows.of_entries(lines, columns, values, (len(older), self.n_features))
        return Rows.stack([found, self._tail.take(newer)])

    def row_products(self, columns: Integers, values: Floats) -> Floats:
        """Return the dot product of one sparse row with every vector."""
        shared = self.main.take(columns)
        terms = shared.data * values.repeat(shared.sizes)
        products: Floats = np.bincount(shared.indices, terms, len(self)).astype(self.dtype)
        if len(self.frequent) or len(self._tail):
            row, split = self._scratch, self.main.height
            try:
                row[columns] = values
                products[:split] += row.take(self.frequent) @ self.frequent_values
                products[split:] = self._tail.dot(row)
            finally:
                row[columns] = 0
        return products

    def combination(self, weights: Floats) -> Floats:
        """Return Σ weightsᵢ · vectorᵢ."""
        main, tail, weights = self.main, self._tail, weights.astype(self.dtype)
        sums = Rows(main.values, main.owners, main.starts, main.height).dot(weights)
        sums = sums.astype(self.dtype, copy=False)
        np.add.at(sums, tail.indices, tail.data * weights[main.height :].repeat(tail.sizes))
        sums[self.frequent] += self.frequent_values @ weights[: main.height]
        return sums

    def products(self, rows: Rows) -> Floats:
        """Return the dot product of each row with every vector."""
        if len(rows) < _DENSE_MIN_ROWS:
            each = [self.row_products(*row) for row in rows]
            return np.array(each, dtype=self.dtype).reshape(len(rows), len(self))
        self.merge()
        heights = np.diff(self.main.starts)
        common = self._common_features(rows, heights)
        block, rare = _split(rows, np.concatenate([self.frequent, common]))
        products: Floats = block[:, : len(self.frequent)] @ self.frequent_values
        products += block[:, len(self.frequent) :] @ self.main.take(common).to_dense()
        self.main.add_products(rows.only(rare), products)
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
        uses = np.bincount(rows.indices, minlength=self.n_features)[candidates]
        pairs = uses * heights[candidates]
        worthwhile = int((pairs > _DENSE_SHARE * len(rows) * len(self)).sum())
        count = min(worthwhile, _DENSE_CELLS // max(len(self), len(rows)))
        return np.sort(candidates[np.argsort(-pairs)[:count]])


def _split(rows: Rows, columns: Integers) -> tuple[Floats, Mask]:
    """Return these columns as a dense block, and which entries lie in other columns."""
    numbers = np.zeros(rows.width, np.int32)
    numbers[columns] = np.arange(1, len(columns) + 1)
    places = numbers.take(rows.indices) - 1
    inside = places >= 0
    block = np.zeros((len(rows), len(columns)), rows.dtype)
    block[rows.lines[inside], places[inside]] = rows.data[inside]
    return block, ~inside
