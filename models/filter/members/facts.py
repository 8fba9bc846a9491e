"""The members that read no words: knowledge of the world, and this mailbox's history."""

from junkd.models import world
from junkd.models.filter.features import FACTS, Row
from junkd.models.filter.history import HISTORY
from junkd.models.filter.members.member import Member, Shares, Worth
from junkd.models.inputs import Floats

# A list carries both classes. The last two are set by judgement, as no corpus has a Sent folder.
_USUAL_HISTORY = {
    "address": 1,
    "domain": 1,
    "list": 0,
    "links": 1,
    "provider": 0,
    "written_to": 3,
    "answers_user": 3,
}


class WorldMember(Member):
    """The shipped prior, which needs no example."""

    TITLE = "general knowledge"
    WORTH = (Worth(1.0, 0.25, relative=False),)

    def scores(self, row: Row) -> list[float]:
        return [world.prior_log_odds(row.features.signals)]

    def add_shares(self, row: Row, weights: Floats, shares: Shares) -> None:
        for signal, part in world.contributions(row.features.signals).items():
            shares.facts[FACTS.index(signal)] += weights[0] * part


class HistoryMember(Member):
    """One score for each of `HISTORY`."""

    TITLE = "history"
    WORTH = tuple(Worth(_USUAL_HISTORY[name], 0.5, relative=False) for name in HISTORY)

    def scores(self, row: Row) -> list[float]:
        return row.history

    def add_shares(self, row: Row, weights: Floats, shares: Shares) -> None:
        shares.facts[-len(HISTORY) :] += weights * row.history
