"""The extract: all that junkd ever knows, or keeps, of a message. `reading/` makes it."""

import re
import zlib
from functools import cached_property
from typing import Self

import msgspec

FORMAT_VERSION = 2
MAX_MESSAGE_BYTES = 2 * 1024 * 1024
# Of the attachments, this much text counts: the most beside an empty body, and the least beside
# one of 185 characters or more. Mail of 2025-26 with its pitch in an attachment has a body of about
# 100. Counting more beside a longer body only helped spam that attaches harmless prose.
MOST_ATTACHMENT_CHARS = 2_000
LEAST_ATTACHMENT_CHARS = 150
URL = re.compile(r"https?://[^\s<>\"')\]]+", re.IGNORECASE)


class Link(msgspec.Struct, frozen=True, array_like=True):
    """Where a link leads, and the text that the reader clicks."""

    url: str
    text: str


class Part(msgspec.Struct, frozen=True, array_like=True):
    """A MIME part without its content. `size` is in bytes as sent."""

    content_type: str
    filename: str
    size: int


class Extract(msgspec.Struct, frozen=True, omit_defaults=True, dict=True):
    """A bounded digest of a message, rich enough for a later tokenizer to start from.

    This is a stored format: add fields with defaults, and never rename one.
    """

    headers: tuple[tuple[str, str], ...] = ()
    """In order and unfolded, with encoded words left as they are."""
    sender: str = ""
    """The From address, as `canonical_address` spells it."""
    sender_name: str = ""
    subject: str = ""
    text: str = ""
    """The plain-text parts that are shown."""
    html: str = ""
    """The source of the HTML parts that are shown."""
    html_text: str = ""
    """What a reader sees of those HTML parts."""
    hidden_text: str = ""
    """What HTML parts and attachments hold but do not show."""
    links: tuple[Link, ...] = ()
    """Those of HTML and of attachments. Addresses in `text` are not repeated here."""
    images: tuple[str, ...] = ()
    parts: tuple[Part, ...] = ()
    defects: tuple[str, ...] = ()
    limits_exceeded: tuple[str, ...] = ()
    alternative_text: str = ""
    """The plain-text alternatives that a mail client passes over."""
    attached_text: str = ""
    """What a reader sees on opening the attachments."""
    other_senders: tuple[str, ...] = ()
    """Further From addresses. Mail clients and servers differ in which one they go by."""
    own_headers: tuple[int, ...] | None = None
    """Which of `headers` the user's server wrote, where the mailbox knew better than a guess."""
    quoted_ids: tuple[str, ...] = ()
    """The Message-IDs of the messages that it sends back, as a bounce does."""

    @cached_property
    def shown_text(self) -> str:
        """All that the reader sees: the body, and the beginning of the attachments."""
        room = MOST_ATTACHMENT_CHARS - 10 * (len(self.html_text) + len(self.text))
        attached = self.attached_text[: max(room, LEAST_ATTACHMENT_CHARS)]
        return "\n".join(filter(None, (self.html_text, self.text, attached)))

    @cached_property
    def urls(self) -> list[str]:
        """Where the reader can be taken: the links, and the first addresses in the plain text."""
        return [link.url for link in self.links] + URL.findall(self.text)[:50]

    def header(self, name: str) -> str:
        """The first header of that lower-case name, or an empty string."""
        return self._first_headers.get(name, "")

    @cached_property
    def _first_headers(self) -> dict[str, str]:
        return {name.lower(): value for name, value in reversed(self.headers)}

    def to_bytes(self) -> bytes:
        return bytes([FORMAT_VERSION]) + zlib.compress(msgspec.msgpack.encode(self))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Undo `to_bytes`. Raises ValueError for damaged data or an unknown version."""
        if not data or not 1 <= data[0] <= FORMAT_VERSION:
            raise ValueError("the extract has an unknown format version")
        try:
            stored = msgspec.msgpack.decode(zlib.decompress(data[1:]), type=cls)
        except (zlib.error, msgspec.DecodeError) as error:
            raise ValueError(f"the extract is damaged: {error}") from error
        # Version 1 kept every plain part in `text`, shown or not.
        types = (part.content_type for part in stored.parts)
        if data[0] == 1 and stored.html.strip() and "multipart/alternative" in types:
            return msgspec.structs.replace(stored, text="", alternative_text=stored.text)
        return stored
