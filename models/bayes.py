"""Naive Bayes for two classes, in the two event models of McCallum and Nigam (1998)."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from junkd.models.errors import InvalidInputError
from junkd.models.inputs import (
    Floats,
    Integers,
    Mask,
    Matrix,
    as_labels,
    as_row,
    as_rows,
    as_weights,
    require_positive,
)

__all__ = ["BernoulliNB", "MultinomialNB"]

_CAPACITY = 2**62


class _NaiveBayes(ABC):
    """Weighted counts of words by class. Along a class axis, -1 comes first and +1 second.

    With `unknown="ignore"` the dictionary is every word with a count, and other words say nothing.
    With `unknown="unk"` it is every word whose count is above 1; all others are one word, UNK,
    which so learns from the rare words how likely each class is to bring a new one.

    Counts are integers in units of 2⁻³⁰, so that subtraction undoes addition for any weight.
    `compact` halves the memory, with units of 2⁻⁸ and counts of up to 2²³ a word.
    """

    def __init__(
        self,
        smoothing: float = 1.0,
        unknown: Literal["ignore", "unk"] = "ignore",
        compact: bool = False,
    ) -> None:
        require_positive("smoothing", smoothing)
        if unknown not in ("ignore", "unk"):
            raise InvalidInputError(f'unknown must be "ignore" or "unk", not {unknown!r}')
        self.smoothing = smoothing
        self.unknown = unknown
        self.compact = compact
        self._one: int = 2**8 if compact else 2**30
        self._reset(None)

    def fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Forget everything, then learn these examples."""
        return self._count(X, y, sample_weight, sign=1, afresh=True)

    def partial_fit(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Add these examples to what is known."""
        return self._count(X, y, sample_weight, sign=1, afresh=self.n_features_ is None)

    def unlearn(self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Take back examples, given with the labels and weights that they were learned with."""
        return self._count(X, y, sample_weight, sign=-1, afresh=self.n_features_ is None)

    def decision_function(self, X: Matrix) -> Floats:
        """Return log P(+1 | x) − log P(−1 | x) for each row."""
        rows = as_rows(X, self.n_features_)
        return np.array([self.score_row(*row) for row in rows])

    def score_row(self, indices: ArrayLike, values: ArrayLike) -> float:
        """Return the decision function of one sparse row, at a cost set by the row's size."""
        if self.n_features_ is None:
            return 0.0
        columns, numbers = as_row(indices, values, self.n_features_)
        counts = self._counts.take(columns, axis=0)
        return self.log_prior_ratio_ + self._log_likelihood_ratio(counts, self._events(numbers))

    def log_ratios(self, indices: ArrayLike | None = None) -> Floats:
        """Return what one occurrence of each word, or of these words, adds to the score."""
        if indices is None:
            return self._word_ratios(self._counts)
        columns = np.asarray(indices, dtype=np.intp)
        if self.n_features_ is None:
            return np.zeros(len(columns))
        if columns.size and (columns.min() < 0 or columns.max() >= self.n_features_):
            raise InvalidInputError(f"indices must lie between 0 and {self.n_features_ - 1}")
        return self._word_ratios(self._counts.take(columns, axis=0))

    def counts_of(self, indices: Integers) -> Floats:
        """Return these columns of `feature_count_`, at a cost set by their number."""
        counts = self._counts.take(indices, axis=0).T.astype(np.float32, order="C")
        return counts * np.float32(1 / self._one)

    @property
    def unk_count_(self) -> Floats:
        """The weighted count, in each class, of the words that UNK stands for."""
        return self._unk_counts / self._one

    @property
    def log_prior_ratio_(self) -> float:
        """log (N₊ + 1) / (N₋ + 1): smoothed, so that one class alone gives a finite score."""
        negative, positive = np.log(self.class_count_ + 1)
        return float(positive - negative)

    @property
    def class_count_(self) -> Floats:
        """The summed weight of each class's examples."""
        return self._class_counts / self._one

    @property
    def feature_count_(self) -> Floats:
        """The weighted count of each word, in shape (2, features)."""
        return self._counts.T / self._one

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """Return the whole model as plain arrays, fit for `numpy.savez`."""
        seen = np.flatnonzero(self._counts[:, 0] | self._counts[:, 1])
        return {
            "model": np.array(type(self).__name__),
            "smoothing": np.array(self.smoothing),
            "unknown": np.array(self.unknown),
            "compact": np.array(self.compact),
            "n_features": np.array(-1 if self.n_features_ is None else self.n_features_),
            "class_counts": self._class_counts.copy(),
            "words": seen,
            "word_counts": self._counts[seen],
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """Restore what `to_arrays` returned."""
        try:
            if arrays["model"].item() != cls.__name__:
                raise ValueError(f"they are of a {arrays['model']}")
            model = cls(
                arrays["smoothing"].item(),
                arrays["unknown"].item(),
                bool(arrays.get("compact", False)),
            )
            if arrays["n_features"] >= 0:
                model._reset(int(arrays["n_features"]))
                model._class_counts += arrays["class_counts"]
                model._add(arrays["words"], arrays["word_counts"])
        except (KeyError, IndexError, TypeError, ValueError) as error:
            raise InvalidInputError(f"these arrays hold no {cls.__name__}: {error}") from error
        return model

    def _reset(self, n_features: int | None) -> None:
        self.n_features_ = n_features
        self._counts = np.zeros((n_features or 0, 2), dtype=np.int32 if self.compact else np.int64)
        self._class_counts = np.zeros(2, dtype=np.int64)
        self._word_totals = np.zeros(2, dtype=np.int64)
        self._unk_counts = np.zeros(2, dtype=np.int64)
        self._dictionary_size = 0

    def _count(
        self, X: Matrix, y: ArrayLike, sample_weight: ArrayLike | None, sign: int, afresh: bool
    ) -> Self:
        rows = as_rows(X, None if afresh else self.n_features_)
        classes = (as_labels(y, len(rows)) > 0).astype(np.intp)
        weights = as_weights(sample_weight, len(rows))
        _require_counts(rows.data)

        alone = len(rows) == 1
        changes = np.zeros((len(rows.data) if alone else rows.width, 2), dtype=np.int64)
        class_changes = np.zeros(2, dtype=np.int64)
        total = 0.0 if afresh or sign < 0 else float((self._word_totals + self._class_counts).sum())
        for (columns, values), label, weight in zip(
            rows, classes, weights * self._one, strict=True
        ):
            amounts = np.rint(self._events(values) * weight)
            total += amounts.sum() + weight
            if total > _CAPACITY:
                raise InvalidInputError("the weighted counts add up to more than 2³²")
            places = slice(None) if alone else columns
            changes[:, label][places] += sign * amounts.astype(np.int64)
            class_changes[label] += sign * round(weight)
        words: Integers = rows.indices
        if not alone:
            words = np.flatnonzero(changes[:, 0] | changes[:, 1])
            changes = changes[words]

        held = 0 if afresh or not self.compact else self._counts.take(words, axis=0)
        if self.compact and (held + changes).max(initial=0) >= 2**31:
            raise InvalidInputError("a word's weighted count passes 2²³: use compact=False")
        if sign < 0 and (afresh or not self._can_absorb(words, changes, class_changes)):
            raise InvalidInputError("these examples were not learned with these labels and weights")
        if afresh:
            self._reset(rows.width)
        self._class_counts += class_changes
        self._add(words, changes)
        return self

    def _can_absorb(self, words: Integers, changes: Integers, class_changes: Integers) -> bool:
        counts = self._counts.take(words, axis=0) + changes
        return bool((counts >= 0).all() and (self._class_counts + class_changes >= 0).all())

    def _add(self, words: Integers, changes: Integers) -> None:
        before = self._counts.take(words, axis=0)
        after = before + changes
        self._counts[words] = after
        self._tally(after, 1)
        self._tally(before, -1)

    def _tally(self, counts: Integers, sign: int) -> None:
        """Enter words in the sums over the dictionary, or strike them out."""
        known = self._is_known(counts)
        self._dictionary_size += sign * int(np.count_nonzero(known))
        by_class = counts.T.astype(np.int64, order="C")
        self._word_totals += sign * by_class.sum(axis=1)
        self._unk_counts += sign * (by_class @ ~known)

    def _is_known(self, counts: Integers) -> Mask:
        return counts[:, 0] + counts[:, 1] > (self._one if self.unknown == "unk" else 0)

    def _word_ratios(self, counts: Integers) -> Floats:
        if not self._dictionary_size:
            return np.zeros(len(counts))
        unk = self._ratios(self._unk_counts[None])[0] if self.unknown == "unk" else 0.0
        return np.where(self._is_known(counts), self._ratios(counts), unk)

    @abstractmethod
    def _events(self, values: Floats) -> Floats:
        """Return how many times each entry of a row counts."""

    @abstractmethod
    def _ratios(self, counts: Integers) -> Floats:
        """Return what a word with each pair of counts adds to the score."""

    @abstractmethod
    def _log_likelihood_ratio(self, counts: Integers, events: Floats) -> float:
        """Return log P(x | +1) − log P(x | −1) for a row whose words have these counts."""


class MultinomialNB(_NaiveBayes):
    """A message is a sequence of words drawn from its class's distribution over the dictionary V.

    P(word j | c) = (n_cj + a) / (Σₖ n_ck + a|V|), where n_cj is the weighted count of j in class c
    and a is `smoothing`; a = 1 is Laplace's rule. Other words are ignored (`unknown="ignore"`), or
    are pooled with the words seen only once as the word UNK (`unknown="unk"`).
    """

    def _events(self, values: Floats) -> Floats:
        _require_counts(values)
        return values.astype(np.float64)

    def _ratios(self, counts: Integers) -> Floats:
        added = self.smoothing * self._one
        totals = self._word_totals + added * (self._dictionary_size + (self.unknown == "unk"))
        odds = (counts[:, 1] + float(added)) / (counts[:, 0] + float(added))
        return np.asarray(np.log(odds * (totals[0] / totals[1])))

    def _log_likelihood_ratio(self, counts: Integers, events: Floats) -> float:
        return float(self._word_ratios(counts) @ events)


class BernoulliNB(_NaiveBayes):
    """A message is one yes or no for every word of the dictionary, so absent words vote too.

    P(word j present | c) = (n_cj + a) / (N_c + 2a), where n_cj is the weight of the examples of
    class c that hold j, N_c that of the whole class, and a is `smoothing`. With `unknown="unk"`,
    UNK is present if any unknown word is, and its n is the rare words' total, capped at N_c.
    """

    def _reset(self, n_features: int | None) -> None:
        super()._reset(n_features)
        # Every lesson changes N_c and with it each absent word's vote. Words with equal counts
        # vote alike, so a histogram of the counts spares a pass over the dictionary.
        empty = np.zeros(0, dtype=np.int64)
        self._histograms: list[tuple[Integers, Integers]] = [(empty, empty)] * 2
        self._empty_row_ratio: float | None = None

    def _tally(self, counts: Integers, sign: int) -> None:
        super()._tally(counts, sign)
        known = self._is_known(counts)
        for label, (levels, words) in enumerate(self._histograms):
            new_levels, new_words = np.unique(counts[:, label][known], return_counts=True)
            levels, places = np.unique(np.concatenate([levels, new_levels]), return_inverse=True)
            words = np.bincount(places, np.concatenate([words, sign * new_words])).astype(np.int64)
            self._histograms[label] = levels[words != 0], words[words != 0]
        self._empty_row_ratio = None

    def _events(self, values: Floats) -> Floats:
        _require_counts(values)
        return (values > 0).astype(np.float64)

    def _ratios(self, counts: Integers) -> Floats:
        return np.log(self._odds(counts[:, 1], 1) / self._odds(counts[:, 0], 0))

    def _odds(self, counts: Integers, label: int) -> Floats:
        """Return P(present | class) / P(absent | class)."""
        added, examples = float(self.smoothing * self._one), self._class_counts[label]
        present = np.minimum(counts, examples)
        return np.asarray((present + added) / (examples - present + added))

    def _log_likelihood_ratio(self, counts: Integers, events: Floats) -> float:
        if not self._dictionary_size:
            return 0.0
        if self._empty_row_ratio is None:
            self._empty_row_ratio = self._log_all_absent(1) - self._log_all_absent(0)
        known = self._is_known(counts)
        ratio = self._empty_row_ratio + self._ratios(counts) @ (events * known)
        if self.unknown == "unk" and events[~known].any():
            ratio += self._ratios(self._unk_counts[None])[0]
        return float(ratio)

    def _log_all_absent(self, label: int) -> float:
        levels, words = self._histograms[label]
        if self.unknown == "unk":
            levels = np.concatenate((levels, [self._unk_counts[label]]))
            words = np.concatenate((words, [1]))
        return -float(words @ np.log1p(self._odds(levels, label)))


def _require_counts(values: Floats) -> None:
    if values.size and values.min() < 0:
        raise InvalidInputError("Naive Bayes counts words, so no value may be negative")
