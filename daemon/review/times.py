"""Times as people type them."""

import contextlib
import re
from datetime import datetime, timedelta

from junkd.daemon.errors import UsageError
from junkd.daemon.policy.facts import DAY, HOUR, MINUTE

_UNITS = {"seconds": 1, "secs": 1, "minutes": MINUTE, "mins": MINUTE, "hours": HOUR, "hrs": HOUR}
_UNITS |= {"days": DAY, "weeks": 7 * DAY}
_AGO = re.compile(r"(\d{1,9}(?:\.\d+)?) *([a-z]+)(?: +ago)?")
_TIME_OF_DAY = re.compile(r"(\d\d?):(\d\d)")


def parse_time(typed: str, now: float) -> float:
    """A span before now, a day, or an ISO 8601 time, which is local unless it names a zone."""
    text = typed.strip().lower()
    midnight = datetime.fromtimestamp(now).replace(hour=0, minute=0, second=0, microsecond=0)
    if text in ("today", "yesterday"):
        return (midnight - timedelta(days=text == "yesterday")).timestamp()
    if ago := _AGO.fullmatch(text):
        for unit, seconds in _UNITS.items():
            if unit.startswith(ago[2]):
                return now - float(ago[1]) * seconds
    with contextlib.suppress(ValueError, OverflowError):
        if clock := _TIME_OF_DAY.fullmatch(text):
            return midnight.replace(hour=int(clock[1]), minute=int(clock[2])).timestamp()
        return datetime.fromisoformat(text.upper()).timestamp()
    raise UsageError(
        f"{typed!r} is not a time",
        "Write it like 90m, 2h, 3d, yesterday, 14:30, 2026-03-01 or '2026-03-01 14:30'.",
    )
