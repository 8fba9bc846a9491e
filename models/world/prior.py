"""Weighs the signals. Of the signs that have one cause, only the strongest counts."""

import tomllib
from collections.abc import Mapping

from junkd.models.world.reputation import DATA

_CAUSES = tomllib.loads((DATA / "signals.toml").read_text(encoding="utf-8"))
# A real bank warns of locked accounts, and a real server of a full mailbox. From such senders, this
# share of each bad sign is taken off. At a half, a small firm's bill came close to being filed.
_EXCUSED = 0.7
_EXCUSES = ("well_known_sender", "popular_sender", "consistent_sender", "own_machine")
_TABLE: dict[str, tuple[str, float, str]] = {
    name: (cause, weight, sentence)
    for cause, signs in _CAUSES.items()
    for name, (weight, sentence) in signs.items()
}
SIGNALS = tuple(_TABLE)
"""The name of every signal, in a fixed order."""


def prior_log_odds(signals: Mapping[str, float]) -> float:
    """How far the signals move the log-odds of spam. With no signal it is 0."""
    return sum(contributions(signals).values(), 0.0)


def contributions(signals: Mapping[str, float]) -> dict[str, float]:
    """The part of `prior_log_odds` of each signal that counts."""
    parts = {name: _TABLE[name][1] * value for name, value in signals.items()}
    strongest = {_TABLE[name][0]: name for name in sorted(parts, key=lambda n: abs(parts[n]))}
    share = 1 - _EXCUSED * max(signals.get(name, 0) for name in _EXCUSES)
    return {name: parts[name] * (share if parts[name] > 0 else 1) for name in strongest.values()}


def describe(signal: str) -> str:
    """One plain sentence on a message that shows the signal."""
    return _TABLE[signal][2]
