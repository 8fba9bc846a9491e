"""What the filter is given, and the features that it takes from it."""

import re
import zlib
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import msgspec
import numpy as np

from junkd.models import world
from junkd.models.evidence import Evidence
from junkd.models.filter.provenance import Provenance, provenance_of
from junkd.models.inputs import Integers
from junkd.models.mail.extract import Extract
from junkd.models.mail.fields import fields
from junkd.models.mail.tokens import Tokens, tokenize

LEAST_PADDING_WORDS = 250
# People and bounces quote junk, with words of their own around it.
_QUOTING = re.compile(r"\s*(?:\[[^\]]*\]\s*)?(?:re|fwd?|aw|wg|tr|sv)\s*:", re.IGNORECASE)


class Features(msgspec.Struct, frozen=True, omit_defaults=True):
    """All that the filter reads. It is stored: add fields with defaults, and never rename one."""

    token_bytes: bytes
    repeat_bytes: bytes
    signals: dict[str, float]
    provenance: Provenance
    long_text_bytes: bytes = b""
    opening: str = ""
    """The subject and the first sentences, for embeddings."""

    @property
    def tokens(self) -> Tokens:
        return np.frombuffer(self.token_bytes, "<u4")

    @property
    def repeats(self) -> Integers:
        return np.frombuffer(self.repeat_bytes, np.uint8)

    @property
    def long_text(self) -> Integers:
        """The words of a text that may be padded, in order, as places in `tokens`."""
        return np.frombuffer(self.long_text_bytes, "<u2")


@dataclass(frozen=True)
class Mail:
    """A message, with what the mailbox knew about it when it arrived."""

    extract: Extract
    known_sender: bool = False
    """The user had written to the From address by the time the message arrived."""
    answers_user: bool = False
    """It replies to a message in the user's Sent folder."""
    remains: Features | None = None
    """What is left of a message that was deleted."""

    @cached_property
    def signals(self) -> dict[str, float]:
        """What is known of such mail in general."""
        return world.signals(self.extract)

    @property
    def fields(self) -> list[str]:
        return fields(self.extract, world.traits(self.extract, self.signals, self.known_sender))

    @property
    def tokens(self) -> Tokens:
        return self.features.tokens

    @cached_property
    def features(self) -> Features:
        if self.remains:
            return self.remains
        message, (tokens, repeats, words) = self.extract, tokenize(self.fields)
        quotes = _QUOTING.match(message.subject) or "delivery_report" in self.signals
        may_be_padded = len(words) > LEAST_PADDING_WORDS and not quotes
        return Features(
            tokens.astype("<u4").tobytes(),
            repeats.tobytes(),
            self.signals,
            provenance_of(message, self.known_sender, self.answers_user),
            tokens.searchsorted(words).astype("<u2").tobytes() if may_be_padded else b"",
            f"{message.subject}. {message.shown_text[:600]}",
        )

    def imprint(self) -> bytes:
        """What the message teaches, as hashes in no order, from which no text can be read."""
        unreadable = msgspec.structs.replace(self.features, long_text_bytes=b"", opening="")
        return zlib.compress(msgspec.msgpack.encode(unreadable))

    @classmethod
    def from_imprint(cls, imprint: bytes) -> Self:
        """Raises ValueError if it is damaged. Signals that junkd no longer knows are dropped."""
        try:
            stored = msgspec.msgpack.decode(zlib.decompress(imprint), type=Features)
        except (zlib.error, msgspec.DecodeError) as error:
            raise ValueError(f"the imprint is damaged: {error}") from error
        signals = {name: value for name, value in stored.signals.items() if name in world.SIGNALS}
        remains = msgspec.structs.replace(stored, signals=signals)
        return cls(Extract(text="No longer kept."), remains=remains)


@dataclass(frozen=True)
class Example:
    """A labelled message, under a key by which it can be replaced or unlearned."""

    key: str
    mail: Mail
    junk: bool
    evidence: Evidence
