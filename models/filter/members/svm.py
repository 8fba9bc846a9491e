"""The kernel SVM as a member: token weights frozen for a generation, and a budget of vectors."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from junkd.models.filter.arrays import Section, sections
from junkd.models.filter.members.member import Lesson, Member, Prior, Row, Training, rates
from junkd.models.inputs import Floats, Integers, Rows
from junkd.models.mail.dictionary import UNK
from junkd.models.mail.fields import Field
from junkd.models.mail.tokens import GROUPS, Kind
from junkd.models.svm import SVM

MAX_VECTORS = 3_000
_RESERVE = 200
_TOLERANCE = 0.03
_STEPS_A_LESSON = 200

_LEAST_WEIGHT = 0.6
_UNSEEN_WEIGHT = 1.0
_HALF_BELIEVED_AT = 0.5
# Tokens in this share of both classes cost most of the time of a product, and add nothing.
_COMMONPLACE_RATE = 0.06
_COMMONPLACE_COUNT = 30
_FIELD_LENGTHS = {
    Field.SUBJECT: 0.5,
    Field.TEXT: 1.0,
    Field.SENDER: 0.7,
    Field.ROUTE: 1.0,
    Field.MAILER: 0.6,
    Field.LINKS: 0.4,
    Field.MARKUP: 0.35,
    Field.SIGNALS: 0.5,
}
_LENGTHS = np.array([_FIELD_LENGTHS[field] for field in Field], np.float32)
# In prose, pairs and 4-grams mostly repeat what the words say.
_PROSE_EMPHASIS = {Kind.WORD: 1.0, Kind.PAIR: 0.5, Kind.GRAM: 0.6}
_EMPHASIS = np.array(
    [_PROSE_EMPHASIS[kind] if field <= Field.TEXT else 1 for kind, field in GROUPS], np.float32
).reshape(len(Kind), len(Field))
# A field of a few tokens stays short, or each of them would outweigh a page of text.
_FIELD_SLACK = 16.0


class SvmMember(Member):
    """The SVM over unit vectors of weighted tokens."""

    TITLE = "SVM"
    PRIORS = (Prior(5.0, 0.8),)

    def __init__(self, svm: SVM, weights: Floats) -> None:
        self._svm = svm
        self._weights = weights

    @classmethod
    def fit(cls, training: Training) -> tuple[Self, Floats]:
        settings, lessons, counts = training.settings, training.lessons, training.counts
        C = settings.C / settings.kernel_range()
        svm = SVM(settings.build_kernel(), C, _TOLERANCE, MAX_VECTORS, _RESERVE, _STEPS_A_LESSON)
        member = cls(svm, token_weights(counts.of(np.arange(training.width)), counts.class_count_))
        scores = svm.fit_leave_one_out(
            _training_matrix(training),
            [lesson.label for lesson in lessons],
            [lesson.weight for lesson in lessons],
            [lesson.key for lesson in lessons],
        )
        return member, scores[:, None]

    def learn(self, lesson: Lesson) -> None:
        columns, values = self._vector(lesson.row)
        starts = np.array([0, len(columns)], np.int32)
        matrix = sparse.csr_array((values, columns, starts), shape=(1, self._svm.n_features_ or 0))
        self._svm.partial_fit(matrix, [lesson.label], [lesson.weight], [lesson.key])

    def unlearn(self, lesson: Lesson) -> None:
        self._svm.unlearn([lesson.key])

    def scores(self, row: Row) -> Floats:
        return np.array([self._svm.score_row(*self._vector(row))])

    def shares(self, row: Row, weights: Floats) -> Floats:
        """What K(xᵢ, x) gains from xᵢᵀx is shared among the tokens that make up that product."""
        vectors, products = self._products(row)
        kernel: Any = self._svm.kernel
        one = np.ones(1)
        gains = kernel.from_products(products, one, one) - kernel.from_products(0 * one, one, one)
        pull = (self._svm.dual_coef_ * gains / np.maximum(products, 1e-9)) @ vectors
        values = unit_values(row, self._weights.take(row.columns)) * _token_share(row)
        return np.asarray(weights[0] * values * pull.take(row.columns))

    @property
    def vector_count(self) -> int:
        return len(self._svm.dual_coef_)

    def neighbours(self, row: Row) -> list[tuple[str, bool, float]]:
        _, products = self._products(row)
        keys, coefficients = self._svm.support_keys_, self._svm.dual_coef_
        return [
            (str(keys[at]), bool(coefficients[at] > 0), float(products[at]))
            for at in np.argsort(-products)
        ]

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {"weights": self._weights, **sections(machine=self._svm.to_arrays())}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        return cls(SVM.from_arrays(Section(arrays, "machine")), arrays["weights"])

    def _vector(self, row: Row) -> tuple[Integers, Floats]:
        return _vector(row, self._weights.take(row.columns), len(self._weights))

    def _products(self, row: Row) -> tuple[Rows, Floats]:
        vectors = self._svm.support_vectors_
        columns, values = self._vector(row)
        return vectors, vectors[:, columns] @ values.astype(np.float64)


def _vector(row: Row, weights: Floats, width: int) -> tuple[Integers, Floats]:
    """The known tokens in the order of their columns, then the embedding, if there is one."""
    known = ((row.columns != UNK) & (weights > 0)).nonzero()[0]
    known = known.take(row.columns.take(known).argsort())
    columns, values = row.columns.take(known), unit_values(row, weights).take(known)
    if row.embedding is None:
        return columns, values
    dimensions = np.arange(width, width + len(row.embedding), dtype=np.int32)
    return np.append(columns, dimensions), np.append(values * _token_share(row), row.embedding)


def _token_share(row: Row) -> np.float32:
    """What the embedding leaves of the vector's unit length."""
    taken = 0.0 if row.embedding is None else row.embedding @ row.embedding
    return np.float32(np.sqrt(1 - taken))


def _training_matrix(training: Training) -> Rows:
    """Each lesson is weighted without its own label, as a new message will be.

    Otherwise the label would leak into the vector, and leave-one-out scores would flatter.
    """
    rows = [lesson.row for lesson in training.lessons]
    extra = len(rows[0].embedding) if rows and rows[0].embedding is not None else 0
    room = sum(len(row.columns) + extra for row in rows)
    columns, values = np.empty(room, np.int32), np.empty(room, np.float32)
    starts = [0]
    for lesson, row in zip(training.lessons, rows, strict=True):
        weights = token_weights(*training.counts_without(lesson))
        own_columns, own_values = _vector(row, weights, training.width)
        starts.append(starts[-1] + len(own_columns))
        columns[starts[-2] : starts[-1]], values[starts[-2] : starts[-1]] = own_columns, own_values
        training.progress()
    entries = values[: starts[-1]], columns[: starts[-1]], np.array(starts, np.int32)
    return sparse.csr_array(entries, shape=(len(rows), training.width + extra))


def token_weights(counts: Floats, class_sizes: Floats) -> Floats:
    """Weigh each token by its Naive Bayes log ratio, after Wang and Manning (2012)."""
    good, junk = rates(counts, class_sizes)
    seen = counts[0] + counts[1]
    telling = np.abs(np.log(junk / good)) * seen / (seen + _HALF_BELIEVED_AT)
    weights: Floats = np.where(seen > 0, telling + _LEAST_WEIGHT, _UNSEEN_WEIGHT)
    weights *= (np.minimum(good, junk) < _COMMONPLACE_RATE) | (seen < _COMMONPLACE_COUNT)
    return weights


def unit_values(row: Row, weights: Floats) -> Floats:
    """A value for each token. Each field gets its own length, so padding one dilutes no other."""
    squares = (row.sums(weights * weights).reshape(_EMPHASIS.shape) * _EMPHASIS**2).sum(0)
    factors = _LENGTHS / np.sqrt(squares + _FIELD_SLACK)
    factors /= np.sqrt(squares @ (factors * factors)) + 1e-12
    return weights * row.spread((_EMPHASIS * factors).ravel().astype(np.float32))
