"""The two textbook event models as members, for comparison with the filter's own."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from junkd.models.bayes import BernoulliNB, MultinomialNB
from junkd.models.filter.members.member import (
    Lesson,
    Member,
    Prior,
    Row,
    Training,
    presence,
    stacked,
)
from junkd.models.inputs import Floats, Rows
from junkd.models.mail.dictionary import UNK

_SMOOTHING = 0.1


class _TextbookMember(Member):
    """A Naive Bayes model of the library, unchanged."""

    PRIORS = (Prior(0.3, 0.1),)
    MODEL: ClassVar[type[MultinomialNB | BernoulliNB]]

    def __init__(self, model: MultinomialNB | BernoulliNB) -> None:
        self._model = model

    @classmethod
    def fit(cls, training: Training) -> tuple[Self, Floats]:
        """Each lesson is scored by the ones before it, which needs no unlearning."""
        member = cls(cls.MODEL(_SMOOTHING).fit(np.zeros((0, training.width)), []))
        scores = []
        for lesson in training.lessons:
            scores.append(member.scores(lesson.row))
            member.learn(lesson)
            training.progress()
        return member, stacked(scores, cls)

    def learn(self, lesson: Lesson) -> None:
        self._model.partial_fit(self._matrix(lesson), [lesson.label], [lesson.weight])

    def unlearn(self, lesson: Lesson) -> None:
        self._model.unlearn(self._matrix(lesson), [lesson.label], [lesson.weight])

    def scores(self, row: Row) -> Floats:
        known = row.known()
        return np.array([self._model.score_row(known, np.ones(len(known))) / _scale(row)])

    def shares(self, row: Row, weights: Floats) -> Floats:
        ratios = self._model.log_ratios(row.columns) * (row.columns != UNK)
        return np.asarray(ratios * weights[0] / _scale(row))

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return self._model.to_arrays()

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        return cls(cls.MODEL.from_arrays(arrays))

    def _matrix(self, lesson: Lesson) -> Rows:
        return presence([lesson.row], self._model.n_features_ or 0)


class MultinomialMember(_TextbookMember):
    """The multinomial event model."""

    TITLE = "multinomial Naive Bayes"
    MODEL = MultinomialNB


class BernoulliMember(_TextbookMember):
    """The multivariate Bernoulli event model."""

    TITLE = "Bernoulli Naive Bayes"
    MODEL = BernoulliNB


def _scale(row: Row) -> float:
    return float(np.sqrt(len(row.columns) + 1))
