"""What the add-on shows. Every text is cut short, so that a reply stays under its 1 MB."""

import contextlib
import time
from typing import Any

from junkd.daemon.app import undo
from junkd.daemon.app.explaining import examine, reasons_for, verdict_in_words
from junkd.daemon.app.mistakes import rank_junk
from junkd.daemon.app.senders import find_rules
from junkd.daemon.app.status import RECENT_DAYS, find_condition
from junkd.daemon.base.config import Config
from junkd.daemon.base.durations import DAY
from junkd.daemon.base.text import percent, printable
from junkd.daemon.engine.model.stored_mail import DamagedMessageError, to_mail
from junkd.daemon.mailboxes.thunderbird import AddonAccount
from junkd.daemon.policy.standing import looks_forged
from junkd.daemon.store.messages import StoredMessage
from junkd.daemon.store.overview import doubted_in_inbox
from junkd.daemon.store.store import Store
from junkd.models.filter import SpamFilter
from junkd.models.mail.authentication import proven_domain

Json = dict[str, Any]

_MOST_LINES = 30
_MOST_TAGS = 200
_MOST_RULES = 500
_MOST_EVENTS = 4
_ADDRESS = 254
"""The longest that can be valid. Cutting one short would hide whose domain it is."""


def status(config: Config, store: Store) -> Json:
    now = time.time()
    condition = find_condition(config, store, now)
    served = {account.name: account for account in config.accounts}
    doubted = doubted_in_inbox(store.sql, now - RECENT_DAYS * DAY, _MOST_TAGS)
    return {
        "running": condition.running,
        "accounts": [
            {
                "name": printable(health.name),
                "state": health.state,
                "detail": printable(health.description),
                "isInConfig": not isinstance(served[health.name], AddonAccount),
            }
            for health in condition.accounts
            if health.name in served
        ],
        "advice": [printable(line) for line in condition.advice()] if served else [],
        "learned": {"junk": condition.junk, "good": condition.not_junk},
        "unsure": [_tag_name(store.messages.get(fingerprint)) for _, fingerprint, _ in doubted],
    }


def _tag_name(message: StoredMessage | None) -> str:
    with contextlib.suppress(DamagedMessageError):
        if message and message.extract:
            header_id = to_mail(message).extract.header("message-id").strip().strip("<>")
            return (header_id or f"subject:{message.subject}")[:250]
    return ""


def verdict(config: Config, store: Store, spam_filter: SpamFilter, message: StoredMessage) -> Json:
    case, extract = examine(config, store, spam_filter, message), to_mail(message).extract
    return {
        "verdict": case.decision.verdict,
        "headline": verdict_in_words(case),
        "reasons": [printable(reason, 300) for reason in reasons_for(spam_filter, store, case)],
        "sender": printable(message.sender, _ADDRESS),
        "provenBy": printable(proven_domain(extract) or "", _ADDRESS),
        "looksForged": looks_forged(extract),
        "canUndo": bool(undo.still_filed(store, message.fingerprint)),
        "history": [
            {
                "at": entry.at,
                "event": entry.event,
                "what": entry.action if entry.event == "decision" else entry.verdict,
                "cause": entry.place if entry.event == "decision" else entry.reason,
                "withheld": bool(entry.withheld),
            }
            for entry in case.history[-_MOST_EVENTS:]
        ],
    }


def review(config: Config, store: Store, spam_filter: SpamFilter | None) -> Json:
    def line(copy_id: int, fingerprint: str, note: str) -> Json:
        message = store.messages.get(fingerprint)
        return {
            "copy": copy_id,
            "sender": printable(message.sender, _ADDRESS) if message else "",
            "subject": printable(message.subject, 200) if message else "",
            "at": message.dated_at if message else None,
            "note": printable(note, 300),
        }

    since = time.time() - RECENT_DAYS * DAY
    suspects = rank_junk(config, store, spam_filter).likely(_MOST_LINES) if spam_filter else []
    return {
        "mayBeGood": [line(s.place.copy_id, s.place.fingerprint, s.reason) for s in suspects],
        "mayBeSpam": [
            line(copy_id, fingerprint, f"The chance that it is spam is {percent(chance)}.")
            for copy_id, fingerprint, chance in doubted_in_inbox(store.sql, since, _MOST_LINES)
        ],
        "filed": [
            line(filing.copy_id, filing.fingerprint, "")
            for filing in undo.still_filed(store, since=since)[::-1][:_MOST_LINES]
        ],
        "rules": [
            {"sender": printable(rule.name, _ADDRESS), "allowed": rule.allow, "origin": rule.source}
            for rule in find_rules(config)[:_MOST_RULES]
        ],
    }
