"""The facts by which junkd notices that it has gone deaf."""

from junkd.daemon.policy import deafness
from junkd.daemon.store.store import Store

ADVICE = "`junkd lessons --doubtful` names the lessons that may be behind it."
_COLLAPSED = "Filing has collapsed: junkd"
_HISTORY = 500


def collapse(store: Store) -> str | None:
    """A sentence that says how filing has collapsed, if it has."""
    rows = store.sql.execute(
        """SELECT a.verdict = 'junk' FROM arrivals a LEFT JOIN verdicts v USING (fingerprint)
        WHERE place = 'inbox' AND reason = 'model'
            AND CASE WHEN a.verdict = 'junk' THEN v.junk IS NOT 0 OR v.withheld IS NOT NULL
                ELSE v.junk AND v.withheld IS NULL END
        ORDER BY a.id DESC LIMIT ?""",
        [_HISTORY],
    )
    filed = [bool(caught) for (caught,) in rows][::-1]
    if deafness.misses_the_latest(filed):
        caught = sum(filed[-deafness.RECENT_SPAM :])
        return f"{_COLLAPSED} caught {caught} of the last {deafness.RECENT_SPAM} spams."
    if reach_is_lost(store):
        reach, usual = _reach(store)
        return f"{_COLLAPSED} would file {reach:.0%} of your junk, down from {usual:.0%}."
    return None


def reach_is_lost(store: Store) -> bool:
    return deafness.has_lost_reach(*_reach(store))


def note_reach(store: Store, reach: float) -> None:
    with store.transaction():
        store.meta.set("reach", f"{reach} {deafness.usual_reach(reach, _reach(store)[1])}")


def _reach(store: Store) -> tuple[float, float]:
    reach, usual = (store.meta.text("reach") or "0 0").split()
    return float(reach), float(usual)
