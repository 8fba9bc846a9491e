"""Keeps what a build must read again in a temporary file, once it is too much for memory."""

import tempfile
from pathlib import Path

import numpy as np

from junkd.models.inputs import Floats, Integers
from junkd.models.rows import Rows, starts_of

_BYTES_IN_MEMORY = 8 * 2**20


class Spool:
    """A list of byte strings. The file has no name, so not even a kill leaves it behind."""

    def __init__(self, directory: Path | None = None) -> None:
        place = str(directory) if directory else None
        self._file = tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY, dir=place)  # noqa: SIM115
        self._ends = [0]

    def __len__(self) -> int:
        return len(self._ends) - 1

    def __getitem__(self, at: int) -> bytes:
        start, end = self._ends[at : at + 2]
        self._file.seek(start)
        return self._file.read(end - start)

    def append(self, data: bytes) -> None:
        self._file.seek(self._ends[-1])
        self._ends.append(self._ends[-1] + self._file.write(data))

    def close(self) -> None:
        self._file.close()


class SpooledRows(Spool):
    """Sparse rows of float32, which an SVM can be fitted to a batch at a time."""

    _ENTRY = np.dtype([("column", np.int32), ("value", np.float32)])

    def __init__(self, width: int, directory: Path | None = None) -> None:
        super().__init__(directory)
        self.width = width

    def append_row(self, columns: Integers, values: Floats) -> None:
        """The columns must rise."""
        entries = np.empty(len(columns), self._ENTRY)
        entries["column"], entries["value"] = columns, values
        self.append(entries.tobytes())

    def take(self, positions: Integers) -> Rows:
        rows = [self[at] for at in positions.tolist()]
        entries = np.frombuffer(b"".join(rows), self._ENTRY)
        starts = starts_of(np.array([len(row) // entries.itemsize for row in rows], np.int32))
        return Rows(entries["value"].copy(), entries["column"].copy(), starts, self.width)
