"""Takes ASCII armour out of a text: encrypted blocks, signatures, keys and certificates.

Only lines that have the armour's own shape go, so prose between false markers is still read.
"""

import re

# Armour stays armour when a reply quotes it, or a signed text escapes it with "- ".
_START = r"^[> \t\xa0]*+(?:- )?"
_END = r"[ \t\xa0]*+(?:\n|\Z)"
_LABEL = (
    r"(?:PGP (?:(?:SIGNED )?MESSAGE(?:, PART [\d/]++)?|SIGNATURE|(?:PUBLIC|PRIVATE) KEY BLOCK)"
    r"|CERTIFICATE(?: REQUEST)?|PKCS7|AGE ENCRYPTED FILE|SSH SIGNATURE"
    r"|(?:(?:RSA|DSA|EC|OPENSSH|ENCRYPTED) )?(?:PUBLIC|PRIVATE) KEY)"
)
_BLANK = r"(?:^[> \t\xa0]*+\n)*+"
_HEADER = rf"{_BLANK}{_START}(?:Version|Comment|Charset|Hash|MessageID): .{{0,100}}+{_END}"
_HASH = rf"{_BLANK}{_START}Hash: [\w,-]{{1,40}}+{_END}"
_DATA = (
    rf"(?:{_BLANK}{_START}[A-Za-z0-9+/]{{40,}}+={{0,2}}{_END})++"
    rf"(?:{_BLANK}{_START}(?:[A-Za-z0-9+/][A-Za-z0-9+/=]{{3}}){{1,10}}+{_END})?"
    rf"(?:{_BLANK}{_START}=[A-Za-z0-9+/]{{4}}{_END})?"
)
_ARMOUR = re.compile(
    rf"{_START}-----(?:END {_LABEL}-----{_END}"
    rf"|BEGIN {_LABEL}-----{_END}(?:(?:{_HEADER}){{0,4}}+{_DATA}|{_HASH})?)",
    re.MULTILINE,
)


def without_armour(text: str) -> str:
    return _ARMOUR.sub("", text) if "-----BEGIN " in text else text
