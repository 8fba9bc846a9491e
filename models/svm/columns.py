"""A sparse matrix stored by column, whose rows come and go without a second copy being made."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from junkd.models.errors import InvalidInputError
from junkd.models.inputs import Floats, Integers, Mask
from junkd.models.rows import Rows

_CHUNK = 2**16
_ROWS_A_PRODUCT = 32


class Columns:
    """CSC in buffers with room to grow: column j is entries `starts[j]` to `starts[j + 1]`."""

    def __init__(self, width: int, dtype: DTypeLike) -> None:
        self.starts = np.zeros(width + 1, dtype=np.int32)
        self._owners: Integers = np.zeros(0, dtype=np.uint16)  # The row of each entry.
        self._values: Floats = np.zeros(0, dtype=dtype)
        self.height = 0

    @property
    def owners(self) -> Integers:
        return self._owners[: self.starts[-1]]

    @property
    def values(self) -> Floats:
        return self._values[: self.starts[-1]]

    def load(self, height: int, starts: Integers, owners: Integers, values: Floats) -> None:
        """Take a copy of stored arrays, if they fit together."""
        self.starts[:] = starts
        rising = starts[0] == 0 and (starts[1:] >= starts[:-1]).all()
        whole = rising and starts[-1] == len(owners) == len(values)
        if not whole or (len(owners) and not 0 <= owners.min() <= owners.max() < height):
            raise ValueError("the stored columns do not fit together")
        self._owners = _with_room(owners.astype(_owner_type(height), copy=False), 2 * len(owners))
        self._values = _with_room(values.astype(self._values.dtype, copy=False), 2 * len(values))
        self.height = height

    def append(self, lines: Integers, columns: Integers, values: Floats, height: int) -> None:
        """Add `height` rows, given by their entries, whose lines rise from 0."""
        order = columns.argsort(kind="stable")
        columns = columns.take(order)
        size = int(self.starts[-1]) + len(order)
        self._reserve(size, self.height + height)
        targets = self.starts[1:].take(columns) + np.arange(len(order))
        new_owners = lines.take(order) + self.height
        additions = (self._owners, new_owners), (self._values, values.take(order))
        # Old entries only move towards the end, so going backwards overwrites none too early.
        for chunk in reversed(list(_chunks(size))):
            first, last = np.searchsorted(targets, [chunk.start, chunk.stop])
            places = targets[first:last] - chunk.start
            is_old = np.ones(chunk.stop - chunk.start, dtype=bool)
            is_old[places] = False
            for buffer, added in additions:
                buffer[chunk][is_old] = buffer[chunk.start - first : chunk.stop - last].copy()
                buffer[chunk][places] = added[first:last]
        # Each column now starts later by the number of new entries in the columns before it.
        stretches = np.diff(columns, prepend=-1, append=len(self.starts) - 1)
        self.starts += np.arange(len(columns) + 1, dtype=np.int32).repeat(stretches)
        self.height += height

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
        self.height = int(kept.sum())

    def entries(self, positions: Integers) -> tuple[Integers, Integers, Floats]:
        """Return the line, column and value of each entry of the rows at these rising positions."""
        wanted = np.zeros(self.height, dtype=bool)
        wanted[positions] = True
        found = [
            chunk.start + np.flatnonzero(wanted.take(self._owners[chunk]))
            for chunk in _chunks(len(self.owners) if len(positions) else 0)
        ]
        entries = np.concatenate([np.zeros(0, dtype=np.intp), *found]).astype(np.int32)
        columns = np.searchsorted(self.starts, entries, side="right") - 1
        lines = (np.cumsum(wanted) - 1)[self._owners[entries]]
        return lines, columns, self._values[entries]

    def take(self, columns: Integers) -> Rows:
        """Return a copy of these columns, each as a row."""
        return Rows(self._values, self._owners, self.starts, self.height).take(columns)

    def add_products(self, rows: Rows, products: Floats) -> None:
        """Add the dot product of each of these rows with each row held.

        SciPy's sparse product is five times slower when the result is nearly full. So the terms
        are laid out as a matrix that repeats its entries, which making it dense adds up.
        """
        held = Rows(self.values, self.owners, self.starts, self.height).to_scipy()
        for start in range(0, len(rows), _ROWS_A_PRODUCT):
            ends = rows.indptr[start : start + _ROWS_A_PRODUCT + 1]
            entries = slice(ends[0], ends[-1])
            terms = held[rows.indices[entries]]
            terms.data *= rows.data[entries].repeat(np.diff(terms.indptr))
            sums = Rows(terms.data, terms.indices, terms.indptr[ends - ends[0]], self.height)
            products[start : start + _ROWS_A_PRODUCT] += sums.to_scipy().toarray()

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

    def _reserve(self, size: int, height: int) -> None:
        if size > np.iinfo(np.int32).max:
            raise InvalidInputError("the vectors held have over 2³¹ entries: set max_vectors")
        self._owners = self._owners.astype(_owner_type(height), copy=False)
        if size > len(self._values):
            self._owners = _with_room(self.owners, 2 * size)
            self._values = _with_room(self.values, 2 * size)


def _owner_type(height: int) -> type[np.integer[Any]]:
    return np.uint16 if height < 2**16 else np.int32


def _with_room(array: NDArray[Any], capacity: int) -> NDArray[Any]:
    # Pages that were never written take no memory.
    buffer = np.empty(capacity, dtype=array.dtype)
    buffer[: len(array)] = array
    return buffer


def _chunks(size: int) -> Iterator[slice]:
    return (slice(start, min(start + _CHUNK, size)) for start in range(0, size, _CHUNK))
