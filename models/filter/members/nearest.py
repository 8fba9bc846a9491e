"""The member that compares a text with the nearest junk and the nearest good example."""

from hashlib import blake2b
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from junkd.models.filter.arrays import Arrays, Section, sections
from junkd.models.filter.features import Labelled, Row
from junkd.models.filter.members.member import Fitting, Member, Shares, Training, Worth
from junkd.models.inputs import Floats, Integers
from junkd.models.mail.dictionary import UNK
from junkd.models.rows import Rows
from junkd.models.svm.index import FeatureIndex

NEWEST_A_CLASS = 500
# Past this cosine two texts are plainly related, and a copy says no more.
_MOST_LIKENESS = 0.4
# Up to this cosine two texts are alike by chance. Being like no good mail is not held against one.
_CHANCE_LIKENESS = 0.07
# Spam copies good mail, so another sender's good text counts only a little above chance.
_MOST_BORROWED_LIKENESS = 0.15
# Short texts are alike by chance, so each is taken to have about one more rare word.
_SLACK = 50.0
# Columns are folded to this width, which keeps the index small and seldom confuses two words.
_WIDTH = 2**16

_JUNK, _GONE, _GOOD = 1, 0, -1
_ENTRY = np.dtype([("key", "<i8"), ("origin", "<i8"), ("label", "i1")])


class NearestMember(Member):
    """The highest cosine with a recent text of each class, with words weighted by rarity.

    The other members add up what each word says. This one sees that rare words come together as
    they did in one earlier message, as in a thread or a campaign.
    """

    TITLE = "nearest examples"
    WORTH = (Worth(13.0, 3.0, relative=False),) * 2

    def __init__(self) -> None:
        self._index = FeatureIndex(_WIDTH, np.float32)
        self._entries = np.zeros(0, _ENTRY)

    @classmethod
    def fitting(cls, training: Training) -> Fitting:
        member, lessons = cls(), training.lessons
        learned = [at for at, weight in enumerate(lessons.weights) if weight]
        for junk in (False, True):
            for at in [at for at in learned if lessons.examples[at].junk == junk][-NEWEST_A_CLASS:]:
                lesson = lessons[at]
                member.learn(lesson, Row(lesson.features, training.memory, left_out=lesson))
        member._index.repack()
        return Fitting(member)

    def learn(self, lesson: Labelled, row: Row) -> None:
        _, columns, values = _vector(row)
        self._index.append(Rows.single(columns, values, _WIDTH))
        entry = np.array((_hash(lesson.key), _origin(row), lesson.label), _ENTRY)
        self._entries = np.append(self._entries, entry)
        labels = self._entries["label"]
        labels[np.flatnonzero(labels == lesson.label)[:-NEWEST_A_CLASS]] = _GONE
        # Dropping a vector moves the whole index, so many go at once.
        if np.count_nonzero(labels == _GONE) > NEWEST_A_CLASS // 4:
            self._index.keep(labels != _GONE)
            self._entries = self._entries[labels != _GONE]

    def unlearn(self, lesson: Labelled) -> None:
        self._entries["label"][self._entries["key"] == _hash(lesson.key)] = _GONE

    def scores(self, row: Row) -> list[float]:
        likenesses, labels = self._likenesses(row), self._entries["label"]
        return [side * float(likenesses[labels == side].max(initial=0)) for side in (_JUNK, _GOOD)]

    def add_shares(self, row: Row, weights: Floats, shares: Shares) -> None:
        """Each score goes to the words that the text has in common with that nearest example."""
        places, columns, values = _vector(row)
        likenesses, labels = self._likenesses(row), self._entries["label"]
        for side, weight, score in zip((_JUNK, _GOOD), weights, self.scores(row), strict=True):
            if score:
                nearest = (labels == side) & (likenesses == side * score)
                terms = values * self._index.combination(nearest.astype(float), columns)
                shares.tokens[places] += weight * score * terms / terms.sum()

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        return {"entries": self._entries, **sections(index=self._index.to_arrays())}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        member = cls()
        member._entries = np.array(arrays["entries"], _ENTRY)
        member._index.load(Section(arrays, "index"), len(member._entries))
        return member

    def _likenesses(self, row: Row) -> Floats:
        """How far above chance the text is like that of each entry."""
        entries = self._entries
        cosines = self._index.row_products(*_vector(row)[1:])
        if row.left_out:
            cosines[entries["key"] == _hash(row.left_out.key)] = 0
        borrowed = (entries["label"] == _GOOD) & (entries["origin"] != _origin(row))
        most = np.where(borrowed, _MOST_BORROWED_LIKENESS, _MOST_LIKENESS)
        return np.clip(cosines, _CHANCE_LIKENESS, most) - _CHANCE_LIKENESS


def _vector(row: Row) -> tuple[Integers, Integers, Floats]:
    """The text's known words: their places among the tokens, folded columns and values."""
    words = row.features.word_places
    ratios = (row.class_sizes.sum() + 1) / (row.seen.take(words, axis=1).sum(0) + 1)
    rarities = 1 + np.log(np.maximum(ratios, 1))
    values = (rarities / np.sqrt(rarities @ rarities + _SLACK)).astype(np.float32)
    columns = row.features.columns.take(words)
    known = np.flatnonzero(columns != UNK)
    folded, firsts = np.unique(columns.take(known) % _WIDTH, return_index=True)
    return words.take(known.take(firsts)), folded, values.take(known.take(firsts))


def _origin(row: Row) -> int:
    address, domain, mailing_list, _ = row.features.provenance.names
    return sum(mailing_list or domain or address)


def _hash(name: str) -> int:
    return int.from_bytes(blake2b(name.encode(), digest_size=8).digest(), signed=True)
