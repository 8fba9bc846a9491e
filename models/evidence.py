"""How a label came about, and how many labels filing takes. It imports no numpy."""

from enum import StrEnum

MIN_NOT_JUNK = 10


def enough_to_file(junk: int, not_junk: int) -> bool:
    """Whether a model with this many examples of each class may file mail.

    The shipped prior stands in for junk. Nothing stands in for the user's good mail.
    """
    return not_junk >= MIN_NOT_JUNK


class Evidence(StrEnum):
    """The values are stored with each example, so they never change."""

    VERDICT = "verdict"
    """The user said so, by a move or a command. The only strong evidence."""
    FOUND = "found"
    """It lay in that folder when junkd first looked."""
    HANDLED = "handled"
    """The user answered, flagged or archived it."""
    KEPT = "kept"
    """The user read it and left it in the inbox."""
    FILED = "filed"
    """junkd put it in Junk, and it stayed there."""
    PROVIDER = "provider"
    """It arrived straight in Junk, and stayed there."""
