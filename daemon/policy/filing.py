"""What to do with a message once it has its verdict. Only new, untouched mail is filed."""

from dataclasses import replace
from enum import StrEnum

from junkd.daemon.base.config import Account
from junkd.daemon.policy.actors import HANDLED_FLAGS, TOUCHED_FLAGS
from junkd.daemon.policy.facts import Copy, Due, Flag, Purpose, Role
from junkd.daemon.policy.lessons import Label
from junkd.daemon.policy.verdicts import Decision, Reason
from junkd.models.evidence import Evidence


class Place(StrEnum):
    """Where the message was when it was scored. The values are stored."""

    INBOX = "inbox"
    JUNK = "junk"
    FOLDER = "folder"
    """One that is not watched."""
    SWEEP = "sweep"


class Action(StrEnum):
    """What became of a message that was judged. The values are stored."""

    LEFT = "left"
    FILED = "filed"
    FLAGGED = "flagged"
    SET_ASIDE = "set-aside"
    RETURNED = "returned"
    SWEPT = "swept"
    HELD = "held"
    """The brake is on."""
    WATCHED = "watched"
    """It would have been filed, but the account is only watched."""
    UNWATCHED = "unwatched"
    """It would have been filed, but its folder is not watched."""
    NOT_NEW = "not-new"
    """It would have been filed, but it was read, handled or rescued."""


ACTIONS = {
    Purpose.JUNK: (Place.INBOX, Action.FILED),
    Purpose.UNSURE: (Place.INBOX, Action.SET_ASIDE),
    Purpose.FLAG: (Place.INBOX, Action.FLAGGED),
    Purpose.RETURN: (Place.JUNK, Action.RETURNED),
    Purpose.SWEEP: (Place.SWEEP, Action.SWEPT),
}
"""What the log says of a filing once it has happened."""


def place_of(role: Role) -> Place:
    return {Role.INBOX: Place.INBOX, Role.JUNK: Place.JUNK}.get(role, Place.FOLDER)


def is_untouched(copy: Copy) -> bool:
    return not copy.flags & TOUCHED_FLAGS


def choose(
    copy: Copy,
    role: Role,
    decision: Decision,
    account: Account,
    *,
    model_ready: bool,
    rescued: bool,
    predates_restore: bool,
    paused: bool,
) -> Purpose | Action:
    """Why to move or flag an arrival, or else why it stays."""
    by_model = decision.reason is Reason.MODEL
    if decision.reason is Reason.UNREADABLE or (by_model and not model_ready):
        return Action.LEFT
    if role is Role.JUNK:
        # If it is read, the user may have put it there.
        untouched = not predates_restore and not copy.flags & (Flag.SEEN | Flag.JUNK)
        wanted = account.return_good_mail and account.action == "move"
        return Purpose.RETURN if wanted and untouched and decision.surely_good else Action.LEFT
    purpose = _purpose_in_inbox(decision.verdict, account)
    if purpose is None:
        return Action.LEFT
    if role is not Role.INBOX:
        put_away = role is Role.ARCHIVE and not is_untouched(copy)
        return Action.UNWATCHED if decision.verdict == "junk" and not put_away else Action.LEFT
    if rescued or predates_restore or not is_untouched(copy):
        return Action.NOT_NEW
    if account.action == "watch":
        return Action.WATCHED
    return Action.HELD if paused and by_model else purpose


def after_being_left(copy: Copy, role: Role, decision: Decision) -> Copy:
    """Mail that the user handled before junkd judged it still owes that lesson.

    A rule too can flag mail, or archive it as read, so that alone praises nothing doubtful.
    """
    by_user = Flag.ANSWERED in copy.flags or Flag.FLAGGED | Flag.SEEN in copy.flags
    by_anyone = Flag.FLAGGED in copy.flags or (role is Role.ARCHIVE and Flag.SEEN in copy.flags)
    handled = role is not Role.JUNK and (by_user or (by_anyone and decision.score <= 0))
    return replace(copy, due=Due.LEARN_HANDLED if handled else None)


def is_spared_by_sweep(copy: Copy, label: Label | None, rescued: bool) -> bool:
    handled = copy.flags & HANDLED_FLAGS or (label and label.evidence is Evidence.HANDLED)
    return bool(handled) or rescued


def is_swept(decision: Decision, bar: float) -> bool:
    """`bar` is the score that it takes to overturn the message's own lesson."""
    by_model = decision.reason is Reason.MODEL
    return decision.verdict == "junk" and (decision.score > bar or not by_model)


def _purpose_in_inbox(verdict: str, account: Account) -> Purpose | None:
    if verdict == "junk":
        return Purpose.FLAG if account.action == "flag" else Purpose.JUNK
    if verdict == "unsure" and account.folders.unsure and account.action == "move":
        return Purpose.UNSURE
    return None
