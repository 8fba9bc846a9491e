"""Naive Bayes on the words and word pairs present, made to rank well.

Textbook Naive Bayes adds up thousands of correlated votes, so its score mostly measures length.
Here a token's log ratio is muted if both classes use the token, and if it is common: common tokens
come in crowds that say one thing. The score is how well the votes agree, from −1 to 1.

Unknown tokens do not vote, for they would swamp the rest. Their share is a score of its own.
"""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from junkd.models.filter.examples import LEAST_PADDING_WORDS
from junkd.models.filter.members.member import (
    Lesson,
    Member,
    Prior,
    Row,
    TokenCounts,
    Training,
    presence,
    rates,
    stacked,
)
from junkd.models.inputs import Floats, Integers, Rows
from junkd.models.mail.fields import Field
from junkd.models.mail.tokens import GROUPS, Kind

_ENVELOPE = [field for field in Field if field > Field.TEXT]


def _view(fields: list[Field], kinds: tuple[Kind, ...] = (Kind.WORD, Kind.PAIR)) -> list[bool]:
    return [kind in kinds and field in fields for kind, field in GROUPS]


# Each view of the message gives one score.
_VOTING = np.array([_view([Field.SUBJECT]), _view([Field.TEXT]), _view(_ENVELOPE)], np.float64)
_NOVEL = np.array([_view([Field.TEXT], (Kind.WORD,)), _view(_ENVELOPE)], np.float64)
# A few tokens agree by chance, so this many silent ones are added to every view.
_SILENT_TOKENS = 10
_USUAL_NOVELTY = 0.1
_LEAST_PASSAGE = 15.0
_MOST_A_WORD = 3.0


class BayesMember(Member):
    """Votes of the tokens present in the subject, the text and the envelope."""

    TITLE = "Naive Bayes"
    PRIORS = (
        *(Prior(2.2, 0.6), Prior(8.5, 1.2), Prior(1.8, 0.8)),
        *(Prior(2.5, 1.5), Prior(0.0, 2.0), Prior(17.0, 2.0)),
    )

    def __init__(self, counts: TokenCounts) -> None:
        self._counts = counts

    @classmethod
    def fit(cls, training: Training) -> tuple[Self, Floats]:
        scores = []
        for lesson in training.lessons:
            scores.append(_scores(*training.counts_without(lesson), lesson.row))
            training.progress()
        return cls(training.counts), stacked(scores, cls)

    def learn(self, lesson: Lesson) -> None:
        self._counts.partial_fit(self._matrix(lesson), [lesson.label], [lesson.weight])

    def unlearn(self, lesson: Lesson) -> None:
        self._counts.unlearn(self._matrix(lesson), [lesson.label], [lesson.weight])

    def scores(self, row: Row) -> Floats:
        return _scores(self._counts.of(row.columns), self._counts.class_count_, row)

    def shares(self, row: Row, weights: Floats) -> Floats:
        votes = _votes(self._counts.of(row.columns), self._counts.class_count_)
        lengths = _lengths(votes, row, np.bincount(row.groups, minlength=len(GROUPS)))
        return votes * row.spread((weights[: len(_VOTING)] / lengths) @ _VOTING)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return self._counts.to_arrays()

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        return cls(TokenCounts.from_arrays(arrays))

    def _matrix(self, lesson: Lesson) -> Rows:
        return presence([lesson.row], self._counts.n_features_ or 0)


def _scores(counts: Floats, class_sizes: Floats, row: Row) -> Floats:
    """The cosine between each view's votes and a unanimous vote for junk, then the novelties."""
    votes = _votes(counts, class_sizes)
    sizes = np.bincount(row.groups, minlength=len(GROUPS))
    novel = row.sums(counts[0] + counts[1] == 0) - _USUAL_NOVELTY * sizes
    agreement = _VOTING @ row.sums(votes) / _lengths(votes, row, sizes)
    novelty = _NOVEL @ novel / (_NOVEL @ sizes + _SILENT_TOKENS)
    return np.hstack(
        [agreement, novelty, _passage(counts, class_sizes, row.long_text, agreement[1])]
    )


def _passage(counts: Floats, class_sizes: Floats, words: Integers, whole: float) -> float:
    """How much more the most junk-like passage agrees on junk than the padded whole does."""
    if not len(words):
        return 0.0
    good, junk = rates(counts[:, words], class_sizes)
    # The stretch with the highest sum ends where the running sum is farthest above its low.
    running = np.append(0, np.log(junk / good).clip(-_MOST_A_WORD, _MOST_A_WORD).cumsum())
    end = (running - np.minimum.accumulate(running)).argmax()
    start = running[: end + 1].argmin()
    padding = len(words) - (end - start)
    if running[end] - running[start] < _LEAST_PASSAGE or padding < LEAST_PADDING_WORDS:
        return 0.0
    votes = _votes(counts[:, np.unique(words[start:end])], class_sizes)
    alone = votes.sum() / np.sqrt((len(votes) + _SILENT_TOKENS) * (votes @ votes + 1))
    return max(float(alone - whole), 0.0)


def _votes(counts: Floats, class_sizes: Floats) -> Floats:
    good, junk = rates(counts, class_sizes)
    one_sidedness = np.square(np.square((junk - good) / (junk + good)))
    votes: Floats = np.log(junk / good) * one_sidedness / np.sqrt(counts[0] + counts[1] + 1)
    return votes


def _lengths(votes: Floats, row: Row, sizes: Integers) -> Floats:
    voters = _VOTING @ sizes + _SILENT_TOKENS
    lengths: Floats = np.sqrt(voters * (_VOTING @ row.sums(votes * votes) + 1))
    return lengths
