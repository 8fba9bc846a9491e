"""Rewrites text so that what reads alike is spelled alike, and says nothing of its date."""

import re
import unicodedata

import regex

_INVISIBLE = regex.compile(
    r"[\p{Default_Ignorable_Code_Point}\p{Format}[\p{Control}--\s]]+", regex.V1
)
_ASCII_CONTROLS = bytes(code for code in [*range(32), 127] if not chr(code).isspace())
# A mark is decoration if it belongs to no script of its own, or sits on a letter whose script can
# be read without marks. Thai, Devanagari, Arabic, kana and the like keep theirs.
_DECORATION = regex.compile(
    r"\p{M}(?<=[\p{Latin}\p{Greek}\p{Cyrillic}\p{Han}\p{Hangul}\p{Common}].)\p{M}*"
    r"|[\p{M}&&[\p{scx=Inherited}\p{scx=Latin}]]",
    regex.V1,
)
# After a right-to-left override, what is written backwards reads forwards.
_OVERRIDDEN = re.compile("\N{RIGHT-TO-LEFT OVERRIDE}([ -~]*)")
# Scripts without spaces are left out: a Latin word may touch them.
_LETTER = r"[\p{Alphabetic}--[\p{Han}\p{scx=Hiragana}\p{scx=Katakana}\p{Hangul}\p{Thai}]]"
_NOT_ASCII = rf"[{_LETTER}--[a-zA-Z]]"
_OTHER_LETTER = regex.compile(_NOT_ASCII, regex.V1)
_OTHER_SCRIPT = regex.compile(rf"[{_LETTER}--\p{{Latin}}]", regex.V1)
_OTHER_WORD = regex.compile(rf"(?<!{_LETTER})[a-zA-Z]*+{_NOT_ASCII}{_LETTER}*+", regex.V1)
_MIXED_WORD = regex.compile(
    rf"(?<!{_LETTER})(?:[a-zA-Z]++{_NOT_ASCII}|{_NOT_ASCII}++[a-zA-Z]){_LETTER}*+", regex.V1
)
# A text is in another script if this share of it looks like no Latin letter. Greek, which has the
# fewest such letters, has about twice as many.
_OTHER_SCRIPT_SHARE = 0.02
# A short phrase may have none by chance.
_ONE_OTHER_SCRIPT = regex.compile(r"[\p{Cyrillic}\P{L}]*+|[\p{Greek}\P{L}]*+")
_YEAR = re.compile(r"20(?<!\d20)\d\d(?!\d)")


def plain(text: str) -> str:
    """Lower case, with single spaces, and without accents, invisible or look-alike letters."""
    return " ".join(folded(text).split())


def folded(text: str) -> str:
    """As `plain`, but with the spaces left as they are."""
    if text.isascii():
        return text.encode().translate(None, _ASCII_CONTROLS).decode().lower()
    return _in_one_script(_bare(text)).lower()


def undated(text: str) -> str:
    """Junk often holds only recent mail, so a year would seem to tell junk from good mail."""
    return _YEAR.sub("20xx", text)


def mixes_scripts(text: str) -> bool:
    """Whether a word mixes Latin letters with look-alikes from another script."""
    if text.isascii() or not _OTHER_SCRIPT.search(text):
        return False
    words = _MIXED_WORD.findall(_bare(text))
    return any(_OTHER_SCRIPT.search(word) and _respelled(word) != word for word in words)


def _bare(text: str) -> str:
    text = _OVERRIDDEN.sub(lambda run: run[1][::-1], text).replace("\N{BRAILLE PATTERN BLANK}", " ")
    text = _INVISIBLE.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", _DECORATION.sub("", text))


def _in_one_script(text: str) -> str:
    """Respell look-alikes. In a text that is really in another script, only mixed words are."""
    if not _OTHER_LETTER.search(text):
        return text
    unlike_latin = len(_OTHER_SCRIPT.findall(_look_alikes(text, "latin")))
    is_other = unlike_latin > _OTHER_SCRIPT_SHARE * len(text) or (
        " " in text and _ONE_OTHER_SCRIPT.fullmatch(text)
    )
    words = _MIXED_WORD if is_other else _OTHER_WORD
    return words.sub(lambda word: _respelled(word[0]), text)


def _respelled(word: str) -> str:
    latin = _look_alikes(word, "latin")
    if not _OTHER_SCRIPT.search(latin):
        return latin
    return _look_alikes(word, "cyrillic") if regex.search(r"\p{Cyrillic}", latin) else word


def _look_alikes(text: str, script: str) -> str:
    """Put letters of that script for those that look like them, by Unicode's confusables."""
    import disarm  # Its tables take 10 MiB, and most mailboxes seldom need them.

    return disarm.normalize_confusables(text, target_script=script)
