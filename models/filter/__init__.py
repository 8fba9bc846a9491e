"""The spam filter: from a message to a verdict, and from examples to a model."""

from junkd.models.filter.examples import Example, Mail
from junkd.models.filter.explanation import Explanation
from junkd.models.filter.selection import Tuning, tune
from junkd.models.filter.settings import DEFAULT_TOLERANCE, Settings
from junkd.models.filter.spam_filter import SpamFilter

__all__ = [
    "DEFAULT_TOLERANCE",
    "Example",
    "Explanation",
    "Mail",
    "Settings",
    "SpamFilter",
    "Tuning",
    "tune",
]
