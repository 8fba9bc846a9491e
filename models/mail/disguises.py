"""Measures what a message says to a filter and not to its reader."""

import re

from junkd.models.mail.extract import URL, Extract

_WORD = re.compile(r"[^\W\d_]{3,}")
_COMPARED_CHARS = 3_000
# "Your client cannot show HTML" is an honest alternative, and has fewer words than this.
_LEAST_ALTERNATIVE_WORDS = 15


def hidden_words(message: Extract) -> int:
    """How many different words are hidden, and shown nowhere.

    Honest mail hides a line of preview text, or a second copy of itself for small screens. It has
    32 such words in 2 of 689 HTML messages of 2015-26; spam of 2025-26 has in 31 of 156.
    """
    return len(
        _unseen(_words(message.hidden_text), f"{message.shown_text} {message.attached_text}")
    )


def alternatives_disagree(message: Extract) -> bool:
    """Whether most words of the plain alternative are nowhere in the HTML."""
    words = _words(URL.sub("", message.alternative_text))
    if len(words) < _LEAST_ALTERNATIVE_WORDS:
        return False
    return 3 * len(_unseen(words, f"{message.shown_text} {message.hidden_text}")) > 2 * len(words)


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text[:_COMPARED_CHARS].lower()))


def _unseen(words: set[str], text: str) -> list[str]:
    text = text.lower() if words else ""
    return [word for word in words if word not in text]
