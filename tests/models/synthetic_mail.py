"""Synthetic mail in made-up languages. The classes share most words, and lean on a few."""

import random

from junkd.models.evidence import Evidence
from junkd.models.filter import Example, Mail
from junkd.models.mail.reading.message import extract

# The letters of a script, the length of its words, and what stands between them.
SCRIPTS = {
    "latin": ("abcdefghiklmnoprstuvy", 6, " "),
    "cyrillic": ("абвгдежзиклмнопрстуя", 6, " "),
    "arabic": ("".join(map(chr, range(0x0627, 0x063A))), 5, " "),
    "chinese": ("".join(map(chr, range(0x4E00, 0x5000))), 2, ""),
    "japanese": ("".join(map(chr, [*range(0x3042, 0x3094), *range(0x4E00, 0x4F00)])), 3, ""),
    "korean": ("".join(map(chr, range(0xAC00, 0xAE00))), 3, " "),
    "thai": ("".join(map(chr, range(0x0E01, 0x0E2F))), 4, ""),
}


def compose(body="Hello", subject="Hello", sender="ann@example.org", kind="plain", headers=()):
    lines = [*headers, f"From: {sender}", "To: me@example.net", f"Subject: {subject}"]
    lines += ["MIME-Version: 1.0", f"Content-Type: text/{kind}; charset=utf-8"]
    return "\n".join([*lines, "", body, ""]).encode()


def mail(*args, **kwargs):
    return Mail(extract(compose(*args, **kwargs)))


def files(spam_filter, message):
    return spam_filter.ready and spam_filter.score(message) > spam_filter.threshold()


class Language:
    def __init__(self, script="latin", seed=0):
        self.chance = random.Random(seed)
        letters, length, self._space = SCRIPTS[script]
        words = ["".join(self.chance.choices(letters, k=length)) for _ in range(700)]
        self._shared, self._leaning = words[:500], (words[500:600], words[600:])
        self._written = 0

    def text(self, junk, words=50, leaning=0.25):
        def word():
            draw = self.chance.random()
            if draw < leaning:
                return self.chance.choice(self._leaning[junk])
            other_class = draw > 0.98
            return self.chance.choice(self._leaning[not junk] if other_class else self._shared)

        return self._space.join(word() for _ in range(words))

    def raw(self, junk, **overrides):
        """The sender tells nothing of the class."""
        sender = f"person{self.chance.randrange(10**6)}@example.org"
        parts = {"body": self.text(junk), "subject": self.text(junk, 3), "sender": sender}
        return compose(**parts | overrides)

    def mail(self, junk, **overrides):
        return Mail(extract(self.raw(junk, **overrides)))

    def example(self, junk, evidence=Evidence.FOUND, **overrides):
        self._written += 1
        return Example(f"m{self._written}", self.mail(junk, **overrides), junk, evidence)

    def examples(self, count, evidence=Evidence.FOUND):
        return [self.example(at % 2 == 1, evidence) for at in range(count)]
