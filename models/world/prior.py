"""Weighs the signals."""

import tomllib
from collections.abc import Mapping

from junkd.models.world.reputation import DATA

_TABLE: dict[str, tuple[float, str]] = tomllib.loads(
    (DATA / "signals.toml").read_text(encoding="utf-8")
)
SIGNALS = tuple(_TABLE)
"""The name of every signal, in a fixed order."""

# A real bank warns of locked accounts, and a real shop of failed payments. From such senders,
# this share of each bad sign is taken off.
_DISCOUNTS = {"well_known_sender": 0.6, "consistent_sender": 0.5}
# A school's circular may show all of these at once, so together they must stay short of filing.
_MANNERS = (
    "shouting",
    "pressure",
    "nameless_greeting",
    "hidden_recipients",
    "office_as_name",
    "unrelated_name",
)
_MOST_FOR_MANNERS = 2.2


def prior_log_odds(signals: Mapping[str, float]) -> float:
    """How far the signals move the log-odds of spam. With no signal it is 0."""
    return sum(contributions(signals).values(), 0.0)


def contributions(signals: Mapping[str, float]) -> dict[str, float]:
    """Each signal's part of `prior_log_odds`."""
    parts = {name: _TABLE[name][0] * value for name, value in signals.items()}
    manners = [name for name in _MANNERS if name in parts]
    excess = max(1.0, sum(parts[name] for name in manners) / _MOST_FOR_MANNERS)
    parts |= {name: parts[name] / excess for name in manners}
    share = min(1 - signals.get(name, 0) * discount for name, discount in _DISCOUNTS.items())
    return {name: part * share if part > 0 else part for name, part in parts.items()}


def describe(signal: str) -> str:
    """One plain sentence on a message that shows the signal."""
    return _TABLE[signal][1]
