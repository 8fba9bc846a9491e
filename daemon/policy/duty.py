"""Two junkds on one account: one is on duty and files, and the other stands by.

The one on duty has its name on an empty folder. The other takes that folder over once spam has
lain unfiled for a while, since then the first is asleep or gone.
"""

from junkd.daemon.policy.facts import MINUTE, Copy, Due, Flag, Observation, Origin, Role

STANDBY_SECONDS = 30.0
"""How long new mail is left to the junkd on duty, which takes about a second."""
HANDOVER_SECONDS = 5.0
"""How long a move that the other junkd had already begun is given to end."""

_PROMPT_SECONDS = 2 * MINUTE


def is_other_junkds_move(before: Copy, after: Copy, seen: Observation) -> bool:
    source, target = seen.roles.get(before.folder), seen.roles.get(after.folder)
    filing = source is Role.INBOX and target in (Role.JUNK, Role.UNSURE)
    if not filing and (source, target) != (Role.JUNK, Role.INBOX):
        return False
    if Flag.NAMED_BY_JUNKD in after.flags:
        return after.uid != before.uid  # a client that moves it keeps the name, or makes its own
    if seen.other_junkd_since is None or before.origin is not Origin.DELIVERED:
        return False
    if Flag.SEEN in before.flags or not (filing or seen.returns_good_mail):
        return False
    # A junkd acts promptly, so mail that was seen to lie there for minutes was the user's to move.
    lay_for = (seen.last_scan_at or 0) - max(before.seen_at, seen.other_junkd_since)
    return before.due is Due.JUDGE or lay_for < _PROMPT_SECONDS
