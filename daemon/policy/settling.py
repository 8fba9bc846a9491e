"""What mail teaches by staying where it is. The daemon and the replay share this rule."""

from junkd.models.evidence import Evidence


def lesson_for_staying(
    *, in_junk: bool, filed_by_junkd: bool, read: bool, verdict: str | None, surely_good: bool
) -> tuple[bool, Evidence] | None:
    """Return (junk, evidence) for a message that has stayed put for long enough, or None.

    `verdict` and `surely_good` are from the judgement that the message got when it arrived.
    Staying never teaches against a firm judgement: the user may just not have bothered.
    """
    if in_junk:
        if filed_by_junkd:
            return True, Evidence.FILED
        return None if surely_good else (True, Evidence.PROVIDER)
    if read and verdict != "junk":
        return False, Evidence.KEPT
    return None
