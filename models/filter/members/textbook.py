"""The library's two Naive Bayes models as they come, for `evaluate --model` to compare."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from junkd.models.bayes import BernoulliNB, MultinomialNB
from junkd.models.filter.arrays import Arrays
from junkd.models.filter.members.member import Member, Training, Worth
from junkd.models.filter.memory import Labelled, Row


class MultinomialMember(Member):
    """The log-odds over the root of the length. An example is scored by those before it."""

    TITLE = "multinomial Naive Bayes"
    WORTH = (Worth(0.3, 0.1, centred=True),)
    MODEL: ClassVar[type[MultinomialNB | BernoulliNB]] = MultinomialNB

    def start(self, training: Training) -> None:
        self._model = self.MODEL(0.1).fit(np.zeros((0, training.memory.dictionary.size)), [])

    def study(self, example: Labelled, row: Row) -> None:
        super().study(example, row)
        self.learn(example, row)

    def scores(self, row: Row) -> list[float]:
        log_odds = self._model.score_row(row.columns, row.features.repeats)
        return [log_odds / (len(row.columns) + 1) ** 0.5]

    def learn(self, example: Labelled, row: Row) -> None:
        matrix = row.memory.matrix(example, row.columns)
        self._model.partial_fit(matrix, [example.label], [example.weight])

    def unlearn(self, example: Labelled, row: Row) -> None:
        matrix = row.memory.matrix(example, row.columns)
        self._model.unlearn(matrix, [example.label], [example.weight])

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return self._model.to_arrays()

    def load(self, arrays: Arrays) -> None:
        self._model = self.MODEL.from_arrays(arrays)


class BernoulliMember(MultinomialMember):
    """The same, with absent words voting too."""

    TITLE = "Bernoulli Naive Bayes"
    MODEL = BernoulliNB
