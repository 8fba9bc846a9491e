"""Tell old mail from new where dates mislead: under a wrong clock, and after a restore."""

from collections.abc import Sequence

from junkd.daemon.base.durations import HOUR, MINUTE
from junkd.daemon.policy.facts import Copy

LAG_ARRIVALS = 50
"""How many of the latest arrivals `server_lag` goes by."""
BURST_SIZE = 200
"""So much old mail within BURST_SECONDS is a restore or a first sync, and is not filed."""
BURST_SECONDS = MINUTE

_APART_SECONDS = 15 * MINUTE
_ALIKE_SECONDS = 2 * MINUTE


def server_lag(arrivals: Sequence[tuple[float, float]]) -> float:
    """How far a server's clock is behind ours, from when each arrival was seen and is dated.

    Old mail that somebody puts in a folder comes all at once and is of all ages. Under a wrong
    clock, mail that comes at different times is all equally late.
    """
    lags = [(seen_at, seen_at - received_at) for seen_at, received_at in arrivals]
    steady = (
        lag
        for seen_at, lag in lags
        if lag > _ALIKE_SECONDS
        for other_seen_at, other_lag in lags
        if seen_at - other_seen_at > _APART_SECONDS and abs(lag - other_lag) < _ALIKE_SECONDS
    )
    return max((0.0, *steady))


def cutoff(first_scan_at: float) -> float:
    """Mail with a Received date before this was delivered before junkd knew the account."""
    return first_scan_at - HOUR


def burst_may_follow(waiting: int, first_at: float, last_at: float, now: float) -> bool:
    """Whether old mail should wait, in case it is the start of a burst.

    One message hardly waits, while a sync that is well under way may stall for a moment.
    """
    return abs(now - last_at) < min(1 + waiting / 10, 10) and now - first_at < BURST_SECONDS


def predates_restore(copy: Copy, first_scan_at: float, restored_at: float) -> bool:
    """A restored database does not know what the user has decided since its backup."""
    # What was delivered before the first scan is in the backup, unless it has only just come.
    by_header = cutoff(first_scan_at) <= (copy.delivered_at or 0) < restored_at
    return bool(restored_at) and (by_header or copy.received_at < restored_at)
