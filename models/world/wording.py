"""Finds the stock phrases of common scams, as listed in `data/wording.toml`."""

import re
import tomllib
from collections import defaultdict
from functools import cache
from itertools import product

from junkd.models.mail.normalise import plain
from junkd.models.world.reputation import DATA

# Chinese and Japanese have no spaces, so each of their characters is a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+")
_SENTENCE_END = re.compile(r"[.!?]\s")


def words(text: str) -> list[str]:
    return _WORD.findall(plain(text).replace("'", "").replace("’", ""))


def phrases_in(text: str) -> dict[str, set[str]]:
    """For each theme, the entries that the text matches. An entry counts once."""
    return _phrase_book().find(text)


class PhraseBook:
    """Phrases by theme, matched within a sentence, whatever their plurals and filler words."""

    def __init__(self, filler: str, themes: dict[str, list[str]]) -> None:
        self._filler = frozenset(words(filler))
        self._entries: dict[str, tuple[str, str]] = {}
        self._beginnings: set[str] = set()
        for theme, entries in themes.items():
            for entry in entries:
                places = [map(self._stems, place.split("|")) for place in entry.split()]
                for choice in product(*places):
                    stems = [stem for place in choice for stem in place]
                    self._entries[" ".join(stems)] = theme, entry
                    self._beginnings.update(" ".join(stems[:n]) for n in range(1, len(stems)))

    def find(self, text: str) -> dict[str, set[str]]:
        found = defaultdict(set)
        begun: list[str] = []
        # No phrase has this word, so none runs on past it.
        for stem in self._stems(_SENTENCE_END.sub(" fullstop ", text)):
            phrases = [stem, *(f"{beginning} {stem}" for beginning in begun)]
            begun = [phrase for phrase in phrases if phrase in self._beginnings]
            for phrase in phrases:
                if match := self._entries.get(phrase):
                    found[match[0]].add(match[1])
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
