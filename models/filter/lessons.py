"""The examples of a build. Their features wait in a spool, and are read one at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
import numpy as np

from junkd.models.evidence import Evidence
from junkd.models.filter.examples import Example
from junkd.models.filter.features import Features, Labelled
from junkd.models.filter.history import Provenance
from junkd.models.inputs import Floats
from junkd.models.mail.dictionary import Dictionary
from junkd.models.mail.tokens import Tokens, group_sizes
from junkd.models.spool import Spool


class _Packed(msgspec.Struct, array_like=True):
    """What `Features` is made of, before there is a dictionary."""

    tokens: bytes
    repeats: bytes
    long_text: bytes
    signals: dict[str, float]
    provenance: Provenance


class _PackedTokens(msgspec.Struct, array_like=True):
    """The start of `_Packed`."""

    tokens: bytes


_unpack = msgspec.msgpack.Decoder(_Packed).decode
_unpack_tokens = msgspec.msgpack.Decoder(_PackedTokens).decode


class Shelved(NamedTuple):
    """An example without its message, whose features lie at `place` in the spool."""

    key: str
    junk: bool
    evidence: Evidence
    place: int


def shelve(example: Example, spool: Spool) -> Shelved:
    mail = example.mail
    arrays = mail.tokens.tobytes(), mail.tokenized.repeats.tobytes(), mail.long_text.tobytes()
    spool.append(msgspec.msgpack.encode(_Packed(*arrays, mail.signals, mail.provenance)))
    return Shelved(example.key, example.junk, example.evidence, len(spool) - 1)


def tokens_of(example: Shelved, spool: Spool) -> Tokens:
    return np.frombuffer(_unpack_tokens(spool[example.place]).tokens, np.uint32)


@dataclass(frozen=True)
class Lessons:
    """The examples in order, each with its weight and, if there are any, its embedding."""

    examples: Sequence[Shelved]
    weights: list[float]
    spool: Spool
    dictionary: Dictionary
    embeddings: Sequence[Floats] = ()

    def __len__(self) -> int:
        return len(self.examples)

    def __iter__(self) -> Iterator[Labelled]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, at: int) -> Labelled:
        example = self.examples[at]
        packed = _unpack(self.spool[example.place])
        tokens = np.frombuffer(packed.tokens, np.uint32)
        features = Features(
            self.dictionary.columns(tokens),
            np.frombuffer(packed.repeats, np.uint8),
            group_sizes(tokens),
            np.frombuffer(packed.long_text, np.uint16),
            packed.signals,
            packed.provenance,
            self.embeddings[at] if self.embeddings else None,
        )
        return Labelled(example.key, features, example.junk, self.weights[at])
