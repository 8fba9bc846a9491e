"""Which examples stand behind what the tokens say, and so how much of it is believed.

Five Japanese spams share hundreds of words with any Japanese text, but they are five witnesses.
Each word's evidence is shared out among the examples that hold it, and a sender's examples are one
witness. As in any estimate of bounded influence, no witness counts for more than its limit.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from junkd.models.filter.arrays import Arrays
from junkd.models.filter.members.member import Member, Shares, Training, Worth
from junkd.models.filter.memory import Labelled, Row
from junkd.models.filter.provenance import name_hash
from junkd.models.inputs import Floats, Integers
from junkd.models.rows import runs

NEWEST_A_CLASS = 500
TESTIMONY = (2, 2, 24)
"""For each class, the shares and then the limits of its 24 weightiest witnesses."""

# The log-odds that need no witness, and the most that one message adds. It adds up to the last
# number more, as far as the other class knows the text's words and so could have contradicted it.
_UNWITNESSED, _LEAST_LIMIT, _LIMIT_IF_CONTESTED = 1.0, 0.1, 0.5
# A sender's m messages are much alike, and count as m to this power.
_COPIES_POWER = 0.6
# The limit is this many times higher for the sender's own junk, and for their own good mail.
_OWN_LIMITS = 4, 100
# How much of the evidence for the other class is taken off the lead.
_OPPOSITION = 0.5
# Up to the first cosine two texts are alike by chance. Past the next two, a junk text and a good
# one say no more. The good one's is low because spam copies good mail.
_CHANCE_LIKENESS, _MOST_LIKENESS, _MOST_BORROWED_LIKENESS = 0.07, 0.4, 0.15
# Short texts are alike by chance, so each is taken to have about one more rare word.
_SLACK = 50.0

_ENTRY = np.dtype([("origin", "<i8"), ("junk", "?"), ("length", "<f4")])


def believed(hearsay: Floats, testimony: Floats) -> Floats:
    """What is left of these log-odds when no witness counts for more than its limit."""
    side = np.where(hearsay[..., None, None] > 0, testimony[..., 1, :, :], testimony[..., 0, :, :])
    shares, limits = side[..., 0, :], side[..., 1, :]
    at_stake = np.maximum(np.abs(hearsay) - _UNWITNESSED, 0)
    excess = np.maximum(at_stake[..., None] * shares - limits, 0)
    # The shares can add up to more than the whole, but a witness that is cut keeps its limit.
    kept = np.maximum(at_stake - excess.sum(-1), (limits * (excess > 0)).sum(-1))
    return np.asarray(hearsay - np.sign(hearsay) * np.maximum(at_stake - kept, 0))


def witness_count(testimony: Floats, junk: bool) -> int:
    """How many equal witnesses would carry the evidence as unevenly: Kish's effective number."""
    shares, limits = testimony[int(junk)].astype(float)
    return round(shares.sum() ** 2 / (shares @ shares)) if (shares * limits).any() else 0


class Hearing(NamedTuple):
    """What the examples held say of one text."""

    cosines: Floats
    """With each example, over words weighted by rarity."""
    own_sender: NDArray[np.bool_]
    testimony: Floats


class WitnessMember(Member):
    """Holds the words of the newest examples, sorted by word and then by class.

    Its scores are the text's likeness to the nearest junk and the nearest good example: first
    among all mail, and then among that of its own sender.
    """

    TITLE = "nearest examples"
    WORTH = (
        Worth(16.0, 4.0, hearsay=True),
        Worth(40.0, 15.0, hearsay=True),
        Worth(12.0, 2.0),
        Worth(5.0, 1.0),
    )

    _last: tuple[Row, Hearing] | None

    def start(self, training: Training) -> None:
        room, newest = [NEWEST_A_CLASS] * 2, []
        for example in reversed(training.examples):
            if example.weight and room[example.junk]:
                room[example.junk] -= 1
                row = Row(example.features, training.memory, example)
                newest.append((example.key, _entry(example, row), _words(row) + example.junk))
        keys, entries, words = zip(*newest[::-1], strict=True) if newest else ((), (), ())
        joined = np.concatenate([np.zeros(0, np.uint32), *words])
        holders = np.arange(len(words), dtype=np.uint16).repeat(list(map(len, words)))
        order = joined.argsort(kind="stable")
        self._hold(list(keys), np.array(list(entries), _ENTRY), joined[order], holders[order])

    def learn(self, example: Labelled, row: Row) -> None:
        same_class = np.flatnonzero(self._entries["junk"] == example.junk)
        if len(same_class) >= NEWEST_A_CLASS:
            self._drop(int(same_class[0]))
        words = _words(row) + example.junk
        places = self._words.searchsorted(words)
        self._hold(
            [*self._keys, example.key],
            np.concatenate([self._entries, np.array([_entry(example, row)], _ENTRY)]),
            np.insert(self._words, places, words),
            np.insert(self._holders, places, len(self._keys)),
        )

    def unlearn(self, example: Labelled, row: Row) -> None:
        if example.key in self._places:
            self._drop(self._places[example.key])

    def scores(self, row: Row) -> list[float]:
        cosines, own_sender, _ = self.hear(row)
        junk, above_chance = self._entries["junk"], cosines - _CHANCE_LIKENESS
        groups = junk, ~junk & ~own_sender, junk & own_sender, ~junk & own_sender
        any_junk, good, own_junk, own_good = (above_chance[g].max(initial=0).item() for g in groups)
        return [
            min(any_junk, _MOST_LIKENESS - _CHANCE_LIKENESS),
            -min(good, _MOST_BORROWED_LIKENESS - _CHANCE_LIKENESS),
            own_junk**3,  # A sender's other mail shares its template. Only a near copy tells.
            -own_good,
        ]

    def add_shares(self, row: Row, weights: Floats, shares: Shares) -> None:
        """Each side's scores go to the words that lean to that side, by their rarity."""
        terms = weights * self.scores(row)
        for side, term in ((1, terms[::2].sum()), (-1, terms[1::2].sum())):
            parts = np.maximum(side * row.ratios[row.words], 0) * _rarities(row)
            shares.tokens[row.words] += term * parts / (parts.sum() + 1e-9)

    def neighbours(self, row: Row) -> list[tuple[str, bool, float]]:
        """The key, label and cosine of each example that shares a word, nearest first."""
        cosines, junk = self.hear(row).cosines, self._entries["junk"]
        order = np.argsort(-cosines)[: np.count_nonzero(cosines)]
        return [(self._keys[at], bool(junk[at]), float(cosines[at])) for at in order]

    def hear(self, row: Row) -> Hearing:
        if self._last is None or self._last[0] is not row:
            self._last = row, self._hear(row)
        return self._last[1]

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        keys = np.array([key.encode() for key in self._keys])
        return {
            "keys": keys,
            "entries": self._entries,
            "words": self._words,
            "holders": self._holders,
        }

    def load(self, arrays: Arrays) -> None:
        keys = [key.decode() for key in arrays["keys"].tolist()]
        self._hold(keys, arrays["entries"], arrays["words"], arrays["holders"])

    def _hear(self, row: Row) -> Hearing:
        # For each word: where its good holders start, where its junk ones do, and where they end.
        bounds = self._words.searchsorted(_words(row)[:, None] + np.arange(3, dtype=np.uint32))
        sizes, both = bounds[:, 1:] - bounds[:, :2], bounds[:, 2] - bounds[:, 0]
        holders, count = (
            self._holders.take(runs(bounds[:, 0], both)).astype(np.intp),
            len(self._keys),
        )
        squares = np.square(_rarities(row), dtype=float)
        products = np.bincount(holders, squares.repeat(both), count)
        cosines = np.minimum(
            products / self._entries["length"] / (squares.sum() + _SLACK) ** 0.5, 1
        )

        own, others = self._places.get(row.own.key) if row.own else None, sizes
        if row.own and own is not None:
            others = sizes - np.array([not row.own.junk, row.own.junk])
        evidence = np.maximum(row.ratios[row.words, None] * np.array([-1.0, 1.0]), 0)
        each = (evidence / np.maximum(others, 1)).ravel().repeat(sizes.ravel())
        carried = np.bincount(holders, each, count)
        if own is not None:
            cosines[own] = carried[own] = 0
        own_sender = self._entries["origin"] == row.features.provenance.origin
        return Hearing(
            cosines, own_sender, self._testimony(row, evidence.sum(0), carried, own_sender)
        )

    def _testimony(
        self, row: Row, totals: Floats, carried: NDArray[Any], own: NDArray[Any]
    ) -> Floats:
        """What only older examples hold is left to one more witness, so that it is bounded too."""
        repeats, known = row.features.repeats[row.words], row.seen[::-1, row.words] > 0
        known_to_other = ((known * repeats).sum(1) / (repeats.sum() + 1)).tolist()
        carried = np.bincount(self._witness_of, carried, len(self._sizes))
        sizes, mine = self._sizes**_COPIES_POWER, self._witness_of[own]
        sizes[mine] = self._sizes[mine] * np.where(self._entries["junk"][own], *_OWN_LIMITS)
        testimony = np.zeros(TESTIMONY, np.float32)
        for junk, members in enumerate(self._classes):
            if totals[junk] <= 0:
                testimony[junk, 0, 0] = 1
                continue
            shares, weights = carried[members] / totals[junk], sizes[members]
            shares[0] = max(1 - shares.sum(), 0)
            # The verdict rests on the lead over the other class, so a share is taken of that.
            shares /= 1 - _OPPOSITION * min(totals[1 - junk] / totals[junk], 1)
            heard = (shares / weights).argsort()[-TESTIMONY[-1] :]
            limit = _LEAST_LIMIT + _LIMIT_IF_CONTESTED * known_to_other[junk] ** 0.5
            testimony[junk, :, : len(heard)] = shares.take(heard), limit * weights.take(heard)
        return testimony

    def _drop(self, at: int) -> None:
        kept = self._holders != at
        holders = self._holders[kept]
        keys, entries = self._keys[:at] + self._keys[at + 1 :], np.delete(self._entries, at)
        self._hold(keys, entries, self._words[kept], holders - (holders > at))

    def _hold(
        self, keys: list[str], entries: NDArray[Any], words: Integers, holders: Integers
    ) -> None:
        self._keys, self._entries, self._words, self._holders = keys, entries, words, holders
        self._places = {key: at for at, key in enumerate(keys)}
        self._last = None
        # Witnesses are numbered by class, and each class's first stands for its older examples.
        senders = list(zip(entries["junk"].tolist(), entries["origin"].tolist(), strict=True))
        ordered = [(False, None), *sorted({s for s in senders if not s[0]})]
        ordered += [(True, None), *sorted({s for s in senders if s[0]})]
        numbers = {sender: number for number, sender in enumerate(ordered)}
        self._witness_of = np.array([numbers[sender] for sender in senders], np.intp)
        self._sizes = np.bincount(self._witness_of, minlength=len(ordered)).clip(1)
        self._classes = slice(numbers[True, None]), slice(numbers[True, None], None)


def _words(row: Row) -> Integers:
    """The text's words, with the lowest bit left free for a class."""
    return row.features.tokens[row.words] * np.uint32(2)


def _rarities(row: Row) -> Floats:
    seen = row.seen[0, row.words] + row.seen[1, row.words]
    return np.asarray(1 + np.log(np.maximum((sum(row.class_sizes.tolist()) + 1) / (seen + 1), 1)))


def _entry(example: Labelled, row: Row) -> tuple[int, bool, float]:
    """A message with no sender is a witness of its own."""
    origin = example.features.provenance.origin or name_hash(example.key)
    return origin, example.junk, (float(np.square(_rarities(row)).sum()) + _SLACK) ** 0.5
