"""What each act teaches: a move, a flag, an arrival, or staying put."""

from dataclasses import dataclass, replace
from enum import StrEnum

from junkd.daemon.policy.facts import (
    GOOD_ROLES,
    VERDICTS_DUE,
    Copy,
    Due,
    Flag,
    Move,
    Origin,
    Purpose,
    Role,
)
from junkd.daemon.policy.verdicts import Decision, Reason
from junkd.models.evidence import Evidence

HANDLED_FLAGS = Flag.ANSWERED | Flag.FLAGGED | Flag.NOT_JUNK

_KEPT_ROLES = GOOD_ROLES | {Role.ALL}
_SENDER_REASONS = (Reason.ALLOW, Reason.BLOCK, Reason.JUNKED_LIST, Reason.RESCUED_SENDER)

STRONG = Evidence.VERDICT

# Of two weak lessons with the same label, the later in this list says more.
_WEAK = (Evidence.PROVIDER, Evidence.FILED, Evidence.KEPT, Evidence.FOUND, Evidence.HANDLED)


class Cause(StrEnum):
    """What gave a lesson. The values are stored."""

    MOVE = "move"
    LEARN = "learn"
    UNDO = "undo"
    SWEEP = "sweep"
    FIRST_RUN = "first-run"
    HANDLED = "handled"
    STAYED = "stayed"
    DAMAGED = "damaged"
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


CAUSES = {
    Due.LEARN_JUNK: Cause.MOVE,
    Due.LEARN_RESCUE: Cause.MOVE,
    Due.LEARN_FOUND: Cause.FIRST_RUN,
    Due.LEARN_HANDLED: Cause.HANDLED,
    None: Cause.STAYED,
}


def after_user_move(before: Copy, after: Copy, source: Role, target: Role) -> Move:
    from_junk = source in (Role.JUNK, Role.UNSURE) or (before.was_junk and source is not Role.INBOX)
    lesson = None
    if target is Role.JUNK and source is not Role.JUNK:
        lesson = Due.LEARN_JUNK
    elif target in _KEPT_ROLES and from_junk:
        lesson = Due.LEARN_RESCUE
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
    return Move(moved, before.folder, lesson if lesson in VERDICTS_DUE else None)


def after_other_junkds_move(before: Copy, after: Copy, target: Role) -> Copy:
    return replace(
        after,
        origin=Origin.JUNKD,
        was_junk=False,
        due=before.due if before.due in VERDICTS_DUE else None,
        staying_since=after.seen_at if target is Role.JUNK else None,
    )


def after_filing(copy: Copy, purpose: Purpose, source: Role | None, mark_read: bool) -> Copy:
    """For a copy that junkd has moved."""
    due = None
    if mark_read and purpose is Purpose.JUNK:
        due = Due.MARK_READ
    elif mark_read and purpose is Purpose.UNDO and source is Role.JUNK:
        due = Due.MARK_UNREAD
    stays = purpose in (Purpose.JUNK, Purpose.SWEEP)
    return replace(copy, due=due, staying_since=copy.seen_at if stays else None)


def after_arrival(copy: Copy, role: Role) -> Copy:
    """For a copy that came from no other folder."""
    due = None
    if role in (Role.INBOX, Role.JUNK) and copy.origin is Origin.DELIVERED:
        due = Due.JUDGE
    elif role is Role.ARCHIVE or (role in GOOD_ROLES and copy.flags & HANDLED_FLAGS):
        due = Due.LEARN_HANDLED
    stays = role is Role.JUNK or _is_kept(copy.flags, role)
    return replace(copy, due=due, staying_since=copy.seen_at if stays else None)


def after_flag_change(copy: Copy, flags: Flag, role: Role, now: float) -> Copy:
    gained, lost = flags & ~copy.flags, copy.flags & ~flags
    copy = replace(copy, flags=flags)
    if role not in _KEPT_ROLES:
        return copy
    # In an inbox junkd has flagged it, and taking the flag away is that mode's rescue.
    # Elsewhere it was taken for tidied spam, which nobody answers or flags.
    rescuing = Flag.NOT_JUNK if role is Role.INBOX else HANDLED_FLAGS
    if copy.was_junk and (Flag.JUNK in lost or gained & rescuing):
        return replace(copy, was_junk=False, due=Due.LEARN_RESCUE)
    if gained & HANDLED_FLAGS and copy.due is None:
        copy = replace(copy, due=Due.LEARN_HANDLED)
    if Flag.SEEN in gained and role in GOOD_ROLES:
        copy = replace(copy, staying_since=now)
    return copy


def after_lesson(copy: Copy, flags_spam: bool) -> Copy:
    """A client's Not Spam button leaves junkd's flag on, and then others still read it as spam."""
    unflag = flags_spam and copy.due is Due.LEARN_RESCUE and Flag.JUNK in copy.flags
    return replace(copy, due=Due.UNFLAG if unflag else None, staying_since=None)


def label_when_due(copy: Copy, role: Role, *, tidied: bool) -> Label | None:
    """`tidied` mail left Junk in what was taken for tidying. Nobody answers or flags spam."""
    if copy.due in VERDICTS_DUE:
        return Label(copy.due is Due.LEARN_JUNK, STRONG)
    in_junk = role is Role.JUNK
    if tidied and role in _KEPT_ROLES and copy.flags & (Flag.ANSWERED | Flag.FLAGGED):
        return Label(False, STRONG)
    if Flag.JUNK in copy.flags and not in_junk:
        return None
    return Label(in_junk, Evidence.FOUND if copy.due is Due.LEARN_FOUND else Evidence.HANDLED)


def label_for_staying(copy: Copy, role: Role, on_arrival: Decision | None) -> Label | None:
    """Staying never teaches against a firm verdict: the user may just not have bothered."""
    if role in (Role.JUNK, Role.UNSURE):
        if on_arrival and on_arrival.reason in _SENDER_REASONS:
            return None  # a rule about one sender says nothing of what spam looks like
        if copy.origin is Origin.JUNKD:
            return Label(True, Evidence.FILED)
        return None if on_arrival and on_arrival.surely_good else Label(True, Evidence.PROVIDER)
    looks_like_junk = Flag.JUNK in copy.flags or (on_arrival and on_arrival.verdict == "junk")
    kept = _is_kept(copy.flags, role) and not looks_like_junk
    return Label(False, Evidence.KEPT) if kept else None


def has_changed_sides(before: Role, after: Role) -> bool:
    """Whether what a folder taught under its earlier role is now in doubt."""
    if before in GOOD_ROLES:
        return after in (Role.JUNK, Role.TRASH)
    return before is Role.JUNK and after in GOOD_ROLES


def _is_kept(flags: Flag, role: Role) -> bool:
    return role in GOOD_ROLES and Flag.SEEN in flags
