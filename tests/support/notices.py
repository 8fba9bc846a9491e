"""Finding and reading junkd's own messages, as a mail client does."""

import email
import email.policy

from junkd.daemon.app.notices.letter import BREAK


def notices(client, folder="INBOX"):
    """Oldest first, as raw messages."""
    found = [raw for raw in client.messages(folder) if b"From: junkd <" in raw[:200]]
    return sorted(found, key=lambda raw: parse(raw)["Date"].datetime)


def parse(raw):
    return email.message_from_bytes(raw, policy=email.policy.default)


def body(raw, kind="plain"):
    return parse(raw).get_body([kind]).get_content()


def seen(raw):
    """The plain text as it looks."""
    return body(raw).replace(BREAK, "")
