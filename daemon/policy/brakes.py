"""When to stop filing: too much looks like junk, or old mail is pouring in."""

from collections.abc import Sequence

from junkd.daemon.policy.facts import HOUR, MINUTE

WINDOW = 50
HISTORY = 1000
CALM_WINDOW = 10

RESTORE_SIZE = 200
RESTORE_SECONDS = MINUTE

_PRIOR_SHARE, _PRIOR_WEIGHT = 0.5, 20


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


def restore_gap(waiting: int) -> float:
    """Old-looking mail waits until none has come for this long, in case a burst is beginning.

    One message hardly waits, while a sync that is well under way may stall for a moment.
    """
    return min(1 + waiting / 10, 10)


def restore_cutoff(first_scan_at: float) -> float:
    """Mail with a Received date before this was delivered before junkd knew the account."""
    return first_scan_at - HOUR
