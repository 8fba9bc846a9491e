"""Kernel values against the vectors that a machine holds, and a cache of them."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from junkd.models.errors import InvalidInputError
from junkd.models.inputs import Floats, Integers, Mask
from junkd.models.kernels import DotProductKernel, Kernel
from junkd.models.rows import Rows
from junkd.models.svm.index import FeatureIndex

_ABSENT = -1
_SPARE_COLUMNS = 128


class Vectors:
    """Gives kernel values against the vectors held.

    A kernel that is a plain callable gets dense arrays if `dense` is set, and otherwise CSR.
    """

    def __init__(self, kernel: Kernel, n_features: int, dtype: DTypeLike, dense: bool) -> None:
        self.kernel = kernel
        self.dense = dense
        self.index = FeatureIndex(n_features, dtype)
        self.norms: Floats = np.zeros(0, dtype=self.index.dtype)

    def append(self, rows: Rows) -> None:
        rows = self._cast(rows)
        self.index.append(rows)
        self.norms = np.concatenate([self.norms, rows.squared_norms()])

    def keep(self, kept: Mask) -> None:
        self.index.keep(kept)
        self.norms = self.norms[kept]

    def against(self, rows: Rows) -> Floats:
        """Return K(row, vector) for each row and each vector."""
        rows = self._cast(rows)
        if not isinstance(self.kernel, DotProductKernel):
            return self._call(rows, self.index.rows(np.arange(len(self.index))))
        norms = rows.squared_norms()[:, None]
        return self.kernel.from_products(self.index.products(rows), norms, self.norms)

    def against_row(self, columns: Integers, values: Floats) -> Floats:
        """Return K(row, vector) for one sparse row and each vector."""
        values = values.astype(self.index.dtype, copy=False)
        if not isinstance(self.kernel, DotProductKernel):
            return self.against(Rows.single(columns, values, self.index.n_features)).ravel()
        products = self.index.row_products(columns, values)
        return self.kernel.from_products(products, np.asarray(values @ values), self.norms)

    def diagonal(self, rows: Rows) -> Floats:
        """Return K(row, row) for each row."""
        rows = self._cast(rows)
        if not isinstance(self.kernel, DotProductKernel):
            singles = (Rows.single(*row, rows.width) for row in rows)
            return np.array([self._call(row, row).item() for row in singles])
        norms = rows.squared_norms()
        return self.kernel.from_products(norms.copy(), norms, norms)

    def _cast(self, rows: Rows) -> Rows:
        return rows.astype(self.index.dtype)

    def _call(self, left: Rows, right: Rows) -> Floats:
        shape = (len(left), len(right))
        if 0 in shape:
            return np.zeros(shape, dtype=self.index.dtype)
        A, B = left.to_scipy(), right.to_scipy()
        result: Any = self.kernel(A.toarray(), B.toarray()) if self.dense else self.kernel(A, B)
        gram = np.asarray(
            result.toarray() if hasattr(result, "toarray") else result, self.index.dtype
        )
        if gram.shape != shape:
            raise InvalidInputError(f"the kernel returned shape {gram.shape} in place of {shape}")
        if not np.isfinite(gram).all():
            raise InvalidInputError("the kernel returned NaN or infinity")
        return gram


class KernelCache:
    """Some rows of a square matrix that grows and shrinks in place with the vectors held."""

    def __init__(self, dtype: DTypeLike) -> None:
        self._buffer: Floats = np.zeros(0, dtype=dtype)
        self._table: Floats = self._buffer.reshape(0, 0)
        self._lines: Integers = np.zeros(0, dtype=np.intp)  # Where each vector's row is.
        self._owners: Integers = np.zeros(0, dtype=np.intp)  # Whose row each line is.

    @property
    def positions(self) -> Integers:
        """The vectors whose rows are here, in the order of `table`."""
        return self._owners

    @property
    def table(self) -> Floats:
        return self._table[: len(self._owners), : len(self._lines)]

    @property
    def present(self) -> Mask:
        """Whether each vector's row is here."""
        return self._lines > _ABSENT

    def row(self, position: int) -> Floats | None:
        line = self._lines[position]
        return None if line == _ABSENT else self._table[line, : len(self._lines)]

    def block(self, positions: Integers, columns: Integers) -> Floats:
        block = np.empty((len(positions), len(columns)))
        for target, line in zip(block, self._lines[positions], strict=True):
            target[:] = self._table[line].take(columns)
        return block

    def extend(self, new_rows: Floats) -> None:
        """Lengthen every row, given the kernel values of new vectors against all the vectors."""
        known, size = len(self._lines), len(self._lines) + len(new_rows)
        self._reserve(len(self._owners), size)
        self._table[: len(self._owners), known:size] = new_rows[:, self._owners].T
        self._lines = np.concatenate([self._lines, np.full(len(new_rows), _ABSENT)])

    def store(self, positions: Integers, rows: Floats) -> None:
        first, last = len(self._owners), len(self._owners) + len(positions)
        self._reserve(last, len(self._lines))
        self._table[first:last, : len(self._lines)] = rows
        self._lines[positions] = np.arange(first, last)
        self._owners = np.concatenate([self._owners, positions])

    def evict(self, positions: Integers) -> None:
        for position in positions.tolist():
            line, last = self._lines[position], len(self._owners) - 1
            self._table[line], self._owners[line] = self._table[last], self._owners[last]
            self._lines[self._owners[last]] = line
            self._lines[position] = _ABSENT
            self._owners = self._owners[:last]

    def keep(self, kept: Mask) -> None:
        """Drop the rows and columns of the other vectors, and number the rest anew."""
        if kept.all():
            return
        self.evict(np.flatnonzero(self.present & ~kept))
        columns = np.flatnonzero(kept)
        for row in self.table:
            row[: len(columns)] = row.take(columns)
        self._owners = (np.cumsum(kept) - 1)[self._owners]
        self._lines = self._lines[kept]

    def release_memory(self) -> None:
        self._reallocate(len(self._owners), len(self._lines) + _SPARE_COLUMNS)

    def _reserve(self, height: int, width: int) -> None:
        stride = self._table.shape[1]
        if width > stride:
            stride = width + _SPARE_COLUMNS
        if height * stride > len(self._buffer):
            self._reallocate(height, stride)
        elif stride > self._table.shape[1]:
            self._lay_out(stride)

    def _reallocate(self, height: int, stride: int) -> None:
        # Pages that were never written take no memory.
        self._buffer = np.empty(4 * height * stride, dtype=self._buffer.dtype)
        self._lay_out(stride)

    def _lay_out(self, stride: int) -> None:
        old, height = self.table, len(self._buffer) // stride
        self._table = self._buffer[: height * stride].reshape(height, stride)
        # Within one buffer rows only move towards the end, so going backwards is safe.
        for line in reversed(range(len(old))):
            self._table[line, : old.shape[1]] = old[line]
