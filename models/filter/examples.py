"""What the filter is given: mail to score, and examples to learn from."""

import re
import zlib
from dataclasses import dataclass
from functools import cached_property

import msgspec
import numpy as np

from junkd.models import world
from junkd.models.evidence import Evidence
from junkd.models.filter.history import Provenance, provenance_of
from junkd.models.filter.sketch import Sketch, sketch
from junkd.models.inputs import Integers
from junkd.models.mail.extract import Extract
from junkd.models.mail.fields import fields
from junkd.models.mail.tokens import Tokenized, Tokens, tokenize

LEAST_PADDING_WORDS = 250
# People and bounces quote junk, with words of their own around it.
_QUOTING = re.compile(r"\s*(?:\[[^\]]*\]\s*)?(?:re|fwd?|aw|wg|tr|sv)\s*:", re.IGNORECASE)


@dataclass(frozen=True)
class Mail:
    """A message, with what the mailbox knew about it when it arrived."""

    extract: Extract
    known_sender: bool = False
    """The user had written to the From address by the time the message arrived."""
    answers_user: bool = False
    """It replies to a message in the user's Sent folder."""

    @property
    def fields(self) -> list[str]:
        return fields(self.extract, world.traits(self.extract, self.signals, self.known_sender))

    @cached_property
    def tokenized(self) -> Tokenized:
        return tokenize(self.fields)

    @property
    def tokens(self) -> Tokens:
        return self.tokenized.tokens

    @property
    def text_words(self) -> Tokens:
        return self.tokenized.text_words

    @cached_property
    def long_text(self) -> Integers:
        """The words of a text that may be padded, in order, as places in `tokens`."""
        words = self.text_words
        quotes = _QUOTING.match(self.extract.subject) or "delivery_report" in self.signals
        if len(words) <= LEAST_PADDING_WORDS or quotes:
            words = words[:0]
        return self.tokens.searchsorted(words).astype(np.uint16)

    @cached_property
    def signals(self) -> dict[str, float]:
        """What is known of such mail in general."""
        return world.signals(self.extract)

    @cached_property
    def provenance(self) -> Provenance:
        return provenance_of(self.extract, self.known_sender, self.answers_user)

    @cached_property
    def sketch(self) -> Sketch:
        return sketch(self.extract, self.tokens)


class _Imprint(msgspec.Struct):
    """A stored format: add fields with defaults, and never rename one."""

    tokens: bytes
    repeats: bytes
    signals: dict[str, float]
    provenance: Provenance


def imprint_of(mail: Mail) -> bytes:
    """What the filter learns from a message: hashes in no order, from which no text can be read."""
    tokens, repeats = mail.tokens.astype("<u4").tobytes(), mail.tokenized.repeats.tobytes()
    imprint = _Imprint(tokens, repeats, mail.signals, mail.provenance)
    return zlib.compress(msgspec.msgpack.encode(imprint))


def from_imprint(packed: bytes) -> Mail:
    """Mail that teaches what the message did. Raises ValueError if the imprint is damaged."""
    try:
        imprint = msgspec.msgpack.decode(zlib.decompress(packed), type=_Imprint)
    except (zlib.error, msgspec.DecodeError) as error:
        raise ValueError(f"the imprint is damaged: {error}") from error
    tokens = np.frombuffer(imprint.tokens, "<u4")
    mail = Mail(Extract(text="No longer kept."))
    vars(mail).update(
        tokenized=Tokenized(tokens, np.frombuffer(imprint.repeats, np.uint8), tokens[:0]),
        signals={name: imprint.signals[name] for name in world.SIGNALS if name in imprint.signals},
        provenance=imprint.provenance,
    )
    return mail


@dataclass(frozen=True)
class Example:
    """A labelled message, under a key by which it can be replaced or unlearned."""

    key: str
    mail: Mail
    junk: bool
    evidence: Evidence
