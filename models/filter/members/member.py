"""What a member of the ensemble must do."""

# ruff: noqa: B027 - most members need only some of the methods

from abc import ABC, abstractmethod
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from junkd.models.filter.arrays import Arrays
from junkd.models.filter.memory import Labelled, Memory, Row
from junkd.models.filter.settings import Settings
from junkd.models.inputs import Floats


class Worth(NamedTuple):
    """The log-odds that a unit of a score is usually worth, and how much mailboxes differ in it."""

    mean: float
    spread: float
    hearsay: bool = False
    """It comes from other senders' mail, so it counts only as far as witnesses bear it out."""
    centred: bool = False
    """It has no zero of its own, so it is measured from midway between the classes."""


WORTHLESS = Worth(0.0, 1e-6)


class Shares(NamedTuple):
    """The parts of a score that are due to each token, and to each of `DENSE`."""

    tokens: Floats
    dense: Floats


@dataclass(frozen=True)
class Training:
    """All that the members are fitted to. The memory holds every example."""

    examples: Sequence[Labelled]
    memory: Memory
    settings: Settings
    scratch: Path | None
    """Where to spool."""


class Member(ABC):
    """A model that gives a message some scores. It is fitted by `start`, `study` and `finish`."""

    TITLE: ClassVar[str]
    WORTH: ClassVar[tuple[Worth, ...]]
    """One for each of its scores."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._held_out = array("f")

    @abstractmethod
    def scores(self, row: Row) -> list[float]:
        """Positive for junk."""

    def add_shares(self, row: Row, weights: Floats, shares: Shares) -> None:
        """Share out the weighted sum of the scores, as far as tokens and signals account for it."""

    def start(self, training: Training) -> None:
        """Prepare for a pass over the examples, which serves all the members at once."""

    def study(self, example: Labelled, row: Row) -> None:
        self._held_out.extend(self.scores(row))

    def finish(self) -> Floats:
        """The scores that each example would get had it been left out."""
        scores, self._held_out = np.array(self._held_out), array("f")
        return scores

    def learn(self, example: Labelled, row: Row) -> None:
        """Take in an example that the memory does not hold yet."""

    def unlearn(self, example: Labelled, row: Row) -> None:
        """Take an example back."""

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {}

    def load(self, arrays: Arrays) -> None:
        """Undo `to_arrays`."""
