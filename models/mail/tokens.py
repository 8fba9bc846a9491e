"""Cuts the fields of a message into words, word pairs and character 4-grams, hashed in numpy.

A token is 32 bits: its group (kind and field) above, and a hash of its bytes below. Sorting a
message's tokens therefore also gathers each group.
"""

import re
from dataclasses import dataclass
from enum import IntEnum
from itertools import accumulate
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from junkd.models.inputs import Floats, Integers
from junkd.models.mail.fields import Field

Tokens: TypeAlias = NDArray[np.uint32]


class Kind(IntEnum):
    """How a token was cut from its field."""

    WORD = 0
    MARK = 1
    """Punctuation, a number or a word of under three bytes: these belong to no language."""
    PAIR = 2
    GRAM = 3


GROUPS = [(kind, field) for kind in Kind for field in Field]
TEXT_WORDS = GROUPS.index((Kind.WORD, Field.TEXT))
MAX_FIELD_BYTES = 6_000
# So that one message, by saying a word over and over, cannot decide what the word means.
MAX_REPEATS = 15
_HASH_BITS = 27
_GROUP_STARTS = np.arange(len(GROUPS), dtype=np.uint32).reshape(len(Kind), -1) << _HASH_BITS
_PLACES = 64
_GRAM_LENGTH = 4
# 4-grams see through misspelt words. Taking them from more text, or from headers, gained nothing.
_GRAM_SPAN = 1_200

# With these, the polynomial hash of any stretch of bytes is a difference of two running sums.
_BASE = 0x9E3779B1
_MOST_BYTES = (MAX_FIELD_BYTES + 1) * len(Field)
_POWERS = np.full(_MOST_BYTES, _BASE, np.uint32).cumprod(dtype=np.uint32)
_INVERSES = np.full(_MOST_BYTES, pow(_BASE, -1, 2**32), np.uint32).cumprod(dtype=np.uint32)
_PAIR_FACTOR = np.uint32(0x27D4EB2F)

_SPACE, _LETTER, _ALONE, _CONTINUATION = range(4)


def _byte_classes(punctuation: int) -> bytes:
    """What each byte of UTF-8 is.

    Symbols and the characters of scripts without spaces (from U+2000 on) are words on
    their own, so that word pairs are their character pairs.
    """
    classes = np.full(256, _ALONE, np.uint8)
    classes[:128] = punctuation
    classes[:33] = _SPACE
    classes[[*b"abcdefghijklmnopqrstuvwxyz0123456789", *range(0xC0, 0xE2)]] = _LETTER
    classes[0x80:0xC0] = _CONTINUATION
    return classes.tobytes()


# Punctuation is style in prose. In a header it only parts the labels of hosts and addresses.
_CLASSES = [
    _byte_classes(_ALONE if field in (Field.SUBJECT, Field.TEXT) else _SPACE) for field in Field
]
_CLASSES[Field.SIGNALS] = bytes(_LETTER if byte > ord(" ") else _SPACE for byte in range(256))
# The first byte of a character of Thai, Lao, Burmese or Khmer, which have no spaces either.
_UNSPACED = re.compile(rb"\xe0(?=[\xb8-\xbb])|\xe1(?=[\x80-\x82\x9e\x9f])")


@dataclass(frozen=True)
class Occurrences:
    """Every token where it stands: `tokens[i]` hashes `text[starts[i]:ends[i]]`."""

    text: bytes
    tokens: Tokens
    starts: Integers
    ends: Integers


class Tokenized(NamedTuple):
    """The tokens of one message."""

    tokens: Tokens
    """Each token once, sorted."""
    repeats: Integers
    """How often each counts. A pair or a 4-gram counts once, as its words are counted already."""
    text_words: Tokens
    """The words and marks of the text, in order."""


def tokenize(fields: list[str]) -> Tokenized:
    text = _Text(fields)
    tokens = text.tokens()
    text_words = tokens[text.text_words].copy()
    once = distinct(tokens)
    words = once[: once.searchsorted(_GROUP_STARTS[Kind.PAIR, 0])]
    repeats = np.ones(len(once), np.uint8)
    repeats[: len(words)] = np.minimum(
        tokens.searchsorted(words, "right") - tokens.searchsorted(words), MAX_REPEATS
    )
    return Tokenized(once, repeats, text_words)


def occurrences(fields: list[str]) -> Occurrences:
    text = _Text(fields)
    lead_bytes = np.frombuffer(text.joined, np.uint8)[text.text_start :] & 0xC0 != 0x80
    characters = text.text_start + lead_bytes.nonzero()[0]
    return Occurrences(
        text.joined,
        text.tokens(),
        np.concatenate([text.starts, text.starts[text.pairs], characters[text.grams]]),
        np.concatenate(
            [text.ends, text.ends[text.pairs + 1], characters[text.grams + _GRAM_LENGTH]]
        ),
    )


def distinct(tokens: Tokens) -> Tokens:
    """Sort in place, and return each token once."""
    tokens.sort()
    first = np.empty(len(tokens), dtype=bool)
    first[:1] = True
    np.not_equal(tokens[1:], tokens[:-1], out=first[1:])
    return tokens.compress(first)


def groups_of(tokens: Tokens) -> Integers:
    """Each token's place in `GROUPS`."""
    return (tokens >> _HASH_BITS).astype(np.uint8)


def group_bounds(tokens: Tokens) -> Integers:
    """Where each of `GROUPS` starts among sorted tokens, and where the last one ends."""
    return np.concatenate([tokens.searchsorted(_GROUP_STARTS.ravel()), [len(tokens)]])


def fields_of(tokens: Tokens) -> Integers:
    return (tokens >> _HASH_BITS) % len(Field)


def text_signature(tokens: Tokens) -> Tokens:
    """A one-permutation MinHash of the text's word pairs (Li, Owen and Zhang, 2012)."""
    pairs = tokens[groups_of(tokens) == GROUPS.index((Kind.PAIR, Field.TEXT))]
    if len(pairs) < 8:
        return np.zeros(_PLACES, np.uint32)
    starts = _GROUP_STARTS[Kind.PAIR, Field.TEXT] + np.arange(_PLACES) * (2**_HASH_BITS // _PLACES)
    return np.asarray(pairs.take(pairs.searchsorted(starts), mode="wrap"))


def resemblances(signatures: Tokens, signature: Tokens) -> Floats:
    """Estimate the share of word pairs in common. A text too short to tell resembles nothing."""
    return np.asarray((signatures == signature).mean(axis=1) * signature.any())


class _Text:
    """All fields in one buffer, so that each numpy call serves them all."""

    def __init__(self, fields: list[str]) -> None:
        encoded = [field.encode()[:MAX_FIELD_BYTES] + b" " for field in fields]
        self.joined = b"".join(encoded)
        offsets = [0, *accumulate(map(len, encoded))]
        self.starts, self.ends = _words(b"".join(map(_classify, encoded, _CLASSES)))

        firsts = self.starts.searchsorted(offsets)
        self.word_groups = _GROUP_STARTS[Kind.WORD].repeat(firsts[1:] - firsts[:-1])
        self.text_words = slice(firsts[Field.TEXT], firsts[Field.TEXT + 1])
        # Signals come last, and are not paired.
        paired = self.word_groups[: firsts[Field.SIGNALS]]
        self.pairs = (paired[1:] == paired[:-1]).nonzero()[0]

        self.text_start = offsets[Field.TEXT]
        # The low byte stands for its character, so that a 4-gram is four letters in any script.
        letters = f"{fields[Field.TEXT]} "[:_GRAM_SPAN].encode("utf-32-le")[::4]
        count = max(len(letters) - _GRAM_LENGTH + 1, 0)
        self.windows: Tokens = np.ndarray(count, "<u4", letters, 0, (1,)).copy()
        # Neighbouring 4-grams say much the same, so only the half with a low hash are taken.
        self.grams = (self.windows * np.uint32(_BASE) < 2**31).nonzero()[0]

    def tokens(self) -> Tokens:
        size = len(self.joined)
        sums = np.zeros(size + 1, np.uint32)
        data = np.frombuffer(self.joined, np.uint8)
        np.add.accumulate(data * _POWERS[:size], out=sums[1:])
        words = (sums.take(self.ends) - sums.take(self.starts)) * _INVERSES.take(self.starts)
        pairs = (words[:-1] * _PAIR_FACTOR + words[1:]).take(self.pairs)
        tokens = _scramble(np.concatenate([words, pairs, self.windows.take(self.grams)]))
        tokens >>= 32 - _HASH_BITS
        first_gram = len(words) + len(pairs)
        # Letters start from "a". Symbols start with the byte E2 or, like emoji, F0.
        first = data.take(self.starts)
        marks = (
            (self.ends - self.starts < 3) | (first < ord("a")) | (first == 0xE2) | (first > 0xEF)
        )
        tokens[: len(words)] += self.word_groups + marks * _GROUP_STARTS[Kind.MARK, 0]
        pair_groups = self.word_groups.take(self.pairs) + _GROUP_STARTS[Kind.PAIR, 0]
        tokens[len(words) : first_gram] += pair_groups
        tokens[first_gram:] += _GROUP_STARTS[Kind.GRAM, Field.TEXT]
        return tokens


def _classify(field: bytes, classes: bytes) -> bytes:
    return (field if field.isascii() else _UNSPACED.sub(b"\xe2", field)).translate(classes)


def _words(byte_classes: bytes) -> tuple[Integers, Integers]:
    """Where each word starts and ends."""
    classes = np.frombuffer(byte_classes, np.uint8)
    begins = classes != _CONTINUATION
    in_word = classes == _LETTER
    if _CONTINUATION in byte_classes:
        # A continuation byte belongs to whatever its character's first byte began.
        in_word = in_word.take(np.maximum.accumulate(np.arange(len(begins)) * begins))
    begins[1:] &= ~(in_word[1:] & in_word[:-1])
    cuts = begins.nonzero()[0]
    words = (classes.take(cuts[:-1]) != _SPACE).nonzero()[0]
    return cuts.take(words), cuts[1:].take(words)


def _scramble(hashes: Tokens) -> Tokens:
    """Spread every bit of each hash over its upper bits, in place."""
    hashes *= np.uint32(0x85EBCA6B)
    hashes ^= hashes >> 15
    hashes *= np.uint32(0xC2B2AE35)
    return hashes
