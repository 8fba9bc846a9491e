"""When to pause filing because too much looks like junk, and when to go on."""

from collections.abc import Sequence
from dataclasses import dataclass

WINDOW = 50
HISTORY = 1000
CALM_WINDOW = 10
CONFIRMATIONS = 3
"""So many held messages, moved to Junk by the user, show that the wave is spam."""

_PRIOR_SHARE, _PRIOR_WEIGHT = 0.5, 20


@dataclass(frozen=True)
class Pause:
    """Why filing has stopped, and the last arrival that came before the wave."""

    reason: str
    after: int


def pause_for(arrivals: Sequence[tuple[int, bool]], window: int, after: int) -> Pause | None:
    """`arrivals` has each one's number, and whether it looks like junk. Those up to `after` are
    dealt with."""
    recent = _recent(arrivals, window, after)
    usual = usual_share([junk for _, junk in arrivals[:-window]])
    if not is_unusual(recent, usual) or is_calm(recent, usual):
        return None
    reason = f"{sum(recent)} of the last {len(recent)} arrivals look like junk"
    return Pause(f"{reason}, where about {usual:.0%} is usual", arrivals[-len(recent)][0] - 1)


def may_resume(
    arrivals: Sequence[tuple[int, bool]], window: int, after: int, verdicts: Sequence[bool]
) -> bool:
    """`verdicts` are the user's own on the mail of the wave that looks like junk."""
    if len(verdicts) >= CONFIRMATIONS and all(verdicts):
        return True
    recent = _recent(arrivals, window, after)
    # What came during the pause must not pass for usual.
    usual = usual_share([junk for number, junk in arrivals[:-window] if number <= after])
    return bool(recent) and is_calm(recent, usual)


def usual_share(history: Sequence[bool]) -> float:
    return (sum(history) + _PRIOR_SHARE * _PRIOR_WEIGHT) / (len(history) + _PRIOR_WEIGHT)


def is_unusual(recent: Sequence[bool], usual: float) -> bool:
    """Whether under two fifths of the usual amount of good mail is getting through.

    Where nearly all mail is spam, chance alone would trip the brake, so it stays off.
    """
    if len(recent) < WINDOW or usual > 0.8:
        return False
    return 1 - sum(recent) / len(recent) < 0.4 * (1 - usual) and sum(recent) > len(recent) / 2


def is_calm(recent: Sequence[bool], usual: float) -> bool:
    """Good mail gets through again, so the model is sound and the wave was spam."""
    last = recent[-CALM_WINDOW:]
    return sum(last) <= len(last) * max(usual, 0.5)


def _recent(arrivals: Sequence[tuple[int, bool]], window: int, after: int) -> list[bool]:
    return [junk for number, junk in arrivals[-window:] if number > after]
