"""A large attachment hides no text, wherever it stands."""

import contextlib
import itertools
import json
import random
import tracemalloc
from email.message import EmailMessage

import pytest

from junkd.daemon.mailboxes.identity import identify
from junkd.daemon.mailboxes.opening import open_mailbox
from junkd.daemon.mailboxes.shortening import MAX_MESSAGE_BYTES, MAX_READ_BYTES, shorten
from junkd.models.mail.reading.message import extract
from tests.support.junkd import fill

PITCH = "Buy cheap pills online, no prescription needed! Claim your cash prize now!"
BULK = {
    "photo": [("image/jpeg", 2_200_000)],
    "album": [("image/png", 400_000)] * 12,
    "archives": [("application/zip", 900_000)] * 6,
    "tables": [("text/csv", 900_000)] * 6,
}


def large(bulk="photo", text_first=False):
    message, chance = EmailMessage(), random.Random(0)
    message["From"], message["Subject"] = "offers@pills.test", "Look"
    message.make_mixed()
    text = EmailMessage()
    text.set_content(PITCH, cte="base64")
    for number, (kind, size) in enumerate(BULK[bulk]):
        message.add_attachment(chance.randbytes(size), *kind.split("/"), filename=f"file{number}")
    message.get_payload().insert(0 if text_first else len(BULK[bulk]), text)
    return message.as_bytes()


@pytest.mark.parametrize("bulk", BULK)
@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_the_order_of_parts_makes_no_difference(bulk, line_end):
    for text_first in (True, False):
        raw = large(bulk, text_first).replace(b"\n", line_end)
        short, size = shorten([raw])
        message = extract(short, truncated=True)
        assert size == len(raw) and len(short) <= MAX_MESSAGE_BYTES
        assert message.text.strip() == PITCH
        assert sum(bool(part.filename) for part in message.parts) == len(BULK[bulk])
        assert identify(short) == identify(raw)


@pytest.mark.parametrize("step", [1000, 65_537, 1_000_003])
def test_the_size_of_the_blocks_makes_no_difference(step):
    raw = large("album")
    assert shorten(raw[at : at + step] for at in range(0, len(raw), step)) == shorten([raw])


@pytest.mark.parametrize("filler", [b"x", b"\n", b"\n--a\n\n", b"\n--a\nb: c"])
def test_an_endless_message_takes_bounded_memory(filler):
    block = filler * (2**20 // len(filler))
    tracemalloc.start()
    try:
        short, size = shorten(itertools.repeat(block))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(short) <= MAX_MESSAGE_BYTES and size <= MAX_READ_BYTES + len(block)
    assert peak < 12 * MAX_MESSAGE_BYTES


def test_a_mailbox_gives_the_text_after_a_photo(client, junkd):
    client.deliver(large("archives"))
    junkd.configure(client)
    with contextlib.closing(open_mailbox(junkd.config.accounts[0])) as mailbox:
        (message,) = mailbox.read("INBOX", list(mailbox.newest("INBOX", 1)))
    assert extract(message.raw, truncated=message.truncated).text.strip() == PITCH


def test_the_commands_read_the_text_after_a_photo(maildir, junkd, writer, tmp_path):
    fill(maildir, writer)
    junkd.configure(maildir)
    junkd.catch_up()
    first, last = large(text_first=True), large()
    for name, raw in {"a.eml": first, "b.eml": last, "c.mbox": b"From -\n" + last}.items():
        (tmp_path / name).write_bytes(raw)
    lines = junkd("score", "--json", *sorted(tmp_path.glob("?.*"))).out.splitlines()
    expected, *others = (json.loads(line)["score"] for line in lines)
    assert others == pytest.approx([expected] * 2, abs=0.1)
    header, _, passed = junkd("filter", stdin=last).stdout.partition(b"\n")
    assert passed == last and b"score=%.2f" % others[0] in header
