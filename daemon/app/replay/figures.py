"""The figures by which a replay is judged."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from junkd.daemon.app.replay.simulation import Outcome
from junkd.models.metrics import missed_at, ranking_error

GOOD_MAIL_LOST = 0.001


@dataclass(frozen=True)
class Figures:
    """How many mistakes of each kind were made, and how well the scores rank."""

    good: int
    spam: int
    good_filed: int
    good_filed_again: int
    """Of that, how much followed an earlier misfiling of its sender."""
    spam_missed: int
    """Unsure spam stays in the inbox, so it is missed."""
    ranking_error: float | None
    """1-ROCA%. None unless both classes were scored."""
    missed_at_fixed_loss: float | None
    """The percentage of spam under the threshold that loses `GOOD_MAIL_LOST` of good mail."""

    @classmethod
    def of(cls, outcomes: Sequence[Outcome]) -> Self:
        scores = [outcome.score for outcome in outcomes]
        junk = [outcome.junk for outcome in outcomes]
        return cls(
            good=junk.count(False),
            spam=junk.count(True),
            good_filed=sum(outcome.filed and not outcome.junk for outcome in outcomes),
            good_filed_again=sum(o.filed and not o.junk and o.follows_misfiling for o in outcomes),
            spam_missed=sum(outcome.junk and not outcome.filed for outcome in outcomes),
            ranking_error=_if_defined(ranking_error(scores, junk)),
            missed_at_fixed_loss=_if_defined(100 * missed_at(scores, junk, GOOD_MAIL_LOST)),
        )

    def __str__(self) -> str:
        rows = {
            "Messages scored": f"{self.good + self.spam:,}",
            "Good mail filed": _share(self.good_filed, self.good),
        }
        if self.good_filed:
            rows["  after a misfiling of its sender"] = f"{self.good_filed_again:,}"
        rows["Spam missed"] = _share(self.spam_missed, self.spam)
        if self.ranking_error is not None:
            rows["Ranking error, 1-ROCA%"] = f"{self.ranking_error:.4f}"
            fixed_loss = f"Spam missed at {GOOD_MAIL_LOST:.1%} of good mail lost"
            rows[fixed_loss] = f"{self.missed_at_fixed_loss:.2f}%"
            if self.good * GOOD_MAIL_LOST < 1:
                rows[fixed_loss] += f" (rough: this takes {1 / GOOD_MAIL_LOST:,.0f} good messages)"
        return "\n".join(f"{title:<40}{value}" for title, value in rows.items())


def _if_defined(figure: float) -> float | None:
    return None if math.isnan(figure) else figure


def _share(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,}" + (f" ({part / whole:.2%})" if whole else "")
