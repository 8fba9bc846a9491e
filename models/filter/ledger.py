"""What the filter remembers of each example: its label, and how it scored before it was learned."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from junkd.models.evidence import Evidence
from junkd.models.inputs import Floats, Integers, Mask

WEIGHTS = {
    Evidence.VERDICT: 1.0,
    Evidence.HANDLED: 0.75,
    Evidence.FOUND: 0.5,
    Evidence.KEPT: 0.5,
    Evidence.FILED: 0.5,
    Evidence.PROVIDER: 0.5,
}
"""The example's weight in Naive Bayes, and the share of C that bounds it in the SVM."""
_EVIDENCE = list(Evidence)


def evidence_code(evidence: Evidence) -> int:
    return _EVIDENCE.index(evidence)


@dataclass(frozen=True)
class Record:
    """How the members did on each example before they learned it."""

    scores: Floats
    junk: Mask
    evidence_codes: Integers

    @classmethod
    def of(cls, scores: Floats, junk: list[bool], evidence: list[Evidence]) -> Self:
        codes = np.array([evidence_code(each) for each in evidence], dtype=np.uint8)
        return cls(scores, np.array(junk, dtype=bool), codes)

    def rests_on(self, evidence: Evidence) -> Mask:
        return np.asarray(self.evidence_codes == evidence_code(evidence))


class Ledger:
    """One entry for each key, in the order of learning.

    junk, evidence: the label as it was given.
    weight: how much the models learned from it; 0 if it was doubted or awaits a rebuild.
    founding: it was there when the generation was built.
    scores: what the members made of it without having learned it.
    """

    def __init__(self, n_scores: int) -> None:
        entry = [("held", "?"), ("junk", "?"), ("evidence", "u1"), ("weight", "<f8")]
        self._table = np.zeros(64, [*entry, ("founding", "?"), ("scores", "<f8", (n_scores,))])
        self._rows: dict[str, int] = {}
        self._used = 0
        self.class_sizes = [0, 0]
        """How many examples are held: not junk, then junk."""

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __contains__(self, key: str) -> bool:
        return key in self._rows

    def __getitem__(self, key: str) -> Any:
        return self._table[self._rows[key]].copy()

    def add(
        self,
        key: str,
        junk: bool,
        evidence: Evidence,
        weight: float,
        founding: bool,
        scores: Floats,
    ) -> None:
        if self._used == len(self._table):
            self._table = np.concatenate([self._table, np.zeros_like(self._table)])
        self._table[self._used] = (True, junk, evidence_code(evidence), weight, founding, scores)
        self._rows[key] = self._used
        self._used += 1
        self.class_sizes[junk] += 1

    def remove(self, key: str) -> None:
        row = self._rows.pop(key)
        self._table["held"][row] = False
        self.class_sizes[int(self._table["junk"][row])] -= 1

    def record(self) -> Record:
        entries = self._entries()
        return Record(entries["scores"], entries["junk"].copy(), entries["evidence"].copy())

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {"keys": np.array([key.encode() for key in self._rows]), "entries": self._entries()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        entries = arrays["entries"]
        ledger = cls(entries["scores"].shape[1])
        ledger._table = np.concatenate([entries, ledger._table])
        ledger._rows = {key.decode(): row for row, key in enumerate(arrays["keys"].tolist())}
        ledger._used = len(entries)
        ledger.class_sizes = np.bincount(entries["junk"], minlength=2).tolist()
        return ledger

    def _entries(self) -> NDArray[np.void]:
        return self._table.compress(self._table["held"])
