"""Reads a subject, a file name or a sender as a mail client shows it."""

import email.errors
import email.header
import re
from collections.abc import Iterable
from itertools import zip_longest

from junkd.models.mail.domains import canonical_address
from junkd.models.mail.reading.charsets import decode
from junkd.models.mail.reading.limits import KEPT_NAME_CHARS, MAX_PARAMETER_BYTES

_WORD = r"=\?[!->@-~]++\?[bqBQ]\?[ ->@-~]*+\?="
_ENCODED_WORDS = re.compile(rf"{_WORD}(?:[ \t]*+{_WORD})*+")
_QUOTED = r'"(?:[^"\\]|\\.)*+"'
_COMMENT = r"\((?:[^()\\]|\\.|\([^()]*+\))*+\)"
_ATOMS = rf'(?:{_QUOTED}(?=[@.])|\\.|[^\s<>(),:;"])++'
# The pieces of a From header. An address counts only outside quotes, comments and encoded words.
_PIECE = re.compile(
    rf"(?P<quoted>{_QUOTED})(?![@.])|(?P<comment>{_COMMENT})|{_WORD}(?![^\s<]{{0,64}}@)"
    rf"|<(?P<bracketed>[^<>]*+)>|(?P<bare>{_ATOMS}(?:(?:{_COMMENT})++{_ATOMS})*+)"
)
_MOST_AUTHORS = 5
_ADDRESS = re.compile(rf'(?:{_QUOTED}|[^\s@,:;"])++@[^\s@,:;"]+')


def raw_text(value: str, charset: str) -> str:
    """Decode the bytes that a header should not hold. `charset` is that of the body."""
    # ISO-2022 is seven-bit, and is known by its escape character.
    if value.isascii() and "\x1b" not in value:
        return value
    return decode(value.encode("latin-1"), "" if charset.lower().startswith("utf") else charset)


def header_text(value: str) -> str:
    """Decode the encoded words of RFC 2047."""
    return _ENCODED_WORDS.sub(_decoded, value) if "=?" in value else value


def _decoded(words: re.Match[str]) -> str:
    try:
        pieces = email.header.decode_header(words[0])
    except email.errors.HeaderParseError:
        return words[0]
    # A charset may be followed by a language, as in utf-8*de.
    return "".join(decode(data, (charset or "").partition("*")[0]) for data, charset in pieces)


def sender(value: str) -> tuple[str, str]:
    """The name and address in a From header.

    The standard's grammar takes a bare comma or colon in the name for a list, and an address in
    the name for the sender. Mail clients go by the angle brackets.
    """
    pieces = list(_PIECE.finditer(value))
    for kind in ("bracketed", "bare"):
        for piece in pieces:
            if address := _address(piece[kind]):
                before = value[: piece.start()] if kind == "bracketed" else ""
                comments = (other[0][1:-1] for other in pieces if other["comment"])
                return _name(before.strip() or next(comments, "")), address
    return _name(value.partition("<")[0]), ""


def authors(values: Iterable[str]) -> list[str]:
    """The first few addresses that some program may take for the sender, in all From headers."""
    found: dict[str, None] = {}
    for value in values:
        pieces = list(_PIECE.finditer(value))
        # A bare address is a name if brackets follow it with no comma between.
        listed: list[str] = []
        for piece, following in zip_longest(pieces, pieces[1:]):
            if address := _address(piece["bracketed"]):
                found[address], listed = None, []
            elif "." in (address := _address(piece["bare"])).rpartition("@")[2]:
                listed.append(address)
            if not following or re.search("[,;]", value[piece.end() : following.start()]):
                found.update(dict.fromkeys(listed))
                listed = []
        if len(found) >= _MOST_AUTHORS:
            break
    return [address[:KEPT_NAME_CHARS] for address in found][:_MOST_AUTHORS]


def _address(text: str | None) -> str:
    if not text or "@" not in text:
        return ""
    # A relay may stand before the address, and spaces and comments within it.
    text = re.sub(rf"{_COMMENT}|(?<!\s)\s++(?=[@.])|(?<=[@.])\s+", "", text[:MAX_PARAMETER_BYTES])
    words = re.findall(rf"(?:{_QUOTED}|[^\s,:;])++", text)
    return canonical_address(next((word for word in words if _ADDRESS.fullmatch(word)), ""))


def _name(phrase: str) -> str:
    return header_text(re.sub(r'\\(.)|"', r"\1", phrase)).strip()
