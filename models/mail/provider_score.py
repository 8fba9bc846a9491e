"""The spam score that the user's own server gave a message."""

import math
import re

from junkd.models.mail.authentication import written_by_server
from junkd.models.mail.extract import Extract
from junkd.models.mail.own_headers import SCORES

# "No, score=4.6 required=5.0", "default: False [1.20 / 15.00]", or the number alone.
_SCORE = re.compile(r"(?:^|\b(?:score|hits)=|\[)\s*(-?\d{1,4}(?:\.\d+)?)")
# SpamAssassin, rspamd and Exchange all call mail spam from 5 or 6, and give good mail about 0.
_UNSURE = 3.0
_SPREAD = 5.0


def provider_score(message: Extract) -> float:
    """From −1, clean, to 1, spam; 0 if the server gave none."""
    for name, value in written_by_server(message):
        if name in SCORES and (score := _SCORE.search(value)):
            return math.tanh((float(score[1]) - _UNSURE) / _SPREAD)
    return 0.0
