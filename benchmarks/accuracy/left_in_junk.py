"""Whether real mail that ends up in Junk turns junkd against its sender, or against its like."""

import contextlib
import random
from collections import defaultdict
from pathlib import Path

import click

from benchmarks.accuracy.slips import filed, together
from benchmarks.corpora import INDEX
from junkd.daemon.app.replay.corpus import read_corpus, read_index
from junkd.daemon.app.replay.simulation import Sample, simulate
from junkd.daemon.app.replay.users import ABSENT, live_with
from junkd.daemon.base.durations import DAY
from junkd.models.filter import Mail
from junkd.models.mail.reading.message import extract

FEWEST_MESSAGES, MOST_MESSAGES = 5, 8

_SITES = "garden chess bakery cycling museum knitting vinyl hiking pottery cinema".split()  # noqa: SIM905
_CONFIRMATIONS = [
    ("Please confirm your subscription to {site}", "Thanks for signing up to {site}. Confirm your "
     "subscription here: {link} If you did not ask for this, you can ignore this message."),
    ("Verify your email address", "Welcome to {site}! To finish creating your account, verify "
     "your email address: {link} The link expires in 24 hours."),
    ("[{site}] Login details", "Your username is reader. To set your password, visit the "
     "following address: {link}"),
    ("Bitte bestätigen Sie Ihre Anmeldung", "Vielen Dank für Ihr Interesse an {site}. Bitte "
     "bestätigen Sie Ihre Anmeldung zum Newsletter: {link}"),
]  # fmt: skip


@contextlib.contextmanager
def mailbox_of(samples):
    with simulate() as junkd:
        junkd.first_run((sample, sample.junk) for sample in samples)
        junkd.retrain()
        yield junkd


def regular_senders(samples):
    """The first messages of each sender who has several, bounces aside."""
    by_sender = defaultdict(list)
    for sample in samples:
        message = sample.mail.extract
        is_bounce = (
            "delivery_report" in sample.mail.signals or message.header("return-path") == "<>"
        )
        if not sample.junk and message.sender and not is_bounce:
            by_sender[message.sender].append(Sample(f"wanted {sample.key}", sample.mail, False))
    return [mail[:MOST_MESSAGES] for mail in by_sender.values() if len(mail) >= FEWEST_MESSAGES]


def filed_after(mailbox, senders, *, misfiled):
    """The later messages come in turns, and the user reads those that stay in the inbox."""
    later = [m[turn] for turn in range(1, MOST_MESSAGES) for m in senders if turn < len(m)]
    with mailbox_of(mailbox) as junkd:
        for first, *_ in senders if misfiled else []:
            junkd.deliver(first, "Junk")
        junkd.wait(4 * DAY)
        return list(live_with(ABSENT, later, junkd, random.Random(0)))


@click.command()
@click.argument("mailbox", type=INDEX)
@click.argument("wanted", type=INDEX)
def misfiled(mailbox: Path, wanted: Path) -> None:
    """A provider misfiles the first message of each sender in WANTED, and nobody opens Junk."""
    samples = list(read_corpus(read_index(mailbox)))
    senders = regular_senders(read_corpus(read_index(wanted)))
    print(f"Later mail of {len(senders)} senders that junkd files, if their first message")
    for name, misfiled in (("never came", False), ("lies in the provider's Junk", True)):
        outcomes = filed_after(samples, senders, misfiled=misfiled)
        print(f"  {name}: {sum(each.filed for each in outcomes)} of {len(outcomes)}", flush=True)


def confirmation(number):
    """Synthetic, from a proven site of its own."""
    site = f"{_SITES[number % 10]}-{_SITES[number // 10 % 10]}{number // 100 or ''}.example"
    link = f"https://{site}/confirm?key={random.Random(number).getrandbits(64):x}"
    subject, text = (part.format(site=site, link=link) for part in _CONFIRMATIONS[number % 4])
    raw = (
        f"Authentication-Results: mx.home.example; dmarc=pass header.from={site}\n"
        f"From: {site} <hello@{site}>\nTo: you@home.example\nSubject: {subject}\n"
        f"Date: Mon, 02 Feb 2026 10:00:00 +0000\nMessage-ID: <{number}@{site}>\n"
        f"MIME-Version: 1.0\nContent-Type: text/plain; charset=utf-8\n\n{text}\n"
    )
    return Sample(f"confirmation {number}", Mail(extract(raw.encode())), False)


@click.command()
@click.argument("mailbox", type=INDEX)
@click.option("--size", default=150)
def flood(mailbox: Path, size: int) -> None:
    """The user drags a flood of synthetic confirmations to Junk, and then signs up somewhere."""
    bomb = [confirmation(number) for number in range(size)]
    wanted = [confirmation(size + number) for number in range(len(_CONFIRMATIONS))]
    with mailbox_of(list(read_corpus(read_index(mailbox)))) as junkd:
        at_first, _ = junkd.store.examples.counts()

        def report(moment):
            junkd.retrain()
            learned = junkd.store.examples.counts()[0] - at_first
            print(f"{moment:<10}{learned:>7}  {len(filed(junkd, wanted))} of {len(wanted)}")

        print(f"{'':<10}learned  wanted sign-ups filed")
        report("before")
        for sample in bomb:
            junkd.put(sample, "INBOX")
        junkd.wait(DAY)
        together(junkd, [s for s in bomb if junkd.held[s.key].folder == "INBOX"], "Junk")
        junkd.wait(4 * DAY)
        junkd.settle()
        report("cleared")
