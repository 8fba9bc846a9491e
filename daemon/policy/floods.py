"""A flood: somebody signs the user up at hundreds of sites, to bury one real alert.

Its messages are real mail from real sites, just like the confirmations that the user does want.
So they are known by how they come, and say nothing of what spam looks like.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from junkd.daemon.base.durations import DAY, MINUTE

WINDOW_SECONDS = 30 * MINUTE
FEWEST_STRANGERS = 30
"""So many new sending hosts within the window are a flood, unless the mailbox is that busy."""
MARGIN_SECONDS = 5 * MINUTE
"""The alert may come just before the flood, or just after it."""
USUAL_SECONDS = 7 * DAY
TROUBLE_SECONDS = DAY
"""For how long after it was noticed a flood is worth telling of."""

_TIMES_THE_USUAL = 10
_GAPS_TO_EBB = 20
_SHORTEST_EBB = 30.0  # dates are in whole seconds, so the gaps of a fast flood are mostly 0


@dataclass(frozen=True)
class Delivery:
    """A message that was judged a moment ago."""

    number: int
    delivered_at: float
    """By the server, so that mail which piled up while junkd was off is no flood."""
    stranger: str
    """The sender's host, if no good mail came from that address and this is not plain spam."""
    flood: float | None
    """When the flood that it is part of was noticed."""


def flooded(recent: Sequence[Delivery], earlier: int) -> list[Delivery]:
    """Those that came in a flood, whoever sent them. `earlier` counts the USUAL_SECONDS before."""
    needed = max(FEWEST_STRANGERS, _TIMES_THE_USUAL * earlier * WINDOW_SECONDS / USUAL_SECONDS)
    hosts = {each.stranger: each.delivered_at for each in recent if each.stranger}
    times, spans = sorted(hosts.values()), []
    for last, time in enumerate(times):
        first = bisect_left(times, time - WINDOW_SECONDS)
        if last - first + 1 >= needed:
            spans.append((times[first] - MARGIN_SECONDS, time + MARGIN_SECONDS))
    return [each for each in recent if any(a <= each.delivered_at <= b for a, b in spans)]


def is_time_to_tell(
    deliveries: Sequence[float], noticed_at: float, now: float, *, all_judged: bool
) -> bool:
    """Not before it ebbs: the notice would be buried too, and could not name what comes last."""
    gap = median([later - earlier for earlier, later in pairwise(sorted(deliveries))] or [0])
    has_ebbed = all_judged and now - max(deliveries) >= max(_GAPS_TO_EBB * gap, _SHORTEST_EBB)
    return has_ebbed or now - noticed_at >= WINDOW_SECONDS
