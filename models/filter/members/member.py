"""What a member of the ensemble must do, and the rows and counts that it is given."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from junkd.models.bayes import MultinomialNB
from junkd.models.filter.settings import Settings
from junkd.models.inputs import Floats, Integers, Rows
from junkd.models.mail.dictionary import UNK
from junkd.models.mail.tokens import GROUPS


@dataclass(frozen=True, slots=True)
class Row:
    """A message in the columns of one generation's dictionary."""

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


_SMOOTHING = 0.1


class TokenCounts(MultinomialNB):
    """The library's exact, reversible counts, opened up for the filter's own way of scoring."""

    @classmethod
    def empty(cls, width: int) -> Self:
        counts = cls()
        counts._reset(width)
        return counts

    def of(self, columns: Integers) -> Floats:
        """The weight of good mail (first row) and of junk (second row) that holds each token."""
        unit = np.float32(2.0**-30)
        return self._counts.take(columns, axis=0).T.astype(np.float32, order="C") * unit


def rates(counts: Floats, class_sizes: Floats) -> tuple[Floats, Floats]:
    """P(token | good) and P(token | junk), smoothed.

    Both get the same addition, set by the smaller class. So a token that ten good messages lack
    is no evidence for junk, unless it is so common in junk that ten messages should have shown it.
    """
    good, junk = (1 / (size + 1) for size in class_sizes.tolist())
    added = _SMOOTHING * max(good, junk)
    return counts[0] * good + added, counts[1] * junk + added


_COUNTED_TOGETHER = 1_000


class Prior(NamedTuple):
    """The log-odds that a unit of a score is worth, until the user's mail says more."""

    mean: float
    spread: float


@dataclass(frozen=True, slots=True)
class Lesson:
    """An example as the members take it."""

    key: str
    row: Row
    junk: bool
    weight: float

    @property
    def label(self) -> int:
        return 1 if self.junk else -1


@dataclass(frozen=True)
class Training:
    """All that a generation is built from."""

    lessons: list[Lesson]
    width: int
    settings: Settings
    progress: Callable[[], None]

    @cached_property
    def counts(self) -> TokenCounts:
        counts = TokenCounts.empty(self.width)
        for start in range(0, len(self.lessons), _COUNTED_TOGETHER):
            some = self.lessons[start : start + _COUNTED_TOGETHER]
            rows = presence([lesson.row for lesson in some], self.width)
            counts.partial_fit(rows, [x.label for x in some], [x.weight for x in some])
            self.progress()
        return counts

    def counts_without(self, lesson: Lesson) -> tuple[Floats, Floats]:
        """The counts of a lesson's tokens, and the class sizes, had it been left out."""
        counts, sizes = self.counts.of(lesson.row.columns), self.counts.class_count_
        own = counts[int(lesson.junk)]
        np.maximum(own - np.float32(lesson.weight), 0, out=own)
        sizes[int(lesson.junk)] -= lesson.weight
        return counts, sizes


class Member(ABC):
    """A model that gives a message one or more scores."""

    TITLE: ClassVar[str]
    PRIORS: ClassVar[tuple[Prior, ...]]
    """One for each of its scores."""

    @classmethod
    @abstractmethod
    def fit(cls, training: Training) -> tuple[Self, Floats]:
        """Learn every lesson, and give each the scores that it would get had it been left out."""

    @abstractmethod
    def learn(self, lesson: Lesson) -> None: ...

    @abstractmethod
    def unlearn(self, lesson: Lesson) -> None: ...

    @abstractmethod
    def scores(self, row: Row) -> Floats:
        """As many as `PRIORS` has; positive for junk."""

    @abstractmethod
    def shares(self, row: Row, weights: Floats) -> Floats:
        """Each token's share in the weighted sum of the scores."""

    @property
    def vector_count(self) -> int:
        """How many examples a score is computed from."""
        return 0

    def neighbours(self, row: Row) -> list[tuple[str, bool, float]]:
        """The key, label and similarity of the examples that the member keeps, nearest first."""
        return []

    @abstractmethod
    def to_arrays(self) -> dict[str, NDArray[Any]]: ...

    @classmethod
    @abstractmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self: ...


def stacked(scores: list[Floats], member: type[Member]) -> Floats:
    return np.array(scores, dtype=np.float64).reshape(len(scores), len(member.PRIORS))
