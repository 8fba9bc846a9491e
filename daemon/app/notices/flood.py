"""What came in a flood from senders that the user knows: the mail that it was meant to bury."""

import contextlib

from junkd.daemon.app.notices.letter import Item, Passage, inert
from junkd.daemon.base.text import minute, printable
from junkd.daemon.engine.model.stored_mail import DamagedMessageError, to_mail
from junkd.daemon.policy.journeys import is_known
from junkd.daemon.policy.standing import tie_of
from junkd.daemon.store.store import Store

MOST_NAMED = 20


def buried_mail(store: Store, account: str, flood: float) -> Passage:
    items = []
    for fingerprint, folder, delivered_at in store.floods.mail(account, flood):
        if (stored := store.messages.get(fingerprint)) is None:
            continue
        with contextlib.suppress(DamagedMessageError):
            message = to_mail(stored).extract
            written_to = tie_of(message, store.messages)
            if written_to or is_known(message, store.journeys):
                where = f"{minute(delivered_at)}, in {printable(folder)}"
                reason = "You write to this sender." if written_to else "You keep their mail."
                subject = inert(stored.subject, 100) or "(no subject)"
                items.append(Item(subject, inert(stored.sender, 100), where, reason))
    lead = "Read these first." if items else "junkd found none. Search it for your bank's name."
    if len(items) > MOST_NAMED:
        lead += f" They are {MOST_NAMED} of {len(items):,}."
    return Passage("In the flood, from senders you know", (lead,), tuple(items[:MOST_NAMED]))
