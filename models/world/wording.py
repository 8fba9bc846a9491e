"""Finds the stock phrases of common scams, as listed in `data/wording.toml`."""

import re
import tomllib
from collections import defaultdict
from functools import cache
from itertools import compress, count, pairwise, product

from junkd.models.mail.normalise import folded
from junkd.models.world.reputation import DATA

# Chinese and Japanese have no spaces, so each of their characters is a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+")
_ASCII_LETTERS = bytes(code if chr(code).islower() else ord(" ") for code in range(256))
_SENTENCE_END = re.compile(r"[.!?]\s")


def words(text: str) -> list[str]:
    text = folded(text).replace("'", "").replace("’", "")
    if text.isascii():  # The same, five times as fast.
        return text.encode().translate(_ASCII_LETTERS).decode().split()
    return _WORD.findall(text)


def phrases_in(text: str) -> dict[str, set[str]]:
    """For each theme, the entries that the text matches. An entry counts once."""
    return _phrase_book().find(text)


class PhraseBook:
    """Phrases by theme, matched within a sentence, whatever their plurals and filler words."""

    def __init__(self, filler: str, themes: dict[str, list[str]]) -> None:
        self._filler = frozenset(words(filler))
        self._phrases: dict[str, tuple[str, str] | None] = {}
        """Each phrase's theme and entry. What only begins a phrase has None."""
        for theme, entries in themes.items():
            for entry in entries:
                match = theme, entry
                places = [map(self._stems, place.split("|")) for place in entry.split()]
                for choice in product(*places):
                    stems = [stem for place in choice for stem in place]
                    self._phrases[" ".join(stems)] = match
                    for length in range(2, len(stems)):
                        self._phrases.setdefault(" ".join(stems[:length]), None)

    def find(self, text: str) -> dict[str, set[str]]:
        # No phrase has this word, so none runs on past it.
        stems, known = self._stems(_SENTENCE_END.sub(" fullstop ", text)), self._phrases
        phrases = [*filter(known.__contains__, stems)]
        for start in compress(count(), map(known.__contains__, map(" ".join, pairwise(stems)))):
            for end in range(start + 2, len(stems) + 1):
                if (phrase := " ".join(stems[start:end])) not in known:
                    break
                phrases.append(phrase)
        found = defaultdict(set)
        for theme, entry in filter(None, map(known.get, phrases)):
            found[theme].add(entry)
        return dict(found)

    def _stems(self, text: str) -> list[str]:
        return [word.removesuffix("s") for word in words(text) if word not in self._filler]


@cache
def _phrase_book() -> PhraseBook:
    book = tomllib.loads((DATA / "wording.toml").read_text(encoding="utf-8"))
    themes = {
        theme: [entry.strip() for entry in re.split("[,\n]", text) if entry.strip()]
        for theme, text in book["themes"].items()
    }
    return PhraseBook(book["filler"], themes)
