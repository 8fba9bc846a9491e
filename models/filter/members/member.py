"""What a member of the ensemble must do."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from junkd.models.filter.members.counts import TokenCounts
from junkd.models.filter.members.rows import Row, presence
from junkd.models.filter.settings import Settings
from junkd.models.inputs import Floats

_COUNTED_TOGETHER = 1_000


class Prior(NamedTuple):
    """The log-odds that a unit of a score is worth, until the user's mail says more."""

    mean: float
    spread: float


@dataclass(frozen=True, slots=True)
class Lesson:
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
