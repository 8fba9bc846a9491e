"""What the filter remembers of each example: its label, and how it scored before it was learned."""

from collections.abc import Iterator, Sequence
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from junkd.models.evidence import Evidence
from junkd.models.filter.arrays import Arrays
from junkd.models.filter.ensemble import Opinion
from junkd.models.filter.members.witnesses import TESTIMONY

Entries: TypeAlias = NDArray[np.void]
"""For each example:

junk, evidence: the label as it was given.
scores, testimony: the members' opinion without its own lesson.
weight: how much the members learned from it.
founding: it was learned when the generation was built.
"""


def entries_of(opinions: Opinion, junk: Sequence[bool], evidence: Sequence[Evidence]) -> Entries:
    label = [("junk", "?"), ("evidence", "S8"), ("weight", "<f4"), ("founding", "?")]
    opinion = [("scores", "<f4", opinions.scores.shape[-1:]), ("testimony", "<f2", TESTIMONY)]
    entries = np.zeros(len(junk), label + opinion)
    entries["junk"], entries["evidence"] = junk, [each.encode() for each in evidence]
    entries["scores"], entries["testimony"] = opinions
    return entries


def opinion_of(entries: Entries) -> Opinion:
    return Opinion(entries["scores"].astype(float), entries["testimony"].astype(np.float32))


class Ledger:
    """One entry for each key, in the order of learning."""

    def __init__(self, keys: list[str], entries: Entries) -> None:
        self._table, self._used = entries, len(entries)
        self._rows = {key: row for row, key in enumerate(keys)}
        self.class_sizes: list[int] = np.bincount(entries["junk"], minlength=2).tolist()
        """How many examples are held: not junk, then junk."""

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __contains__(self, key: str) -> bool:
        return key in self._rows

    def __getitem__(self, key: str) -> Entries:
        return self._table[[self._rows[key]]]

    def add(self, key: str, entry: Entries) -> None:
        if self._used == len(self._table):
            self._table = np.append(self._table, np.zeros(self._used // 8 + 8, entry.dtype))
        self._table[self._used], self._rows[key] = entry[0], self._used
        self._used += 1
        self.class_sizes[entry["junk"].item()] += 1

    def remove(self, key: str) -> None:
        self.class_sizes[self._table["junk"][self._rows.pop(key)].item()] -= 1

    def entries(self) -> Entries:
        return self._table[list(self._rows.values())]

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {"keys": np.array([key.encode() for key in self._rows]), "entries": self.entries()}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls([key.decode() for key in arrays["keys"].tolist()], arrays["entries"])
