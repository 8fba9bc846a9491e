"""Finds the stock phrases of common scams, as listed in `data/wording.toml`."""

import re
import tomllib
from collections import defaultdict
from functools import cache
from itertools import compress, count, pairwise, product, repeat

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
        self._stem_of = dict.fromkeys(words(filler), "")
        """For each word of a phrase and its plural. A filler word has an empty stem."""
        self._phrases: dict[tuple[str, ...], tuple[str, str] | None] = {}
        """Each phrase's theme and entry. What only begins a phrase has None."""
        for theme, entries in themes.items():
            for entry in entries:
                match = theme, entry
                places = [map(self._admit, place.split("|")) for place in entry.split()]
                for choice in product(*places):
                    stems = sum(choice, ())
                    self._phrases[stems] = match
                    for length in range(2, len(stems)):
                        self._phrases.setdefault(stems[:length], None)
        self._single = {stems[0] for stems in self._phrases if len(stems) == 1}

    def find(self, text: str) -> dict[str, set[str]]:
        # A word of no phrase becomes a stop, and so no phrase runs on past the end of a sentence.
        said = words(_SENTENCE_END.sub(" fullstop ", text))
        stems, known = (*filter(None, map(self._stem_of.get, said, repeat("."))),), self._phrases
        phrases: list[tuple[str, ...]] = [(stem,) for stem in self._single.intersection(stems)]
        for start in compress(count(), map(known.__contains__, pairwise(stems))):
            for end in range(start + 2, len(stems) + 1):
                if (phrase := stems[start:end]) not in known:
                    break
                phrases.append(phrase)
        found = defaultdict(set)
        for theme, entry in filter(None, map(known.get, phrases)):
            found[theme].add(entry)
        return dict(found)

    def _admit(self, text: str) -> tuple[str, ...]:
        """Learn the words of a phrase, and give their stems."""
        stems = [word.removesuffix("s") for word in words(text) if self._stem_of.get(word) != ""]
        for stem in stems:
            self._stem_of.setdefault(stem, stem)
            self._stem_of.setdefault(f"{stem}s", stem)
        return tuple(stems)


@cache
def _phrase_book() -> PhraseBook:
    book = tomllib.loads((DATA / "wording.toml").read_text(encoding="utf-8"))
    themes = {
        theme: [entry.strip() for entry in re.split("[,\n]", text) if entry.strip()]
        for theme, text in book["themes"].items()
    }
    return PhraseBook(book["filler"], themes)
