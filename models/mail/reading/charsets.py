"""Turns bytes into text by the charset that a message declares."""

import codecs
import contextlib

import webencodings

# Mail uses these, and the web's standard for charset labels has dropped them.
_MAIL_ONLY = {
    "utf-7": "utf-7",
    "unicode-1-1-utf-7": "utf-7",
    "iso-2022-kr": "iso2022_kr",
    "hz-gb-2312": "hz",
    "cp932": "cp932",
    "cp936": "gbk",
    "cp949": "cp949",
    "cp950": "cp950",
}


def decode(data: bytes, charset: str) -> str:
    """Valid UTF-8 is read as such whatever the label: it is often mislabelled, and never valid by
    accident. An unknown label means Windows-1252, as in a browser."""
    if not data.isascii():
        with contextlib.suppress(UnicodeDecodeError):
            # Not final, since a download may end in the middle of a character.
            text = codecs.getincrementaldecoder("utf-8-sig")().decode(data)
            if not text.isascii():
                return text
    if codec := _MAIL_ONLY.get(charset.lower()):
        # UTF-7 can spell half a character, which could not be stored.
        return data.decode(codec, "replace").encode(errors="replace").decode()
    encoding = webencodings.lookup(charset)
    # Text without a zero byte is not UTF-16, and a label that says so would only garble it.
    if encoding is None or (encoding.name.startswith("utf-16") and b"\0" not in data):
        encoding = "windows-1252"
    return str(webencodings.decode(data, encoding)[0])
