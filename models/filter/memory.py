"""All that has been counted of the examples, and a message as it is seen against those counts."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from junkd.models import world
from junkd.models.bayes import MultinomialNB
from junkd.models.filter.arrays import Arrays, Section, sections
from junkd.models.filter.mail import Features
from junkd.models.filter.provenance import HISTORY, History
from junkd.models.inputs import Floats, Integers
from junkd.models.mail.dictionary import UNK, Dictionary
from junkd.models.mail.tokens import TEXT_WORDS, group_bounds
from junkd.models.rows import Rows

DENSE = (*world.SIGNALS, *HISTORY)
"""The names of the values that every message has."""

_SMOOTHING = 0.1


class Labelled(NamedTuple):
    """An example as the members take it."""

    key: str
    features: Features
    junk: bool
    weight: float

    @property
    def label(self) -> int:
        return 1 if self.junk else -1


@dataclass(frozen=True)
class Memory:
    """The multinomial's counts of tokens, and the history of names."""

    dictionary: Dictionary
    counts: MultinomialNB
    history: History

    @classmethod
    def empty(cls, dictionary: Dictionary) -> Self:
        counts = MultinomialNB(unknown="unk", compact=True).fit(np.zeros((0, dictionary.size)), [])
        return cls(dictionary, counts, History())

    def add(self, example: Labelled, columns: Integers) -> None:
        self.counts.partial_fit(self.matrix(example, columns), [example.label], [example.weight])
        self.history.add(example.features.provenance, example.junk, example.weight)

    def remove(self, example: Labelled, columns: Integers) -> None:
        self.counts.unlearn(self.matrix(example, columns), [example.label], [example.weight])
        self.history.add(example.features.provenance, example.junk, -example.weight)

    def matrix(self, example: Labelled, columns: Integers) -> Rows:
        """The counts of the tokens that have a column, as one sparse row."""
        order = columns.argsort()[np.count_nonzero(columns == UNK) :]
        repeats = example.features.repeats.take(order).astype(np.float32)
        return Rows.single(columns.take(order), repeats, self.dictionary.size)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return sections(**{name: part.to_arrays() for name, part in vars(self).items()})

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(
            Dictionary.from_arrays(Section(arrays, "dictionary")),
            MultinomialNB.from_arrays(Section(arrays, "counts")),
            History.from_arrays(Section(arrays, "history")),
        )


class Row:
    """A message seen against the memory. An example is seen without its own lesson."""

    def __init__(self, features: Features, memory: Memory, own: Labelled | None = None) -> None:
        self.features, self.memory, self.own = features, memory, own
        self.columns = memory.dictionary.columns(features.tokens)
        self.class_sizes = memory.counts.class_count_
        self.seen = memory.counts.counts_of(self.columns)
        """Each token's count in good mail (first row) and in junk (second row)."""
        own_weights = [0.0, 0.0]
        if own:
            own_weights[own.junk] = own.weight
            self.class_sizes = self.class_sizes - own_weights
            counts = self.seen[int(own.junk)]
            np.maximum(counts - features.repeats * np.float32(own.weight), 0, out=counts)
        self.rates = rates(self.seen, self.class_sizes)
        self.ratios: Floats = np.log(self.rates[1] / self.rates[0])
        """What each token says for junk."""
        self.history = memory.history.of(features.provenance, *own_weights)
        self._bounds = group_bounds(features.tokens)
        self.group_sizes: Integers = self._bounds[1:] - self._bounds[:-1]
        self.words = slice(*self._bounds[TEXT_WORDS : TEXT_WORDS + 2])
        """The places of the text's words among the tokens."""

    @cached_property
    def dense(self) -> Floats:
        signals = self.features.signals
        return np.array([*(signals.get(n, 0) for n in world.SIGNALS), *self.history], np.float32)

    def spread(self, by_group: Floats) -> Floats:
        """Give each token the value of its group."""
        return by_group.repeat(self.group_sizes)

    def sums(self, values: Floats) -> Floats:
        """Add up a value of each token for each group."""
        padded = np.zeros(len(values) + 1, np.float32)
        padded[:-1] = values
        return np.asarray(np.add.reduceat(padded, self._bounds[:-1]) * (self.group_sizes > 0))


def rates(counts: Floats, class_sizes: Floats) -> Floats:
    """How often each token occurs in a good message (first row) and in a junk one, smoothed.

    Both get the same addition, set by the smaller class. So a token that ten good messages lack
    is no evidence for junk, unless it is so common in junk that ten messages should have shown it.
    """
    per_message = (1 / (class_sizes + 1)).astype(np.float32)
    smoothed: Floats = counts * per_message[:, None] + _SMOOTHING * max(per_message.tolist())
    return smoothed
