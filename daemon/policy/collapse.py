"""Whether filing has collapsed, so that junkd misses the spam that it used to file.

There are two signs: it has missed the latest spam, or it would no longer file its own junk examples
if it met them anew. The share of them that it would file is called its recall.
"""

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


def recall_has_collapsed(recall: float, usual: float) -> bool:
    return usual >= _WORKED and recall < usual / 3


def usual_recall(recall: float, usual: float) -> float:
    """It follows a slow change in the mail, and not a collapse."""
    return usual if recall_has_collapsed(recall, usual) else max(recall, _FADING * usual)
