"""Write the fixture of a new format: `python -m tests.daemon.store.write_format`.

The fixture of a released format is never written again.
"""

import contextlib
import sqlite3
import tempfile
from pathlib import Path

from junkd.daemon.app.synthetic_mail import SEMINARS, Writer
from junkd.daemon.store.database import MIGRATIONS
from tests.support.clients import MaildirClient
from tests.support.junkd import Junkd, fill

FORMATS = Path(__file__).with_name("formats")
RESCUED = (
    b"From: Seeds <shop@seeds.example>\nTo: you@home.example\nSubject: =?utf-8?q?Gr=C3=BCn?=\n"
    b"Message-ID: <order@seeds.example>\nContent-Type: text/html; charset=utf-8\n\n"
    b'<p>Your <a href="https://seeds.example/order">order</a> is on its way.</p>\n'
)


def write(home, target):
    writer, junkd, client = Writer(), Junkd(home), MaildirClient(home / "Maildir")
    fill(client, writer)
    client.deliver(RESCUED, "Junk")
    client.deliver(b"From: you@home.example\nTo: choir@village.example\n\nYes.\n", "Sent", "S")
    junkd.configure(client)
    junkd.catch_up()
    client.deliver(writer.spam())
    client.deliver(writer.good())
    missed = client.deliver(writer.write(SEMINARS))
    junkd.catch_up()
    client.move(missed, "INBOX", "Junk")
    client.move(RESCUED, "Junk", "INBOX")
    junkd.catch_up()
    junkd("backup", target)
    with contextlib.closing(sqlite3.connect(target, isolation_level=None)) as database:
        database.execute("UPDATE accounts SET source = '/mail/Maildir'")
        database.execute("VACUUM")
        database.execute("PRAGMA journal_mode = WAL")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        write(Path(scratch), FORMATS / f"{MIGRATIONS[-1]}.db")
