"""The members that read no words: knowledge of the world, and this mailbox's history."""

from junkd.models import world
from junkd.models.filter.members.member import Member, Shares, Worth
from junkd.models.filter.memory import DENSE, Row
from junkd.models.filter.provenance import HISTORY
from junkd.models.inputs import Floats


class WorldMember(Member):
    """The shipped prior, which needs no example."""

    TITLE = "general knowledge"
    WORTH = (Worth(1.35, 0.2),)

    def scores(self, row: Row) -> list[float]:
        return [world.prior_log_odds(row.features.signals)]

    def add_shares(self, row: Row, weights: Floats, shares: Shares) -> None:
        for signal, part in world.contributions(row.features.signals).items():
            shares.dense[DENSE.index(signal)] += weights[0] * part


class HistoryMember(Member):
    """One score for each of `HISTORY`."""

    TITLE = "history"
    WORTH = tuple(Worth(usual, 2 if name == "provider" else 0.5) for name, usual in HISTORY.items())

    def scores(self, row: Row) -> list[float]:
        return row.history

    def add_shares(self, row: Row, weights: Floats, shares: Shares) -> None:
        shares.dense[-len(HISTORY) :] += weights * row.history
