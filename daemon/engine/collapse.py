"""Gather the facts by which the policy tells that filing has collapsed."""

from junkd.daemon.policy.collapse import (
    RECENT_SPAM,
    misses_the_latest,
    recall_has_collapsed,
    usual_recall,
)
from junkd.daemon.store.store import Store

ADVICE = "`junkd lessons --doubtful` names the lessons that may be behind it."

_COLLAPSED = "Filing has collapsed: junkd"
_SPAMS_LOOKED_AT = 500
_KEY = "reach"


def describe(store: Store) -> str | None:
    """A sentence that says how filing has collapsed, if it has."""
    filed = store.arrivals.spam_filed(_SPAMS_LOOKED_AT)
    if misses_the_latest(filed):
        return f"{_COLLAPSED} caught {sum(filed[-RECENT_SPAM:])} of the last {RECENT_SPAM} spams."
    if shows_in_recall(store):
        recall, usual = _recall(store)
        return f"{_COLLAPSED} would file {recall:.0%} of your junk, down from {usual:.0%}."
    return None


def shows_in_recall(store: Store) -> bool:
    return recall_has_collapsed(*_recall(store))


def record_recall(store: Store, recall: float) -> None:
    with store.transaction():
        store.meta.set(_KEY, f"{recall} {usual_recall(recall, _recall(store)[1])}")


def _recall(store: Store) -> tuple[float, float]:
    recall, usual = (store.meta.text(_KEY) or "0 0").split()
    return float(recall), float(usual)
