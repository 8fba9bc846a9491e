"""Naive Bayes, on the multinomial's smoothed counts with UNK.

A view's log-likelihood ratio is the sum of its tokens' log ratios. But tokens are not independent:
common ones come in crowds that say one thing, and the sum mostly measures length. So a token's vote
v is its log ratio over the root of its count, and the score is Σv / √(nΣv²), from −1 to 1.
"""

import math

import numpy as np

from junkd.models.filter.mail import LEAST_PADDING_WORDS
from junkd.models.filter.members.member import Member, Shares, Worth
from junkd.models.filter.memory import Row, rates
from junkd.models.inputs import Floats
from junkd.models.mail.fields import Field
from junkd.models.mail.tokens import GROUPS, Kind

_VIEWS = np.array(
    [
        [kind is not Kind.GRAM and min(field, Field.SENDER) == view for kind, field in GROUPS]
        for view in (Field.SUBJECT, Field.TEXT, Field.SENDER)
    ],
    np.float32,
)
# A few tokens agree by chance, so every view is taken to have this many silent ones more.
_SILENT_TOKENS = 10
# A passage counts in full when the log ratios of its different words, each clipped to the second
# number, add up to the first. Without that, long good mail was filed for a few repeated words.
_FULL_PASSAGE, _MOST_A_WORD = 30.0, 3.0


class BayesMember(Member):
    """Scores the subject, the text, the envelope, and what the text's worst passage adds."""

    TITLE = "Naive Bayes"
    WORTH = tuple(
        Worth(mean, spread, hearsay=True, centred=True)
        for mean, spread in ((3.0, 1.5), (8.0, 2.5), (2.5, 1.0), (17.0, 3.0))
    )

    def scores(self, row: Row) -> list[float]:
        votes = _votes(row)
        sums, lengths = _views(row, votes)
        subject, text, envelope = (sums / lengths).tolist()
        return [subject, text, envelope, _passage(row, votes, text)]

    def add_shares(self, row: Row, weights: Floats, shares: Shares) -> None:
        votes = _votes(row)
        by_view = weights[: len(_VIEWS)] / _views(row, votes)[1]
        shares.tokens[:] += votes * row.spread(by_view @ _VIEWS)


def _votes(row: Row) -> Floats:
    return np.asarray(row.ratios / np.sqrt(row.seen[0] + row.seen[1] + 1))


def _views(row: Row, votes: Floats) -> tuple[Floats, Floats]:
    """Σv and √(nΣv²) of each view. Its unknown tokens are together one token, UNK."""
    good, junk = rates(row.memory.counts.unk_count_[:, None], row.class_sizes)[:, 0].tolist()
    unknown = _VIEWS @ row.sums(row.seen[0] + row.seen[1] == 0) > 0
    unk = unknown * (math.log(junk / good) if row.class_sizes.all() else 0.0)
    squares = _VIEWS @ row.sums(votes * votes) + unk * unk
    return _VIEWS @ row.sums(votes) + unk, _length(_VIEWS @ row.group_sizes, squares)


def _length(tokens: Floats | int, squares: Floats) -> Floats:
    return np.asarray(np.sqrt((tokens + _SILENT_TOKENS) * (squares + 1)))


def _passage(row: Row, votes: Floats, whole: float) -> float:
    """How much more a long text's likeliest junk passage scores than the whole does."""
    words = row.features.long_text
    if not len(words):
        return 0.0
    # The stretch with the highest sum ends where the running sum is farthest above its low.
    ratios = row.ratios.clip(-_MOST_A_WORD, _MOST_A_WORD)
    running = np.concatenate(([0.0], ratios.take(words).cumsum()))
    end = (running - np.minimum.accumulate(running)).argmax()
    start = running[: end + 1].argmin()
    if len(words) - (end - start) < LEAST_PADDING_WORDS:
        return 0.0
    different = np.bincount(words[start:end]).nonzero()[0]
    strength = min(max(float(ratios.take(different).sum()) / _FULL_PASSAGE, 0), 1)
    votes = votes.take(different)
    alone = votes.sum() / _length(len(votes), votes @ votes)
    return strength**2 * max(float(alone) - whole, 0.0)
