"""The spam filter: from a message to log-odds, and from examples to a model.

A Naive Bayes and an SVM read the tokens. What they say is shared out among the examples behind it,
and no sender's examples count for more than a little. The shipped prior and the mailbox's history
with the sender are added. `docs/internals/maths.md` has the formulas.
"""

from junkd.models.filter.explanation import Explanation
from junkd.models.filter.mail import Example, Mail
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
