"""A sparse matrix stored by column, whose rows come and go without a second copy being made."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

from junkd.models.errors import InvalidInputError
from junkd.models.inputs import Floats, Integers, Mask, Rows

_CHUNK = 2**16


class Columns:
    """CSC in buffers with room to grow: column j is entries `starts[j]` to `starts[j + 1]`."""

    def __init__(self, width: int, dtype: DTypeLike) -> None:
        self.starts = np.zeros(width + 1, dtype=np.int32)
        self._owners = np.zeros(0, dtype=np.int32)  # The row of each entry.
        self._values: Floats = np.zeros(0, dtype=dtype)
        self._set_height(0)

    @property
    def owners(self) -> Integers:
        return self._owners[: self.starts[-1]]

    @property
    def values(self) -> Floats:
        return self._values[: self.starts[-1]]

    def load(self, height: int, starts: Integers, owners: Integers, values: Floats) -> None:
        """Take a copy of stored arrays, after checking them: the product trusts its indices."""
        stored = sparse.csc_array((values, owners, starts), shape=(height, len(self.starts) - 1))
        stored.check_format(full_check=True)
        self._reserve(stored.nnz)
        self._set_height(height)
        self.starts[:] = stored.indptr
        self.owners[:], self.values[:] = stored.indices, stored.data

    def append(self, rows: Rows) -> None:
        new = rows.tocsc()
        columns = np.sort(rows.indices)
        size = int(self.starts[-1]) + new.nnz
        self._reserve(size)
        targets = self.starts[1:].take(columns) + np.arange(new.nnz)
        additions = (self._owners, new.indices + self.height), (self._values, new.data)
        # Old entries only move towards the end, so going backwards overwrites none too early.
        for chunk in reversed(list(_chunks(size))):
            first, last = np.searchsorted(targets, [chunk.start, chunk.stop])
            places = targets[first:last] - chunk.start
            is_old = np.ones(chunk.stop - chunk.start, dtype=bool)
            is_old[places] = False
            for buffer, added in additions:
                buffer[chunk][is_old] = buffer[chunk.start - first : chunk.stop - last].copy()
                buffer[chunk][places] = added[first:last]
        self.starts += new.indptr
        self._set_height(self.height + rows.shape[0])

    def keep(self, kept: Mask) -> None:
        """Drop the other rows, and number the rest anew."""
        if kept.all():
            return
        numbers = np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)
        size, column = 0, 0
        old_starts = self.starts.copy()
        for chunk in _chunks(len(self.owners)):
            owners = numbers.take(self._owners[chunk])
            stays = owners >= 0
            gone = np.flatnonzero(~stays)
            end = int(np.searchsorted(old_starts, np.int32(chunk.stop), side="right"))
            gone_before = np.searchsorted(gone, old_starts[column:end] - chunk.start)
            self.starts[column:end] -= (chunk.start - size + gone_before).astype(np.int32)
            target = slice(size, size + len(owners) - len(gone))
            self._owners[target], self._values[target] = owners[stays], self._values[chunk][stays]
            size, column = target.stop, end
        self._set_height(int(kept.sum()))

    def rows(self, positions: Integers) -> Rows:
        """Return the rows at these rising positions. This scans every entry."""
        wanted = np.zeros(self.height, dtype=bool)
        wanted[positions] = True
        found = [
            chunk.start + np.flatnonzero(wanted.take(self._owners[chunk]))
            for chunk in _chunks(len(self.owners) if len(positions) else 0)
        ]
        entries = np.concatenate([np.zeros(0, dtype=np.intp), *found]).astype(np.int32)
        columns = np.searchsorted(self.starts, entries, side="right") - 1
        lines = (np.cumsum(wanted) - 1)[self._owners[entries]]
        places = lines.astype(np.int32), columns.astype(np.int32)
        shape = (len(positions), len(self.starts) - 1)
        return sparse.csr_array((self._values[entries], places), shape=shape)

    def take(self, columns: Integers) -> Any:
        """Return a sparse copy of these columns."""
        # The constructor would copy buffers that are less than half full.
        matrix = self._matrix
        matrix.data, matrix.indices, matrix.indptr = self.values, self.owners, self.starts
        return matrix[:, columns]

    def clear(self, columns: Integers) -> None:
        """Empty these columns, and give back the memory of every entry that has gone."""
        heights = np.diff(self.starts)
        stays = np.ones(len(heights), dtype=bool)
        stays[columns] = False
        entries = stays.repeat(heights)
        size = int(entries.sum())
        self._owners = _with_room(self.owners[entries], 2 * size)
        self._values = _with_room(self.values[entries], 2 * size)
        self.starts[1:] = np.cumsum(heights * stays)
        self._set_height(self.height)

    def _set_height(self, height: int) -> None:
        """Also replace the matrix that `take` fills in, which may hold on to old buffers."""
        self.height = height
        self._matrix: Any = sparse.csc_array((height, len(self.starts) - 1))

    def _reserve(self, size: int) -> None:
        if size > np.iinfo(np.int32).max:
            raise InvalidInputError("the vectors held have over 2³¹ entries: set max_vectors")
        if size > len(self._values):
            self._owners = _with_room(self.owners, 2 * size)
            self._values = _with_room(self.values, 2 * size)


def _with_room(array: NDArray[Any], capacity: int) -> NDArray[Any]:
    # Pages that were never written take no memory.
    buffer = np.empty(capacity, dtype=array.dtype)
    buffer[: len(array)] = array
    return buffer


def _chunks(size: int) -> Iterator[slice]:
    return (slice(start, min(start + _CHUNK, size)) for start in range(0, size, _CHUNK))
