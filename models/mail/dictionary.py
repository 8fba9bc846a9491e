"""The bounded dictionary, which gives each known token a column and every other one UNK.

It is a hash table with buckets of one cache line, and a token's place in it is its column. So a
whole message is looked up in one numpy call, with no search.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from junkd.models.inputs import Integers, Mask
from junkd.models.mail.tokens import Tokens, distinct

UNK = 0
MAX_TOKENS = 500_000
_BUCKET = 16
_VACANT = np.iinfo(np.uint32).max
# A new table is at most this full. When it reaches the second share, many buckets have no room.
_FIRST_LOAD = 0.6
_LAST_LOAD = 0.85
_LEAST_SPARE = 40_000
_BATCH = 100
_COUNTED_AT_ONCE = 2**20


class Dictionary:
    """The tokens chosen when it was made, and spare columns that new tokens take for good."""

    def __init__(self, table: Tokens, chosen: Integers) -> None:
        self._table = table
        self._chosen = chosen
        self._filled = np.count_nonzero(table != _VACANT, axis=1).astype(np.uint8)
        self.size = 1 + table.size

    @classmethod
    def choose(cls, messages: Sequence[Any], read: Callable[[Any], Tokens] = np.asarray) -> Self:
        """Take every token if there is room; else the commonest, and those of the newest mail.

        `read` gives a message's tokens, so that they need never all be in memory.
        """
        batches = [messages[max(end - _BATCH, 0) : end] for end in range(len(messages), 0, -_BATCH)]

        def newest_first() -> Iterator[Tokens]:
            return (np.concatenate([read(message) for message in batch]) for batch in batches)

        tokens, counts = _counted(newest_first())
        if len(tokens) > MAX_TOKENS:
            wanted = _common_or_recent(tokens, counts, newest_first())
            tokens, counts = wanted, counts[tokens.searchsorted(wanted)]
        buckets = int((len(tokens) + _LEAST_SPARE) / _FIRST_LOAD / _BUCKET) | 1
        table = np.full((buckets, _BUCKET), _VACANT, np.uint32)
        dictionary = cls(table, np.zeros(buckets, np.uint8))
        # The few tokens that find their bucket full should be rare ones.
        dictionary._place(tokens[np.argsort(-counts, kind="stable")])
        dictionary._chosen = dictionary._filled.copy()
        return dictionary

    @property
    def full(self) -> bool:
        return bool(self._filled.sum() > _LAST_LOAD * self.size)

    def columns(self, tokens: Tokens) -> Integers:
        buckets = tokens % len(self._table)
        hits = (self._table.take(buckets, axis=0).ravel() == tokens.repeat(_BUCKET)).nonzero()[0]
        found = hits // _BUCKET
        columns = np.zeros(len(tokens), np.int32)
        columns[found] = (buckets.take(found) - found) * _BUCKET + hits + 1
        return columns

    def admit(self, tokens: Tokens, columns: Integers) -> Integers:
        """Give spare columns, where there are any, to the tokens whose column is UNK."""
        new = columns == UNK
        columns = columns.copy()
        columns[new] = self._place(tokens[new])
        return columns

    def were_chosen(self, columns: Integers) -> Mask:
        """Whether each column has had its token since the dictionary was made."""
        buckets, places = np.divmod(columns - 1, _BUCKET)
        return np.asarray((columns != UNK) & (places < self._chosen[buckets]))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {"table": self._table, "chosen": self._chosen}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        return cls(arrays["table"], arrays["chosen"])

    def _place(self, tokens: Tokens) -> Integers:
        """Put new tokens into their buckets, first come first served, and return their columns."""
        order = np.argsort(tokens % len(self._table), kind="stable")
        buckets = tokens[order] % len(self._table)
        places = self._filled[buckets] + np.arange(len(order)) - buckets.searchsorted(buckets)
        fits = places < _BUCKET
        order, buckets, places = order[fits], buckets[fits], places[fits]
        self._table[buckets, places] = tokens[order]
        np.add.at(self._filled, buckets, np.uint8(1))
        columns = np.zeros(len(tokens), np.int32)
        columns[order] = buckets * _BUCKET + places + 1
        return columns


def _counted(batches: Iterable[Tokens]) -> tuple[Tokens, Integers]:
    """Each token once, sorted, and how often it occurs."""
    tokens, counts = np.zeros(0, np.uint32), np.zeros(0, np.int32)
    for chunk in _joined(batches):
        found = distinct(chunk)
        times = np.diff(chunk.searchsorted(found), append=len(chunk))
        places = tokens.searchsorted(found)
        known = places < len(tokens)
        known[known] = tokens.take(places[known]) == found[known]
        counts[places[known]] += times[known]
        tokens = np.insert(tokens, places[~known], found[~known])
        counts = np.insert(counts, places[~known], times[~known])
    return tokens, counts


def _joined(batches: Iterable[Tokens]) -> Iterator[Tokens]:
    """Each merge copies all that has been counted, so there should be few."""
    waiting = np.zeros(0, np.uint32)
    for batch in batches:
        waiting = np.concatenate([waiting, batch])
        if len(waiting) >= _COUNTED_AT_ONCE:
            yield waiting
            waiting = waiting[:0]
    yield waiting


def _common_or_recent(tokens: Tokens, counts: Integers, newest_first: Iterable[Tokens]) -> Tokens:
    at_least = np.bincount(counts)[::-1].cumsum()[::-1]
    chosen = tokens[counts >= np.count_nonzero(at_least > MAX_TOKENS * 3 // 4)]
    for batch in newest_first:
        wider = distinct(np.concatenate([chosen, batch]))
        if len(wider) > MAX_TOKENS:
            break
        chosen = wider
    return chosen
