"""Seeded damage to well-formed mail, for the property test and the longer fuzzing run."""

import random

from junkd.models.filter import Mail
from junkd.models.mail.extract import Extract
from junkd.models.mail.reading.message import extract
from tests.models.mail.composing import armour, attached, calendar, multipart, pdf, text_part, tnef
from tests.models.mail.test_html import HIDDEN, SHOWN

_HEAD = (
    b'From: "Ann (A)" =?utf-8?q?=C3=A9?= <ann@b\xc3\xbccher.example>\n'
    b"Subject: =?gbk?b?zNi82w==?= \xd0\xb0b\n"
    b"Content-Disposition: inline; filename*0*=utf-8''a%20b\n"
)
_FRAGMENTS = [
    *(bytes([code]) for code in b"\0\n\r\t \"'()<>[]{}\\/;:,=@*%&#+-.\x1b\x85\xa0\xff"),
    *b"""=? ?= ?b? ?q? =?utf-7?q?+2AA-?= =?idna?b? *0*= *= ; charset=utf-16 charset=utf-7 +2AA-
    \xed\xa0\x80 \xef\xbb\xbf \xff\xfe \xe2\x80\xae \xcc\x81 \xd0\xb0 &#xd800; &#0; \\d800 \\0 /* */
    <!-- --> <![CDATA[ <style> </style> <div> <table><td> <svg> <a/href=x> <select> <frameset>
    <template> <plaintext> <body/text> <font/color=#> @media @media( @supports :not( :is( :has(
    :nth-child( var(--a) --a:var(--a); calc( rgb( color() rect(
    url( !important 1e999 -1e999 99999999999999999999 0 % px em font: margin: background: overflow:
    -----BEGIN ----- Content-Type:message/rfc822 Content-Transfer-Encoding:x-uuencode base64
    quoted-printable multipart/digest multipart/related;start= BEGIN: DESCRIPTION; %PDF-""".split(),
    b"lab(1e999 1e999 0)",
    b"hsl(1e999 0 0)",
]


def _damaged(data, chance):
    data = bytearray(data)
    for _ in range(chance.choice([0, 1, 2, 4, 16])):
        start = chance.randrange(len(data) + 1)
        end = start + chance.choice([0, 0, 1, 3, 20])
        new = chance.choice(
            [data[start:end], chance.randbytes(2), *chance.choices(_FRAGMENTS, k=6)]
        )
        # Long repeats find the work that grows faster than its input.
        data[start:end] = new * chance.choices([0, 1, 3, 400, 20_000], [20, 150, 20, 3, 1])[0]
    return bytes(data)


def mutant(seed):
    """A message with damage in its files, in its parts and as a whole."""
    chance = random.Random(seed)
    page = _damaged("".join(chance.choices(HIDDEN + SHOWN, k=3)).encode(), chance)
    note = _damaged(f"Hеllo\n{armour(bytes(200), headers='Version: 1')}".encode(), chance)
    file = chance.choice(
        [page, pdf("a", link="b"), calendar("a", "b"), tnef(b"a", html=page), _HEAD + b"\n" + note]
    )
    parts = [text_part("") + note, text_part("", "html") + page]
    body = multipart(multipart(*parts, kind="alternative"), attached(_damaged(file, chance), "a"))
    raw = _damaged(_HEAD, chance) + body if seed % 2 else _HEAD + body
    return _damaged(raw, chance) if seed % 3 == 0 else raw


def check(raw):
    """Read the bytes, store them and make their features. Raises if any step fails."""
    message = extract(raw)
    assert Extract.from_bytes(message.to_bytes()) == message
    "".join(Mail(message).fields).encode()
