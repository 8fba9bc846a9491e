"""Who did it: the user, their client's filter, a sorting rule, the provider, or a junkd.

A mailbox does not say, so this goes by two habits. A program acts as soon as it sees new mail, and
leaves it unread. A person acts later, and on mail that they have opened. Where both fit, it is
taken for a program's act, because only the user's acts are verdicts.
"""

from junkd.daemon.base.durations import DAY, MINUTE
from junkd.daemon.policy.facts import Actor, Copy, Due, Flag, Observation, Origin, Role

PROMPT_SECONDS = 2 * MINUTE
"""Mail that was seen to lie still for longer than this was not waiting for a program."""
ONE_PRESS_SECONDS = 3.0
"""Thunderbird's Spam button sets the mark and then \\Seen, which two looks can see apart."""
CROSSING_SECONDS = 10.0
"""By judgement: Thunderbird's filter takes about one, and a poll without IDLE five more."""
CROSSING_SECONDS_EACH = 1.0
"""More for each message that came with it. Thunderbird's batches of 100 fit, on loopback."""
FILTER_MEMORY_SECONDS = 30 * DAY
"""A client's filter counts as switched on while mail this new has its not-spam mark."""

HANDLED_FLAGS = Flag.ANSWERED | Flag.FLAGGED
TOUCHED_FLAGS = Flag.SEEN | HANDLED_FLAGS
FILED_ROLES = (Role.JUNK, Role.UNSURE)


def who_moved(before: Copy, after: Copy, seen: Observation) -> Actor:
    source, target = seen.roles.get(before.folder), seen.roles.get(after.folder)
    if _is_other_junkd(before, after, seen):
        return Actor.JUNKD
    opened = (before.flags | after.flags) & TOUCHED_FLAGS
    chosen_by_flag = before.was_junk and not _may_be_crossed(before, seen)
    if opened or chosen_by_flag or source not in (Role.INBOX, Role.ORDINARY):
        return Actor.USER
    if Flag.JUNK in after.flags and Flag.NOT_JUNK not in before.flags:
        marked_for = seen.watched_for(before.marked_at or before.seen_at)
        if Flag.JUNK not in before.flags or marked_for < PROMPT_SECONDS:
            return Actor.CLIENT
    if source is Role.INBOX and target in (Role.INBOX, Role.ORDINARY):
        return Actor.RULE
    # An unread swipe to Junk, Trash or Archive is how a phone is used.
    return Actor.RULE if target is Role.ARCHIVE and before.due is Due.JUDGE else Actor.USER


def is_still_new(copy: Copy, seen: Observation) -> bool:
    fresh = copy.due is Due.JUDGE or seen.watched_for(copy.seen_at) < PROMPT_SECONDS
    return copy.origin is Origin.DELIVERED and fresh


def verdict_by_mark(copy: Copy, flags: Flag, role: Role, seen: Observation) -> Due | None:
    """What the user has said by this change of flags. None if it was no verdict, or not theirs."""
    gained, lost = flags & ~copy.flags, copy.flags & ~flags
    just_marked = copy.marked_at is not None and 0 <= seen.now - copy.marked_at <= ONE_PRESS_SECONDS
    pressed = Flag.JUNK in gained or (Flag.SEEN in gained and just_marked and not copy.was_junk)
    if pressed and Flag.JUNK in flags and Flag.SEEN in flags and role is not Role.JUNK:
        return None if _was_only_opened(copy, seen) else Due.LEARN_JUNK

    held_for_spam = role in FILED_ROLES or copy.was_junk
    if (not held_for_spam and Flag.JUNK not in copy.flags) or has_crossed(copy, flags, role, seen):
        return None
    # In Junk, the Not Spam button also marks mail unread.
    unmarked = Flag.JUNK in lost and (Flag.NOT_JUNK in flags or copy.was_junk)
    not_spam = Flag.NOT_JUNK in gained and Flag.SEEN in (flags | copy.flags)
    handled = held_for_spam and bool(gained & HANDLED_FLAGS)
    return Due.LEARN_RESCUE if unmarked or not_spam or handled else None


def has_crossed(copy: Copy, flags: Flag, role: Role, seen: Observation) -> bool:
    """Whether a filter has passed a message, unaware that it had just been marked as spam.

    Thunderbird's then sends the same commands as its Not Spam button, so only the time tells.
    """
    unopened = not (copy.flags | flags) & TOUCHED_FLAGS
    passed = Flag.NOT_JUNK in flags and role not in FILED_ROLES
    return unopened and passed and _may_be_crossed(copy, seen)


def takes_press_back(copy: Copy, flags: Flag) -> bool:
    """Later, or with a move, a mark may just have been lost."""
    return copy.due is Due.FOLLOW_JUNK and Flag.JUNK in copy.flags & ~flags


def came_marked_by_user(copy: Copy, seen: Observation) -> bool:
    """The Spam button may have been faster than junkd's first look at a message."""
    marks = copy.flags & (Flag.JUNK | Flag.NOT_JUNK | Flag.SEEN)
    pressed = marks == Flag.JUNK | Flag.SEEN and not _may_have_missed_a_filter(copy, seen)
    return pressed and not _was_away(seen)


def _was_away(seen: Observation) -> bool:
    return abs(seen.now - (seen.last_scan_at or 0)) >= PROMPT_SECONDS


def _may_have_missed_a_filter(copy: Copy, seen: Observation) -> bool:
    """Between two looks, a filter's mark and a reading leave just what a press on Spam does."""
    return seen.client_filters and (copy.folder != seen.inbox or _was_away(seen))


def _was_only_opened(copy: Copy, seen: Observation) -> bool:
    """Whether a spam mark on mail that is now read is likelier to be a filter's mistake."""
    awaited = copy.origin is Origin.DELIVERED and not copy.flags & (TOUCHED_FLAGS | Flag.NOT_JUNK)
    return awaited and copy.id in seen.surely_good and _may_have_missed_a_filter(copy, seen)


def _may_be_crossed(copy: Copy, seen: Observation) -> bool:
    """Whether a program that fetched it before its spam mark may still be at work on it."""
    allowed = CROSSING_SECONDS + CROSSING_SECONDS_EACH * seen.recent_arrivals
    return 0 <= seen.now - (copy.marked_at or copy.seen_at) < min(allowed, PROMPT_SECONDS)


def _is_other_junkd(before: Copy, after: Copy, seen: Observation) -> bool:
    source, target = seen.roles.get(before.folder), seen.roles.get(after.folder)
    filing = source is Role.INBOX and target in FILED_ROLES
    if not filing and (source, target) != (Role.JUNK, Role.INBOX):
        return False
    if Flag.NAMED_BY_JUNKD in after.flags:
        return after.uid != before.uid  # a client that moves it keeps the name, or makes its own
    if seen.other_junkd_since is None or before.origin is not Origin.DELIVERED:
        return False
    if Flag.SEEN in before.flags or not (filing or seen.returns_good_mail):
        return False
    lay_for = seen.watched_for(max(before.seen_at, seen.other_junkd_since))
    return before.due is Due.JUDGE or lay_for < PROMPT_SECONDS
