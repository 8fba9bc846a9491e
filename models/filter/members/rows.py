"""A message in the terms of one generation's dictionary, as the ensemble's members take it."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from junkd.models.inputs import Floats, Integers, Rows
from junkd.models.mail.dictionary import UNK
from junkd.models.mail.tokens import GROUPS


@dataclass(frozen=True, slots=True)
class Row:
    columns: Integers
    """One for each token, UNK included, in the order of the tokens."""
    groups: Integers
    """Each token's place in `GROUPS`."""
    long_text: Integers
    embedding: Floats | None = None

    def spread(self, by_group: Floats) -> Floats:
        """Give each token the value of its group."""
        return by_group.take(self.groups)

    def sums(self, values: Floats) -> Floats:
        """Add up a value of each token for each group."""
        return np.asarray(np.bincount(self.groups, values, len(GROUPS)), np.float64)

    def known(self) -> Integers:
        return np.sort(self.columns[self.columns != UNK])


def presence(rows: list[Row], width: int) -> Rows:
    """A matrix with a 1 for each known token of each row."""
    known = [row.known() for row in rows]
    starts = np.cumsum([0, *map(len, known)], dtype=np.int32)
    ones = np.ones(starts[-1], np.float32)
    return sparse.csr_array((ones, np.concatenate(known), starts), shape=(len(rows), width))
