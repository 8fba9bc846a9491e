"""A message as numbers, and what the examples learned so far say of those numbers."""

import copy
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from junkd.models import world
from junkd.models.bayes import MultinomialNB
from junkd.models.filter.examples import Mail
from junkd.models.filter.history import HISTORY, History, Provenance
from junkd.models.inputs import Floats, Integers
from junkd.models.mail.dictionary import UNK
from junkd.models.mail.tokens import TEXT_WORDS, group_sizes
from junkd.models.rows import Rows

FACTS = (*world.SIGNALS, *HISTORY)
"""The names of the dense features."""

_RATE_SMOOTHING = 0.1


@dataclass(slots=True)
class Features:
    """The little that is kept of a message while a model is built."""

    columns: Integers
    """Each token's column in the dictionary, or UNK, in the order of the tokens."""
    repeats: Integers
    """How often each token counts."""
    group_sizes: Integers
    """How many tokens each of `GROUPS` has."""
    long_text: Integers
    signals: dict[str, float]
    provenance: Provenance
    embedding: Floats | None = None

    @classmethod
    def of(cls, mail: Mail, columns: Integers) -> Self:
        sizes = group_sizes(mail.tokens)
        return cls(
            columns, mail.tokenized.repeats, sizes, mail.long_text, mail.signals, mail.provenance
        )

    @property
    def word_places(self) -> Integers:
        """The places of the text's different words among the tokens."""
        start = int(self.group_sizes[:TEXT_WORDS].sum())
        return np.arange(start, start + int(self.group_sizes[TEXT_WORDS]))

    def spread(self, by_group: Floats) -> Floats:
        """Give each token the value of its group."""
        return by_group.repeat(self.group_sizes)

    def sums(self, values: Floats) -> Floats:
        """Add up a value of each token for each group."""
        starts = self.group_sizes.cumsum() - self.group_sizes
        padded = np.zeros(len(values) + 1, np.float32)
        padded[:-1] = values
        return np.asarray(np.add.reduceat(padded, starts) * (self.group_sizes > 0))

    def matrix(self, width: int) -> Rows:
        """The counts of the tokens that have a column, as one sparse row."""
        order = self.columns.argsort()[np.count_nonzero(self.columns == UNK) :]
        counts = self.repeats.take(order).astype(np.float32)
        return Rows.single(self.columns.take(order), counts, width)


@dataclass(frozen=True, slots=True)
class Labelled:
    """An example as the members take it."""

    key: str
    features: Features
    junk: bool
    weight: float

    @property
    def label(self) -> int:
        return 1 if self.junk else -1


class TokenCounts(MultinomialNB):
    """The library's multinomial Naive Bayes, opened up so that an example can be left out."""

    # Half the memory. Weights are quarters, and 20,000 examples fill a 25th of the range.
    _ONE = 2**8
    _COUNT = np.int32

    @classmethod
    def counting(cls, lessons: Iterable[Labelled], width: int) -> Self:
        """The same as `partial_fit` on each lesson, but the totals are taken only once."""
        counts = cls(smoothing=1.0, unknown="unk")
        counts._reset(width)
        for lesson in lessons:
            features, unit = lesson.features, np.int32(lesson.weight * cls._ONE)
            counts._counts[:, int(lesson.junk)][features.columns] += features.repeats * unit
            counts._class_counts[int(lesson.junk)] += unit
        counts._counts[UNK] = 0
        counts._tally(counts._counts, 1)
        return counts

    def of(self, columns: Integers) -> Floats:
        """Each token's weighted count in good mail (first row) and in junk (second row)."""
        unit = np.float32(1 / self._ONE)
        return self._counts.take(columns, axis=0).T.astype(np.float32, order="C") * unit

    def log_ratios_without(self, lesson: Labelled) -> Floats:
        """`log_ratios` of a lesson's tokens, had it not been learned."""
        features = lesson.features
        before = self._counts.take(features.columns, axis=0)
        after = before.copy()
        own = features.repeats * (features.columns != UNK) * np.int32(lesson.weight * self._ONE)
        after[:, int(lesson.junk)] -= own
        without = copy.copy(self)
        without._word_totals, without._unk_counts = self._word_totals + 0, self._unk_counts + 0
        without._tally(before, -1)
        without._tally(after, 1)
        return without._word_ratios(after)


@dataclass(frozen=True)
class Memory:
    """All that has been counted: tokens, and the names in the history."""

    counts: TokenCounts
    history: History

    @classmethod
    def of(cls, lessons: Iterable[Labelled], width: int, progress: Callable[[], None]) -> Self:
        history = History()

        def noted() -> Iterator[Labelled]:
            for lesson in lessons:
                history.add(lesson.features.provenance, lesson.junk, lesson.weight)
                yield lesson
                progress()

        return cls(TokenCounts.counting(noted(), width), history)

    def add(self, lesson: Labelled) -> None:
        matrix = lesson.features.matrix(self.counts.n_features_ or 0)
        self.counts.partial_fit(matrix, [lesson.label], [lesson.weight])
        self.history.add(lesson.features.provenance, lesson.junk, lesson.weight)

    def remove(self, lesson: Labelled) -> None:
        matrix = lesson.features.matrix(self.counts.n_features_ or 0)
        self.counts.unlearn(matrix, [lesson.label], [lesson.weight])
        self.history.add(lesson.features.provenance, lesson.junk, -lesson.weight)


class Row:
    """A message seen against the memory. One that is in it is seen without its own lesson."""

    def __init__(
        self, features: Features, memory: Memory, left_out: Labelled | None = None
    ) -> None:
        self.features = features
        self._memory = memory
        self.left_out = left_out
        self._own = [0.0, 0.0]
        if left_out:
            self._own[left_out.junk] = left_out.weight

    @cached_property
    def class_sizes(self) -> Floats:
        return self._memory.counts.class_count_ - self._own

    @cached_property
    def seen(self) -> Floats:
        """Each token's count in good mail (first row) and in junk (second row)."""
        seen = self._memory.counts.of(self.features.columns)
        if self.left_out:
            own = seen[int(self.left_out.junk)]
            np.maximum(own - self.features.repeats * np.float32(self.left_out.weight), 0, out=own)
        return seen

    @cached_property
    def log_ratios(self) -> Floats:
        """What one occurrence of each token adds to the multinomial's log-odds."""
        if self.left_out:
            return self._memory.counts.log_ratios_without(self.left_out)
        return self._memory.counts.log_ratios(self.features.columns)

    @cached_property
    def history(self) -> list[float]:
        return self._memory.history.of(self.features.provenance, *self._own)

    @property
    def facts(self) -> Floats:
        """The value of each of `FACTS`."""
        signals = self.features.signals
        return np.array([*(signals.get(n, 0) for n in world.SIGNALS), *self.history], np.float32)


def rates(counts: Floats, class_sizes: Floats) -> tuple[Floats, Floats]:
    """How often a token occurs in a good message and in a junk one, smoothed.

    Both get the same addition, set by the smaller class. So a token that ten good messages lack
    is no evidence for junk, unless it is so common in junk that ten messages should have shown it.
    """
    good, junk = (1 / (size + 1) for size in class_sizes.tolist())
    added = _RATE_SMOOTHING * max(good, junk)
    return counts[0] * good + added, counts[1] * junk + added
