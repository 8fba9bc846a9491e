"""Turns bytes into text by the charset that a message declares."""

import webencodings


def decode(data: bytes, charset: str) -> str:
    """A label means what it does in a browser. ASCII, and no known label, mean UTF-8."""
    encoding = None if "ascii" in charset.lower() else webencodings.lookup(charset)
    return str(webencodings.decode(data, encoding or webencodings.UTF8)[0])
