"""The Naive Bayes members: the multinomial, its tokens' agreement, and Bernoulli to compare."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from junkd.models.bayes import BernoulliNB
from junkd.models.filter.arrays import Arrays
from junkd.models.filter.examples import LEAST_PADDING_WORDS
from junkd.models.filter.features import Features, Labelled, Row, rates
from junkd.models.filter.members.member import Fitting, Member, Shares, Training, Worth
from junkd.models.inputs import Floats
from junkd.models.mail.dictionary import UNK
from junkd.models.mail.fields import Field
from junkd.models.mail.tokens import GROUPS, TEXT_WORDS, Kind

_VIEWS = ([Field.SUBJECT], [Field.TEXT], [field for field in Field if field > Field.TEXT])
_VOTING = np.array(
    [[k is not Kind.GRAM and f in view for k, f in GROUPS] for view in _VIEWS], float
)
# A few tokens agree by chance, so every mean is taken as if this many silent ones were added.
_SILENT_TOKENS = 10
# A passage counts in full when the log ratios of its different words, each clipped to the second
# number, add up to the first. Without that, long good mail was filed for a few repeated words.
_FULL_PASSAGE = 30.0
_MOST_A_WORD = 3.0


class MultinomialMember(Member):
    """The multinomial's log-likelihood ratio per token. The sum itself mostly measures length."""

    TITLE = "multinomial Naive Bayes"
    WORTH = (Worth(0.3, 1.5),)

    def scores(self, row: Row) -> list[float]:
        return [float(row.log_ratios @ _frequencies(row.features))]

    def add_shares(self, row: Row, weights: Floats, shares: Shares) -> None:
        shares.tokens += weights[0] * row.log_ratios * _frequencies(row.features)


def _frequencies(features: Features) -> Floats:
    return np.asarray(features.repeats / (features.repeats.sum() + _SILENT_TOKENS))


class AgreementMember(Member):
    """How well the tokens' log ratios agree, from −1 to 1, in subject, text and envelope.

    A token is muted if both classes use it, and if it is common, since common tokens come in
    crowds that say one thing. Two more scores are the share of new words in the text, and how
    much more a padded text's worst passage agrees on junk than the whole does.
    """

    TITLE = "Naive Bayes"
    WORTH = (Worth(2.0, 2.0), Worth(7.0, 3.5), Worth(2.0, 2.5), Worth(2.0, 4.5), Worth(17.0, 3.0))

    def scores(self, row: Row) -> list[float]:
        features, votes = row.features, _votes(row.seen, row.class_sizes)
        subject, text, envelope = _VOTING @ features.sums(votes) / _lengths(votes, features)
        new_words = features.sums(row.seen[0] + row.seen[1] == 0)[TEXT_WORDS]
        novelty = new_words / (features.group_sizes[TEXT_WORDS] + _SILENT_TOKENS)
        return [subject, text, envelope, novelty, _passage(row, votes, text)]

    def add_shares(self, row: Row, weights: Floats, shares: Shares) -> None:
        votes = _votes(row.seen, row.class_sizes)
        by_view = weights[: len(_VOTING)] / _lengths(votes, row.features)
        shares.tokens += votes * row.features.spread(by_view @ _VOTING)


def _votes(seen: Floats, class_sizes: Floats) -> Floats:
    good, junk = rates(seen, class_sizes)
    one_sidedness = np.square(np.square((junk - good) / (junk + good)))
    votes: Floats = np.log(junk / good) * one_sidedness / np.sqrt(seen[0] + seen[1] + 1)
    return votes


def _lengths(votes: Floats, features: Features) -> Floats:
    """What turns a view's sum into the cosine between its votes and a unanimous vote for junk."""
    voters = _VOTING @ features.group_sizes + _SILENT_TOKENS
    lengths: Floats = np.sqrt(voters * (_VOTING @ features.sums(votes * votes) + 1))
    return lengths


def _passage(row: Row, votes: Floats, whole: float) -> float:
    words = row.features.long_text
    if not len(words):
        return 0.0
    good, junk = rates(row.seen.take(words, axis=1), row.class_sizes)
    # The stretch with the highest sum ends where the running sum is farthest above its low.
    ratios = np.log(junk / good).clip(-_MOST_A_WORD, _MOST_A_WORD)
    running = np.concatenate(([0.0], ratios.cumsum()))
    end = (running - np.minimum.accumulate(running)).argmax()
    start = running[: end + 1].argmin()
    if len(words) - (end - start) < LEAST_PADDING_WORDS:
        return 0.0
    different, firsts = np.unique(words[start:end], return_index=True)
    strength = min(max(float(ratios[start:end].take(firsts).sum()) / _FULL_PASSAGE, 0), 1)
    votes = votes.take(different)
    alone = votes.sum() / np.sqrt((len(votes) + _SILENT_TOKENS) * (votes @ votes + 1))
    return strength**2 * max(float(alone - whole), 0.0)


class _FittingInOrder(Fitting):
    """Each lesson is scored by the ones before it, which needs no unlearning."""

    def add(self, lesson: Labelled, row: Row) -> None:
        super().add(lesson, row)
        self._member.learn(lesson, row)


class BernoulliMember(Member):
    """The library's Bernoulli model, for `evaluate --model bernoulli`."""

    TITLE = "Bernoulli Naive Bayes"
    WORTH = (Worth(0.3, 0.1),)

    def __init__(self, model: BernoulliNB) -> None:
        self._model = model

    @classmethod
    def fitting(cls, training: Training) -> Fitting:
        model = BernoulliNB(smoothing=0.1).fit(np.zeros((0, training.width)), [])
        return _FittingInOrder(cls(model))

    def learn(self, lesson: Labelled, row: Row) -> None:
        matrix = lesson.features.matrix(self._model.n_features_ or 0)
        self._model.partial_fit(matrix, [lesson.label], [lesson.weight])

    def unlearn(self, lesson: Labelled) -> None:
        matrix = lesson.features.matrix(self._model.n_features_ or 0)
        self._model.unlearn(matrix, [lesson.label], [lesson.weight])

    def scores(self, row: Row) -> list[float]:
        columns = row.features.columns
        known = columns[columns != UNK]
        return [self._model.score_row(known, np.ones(len(known))) / np.sqrt(len(columns) + 1)]

    def add_shares(self, row: Row, weights: Floats, shares: Shares) -> None:
        columns = row.features.columns
        shares.tokens += self._model.log_ratios(columns) * weights[0] / np.sqrt(len(columns) + 1)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return self._model.to_arrays()

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(BernoulliNB.from_arrays(arrays))
