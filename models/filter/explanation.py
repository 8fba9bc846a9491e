"""Says why a message got its score, in words that the message holds."""

import re
from dataclasses import dataclass

import numpy as np

from junkd.models.filter.examples import Mail
from junkd.models.inputs import Floats
from junkd.models.mail.fields import Field, fields
from junkd.models.mail.tokens import fields_of, occurrences

SHOWN_WORDS = 12
SHOWN_NEIGHBOURS = 5
_WORD = re.compile(rb"[^ ]+")
_WORD_CHARS = 48


@dataclass(frozen=True)
class Explanation:
    """What a score is made of."""

    score: float
    parts: dict[str, float]
    """They add up to the score."""
    for_junk: list[tuple[str, float]]
    """Words and signals with their share of the score, the heaviest first."""
    against_junk: list[tuple[str, float]]
    """The same, with negative shares."""
    neighbours: list[tuple[str, bool, float]]
    """The most similar support vectors: key, whether it is junk, and cosine."""


def word_shares(mail: Mail, token_shares: Floats) -> list[tuple[str, float]]:
    """Pass the share of each token to the words that it was cut from, and sort those by share."""
    found = occurrences(fields(mail.extract, mail.known_sender))
    which = mail.tokens.searchsorted(found.tokens)
    spans = [match.span() for match in _WORD.finditer(found.text)]
    word_ends = np.array([end for _, end in spans])
    word_starts = np.array([start for start, _ in spans])
    firsts = word_ends.searchsorted(found.starts, side="right")
    lasts = word_starts.searchsorted(found.ends) - 1
    halves = token_shares[which] / np.bincount(which)[which] / 2
    shares = np.bincount(np.append(firsts, lasts), np.tile(halves, 2), len(spans))
    field_of = np.zeros(len(spans), dtype=int)
    field_of[firsts] = fields_of(found.tokens)

    totals: dict[str, float] = {}
    for (start, end), field, share in zip(spans, field_of, shares.tolist(), strict=True):
        name = _name(Field(field), found.text[start:end].decode(errors="ignore"))
        totals[name] = totals.get(name, 0.0) + share
    return sorted(totals.items(), key=lambda item: -item[1])


def _name(field: Field, word: str) -> str:
    word = "".join(filter(str.isprintable, word.strip(".,;\"'()") or word))[:_WORD_CHARS]
    if field in (Field.SENDER, Field.MAILER) and word.endswith(":"):
        return f"header: {word.removesuffix(':')}"
    return word if field is Field.TEXT else f"{field.name.lower().removesuffix('s')}: {word}"
