"""The set-up that the benchmarks share: mail, a taught junkd, a mailbox, and a stopwatch on it."""

import contextlib
import itertools
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from junkd.daemon.app.replay.corpus import IndexLine, read_index
from junkd.daemon.engine.model.stored_mail import teach_by_command, to_stored
from junkd.daemon.mailboxes.identity import identify
from junkd.daemon.store.store import Store
from junkd.models.mail.reading.message import extract
from tests.support.clients import ImapClient, MaildirClient
from tests.support.dovecot import Dovecot
from tests.support.junkd import Junkd

Client = MaildirClient | ImapClient

dovecot_option = click.option("--dovecot", is_flag=True, help="On IMAP, not on a maildir.")


def joined(indexes: Sequence[Path]) -> list[IndexLine]:
    """The corpora in turns, so that any prefix has the same mix."""
    turns = itertools.zip_longest(*map(read_index, indexes))
    return [entry for turn in turns for entry in turn if entry]


def distinct(indexes: Sequence[Path]) -> list[IndexLine]:
    """`joined`, without the messages that junkd takes for copies of others."""
    return list({identify(e.path.read_bytes()).fingerprint: e for e in joined(indexes)}.values())


def content(entry: IndexLine, serial: int | None = None) -> bytes:
    """With a serial number it is another message to junkd, so a corpus can be used many times."""
    raw = entry.path.read_bytes().replace(b"\r\n", b"\n").replace(b"\r", b"").replace(b"\0", b"")
    raw = raw.partition(b"\n")[2] if raw.startswith(b"From ") else raw
    return raw if serial is None else b"Message-ID: <%d@benchmark.test>\n" % serial + raw


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="junkd-benchmark-") as folder:
        yield Path(folder)


def taught(home: Path, entries: Sequence[IndexLine]) -> Junkd:
    """Stores what `junkd learn` would, but builds no model yet."""
    junkd, now = Junkd(home), time.time()
    junkd.configure()
    with Store.open(junkd.state_dir) as store, store.transaction():
        for entry in entries:
            raw = entry.path.read_bytes()
            message = to_stored(store, identify(raw).fingerprint or "", extract(raw), now)
            teach_by_command(store, [message], entry.junk, now)
    return junkd


@contextlib.contextmanager
def mailbox(home: Path, dovecot: bool) -> Iterator[Client]:
    if not dovecot:
        yield MaildirClient(home / "Maildir")
        return
    with Dovecot() as server, contextlib.closing(ImapClient(server)) as client:
        yield client


def wait_for_fate(store: Store, raw: bytes, after: int = 0) -> tuple[int, bool]:
    """Until junkd has left the message or moved it: the arrival's id, and whether it was filed."""
    query = """SELECT arrivals.id, action = 'filed' FROM arrivals JOIN copies ON copies.id = copy
        WHERE arrivals.id > ? AND +arrivals.fingerprint = ? AND place = 'inbox'
        AND (action != 'left' OR verdict != 'junk')"""
    parameters, deadline = [after, identify(raw).fingerprint], time.monotonic() + 600
    while not (row := store.sql.execute(query, parameters).fetchone()):
        if time.monotonic() > deadline:
            raise TimeoutError("junkd did not judge a message")
        time.sleep(0.001)
    return row[0], bool(row[1])
