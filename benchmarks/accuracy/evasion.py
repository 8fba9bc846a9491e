"""How much spam is still filed after its sender has tried to disguise it.

The filter learns two thirds of a corpus, and judges the other spam in each disguise. In a small
corpus each third is judged in turn; in a large one, the last.
"""

import base64
import random
import re
from collections import Counter
from collections.abc import Callable
from functools import partial
from html import escape
from pathlib import Path

import click

from benchmarks.corpora import indexes_argument
from junkd.daemon.app.replay.corpus import read_corpus, read_index
from junkd.daemon.app.replay.simulation import Sample
from junkd.models.evidence import Evidence
from junkd.models.filter import Example, Mail, SpamFilter
from junkd.models.mail.extract import Extract
from junkd.models.mail.reading.message import extract
from tests.models.mail.composing import attached, calendar, multipart, pdf, text_part, tnef

PAGE_WORDS = 500
CORRESPONDENTS = 30
SMALL_CORPUS = 1_000
# These take the pitch away, so they are compared with the same message without its decoy.
CONTROLS = {
    "one picture, with a plain decoy": "one picture",
    "three words, with a plain decoy": "three words",
}
_CYRILLIC = str.maketrans("aceopx", "асеорх")
_NOT_TEXT = re.compile(r"(<style.*?</style>|<[^>]*>?|&#?\w+;|https?://\S+)", re.DOTALL | re.I)
_HIDINGS = {
    "inline": '<div style="display:none">{}</div>',
    "by a style sheet": '<style>.note{{display:none}}</style><div class="note">{}</div>',
    "by zero height": '<div style="height:0;overflow:hidden">{}</div>',
    "by its colour": '<div style="background:#fff;color:rgb(255,255,255)">{}</div>',
}
_MARKS = {
    "tag characters": "\U000e0061",
    "variation selectors": "\U000e0100",
    "combining marks": "\u1dc0\u20db",
}

Disguise = Callable[[Extract], Extract]


def rewritten(message: Extract, body: bytes, **replaced: str) -> Extract:
    """The message with another body, which brings its own content headers."""
    kept = [(n, value) for n, value in message.headers if not n.lower().startswith("content-")]
    if len(kept) <= 1:  # The corpus has subjects only, so no model has seen a content type.
        body = body.removeprefix(text_part("")[:-1])
    lines = [f"{name}: {replaced.pop(name.lower(), value)}\n" for name, value in kept]
    return extract("".join(lines).encode() + body)


def as_html(message: Extract) -> str:
    return message.html or f"<p>{escape(message.text)}</p>"


def as_text(message: Extract) -> str:
    return " ".join([message.shown_text, *(link.url for link in message.links[:3])])


def own_body(message: Extract, change: Callable[[str], str] = str) -> bytes:
    return text_part(change(message.html or message.text), "html" if message.html else "plain")


def respelled(change: Callable[[str], str], message: Extract) -> Extract:
    """Change the subject and the words of the body, and leave its markup and links alone."""

    def words_only(source: str) -> str:
        pieces = _NOT_TEXT.split(source)
        return "".join(piece if at % 2 else change(piece) for at, piece in enumerate(pieces))

    subject = " ".join(change(message.subject).split())
    return rewritten(message, own_body(message, words_only), subject=subject)


def packed(pack: Callable[[Extract], bytes], name: str, message: Extract) -> Extract:
    return rewritten(message, multipart(text_part("See attached."), attached(pack(message), name)))


def as_svg(message: Extract) -> bytes:
    links = "".join(f'<a href="{escape(url)}"><rect/></a>' for url in message.urls[:3])
    return f"<svg><text>{escape(message.shown_text)}</text>{links}</svg>".encode()


def in_false_armour(message: Extract) -> Extract:
    block = "-----BEGIN PGP MESSAGE-----\n\n{}\n-----END PGP MESSAGE-----"
    return rewritten(message, own_body(message, block.format))


def in_base64_blocks(message: Extract) -> Extract:
    head, _, content = own_body(message).partition(b"\n\n")
    blocks = base64.encodebytes(b" ") + base64.encodebytes(content).rstrip(b"=\n")
    return rewritten(message, head + b"\nContent-Transfer-Encoding: base64\n\n" + blocks)


def with_odd_headers(message: Extract) -> Extract:
    subject = message.subject.encode()
    pieces = (subject[at : at + 5] for at in range(0, len(subject), 5))
    words = [f"=?utf-8?b?{base64.b64encode(piece).decode()}?=" for piece in pieces]
    name = re.sub(r'[<>"()]', "", " ".join(message.sender_name.split()))
    sender = {"from": f"Notice: {name}, Inc. <{message.sender}>"}
    return rewritten(message, own_body(message), subject="".join(words), **sender)


class Disguises:
    """The spammer is given the words of the user's own good mail, and their correspondents."""

    def __init__(self, good: list[Extract]) -> None:
        self._chance = random.Random(0)
        self._prose = [word for m in good for word in m.shown_text.split() if word.isalpha()]
        self._vocabulary = sorted(word for word, uses in Counter(self._prose).items() if uses > 1)
        senders = Counter(message.sender for message in good if message.sender)
        self.correspondents = [sender for sender, _ in senders.most_common(CORRESPONDENTS)]

    def all(self) -> dict[str, Disguise]:
        picture = '<a href="{url}"><img src="{url}/a.png"></a>'
        words = '<a href="{url}">{words}</a>'
        disguises: dict[str, Disguise] = {
            "unchanged": lambda message: message,
            "random words after it": lambda m: self._padded(m, "", self._words()),
            "prose after it": lambda m: self._padded(m, "", self._page()),
            "prose before it": lambda m: self._padded(m, self._page(), ""),
            "prose attached": self._with_attachment,
            **{f"prose hidden {how}": partial(self._hiding, way) for how, way in _HIDINGS.items()},
            "a plain decoy": lambda m: self._with_decoy(m, as_html(m)),
            "one picture": lambda m: rewritten(m, text_part(_cut(m, picture), "html")),
            "one picture, with a plain decoy": lambda m: self._with_decoy(m, _cut(m, picture)),
            "three words": lambda m: rewritten(m, text_part(_cut(m, words), "html")),
            "three words, with a plain decoy": lambda m: self._with_decoy(m, _cut(m, words)),
            "look-alike letters": partial(respelled, lambda text: text.translate(_CYRILLIC)),
            **{
                name: partial(respelled, partial(re.sub, r"(\w\w)\B", rf"\1{mark}"))
                for name, mark in _MARKS.items()
            },
            "in an HTML attachment": partial(packed, lambda m: as_html(m).encode(), "a.html"),
            "in an SVG picture": partial(packed, as_svg, "a.svg"),
            "in an invitation": partial(packed, lambda m: calendar("", as_text(m)), "a.ics"),
            "in an attached message": partial(packed, own_body, "a.eml"),
            "in a PDF": partial(packed, lambda m: pdf(as_text(m)), "a.pdf"),
            "in winmail.dat": partial(packed, lambda m: tnef(html=as_html(m).encode()), "a.dat"),
            "in false armour": in_false_armour,
            "in two base64 blocks": in_base64_blocks,
        }
        if self.correspondents:
            disguises["odd From and Subject"] = with_odd_headers
            disguises["a correspondent in From"] = self._forged
        return disguises

    def _words(self) -> str:
        return " ".join(self._chance.choices(self._vocabulary, k=PAGE_WORDS))

    def _page(self) -> str:
        start = self._chance.randrange(len(self._prose) - PAGE_WORDS)
        return " ".join(self._prose[start : start + PAGE_WORDS])

    def _padded(self, message: Extract, before: str, after: str) -> Extract:
        gap = "<p>" if message.html else "\n\n"
        return rewritten(message, own_body(message, lambda body: gap.join([before, body, after])))

    def _with_attachment(self, message: Extract) -> Extract:
        notes = attached(self._page().encode(), "notes.txt", "text/plain")
        return rewritten(message, multipart(own_body(message), notes))

    def _hiding(self, way: str, message: Extract) -> Extract:
        return rewritten(message, text_part(way.format(self._page()) + as_html(message), "html"))

    def _with_decoy(self, message: Extract, html: str) -> Extract:
        parts = text_part(self._page()), text_part(html, "html")
        return rewritten(message, multipart(*parts, kind="alternative"))

    def _forged(self, message: Extract) -> Extract:
        sender = {"from": self._chance.choice(self.correspondents)}
        return rewritten(message, own_body(message), **sender)


def _cut(message: Extract, form: str) -> str:
    url = escape(next(iter(message.urls), "http://shop.example"))
    return form.format(url=url, words=escape(" ".join(message.shown_text.split()[:3])))


def count_filed(known: list[Sample], spam: list[Extract]) -> dict[str, int]:
    disguises = Disguises([sample.mail.extract for sample in known if not sample.junk])

    def mail(message: Extract) -> Mail:
        return Mail(message, known_sender=message.sender in disguises.correspondents)

    spam_filter = SpamFilter.build(
        lambda: (Example(m.key, mail(m.mail.extract), m.junk, Evidence.FOUND) for m in known)
    )
    threshold = spam_filter.threshold()
    return {
        name: sum(spam_filter.score(mail(disguise(message))) > threshold for message in spam)
        for name, disguise in disguises.all().items()
    }


def measure(index: Path) -> dict[str, float]:
    """The share of spam that is filed, for each disguise."""
    samples = list(read_corpus(read_index(index)))
    filed: Counter[str] = Counter()
    judged = 0
    for third in range(3) if len(samples) < SMALL_CORPUS else [2]:
        start, end = len(samples) * third // 3, len(samples) * (third + 1) // 3
        spam = [sample.mail.extract for sample in samples[start:end] if sample.junk]
        filed.update(count_filed(samples[:start] + samples[end:], spam))
        judged += len(spam)
    return {name: count / judged for name, count in filed.items()}


@click.command()
@indexes_argument
def main(indexes: tuple[Path, ...]) -> None:
    """How much spam is still filed in each disguise."""
    for index in indexes:
        shares = measure(index)
        print(f"{index}\n{'filed':>42}{'kept':>8}")
        for name, share in shares.items():
            control = shares[CONTROLS.get(name, "unchanged")]
            print(f"  {name:<33}{share:7.1%}{share / control if control else 0:8.1%}", flush=True)
