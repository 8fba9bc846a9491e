"""Sparse rows on numpy alone. Importing SciPy would cost the daemon 16 MiB for good."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

if TYPE_CHECKING:
    from scipy import sparse

_Floats = NDArray[np.floating[Any]]
_Integers = NDArray[np.integer[Any]]


@dataclass(frozen=True, slots=True)
class Rows:
    """CSR: row i is entries `indptr[i]` to `indptr[i + 1]`, and its `indices` rise."""

    data: _Floats
    indices: _Integers
    indptr: _Integers
    width: int

    @classmethod
    def single(cls, columns: _Integers, values: _Floats, width: int) -> Self:
        return cls(values, columns, np.array([0, len(columns)], np.int32), width)

    @classmethod
    def empty(cls, width: int, dtype: DTypeLike) -> Self:
        return cls(np.zeros(0, dtype), np.zeros(0, np.int32), np.zeros(1, np.int32), width)

    @classmethod
    def of_entries(
        cls, lines: _Integers, columns: _Integers, values: _Floats, shape: tuple[int, ...]
    ) -> Self:
        """From entries in any order, no two in one place."""
        order = np.argsort(lines.astype(np.int64) * shape[1] + columns, kind="stable")
        indptr = starts_of(np.bincount(lines, minlength=shape[0]))
        return cls(values.take(order), columns.take(order).astype(np.int32), indptr, shape[1])

    @classmethod
    def stack(cls, parts: Sequence["Rows"]) -> Self:
        return cls(
            np.concatenate([part.data for part in parts]),
            np.concatenate([part.indices for part in parts], dtype=np.int32),
            starts_of(np.concatenate([part.sizes for part in parts])),
            parts[0].width,
        )

    def __len__(self) -> int:
        return len(self.indptr) - 1

    def __iter__(self) -> Iterator[tuple[_Integers, _Floats]]:
        """The columns and the values of each row."""
        ends = self.indptr.tolist()
        return ((self.indices[at], self.data[at]) for at in map(slice, ends, ends[1:]))

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.data.dtype

    @property
    def sizes(self) -> _Integers:
        return self.indptr[1:] - self.indptr[:-1]

    @property
    def lines(self) -> _Integers:
        """The row of each entry."""
        return np.arange(len(self), dtype=np.int32).repeat(self.sizes)

    def take(self, positions: _Integers) -> "Rows":
        sizes = self.indptr[1:].take(positions) - self.indptr.take(positions)
        entries = runs(self.indptr.take(positions), sizes)
        return Rows(
            self.data.take(entries), self.indices.take(entries), starts_of(sizes), self.width
        )

    def only(self, entries: NDArray[np.bool_]) -> "Rows":
        """The same rows, without the other entries."""
        indptr = starts_of(entries).take(self.indptr)
        return Rows(self.data[entries], self.indices[entries], indptr, self.width)

    def astype(self, dtype: DTypeLike) -> Self:
        return self if self.dtype == dtype else replace(self, data=self.data.astype(dtype))

    def squared_norms(self) -> _Floats:
        return np.array([values @ values for _, values in self], self.dtype)

    def dot(self, vector: _Floats) -> _Floats:
        terms = np.append(self.data * vector.take(self.indices), self.dtype.type(0))
        return np.asarray(np.add.reduceat(terms, self.indptr[:-1]) * (self.sizes > 0))

    def to_dense(self) -> _Floats:
        dense = np.zeros((len(self), self.width), self.dtype)
        dense[self.lines, self.indices] = self.data
        return dense

    def to_scipy(self) -> "sparse.csr_array[Any, tuple[int, int]]":
        """For work in bulk, where compiled loops repay the import. The memory is shared."""
        from scipy import sparse

        entries = self.data, self.indices.astype(np.int32, copy=False), self.indptr
        return sparse.csr_array(entries, shape=(len(self), self.width))


def starts_of(sizes: NDArray[Any]) -> _Integers:
    """Where runs of these sizes start when laid end to end, and where the last one ends."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    sizes.cumsum(out=starts[1:])
    return starts.astype(np.int32) if starts[-1] < 2**31 else starts


def runs(starts: _Integers, sizes: _Integers) -> _Integers:
    """Count `sizes[i]` numbers up from each `starts[i]`."""
    ends = sizes.cumsum(dtype=np.intp)
    numbers: _Integers = (starts - ends + sizes).repeat(sizes)
    numbers += np.arange(len(numbers))
    return numbers
