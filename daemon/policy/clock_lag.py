"""How far a server's clock is behind ours, which would make all its new mail look old."""

from collections.abc import Sequence

from junkd.daemon.policy.facts import MINUTE

ARRIVALS = 50
"""How many of the latest arrivals to go by."""

_APART_SECONDS = 15 * MINUTE
_ALIKE_SECONDS = 2 * MINUTE


def server_lag(arrivals: Sequence[tuple[float, float]]) -> float:
    """From when junkd saw each arrival, and the date that the server gave it.

    Old mail that somebody puts in a folder comes all at once and is of all ages. Under a wrong
    clock, mail that comes at different times is all equally late.
    """
    lags = [(seen_at, seen_at - received_at) for seen_at, received_at in arrivals]
    steady = (
        lag
        for seen_at, lag in lags
        for other_seen_at, other_lag in lags
        if seen_at - other_seen_at > _APART_SECONDS and abs(lag - other_lag) < _ALIKE_SECONDS
    )
    return max((0.0, *steady))
