"""When the user is told of something: once, soon, and only if there is something to say."""

from junkd.daemon.base.durations import DAY, HOUR

PERIODS = {"daily": DAY, "weekly": 7 * DAY}
OUTAGE_SECONDS = HOUR
"""How long trouble that often passes by itself must last before it is told."""
REMINDER_SECONDS = 30 * DAY
"""For trouble whose start is not known."""


def is_news(since: float, told_at: float | None, now: float, quiet_for: float = 0) -> bool:
    """Trouble is told once. If it comes back, it is told again after the quiet time."""
    return told_at is None or (told_at < since and now - told_at >= quiet_for)


def digest_is_due(schedule: str, considered_at: float, now: float) -> bool:
    return schedule in PERIODS and now - considered_at >= PERIODS[schedule]
