"""Whether filing has collapsed: by the latest spam, or by the model's grip on its own examples."""

from collections.abc import Sequence

RECENT_SPAM = 15
"""Where 60% of spam is filed, chance alone raises the alarm in one window of 3,000."""
FEWEST_EXAMPLES = 20

_WORKED = 0.4
_FADING = 0.9


def misses_the_latest(filed: Sequence[bool]) -> bool:
    """`filed` says of each spam that came to the inbox, oldest first, whether junkd caught it."""
    recent, earlier = filed[-RECENT_SPAM:], filed[:-RECENT_SPAM]
    if len(earlier) < RECENT_SPAM // 2:
        return len(recent) == RECENT_SPAM and not any(filed)
    usual = sum(earlier) / len(earlier)
    return not any(recent) or (usual >= _WORKED and sum(recent) <= RECENT_SPAM * usual / 4)


def has_lost_reach(reach: float, usual: float) -> bool:
    """Reach is the share of the junk examples that the model would file if it met them anew."""
    return usual >= _WORKED and reach < usual / 3


def usual_reach(reach: float, usual: float) -> float:
    """It follows a slow change in the mail, and not a collapse."""
    return usual if has_lost_reach(reach, usual) else max(reach, _FADING * usual)
