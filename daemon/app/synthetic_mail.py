"""Synthetic mail: sentences on a few topics, drawn at random. The addresses are reserved ones."""

import random
import time
from dataclasses import dataclass
from email.utils import formatdate


@dataclass(frozen=True)
class Topic:
    """The stock from which messages of one kind are drawn."""

    senders: tuple[str, ...]
    subjects: tuple[str, ...]
    sentences: tuple[str, ...]


WORK = Topic(
    ("planning@office.example", "accounts@office.example", "build@office.example"),
    ("Agenda for Thursday", "Notes from the review", "Draft budget", "Release checklist"),
    (
        "The meeting has moved to the small room on the second floor.",
        "Please read the draft before we talk on Thursday.",
        "The figures for the last quarter are in the shared folder.",
        "Two tests still fail on the release branch, and I am looking into them.",
        "Could you add your comments to the second section?",
        "We agreed to put the migration off until the new servers are in.",
        "The minutes are attached, with the open points at the end.",
        "I will be out of the office tomorrow afternoon.",
        "The supplier has confirmed the delivery date for the project.",
    ),
)
HOME = Topic(
    ("family@home.example", "choir@village.example", "allotment@village.example"),
    ("Dinner on Sunday", "Photos from the walk", "Rehearsal this week", "Seed swap"),
    (
        "We are having lunch at one, so come a little earlier if you can.",
        "The photos from the walk came out well, especially those by the river.",
        "Rehearsal starts at seven, and we will go through the second piece.",
        "I have more tomato seedlings than I can plant.",
        "The children would love to see you at the weekend.",
        "Shall I bring a salad, or something for dessert?",
        "The train gets in at half past four, and we can walk from there.",
        "Thank you again for looking after the cat.",
    ),
)
PILLS = Topic(
    ("offers@pills.test", "sales@cheap-meds.test", "promo@rx-outlet.test"),
    ("Cheap pills, no prescription", "80% OFF all meds", "Discreet pharmacy SALE"),
    (
        "Buy cheap pills online, no prescription needed!",
        "Save 80% on bestselling meds, today only!",
        "Discreet worldwide shipping, satisfaction guaranteed!",
        "Order now at http://rx-outlet.test/buy and get free bonus pills!",
        "Lose weight fast with this miracle formula!",
        "Click here to claim your exclusive discount!",
        "Limited stock, act now, lowest prices guaranteed!",
    ),
)
PRIZES = Topic(
    ("claims@lottery.test", "winner@prize-desk.test", "agent@fortune.test"),
    ("You have WON", "Claim your cash prize now", "URGENT: unclaimed funds"),
    (
        "Congratulations, you have won $2,500,000 in our lottery!",
        "Send your bank details to claim your cash prize now!",
        "A small processing fee releases your unclaimed funds.",
        "Click http://prize-desk.test/claim within 24 hours!",
        "This exclusive offer is 100% risk free and guaranteed!",
        "Your email was selected as our lucky winner!",
        "Act now, or your million dollar reward expires!",
    ),
)
SEMINARS = Topic(
    ("invite@summit.test", "events@leaders-forum.test", "desk@growth-circle.test"),
    ("Agenda for the leadership summit", "Your seat at the summit on Thursday"),
    (
        "I am following up on my notes about the leadership summit on Thursday.",
        "We have kept a delegate seat for you and a colleague from the office.",
        "Please read the agenda before the early booking period comes to an end.",
        "The keynote is in the afternoon, and we are having lunch in the second room.",
        "Could you confirm your delegate pass with our events desk?",
        "Thank you again, and I will send the sponsorship brochure tomorrow.",
    ),
)
"""Spam that reads like office mail, so that a filter has to be told."""


class Writer:
    """Writes messages; the same seed gives the same texts."""

    def __init__(self, seed: int = 0) -> None:
        self._chance = random.Random(seed)

    def good(self, at: float | None = None) -> bytes:
        return self.write(self._chance.choice((WORK, HOME)), at)

    def spam(self, at: float | None = None) -> bytes:
        return self.write(self._chance.choice((PILLS, PRIZES)), at)

    def write(self, topic: Topic, at: float | None = None) -> bytes:
        """A message as it lies in a maildir, delivered at that time or now."""
        chance = self._chance
        sender, date = chance.choice(topic.senders), formatdate(at or time.time(), usegmt=True)
        host, serial = sender.partition("@")[2], f"{chance.getrandbits(64):016x}"
        lines = (
            f"Received: from mail.{host} by mx.home.example id {serial}; {date}",
            f"From: {sender}",
            "To: you@home.example",
            f"Subject: {chance.choice(topic.subjects)}",
            f"Date: {date}",
            f"Message-ID: <{serial}@{host}>",
            "",
            *chance.sample(topic.sentences, 5),
            "",
        )
        return "\n".join(lines).encode()
