"""What a member of the ensemble must do."""

from abc import ABC, abstractmethod
from array import array
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from junkd.models.filter.arrays import Arrays
from junkd.models.filter.features import FACTS, Labelled, Memory, Row
from junkd.models.filter.lessons import Lessons
from junkd.models.filter.settings import Settings
from junkd.models.inputs import Floats


class Worth(NamedTuple):
    """The log-odds that a unit of a score is usually worth, and how much mailboxes differ in it."""

    mean: float
    spread: float
    relative: bool = True
    """The score has no zero of its own, so it is measured from midway between the classes."""


@dataclass
class Shares:
    """The parts of a score that are due to each token, and to each of `FACTS`."""

    tokens: Floats
    facts: Floats

    @classmethod
    def none(cls, row: Row) -> Self:
        return cls(np.zeros(len(row.features.columns)), np.zeros(len(FACTS)))


@dataclass(frozen=True)
class Training:
    """All that the members are fitted to. The memory holds every lesson."""

    lessons: Lessons
    memory: Memory
    settings: Settings
    progress: Callable[[], None]
    scratch: Path | None
    """Where to spool."""

    @property
    def width(self) -> int:
        return self.memory.counts.n_features_ or 0


class Fitting:
    """Trains a member on one lesson after another, so that one pass serves all the members."""

    def __init__(self, member: "Member") -> None:
        self._member = member
        self._scores = array("d")

    def add(self, lesson: Labelled, row: Row) -> None:
        """`row` is the lesson as a new message would be seen."""
        self._scores.extend(self._member.scores(row))

    def finish(self) -> tuple["Member", Floats]:
        """The member, and the scores that each lesson would get had it been left out."""
        return self._member, np.array(self._scores)


class Member(ABC):
    """A model that gives a message some scores. Most only read the memory, and keep nothing."""

    TITLE: ClassVar[str]
    WORTH: ClassVar[tuple[Worth, ...]]
    """One for each of its scores."""

    @abstractmethod
    def scores(self, row: Row) -> list[float]:
        """Positive for junk."""

    @abstractmethod
    def add_shares(self, row: Row, weights: Floats, shares: Shares) -> None:
        """Share out the weighted sum of the scores, as far as tokens and facts account for it."""

    @classmethod
    def fitting(cls, training: Training) -> Fitting:
        return Fitting(cls())

    def learn(self, lesson: Labelled, row: Row) -> None:  # noqa: B027
        """Take a lesson that is not yet in the memory."""

    def unlearn(self, lesson: Labelled) -> None:  # noqa: B027
        """Take a lesson back."""

    @property
    def vector_count(self) -> int:
        """How many examples a score is computed from."""
        return 0

    def neighbours(self, row: Row) -> list[tuple[str, bool, float]]:
        """The key, label and similarity of the examples that the member keeps, nearest first."""
        return []

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls()
