"""What each act teaches: a move, a flag, an arrival, or staying put."""

from dataclasses import dataclass, replace
from enum import StrEnum

from junkd.daemon.base.durations import DAY
from junkd.daemon.policy import actors
from junkd.daemon.policy.actors import FILED_ROLES, HANDLED_FLAGS
from junkd.daemon.policy.facts import (
    FOLLOWING,
    FOLLOWS_DUE,
    GOOD_ROLES,
    VERDICTS_DUE,
    Actor,
    Copy,
    Due,
    Flag,
    Move,
    Observation,
    Origin,
    Purpose,
    Role,
)
from junkd.daemon.policy.verdicts import SHIELDS, Decision, Reason
from junkd.models.evidence import Evidence

FOLLOW_SECONDS = 5.0
"""A client may move what the user has marked, and two moves at once can double a message."""

_JUDGED_AGE = 30 * DAY
_MARKS = Flag.JUNK | Flag.NOT_JUNK
_KEPT_ROLES = GOOD_ROLES | {Role.ALL}
_SENDER_REASONS = (Reason.ALLOW, Reason.BLOCK, Reason.JUNKED_LIST, *SHIELDS)

STRONG = Evidence.VERDICT

# Of two weak lessons with the same label, the later in this list says more.
_WEAK = (Evidence.PROVIDER, Evidence.FILED, Evidence.KEPT, Evidence.FOUND, Evidence.HANDLED)


class Cause(StrEnum):
    """What gave a lesson. The values are stored."""

    MOVE = "move"
    LEARN = "learn"
    BUTTON = "button"
    """One of the add-on's."""
    UNDO = "undo"
    SWEEP = "sweep"
    FIRST_RUN = "first-run"
    HANDLED = "handled"
    STAYED = "stayed"
    DAMAGED = "damaged"
    CLIENT_MARK = "client-mark"
    """An earlier release had taken a filter's mark for the user's, so the lesson was withdrawn."""
    FOLDER_ROLE = "folder-role"
    """The config gave a folder another role, so what it had taught was withdrawn."""


@dataclass(frozen=True)
class Label:
    """What a message is taken for, and on what evidence."""

    junk: bool
    evidence: Evidence

    def replaces(self, held: "Label | None") -> bool:
        """The latest verdict wins. Weak evidence yields to it, and in doubt mail is good."""
        if held is None or self.evidence == STRONG:
            return self != held
        if held.evidence == STRONG:
            return False
        if self.junk != held.junk:
            return held.junk
        return _WEAK.index(self.evidence) > _WEAK.index(held.evidence)


_FOLLOWS: dict[Due | None, Due] = dict(zip(VERDICTS_DUE, FOLLOWS_DUE, strict=True))

CAUSES = {
    Due.LEARN_JUNK: Cause.MOVE,
    Due.LEARN_RESCUE: Cause.MOVE,
    Due.LEARN_FOUND: Cause.FIRST_RUN,
    Due.LEARN_HANDLED: Cause.HANDLED,
    None: Cause.STAYED,
}


def after_move(before: Copy, after: Copy, seen: Observation) -> Move:
    """For a move that this junkd did not make."""
    actor = actors.who_moved(before, after, seen)
    source, target = (seen.roles.get(copy.folder, Role.IGNORED) for copy in (before, after))
    if actor is Actor.USER:
        return _after_users_move(before, after, source, target, seen)
    # What a program moves has in effect been delivered there, and is judged as that.
    origin, due = Origin.MOVED, before.due if before.due in VERDICTS_DUE else None
    if actor is Actor.JUNKD:
        origin = Origin.JUNKD
    elif target is Role.JUNK or (target in GOOD_ROLES and actors.is_still_new(before, seen)):
        origin, due = Origin.DELIVERED, due or Due.JUDGE
    staying_since = after.seen_at if target is Role.JUNK else None
    moved = replace(after, origin=origin, was_junk=False, due=due, staying_since=staying_since)
    return Move(moved, before.folder, actor)


def _after_users_move(
    before: Copy, after: Copy, source: Role, target: Role, seen: Observation
) -> Move:
    from_junk = source in FILED_ROLES or (before.was_junk and source is not Role.INBOX)
    marked = actors.verdict_by_mark(before, after.flags, source, seen)
    lesson = None
    if target is Role.JUNK:
        lesson = Due.LEARN_JUNK if source is not Role.JUNK else None
    elif target in _KEPT_ROLES and from_junk:
        lesson = Due.LEARN_RESCUE
    elif marked is Due.LEARN_JUNK or (marked and target in _KEPT_ROLES):
        lesson = marked
    elif target in (Role.ARCHIVE, Role.ORDINARY, Role.ALL) and source is Role.INBOX:
        lesson = Due.LEARN_HANDLED

    unlearned_verdict = before.due if before.due in VERDICTS_DUE else None
    within_junk = source is target is Role.JUNK
    staying_since = after.seen_at if _is_kept(after.flags, target) and not lesson else None
    moved = replace(
        after,
        origin=before.origin if within_junk and before.origin is Origin.JUNKD else Origin.MOVED,
        was_junk=from_junk and target is Role.TRASH,
        due=lesson if lesson in VERDICTS_DUE else unlearned_verdict or lesson,
        staying_since=before.staying_since if within_junk else staying_since,
    )
    # A client that marks and then moves has done one act.
    is_news = lesson in VERDICTS_DUE and before.due not in (lesson, _FOLLOWS.get(lesson))
    return Move(moved, before.folder, Actor.USER, lesson if is_news else None)


def after_filing(copy: Copy, purpose: Purpose, source: Role | None, mark_read: bool) -> Copy:
    """For a copy that junkd has moved."""
    due = None
    if mark_read and purpose is Purpose.JUNK:
        due = Due.MARK_READ
    elif mark_read and purpose is Purpose.UNDO and source is Role.JUNK:
        due = Due.MARK_UNREAD
    stays = purpose in (Purpose.JUNK, Purpose.SWEEP)
    origin = Origin.MOVED if purpose in FOLLOWING else copy.origin
    return replace(copy, origin=origin, due=due, staying_since=copy.seen_at if stays else None)


def after_arrival(copy: Copy, role: Role, seen: Observation) -> Copy:
    """For a copy that came from no other folder. Mail is judged wherever it is delivered."""
    new = copy.origin is Origin.DELIVERED and role in (*GOOD_ROLES, Role.JUNK)
    if new and role is not Role.JUNK and actors.came_marked_by_user(copy, seen):
        return replace(copy, due=Due.LEARN_JUNK, marked_at=seen.now)
    if role not in (Role.INBOX, Role.JUNK):
        new = new and seen.now - copy.dated_at < _JUDGED_AGE  # and not a folder's first sync
    due = None
    if new:
        due = Due.JUDGE
    elif role is Role.ARCHIVE or (role in GOOD_ROLES and copy.flags & HANDLED_FLAGS):
        due = Due.LEARN_HANDLED
    stays = role is Role.JUNK or _is_kept(copy.flags, role)
    return replace(copy, due=due, staying_since=copy.seen_at if stays else None)


def after_flag_change(copy: Copy, flags: Flag, role: Role, seen: Observation) -> Copy:
    gained, before = flags & ~copy.flags, copy
    copy = replace(copy, flags=flags)
    if role not in (*_KEPT_ROLES, *FILED_ROLES):
        return copy
    undone = Due.LEARN_RESCUE if actors.takes_press_back(before, flags) else None
    if said := undone or actors.verdict_by_mark(before, flags, role, seen):
        return replace(copy, was_junk=False, due=said, marked_at=seen.now)
    if Flag.JUNK in gained:
        copy = replace(copy, marked_at=seen.now)
    if copy.was_junk and role is Role.INBOX and actors.has_crossed(before, flags, role, seen):
        copy = replace(copy, due=Due.FLAG_AGAIN)
    if gained & HANDLED_FLAGS and copy.due is None:
        copy = replace(copy, due=Due.LEARN_HANDLED)
    if Flag.SEEN in gained and role in GOOD_ROLES:
        copy = replace(copy, staying_since=seen.now)
    return copy


def after_lesson(copy: Copy, role: Role, action: str) -> Copy:
    """A verdict by a mark leaves work: the move, or taking junkd's own flag off."""
    due = None
    misplaced = {Due.LEARN_JUNK: (*GOOD_ROLES, Role.UNSURE), Due.LEARN_RESCUE: FILED_ROLES}
    if action == "move" and copy.due and role in misplaced.get(copy.due, ()):
        due = _FOLLOWS[copy.due]
    elif action == "flag" and copy.due is Due.LEARN_RESCUE and copy.flags & _MARKS:
        due = None if copy.was_junk else Due.UNFLAG
    return replace(copy, due=due if copy.gone_at is None else None, staying_since=None)


def meant_for(copy: Copy, role: Role) -> Role:
    """Where the user wants a message. A rescue by a mark leaves it in Junk for a moment."""
    return Role.INBOX if copy.due is Due.LEARN_RESCUE and role in FILED_ROLES else role


def label_when_due(copy: Copy, role: Role, *, tidied: bool) -> Label | None:
    """`tidied` mail left Junk in what was taken for tidying. Nobody answers or flags spam."""
    if copy.due in VERDICTS_DUE:
        return Label(copy.due is Due.LEARN_JUNK, STRONG)
    in_junk = role is Role.JUNK
    if tidied and role in _KEPT_ROLES and copy.flags & HANDLED_FLAGS:
        return Label(False, STRONG)
    if copy.flags & (HANDLED_FLAGS if in_junk else Flag.JUNK):
        return None  # its flags say the opposite of its folder
    return Label(in_junk, Evidence.FOUND if copy.due is Due.LEARN_FOUND else Evidence.HANDLED)


def label_for_staying(
    copy: Copy, role: Role, on_arrival: Decision | None, *, sender_has_taught: bool
) -> Label | None:
    """Staying never teaches against a firm verdict: the user may just not have bothered.

    Nobody may have looked at what lies in Junk. So it teaches only if the model leaned that way
    too, and of a proven sender only as their first example: it never outvotes their good mail, and
    no filing becomes the reason for the next. `python -m benchmarks misfiled` measures this.
    """
    if role in FILED_ROLES:
        if copy.flags & HANDLED_FLAGS or sender_has_taught:
            return None
        # A rule about one sender says nothing of what spam looks like.
        if on_arrival and (on_arrival.reason in _SENDER_REASONS or on_arrival.score <= 0):
            return None
        return Label(True, Evidence.FILED if copy.origin is Origin.JUNKD else Evidence.PROVIDER)
    looks_like_junk = Flag.JUNK in copy.flags or (on_arrival and _was_junk_or_spared(on_arrival))
    # A folder that a rule fills is often marked read as a whole, unseen.
    if role is not Role.INBOX and copy.origin is Origin.DELIVERED and on_arrival:
        looks_like_junk = looks_like_junk or on_arrival.score > 0
    kept = _is_kept(copy.flags, role) and not looks_like_junk
    return Label(False, Evidence.KEPT) if kept else None


def has_changed_sides(before: Role, after: Role) -> bool:
    """Whether what a folder taught under its earlier role is now in doubt."""
    if before in GOOD_ROLES:
        return after in (Role.JUNK, Role.TRASH)
    return before is Role.JUNK and after in GOOD_ROLES


def _was_junk_or_spared(decision: Decision) -> bool:
    """A friend passes on a scam, and a bounce quotes one. Neither shows what good mail is like."""
    spared = decision.reason in SHIELDS and decision.score > 0
    return spared or decision.verdict == "junk"


def _is_kept(flags: Flag, role: Role) -> bool:
    return role in GOOD_ROLES and Flag.SEEN in flags
