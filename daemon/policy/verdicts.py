"""From the model's opinion to a verdict: the user's word and lists come first."""

from collections.abc import Iterable
from enum import StrEnum


class Reason(StrEnum):
    """Who had the last word. The values are stored."""

    USER = "user"
    ALLOW = "allow"
    BLOCK = "block"
    MODEL = "model"


class SenderLists:
    """Addresses and domains. A domain covers its subdomains, and the closest entry wins."""

    def __init__(self, allow: Iterable[str], block: Iterable[str]) -> None:
        self._entries = {
            entry.lower().removeprefix("@"): reason
            for reason, entries in ((Reason.BLOCK, block), (Reason.ALLOW, allow))
            for entry in entries
        }

    def find(self, sender: str) -> Reason | None:
        if "@" not in sender:
            return None
        labels = sender.rpartition("@")[2].split(".")
        names = (sender, *(".".join(labels[start:]) for start in range(len(labels))))
        return next((self._entries[name] for name in names if name in self._entries), None)


def final_verdict(
    model_verdict: str, *, user_said_junk: bool | None, listed: Reason | None, forged: bool
) -> tuple[str, Reason]:
    if user_said_junk is not None:
        return ("junk" if user_said_junk else "not-junk"), Reason.USER
    if listed is Reason.BLOCK:
        return "junk", Reason.BLOCK
    if listed is Reason.ALLOW and not forged:
        return "not-junk", Reason.ALLOW
    return model_verdict, Reason.MODEL
