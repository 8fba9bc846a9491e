"""The kernel SVM as a member, over a message's weighted tokens and its dense facts."""

from contextlib import closing
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from junkd.models.filter.arrays import Arrays, Section, sections
from junkd.models.filter.features import FACTS, Features, Labelled, Row, rates
from junkd.models.filter.members.member import Fitting, Member, Shares, Training, Worth
from junkd.models.inputs import Floats, Integers
from junkd.models.mail.dictionary import UNK
from junkd.models.mail.fields import Field
from junkd.models.mail.tokens import GROUPS, Kind
from junkd.models.rows import Rows
from junkd.models.spool import SpooledRows
from junkd.models.svm import SVM

# The budget, which bounds the time and memory of a score and of a lesson.
MAX_VECTORS = 3_000
_RESERVE = 200
_TOLERANCE = 0.03
_STEPS_A_LESSON = 200

# Tokens in this share of both classes cost most of the time of a product, and add nothing.
_COMMONPLACE_RATE = 0.06
_COMMONPLACE_COUNT = 30
_LENGTHS = np.array([1 if f in (Field.TEXT, Field.ROUTE, Field.SIGNALS) else 0.5 for f in Field])
# In prose, pairs and 4-grams mostly repeat what the words say.
_EMPHASIS = np.array([0.5 if k != Kind.WORD and f <= Field.TEXT else 1 for k, f in GROUPS]).reshape(
    len(Kind), len(Field)
)
# A field of a few tokens stays short, or each of them would outweigh a page of text.
_FIELD_SLACK = 16.0
# The length of one fact, where all tokens together have length 1.
_FACT_LENGTH = np.float32(0.4)


class SvmMember(Member):
    """Scores a vector of tokens, then facts, then the sentence embedding if there is one.

    On such a vector the Gaussian kernel is the product of a Gaussian over the tokens and one over
    the facts. The tokens' weights stay as they were at the build, since the vectors held use them.
    """

    TITLE = "SVM"
    WORTH = (Worth(3.5, 2.5),)

    def __init__(self, svm: SVM, weights: Floats) -> None:
        self._svm = svm
        self._weights = weights

    @classmethod
    def fitting(cls, training: Training) -> Fitting:
        settings, counts = training.settings, training.memory.counts
        C = settings.C / settings.kernel_range()
        svm = SVM(settings.build_kernel(), C, _TOLERANCE, MAX_VECTORS, _RESERVE, _STEPS_A_LESSON)
        weights = _token_weights(counts.of(np.arange(training.width)), counts.class_count_)
        return _SvmFitting(cls(svm, weights), svm, training)

    def learn(self, lesson: Labelled, row: Row) -> None:
        matrix = Rows.single(*self._vector(row), self._svm.n_features_ or 0)
        self._svm.partial_fit(matrix, [lesson.label], [lesson.weight], [lesson.key])

    def unlearn(self, lesson: Labelled) -> None:
        self._svm.unlearn([lesson.key])

    def scores(self, row: Row) -> list[float]:
        return [self._svm.score_row(*self._vector(row))]

    def add_shares(self, row: Row, weights: Floats, shares: Shares) -> None:
        """Each entry of the vector, times the score's slope in it by way of the products xᵢᵀx."""
        present, values = self._vector(row)
        slopes = np.zeros(self._svm.n_features_ or 0)
        slopes[present] = weights[0] * self._svm.slopes(present, values)
        columns = row.features.columns
        shares.tokens += _values(row.features, self._weights.take(columns)) * slopes.take(columns)
        shares.facts += _FACT_LENGTH * row.facts * slopes[len(self._weights) :][: len(FACTS)]

    @property
    def vector_count(self) -> int:
        return len(self._svm.dual_coef_)

    def neighbours(self, row: Row) -> list[tuple[str, bool, float]]:
        cosines = self._svm.cosines(*self._vector(row))
        keys, coefficients = self._svm.support_keys_, self._svm.dual_coef_
        return [
            (str(keys[at]), bool(coefficients[at] > 0), float(cosines[at]))
            for at in np.argsort(-cosines)
        ]

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {"weights": self._weights, **sections(machine=self._svm.to_arrays())}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(SVM.from_arrays(Section(arrays, "machine")), arrays["weights"])

    def _vector(self, row: Row) -> tuple[Integers, Floats]:
        return _vector(row, self._weights.take(row.features.columns), len(self._weights))


class _SvmFitting(Fitting):
    """Gathers the vectors, and then solves for them all."""

    def __init__(self, member: SvmMember, svm: SVM, training: Training) -> None:
        super().__init__(member)
        self._svm, self._training = svm, training
        embedded = sum(map(len, training.lessons.embeddings[:1]))
        self._vectors = SpooledRows(training.width + len(FACTS) + embedded, training.scratch)

    def add(self, lesson: Labelled, row: Row) -> None:
        """Each lesson is weighted without its own label, as a new message will be.

        Otherwise the label would leak into the vector, and leave-one-out scores would flatter.
        """
        weights = _token_weights(row.seen, row.class_sizes)
        self._vectors.append_row(*_vector(row, weights, self._training.width))

    def finish(self) -> tuple[Member, Floats]:
        lessons = self._training.lessons
        labels = [1 if example.junk else -1 for example in lessons.examples]
        keys = [example.key for example in lessons.examples]
        with closing(self._vectors) as vectors:
            return self._member, self._svm.fit_leave_one_out(vectors, labels, lessons.weights, keys)


def _vector(row: Row, weights: Floats, width: int) -> tuple[Integers, Floats]:
    features, dense = row.features, _FACT_LENGTH * row.facts
    if features.embedding is not None:
        dense = np.append(dense, features.embedding)
    present = dense.nonzero()[0]
    known = ((features.columns != UNK) & (weights > 0)).nonzero()[0]
    known = known.take(features.columns.take(known).argsort())
    return (
        np.concatenate([features.columns.take(known), width + present], dtype=np.int32),
        np.concatenate([_values(features, weights).take(known), dense.take(present)]),
    )


def _token_weights(seen: Floats, class_sizes: Floats) -> Floats:
    """Weigh each token by its Naive Bayes log ratio, after Wang and Manning (2012)."""
    good, junk = rates(seen, class_sizes)
    telling = (np.minimum(good, junk) < _COMMONPLACE_RATE) | (seen.sum(0) < _COMMONPLACE_COUNT)
    return np.asarray((1 + np.abs(np.log(junk / good))) * telling)


def _values(features: Features, weights: Floats) -> Floats:
    """A value for each token. Each field gets its own length, so padding one dilutes no other."""
    squares = (features.sums(weights * weights).reshape(_EMPHASIS.shape) * _EMPHASIS**2).sum(0)
    factors = _LENGTHS / np.sqrt(squares + _FIELD_SLACK)
    factors /= np.sqrt(squares @ (factors * factors)) + 1e-12
    if features.embedding is not None:
        factors *= np.sqrt(1 - features.embedding @ features.embedding)
    return weights * features.spread((_EMPHASIS * factors).ravel().astype(np.float32))
