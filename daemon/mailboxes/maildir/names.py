"""The names of a maildir's files, and the flags in them."""

import functools
import os
import re
import secrets
import string
import time
from pathlib import Path
from urllib.parse import quote_from_bytes

from junkd.daemon.mailboxes.base import KEYWORD_FLAGS
from junkd.daemon.policy.facts import Flag

STANDARD_LETTERS = {"S": Flag.SEEN, "R": Flag.ANSWERED, "F": Flag.FLAGGED, "T": Flag.DELETED}
OWN_MARK = ".junkd"
"""In the name of each file that a junkd has moved."""

# Where a file system forbids the colon, mbsync and others write a semicolon or a bang.
_INFO = re.compile(r"[:;!]2,")
_STEM_END = re.compile(r"[,:;!]")
_SYNC_UID = re.compile(r",U=\d+")
_SIZE = re.compile(r",([SW])=([0-9]{1,20})")
_KEYWORD_LINE = re.compile(r"^(\d{1,2}) (\S+)", re.MULTILINE)


def split_name(name: str) -> tuple[str, str]:
    """The part that stays while the file is in its folder, and the flag letters."""
    uid, _, letters = _partition(name)
    if ",U=" in uid:
        uid = _SYNC_UID.sub("", uid)  # mbsync adds this once it has uploaded the file
    if not uid.isascii():
        uid = quote_from_bytes(os.fsencode(uid))  # SQLite refuses undecodable names
    return uid, letters


def stem(name: str) -> str:
    """What every name of the same UID begins with."""
    return _STEM_END.split(name, maxsplit=1)[0]


def with_letters(name: str, letters: str) -> str:
    unique, info, _ = _partition(name)
    return unique + (info or ":2,") + "".join(sorted(set(letters)))


def _partition(name: str) -> tuple[str, str, str]:
    info = _INFO.search(name) if ":2," not in name else None
    return name.partition(info[0] if info else ":2,")


def new_receipt() -> str:
    """The start of the name of every file that one move makes."""
    return f"{int(time.time())}.R{secrets.token_hex(8)}Q"


def moved_name(name: str, receipt: str, number: int, letters: str, size: int) -> str:
    """A fresh name: a sync tool's UID from another folder would stop that folder's sync."""
    unique, info, _ = _partition(name)
    fresh, sizes = f"{receipt}{number}{OWN_MARK}", dict(_SIZE.findall(unique))
    if sizes.get("S") == str(size):  # Dovecot refuses to serve a file that names a wrong size
        fresh += "".join(f",{kind}={value}" for kind, value in sizes.items())
    return with_letters(fresh + info, letters) if info else fresh


class Keywords:
    """What the flag letters mean in one folder. Dovecot gives each its own lower-case ones."""

    def __init__(self, folder: Path) -> None:
        try:
            text = (folder / "dovecot-keywords").read_text(errors="replace")
        except OSError:
            text = ""
        self._names = {
            string.ascii_lowercase[int(index)]: name.lower()
            for index, name in _KEYWORD_LINE.findall(text)
            if int(index) < len(string.ascii_lowercase)
        }
        self._flags = STANDARD_LETTERS | {
            letter: KEYWORD_FLAGS[name]
            for letter, name in self._names.items()
            if name in KEYWORD_FLAGS
        }
        self.flags = functools.cache(self._parse)

    def _parse(self, letters: str) -> Flag:
        return Flag(sum({self._flags.get(letter, 0) for letter in letters}))

    def letters(self, flag: Flag) -> str:
        return "".join(letter for letter, meaning in self._flags.items() if meaning == flag)

    def translate(self, letters: str, target: "Keywords") -> str:
        """The same flags in the target's letters, without keywords that it has no letter for."""
        names = {self._names.get(letter) for letter in letters}
        keywords = [letter for letter, name in target._names.items() if name in names]
        return "".join([*filter(str.isupper, letters), *keywords])
