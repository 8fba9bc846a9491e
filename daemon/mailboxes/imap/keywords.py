"""Flags and keywords, as a server spells them."""

import functools
import re

from junkd.daemon.mailboxes.base import KEYWORD_FLAGS
from junkd.daemon.policy.facts import Flag

# Thunderbird's buttons remove Junk and NonJunk, but never the standard $Junk and $NotJunk.
NAMES = {Flag.SEEN: ("\\Seen",), Flag.JUNK: ("$Junk", "Junk"), Flag.NOT_JUNK: ("NonJunk",)}
OLD_KEYWORD = re.compile(r"junkd-filed|junkd-by-[0-9a-z]*", re.IGNORECASE)
"""junkd 0.2.0 put these on what it filed. Thunderbird takes any keyword with "junk" for spam."""

_FLAGS = KEYWORD_FLAGS | {
    "\\seen": Flag.SEEN,
    "\\answered": Flag.ANSWERED,
    "\\flagged": Flag.FLAGGED,
    "\\deleted": Flag.DELETED,
}


@functools.lru_cache(256)
def parse_flags(names: str) -> Flag:
    """From names in lower case, separated by spaces."""
    held = set(names.split())
    if "nonjunk" in held:
        held.discard("$junk")  # what Thunderbird's Not Spam leaves behind
    return Flag(sum({_FLAGS.get(name, 0) for name in held}))
