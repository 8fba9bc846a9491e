"""The soft-margin SVM as a member, over a message's weighted tokens and its dense values."""

from contextlib import closing
from typing import Any

import numpy as np
from numpy.typing import NDArray

from junkd.models.filter.arrays import Arrays, Section, sections
from junkd.models.filter.members.member import Member, Shares, Training, Worth
from junkd.models.filter.memory import DENSE, Labelled, Row, rates
from junkd.models.inputs import Floats, Integers
from junkd.models.mail.dictionary import UNK
from junkd.models.mail.fields import Field
from junkd.models.mail.tokens import GROUPS, Kind
from junkd.models.rows import Rows
from junkd.models.spool import SpooledRows
from junkd.models.svm import SVM

# It bounds the time and memory of a score and of a lesson.
_BUDGET: dict[str, Any] = {"tolerance": 0.03, "max_vectors": 3000, "reserve": 200, "max_steps": 200}
# Tokens in this share of both classes cost most of the time of a product, and add nothing.
_COMMONPLACE_RATE, _COMMONPLACE_COUNT = 0.06, 30
_LENGTHS = np.array([1 if f in (Field.TEXT, Field.ROUTE, Field.SIGNALS) else 0.5 for f in Field])
# In prose, pairs and 4-grams mostly repeat what the words say.
_EMPHASIS = np.reshape(
    [0.5 if kind >= Kind.PAIR and field <= Field.TEXT else 1 for kind, field in GROUPS],
    (len(Kind), len(Field)),
)
# A field of a few tokens stays short, or each of them would outweigh a page of text.
_FIELD_SLACK = 16.0
# The length of one dense value, where all tokens together have length 1.
_DENSE_LENGTH = np.float32(0.4)


class SvmMember(Member):
    """The tokens' weights stay as they were at the build, since the vectors held use them."""

    TITLE = "SVM"
    WORTH = (Worth(3.0, 3.5, hearsay=True, centred=True),)

    def start(self, training: Training) -> None:
        settings, counts = self._settings, training.memory.counts
        self.machine = SVM(settings.build_kernel(), settings.C / settings.kernel_range(), **_BUDGET)
        seen = counts.counts_of(np.arange(training.memory.dictionary.size))
        self._weights = _token_weights(seen, rates(seen, counts.class_count_))
        self._vectors = SpooledRows(len(self._weights) + len(DENSE), training.scratch)
        self._labels: list[tuple[int, float, str]] = []

    def study(self, example: Labelled, row: Row) -> None:
        """Its tokens are weighted without its own label, which would flatter its held-out score."""
        self._vectors.append_row(*self._vector(row, _token_weights(row.seen, row.rates)))
        self._labels.append((example.label, example.weight, example.key))

    def finish(self) -> Floats:
        labels, weights, keys = zip(*self._labels, strict=True) if self._labels else ((), (), ())
        with closing(self._vectors) as vectors:
            del self._vectors, self._labels
            return self.machine.fit_leave_one_out(vectors, labels, weights, keys)

    def learn(self, example: Labelled, row: Row) -> None:
        matrix = Rows.single(*self._vector(row), self.machine.n_features_ or 0)
        self.machine.partial_fit(matrix, [example.label], [example.weight], [example.key])

    def unlearn(self, example: Labelled, row: Row) -> None:
        self.machine.unlearn([example.key])

    def scores(self, row: Row) -> list[float]:
        return [self.machine.score_row(*self._vector(row))]

    def add_shares(self, row: Row, weights: Floats, shares: Shares) -> None:
        """Each entry of the vector, times the score's slope in it."""
        present, values = self._vector(row)
        terms = np.zeros(self.machine.n_features_ or 0)
        terms[present] = weights[0] * values * self.machine.slopes(present, values)
        shares.tokens[:] += terms.take(row.columns)
        shares.dense[:] += terms[-len(DENSE) :]

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {"weights": self._weights, **sections(machine=self.machine.to_arrays())}

    def load(self, arrays: Arrays) -> None:
        self.machine, self._weights = SVM.from_arrays(Section(arrays, "machine")), arrays["weights"]

    def _vector(self, row: Row, weights: Floats | None = None) -> tuple[Integers, Floats]:
        """Each field gets its own length, so that padding one dilutes no other."""
        weights = self._weights.take(row.columns) if weights is None else weights
        squares = (row.sums(weights * weights).reshape(_EMPHASIS.shape) * _EMPHASIS**2).sum(0)
        factors = _LENGTHS / np.sqrt(squares + _FIELD_SLACK)
        factors /= np.sqrt(squares @ (factors * factors)) + 1e-12
        values = weights * row.spread((_EMPHASIS * factors).ravel().astype(np.float32))
        known = ((row.columns != UNK) & (weights > 0)).nonzero()[0]
        known = known.take(row.columns.take(known).argsort())
        present = row.dense.nonzero()[0]
        return (
            np.concatenate([row.columns.take(known), len(self._weights) + present], dtype=np.int32),
            np.concatenate([values.take(known), _DENSE_LENGTH * row.dense.take(present)]),
        )


def _token_weights(seen: Floats, rates: Floats) -> Floats:
    """Weigh each token by its Naive Bayes log ratio, after Wang and Manning (2012)."""
    telling = (rates.min(0) < _COMMONPLACE_RATE) | (seen.sum(0) < _COMMONPLACE_COUNT)
    return np.asarray((1 + np.abs(np.log(rates[1] / rates[0]))) * telling)
