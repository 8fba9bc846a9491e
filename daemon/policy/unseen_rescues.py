"""Find mail that may have gone to Junk and been rescued while junkd was not looking.

Such mail appears in the inbox unread, just as new mail does. A server leaves two traces of it:
Junk has used up a UID, and the message has an earlier date than mail that reached the inbox before
it. Where the traces do not single out one message, all that they may point to is left alone.
"""

import math
from collections.abc import Iterator

from junkd.daemon.base.durations import MINUTE
from junkd.daemon.policy.facts import Observation, Role, Sighting

_DELIVERY_JITTER = 2 * MINUTE
"""By this much, a busy server may deliver mail out of the order of its dates."""


def possible_rescues(seen: Observation) -> set[tuple[str, str]]:
    """Folder and UID of each."""
    if not seen.dates_deliveries:
        return set()
    known = {copy.digest for copy in seen.related}
    strangers = [new for new in seen.appeared if new.identity.digest not in known]
    arrivals = [new for new in strangers if seen.roles[new.folder] is Role.INBOX]
    passed = _passed_through_junk(seen, strangers)
    found = list(_out_of_order(arrivals, 0 if passed else _DELIVERY_JITTER, seen.now))
    if len(found) < passed:
        spans = list(_spans_of_gaps(seen, strangers))
        found += [new for new in arrivals if any(a <= new.received_at <= b for a, b in spans)]
    return {(new.folder, new.uid) for new in found}


def _gaps(seen: Observation, role: Role) -> list[tuple[str, range]]:
    folders = (name for name in seen.unseen if seen.roles.get(name) is role)
    return [(name, gap) for name in folders for gap in seen.unseen[name]]


def _passed_through_junk(seen: Observation, strangers: list[Sighting]) -> int:
    """How many messages came to Junk and left it, apart from those that can be accounted for."""
    left_junk, left_inbox = (
        sum(len(gap) for _, gap in _gaps(seen, role)) for role in (Role.JUNK, Role.INBOX)
    )
    trashed = sum(seen.roles[new.folder] is Role.TRASH for new in strangers)
    return max(left_junk - max(trashed - left_inbox, 0), 0)


def _out_of_order(arrivals: list[Sighting], margin: float, now: float) -> Iterator[Sighting]:
    latest: dict[str, float] = {}
    for new in sorted(arrivals, key=lambda new: int(new.uid)):
        before = latest.get(new.folder, 0)
        if new.received_at < before - margin:
            yield new
        elif new.received_at <= now:
            latest[new.folder] = max(before, new.received_at)


def _spans_of_gaps(seen: Observation, strangers: list[Sighting]) -> Iterator[tuple[float, float]]:
    """Between which times each missing message reached Junk, by the dates of its neighbours."""
    # Mail that the user moved to Junk from the inbox is older than its place there suggests.
    all_came_straight = not _gaps(seen, Role.INBOX)
    for folder, gap in _gaps(seen, Role.JUNK):
        dates = {int(new.uid): new.received_at for new in strangers if new.folder == folder}
        end = dates.get(gap.stop, math.inf) if all_came_straight else math.inf
        yield dates.get(gap.start - 1, 0) - _DELIVERY_JITTER, end + _DELIVERY_JITTER
