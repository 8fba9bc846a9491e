"""Text from mail and servers, made safe to show."""

import time
import unicodedata
from datetime import UTC, datetime

# Control, format (bidi overrides, zero-width), surrogate and line separator characters.
_UNSAFE_CATEGORIES = {"Cc", "Cf", "Cs", "Zl", "Zp"}


def printable(text: str, limit: int = 500) -> str:
    """One line of at most `limit` characters that cannot steer a terminal or forge a log entry."""
    shown = text if len(text) <= limit else text[: limit - 1] + "…"
    return "".join(" " if unicodedata.category(c) in _UNSAFE_CATEGORIES else c for c in shown)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def iso_time(timestamp: float | None) -> str | None:
    """For JSON."""
    if timestamp is None:
        return None
    return datetime.fromtimestamp(timestamp, UTC).isoformat(timespec="seconds")


def minute(timestamp: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(timestamp))


def day(timestamp: float) -> str:
    local = time.localtime(timestamp)
    return time.strftime(f"%a {local.tm_mday} %b", local)


def percent(probability: float) -> str:
    """Rounding must not claim certainty."""
    if probability > 0.99:
        return "over 99%"
    return "under 1%" if probability < 0.01 else f"{probability:.0%}"
