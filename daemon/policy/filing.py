"""What to do with a message that has been judged."""

from junkd.daemon.config import Account
from junkd.daemon.policy.facts import Copy, Flag, Purpose
from junkd.daemon.policy.lessons import HANDLED_FLAGS


def is_untouched(copy: Copy) -> bool:
    return not copy.flags & (Flag.SEEN | HANDLED_FLAGS)


def purpose_in_inbox(verdict: str, account: Account) -> Purpose | None:
    if verdict == "junk":
        return Purpose.FLAG if account.action == "flag" else Purpose.JUNK
    if verdict == "unsure" and account.folders.unsure and account.action == "move":
        return Purpose.UNSURE
    return None


def should_return(copy: Copy, surely_good: bool, account: Account) -> bool:
    """For mail that arrived straight in Junk. If it is read, the user may have put it there."""
    wanted = account.return_good_mail and account.action == "move"
    return wanted and surely_good and not copy.flags & (Flag.SEEN | Flag.JUNK)
