"""Weighs the signals. Of the signs that have one cause, only the strongest counts."""

import tomllib
from collections.abc import Mapping

from junkd.models.world.reputation import DATA

_CAUSES = tomllib.loads((DATA / "signals.toml").read_text(encoding="utf-8"))
_EXCUSES: dict[str, float] = _CAUSES.pop("excuses")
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
    share = min(1 - signals.get(name, 0) * excused for name, excused in _EXCUSES.items())
    return {name: parts[name] * (share if parts[name] > 0 else 1) for name in strongest.values()}


def describe(signal: str) -> str:
    """One plain sentence on a message that shows the signal."""
    return _TABLE[signal][2]
