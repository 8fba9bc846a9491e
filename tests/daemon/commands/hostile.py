"""A subject and a sender that try to be more than text."""

import base64

from tests.support.commands import with_header

MARKUP = '<script>alert(1)</script><a href="http://bait.test/">x</a><img src=//bait.test/i>{{7*7}}'
SUBJECT = f"\x1b]8;;http://bait.test\x07\x1b[2J\x9b1m\u202e{MARKUP}"


def hostile(raw):
    encoded = base64.b64encode(SUBJECT.encode()).decode()
    raw = with_header(raw, "Subject", f"=?utf-8?b?{encoded}?=")
    return with_header(raw, "From", '<"\x1b[31m&lt;i\u202e"@pills.test>')


def is_plain(text):
    return not set(text) & set("\x1b\x07\x9b\u202e")
