"""How messages and the journal's entries are shown, to people and to scripts."""

from typing import Any

from junkd.daemon.base.text import iso_time, printable
from junkd.daemon.store.journal import Entry
from junkd.daemon.store.messages import StoredMessage, message_id

_ACTIONS = {
    "left": "left in {}",
    "unwatched": "left in {}, which is not watched",
    "set-aside": "set aside",
    "not-new": "left, as not new",
    "held": "held by the brake",
    "watched": "would be filed",
}
_REASONS = {
    "user": "your verdict",
    "allow": "allowed sender",
    "block": "blocked sender",
    "junked-list": "newsletter you junked",
    "rescued-sender": "sender you rescued",
    "correspondent": "someone you write to",
    "answer": "answers your mail",
    "repeat": "repeats one you junked",
    "unreadable": "unreadable",
}
_CAUSES = {
    "folder-role": "the folder's role changed",
    "client-mark": "a filter had marked it, not you",
    "damaged": "its stored text was damaged",
    "move": "you moved or marked it",
    "learn": "junkd learn",
    "button": "you said so in Thunderbird",
    "undo": "junkd undo",
    "sweep": "junkd sweep",
    "first-run": "first run",
    "handled": "you handled it",
    "stayed": "it stayed",
}
_WITHHELD = {
    "tidying": "taken for tidying",
    "go-away": "unread, and like spam",
    "clear-out": "taken for a clear-out",
    "newsletter": "for this newsletter only",
    "flood": "part of a flood",
    "own-address": "for this device only",
    "heap": "for this sender only",
}


def headline(message: StoredMessage | Entry) -> str:
    if not message.sender and not message.subject:
        return "(no sender or subject is kept)"
    sender = printable(message.sender, 60) or "(no sender)"
    subject = " ".join(printable(message.subject, 100).split())
    return f"{sender}  {subject or '(no subject)'}"


def message_json(message: StoredMessage | Entry) -> dict[str, Any]:
    return {
        "id": message_id(message.fingerprint),
        "sender": message.sender,
        "subject": message.subject,
    }


def cause_of(lesson: Entry) -> str:
    cause = _CAUSES.get(lesson.reason or "", lesson.reason or "long ago")
    return f"{cause}; {_WITHHELD[lesson.withheld]}" if lesson.withheld else cause


def what_happened(entry: Entry) -> str:
    if entry.event == "undo":
        return "put back"
    if entry.event == "lesson":
        cause = cause_of(entry)
        if entry.withheld:
            return f"noted {entry.verdict} ({cause})"
        return f"learned {entry.verdict} ({cause})" if entry.verdict else f"unlearned ({cause})"
    folder = "inbox" if entry.folder in (None, "INBOX") else printable(entry.folder or "", 40)
    action = _ACTIONS.get(entry.action or "", entry.action or "").format(folder)
    if entry.place == "junk":
        action = "came in Junk" if entry.action == "left" else f"{action} from Junk"
    grounds = _REASONS.get(entry.reason or "") or f"{entry.score:+z.1f}"
    return f"{action}: {entry.verdict} ({grounds})"


def entry_json(entry: Entry) -> dict[str, Any]:
    return {
        "time": iso_time(entry.at),
        "event": entry.event,
        **message_json(entry),
        "account": entry.account,
        "verdict": entry.verdict,
        "reason": entry.reason,
        "action": entry.action,
        "place": entry.place,
        "score": entry.score,
        "probability": entry.probability,
        "evidence": entry.evidence,
        "withheld": entry.withheld,
    }
