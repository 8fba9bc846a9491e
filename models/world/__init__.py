"""What junkd knows of mail before it has seen the user's. See `docs/internals/prior.md`."""

from junkd.models.world.prior import SIGNALS, contributions, describe, prior_log_odds
from junkd.models.world.reputation import is_shared
from junkd.models.world.signals import signals
from junkd.models.world.traits import traits

__all__ = [
    "SIGNALS",
    "contributions",
    "describe",
    "is_shared",
    "prior_log_odds",
    "signals",
    "traits",
]
