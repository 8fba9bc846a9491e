"""A real mbsync between Dovecot and a maildir, with junkd on either side."""

import os
import re
import subprocess

import pytest

from junkd.daemon.base.durations import HOUR
from tests.support.clients import MaildirClient
from tests.support.dovecot import PASSWORD
from tests.support.engine import JUNK_VERDICT, RESCUE
from tests.support.junkd import fill

CONFIG = """\
FSync no

IMAPStore far
Host 127.0.0.1
Port {port}
User {user}
Pass "{password}"
SSLType None
AuthMechs LOGIN

MaildirStore near
Path {root}/
Inbox {root}/INBOX
SubFolders Verbatim

Channel mail
Far :far:
Near :near:
Patterns {patterns}
Create Near
Expunge {expunge}
SyncState {state}
"""


class Laptop(MaildirClient):
    """The synced maildir. Like mutt, its client gives a moved message a new name."""

    def __init__(self, root, imap, expunge="Both", state="*"):
        super().__init__(root, ["INBOX", "Junk"], nested=True)
        self._keys = {"port": imap.server.port, "user": imap.user, "password": PASSWORD}
        self._keys |= {"root": root, "expunge": expunge, "state": state}

    def sync(self, patterns="*"):
        config = self.root.parent / "mbsyncrc"
        config.write_text(CONFIG.format(patterns=patterns, **self._keys))
        done = subprocess.run(["mbsync", "-c", config, "-a"], capture_output=True, text=True)
        assert done.returncode == 0 and "error" not in done.stderr.lower(), done.stderr

    def move(self, raw, source, target):
        self.copy(raw, source, target)
        self.delete(raw, source)


def copies(client, raw):
    """Folder, bytes and flags of each live copy, whatever header mbsync has added."""
    return [
        (folder, held, flags)
        for folder in client.folders()
        for _, held, flags in client.live(folder)
        if re.sub(rb"X-TUID: .*\n", b"", held) == raw
    ]


def places(client, raw):
    return [(folder, flags) for folder, _, flags in copies(client, raw)]


@pytest.mark.parametrize("expunge", ["Both", "None"])
@pytest.mark.parametrize("user_side", ["server", "laptop"])
@pytest.mark.parametrize("junkd_side", ["server", "laptop"])
def test_no_duplicates_and_one_lesson_for_each_move(
    engine, imap, tmp_path, junkd_side, user_side, expunge
):
    laptop = Laptop(tmp_path / "Mail", imap, expunge)
    sides = {"server": imap, "laptop": laptop}

    def sync_and_look():
        for _ in range(2):
            laptop.sync()
            engine.settle(after=60)

    laptop.sync()
    engine.start(sides[junkd_side])
    good, missed, filed, rescued = mail = [
        engine.deliver(imap, kind) for kind in ("good", "missed", "spam", "spam")
    ]
    sync_and_look()
    for raw, target in ((missed, "Junk"), (rescued, "INBOX")):
        ((source, held, _),) = copies(sides[user_side], raw)
        sides[user_side].move(held, source, target)
    sync_and_look()

    for side in sides.values():
        assert [places(side, raw) for raw in (good, rescued)] == [[("INBOX", "")]] * 2
        assert [places(side, raw) for raw in (missed, filed)] == [[("Junk", "")]] * 2
    assert [engine.lessons(raw) for raw in mail] == [[], [JUNK_VERDICT], [], [RESCUE]]
    assert engine.tally == (2, 1, 1)


def test_without_a_guard_the_server_would_lose_what_goes_to_an_unsynced_folder(
    imap, tmp_path, writer
):
    laptop, raw = Laptop(tmp_path / "Mail", imap), imap.deliver(writer.spam())
    laptop.sync("INBOX")
    laptop.move(copies(laptop, raw)[0][1], "INBOX", "Junk")
    laptop.sync("INBOX")
    assert places(imap, raw) == []


@pytest.mark.parametrize("state_is_apart", [False, True])
def test_nothing_is_filed_while_junk_is_left_out(engine, imap, tmp_path, state_is_apart):
    laptop = Laptop(tmp_path / "Mail", imap, state=f"{tmp_path}/" if state_is_apart else "*")
    laptop.sync("INBOX")
    engine.start(laptop)
    spam = engine.deliver(imap, "spam")
    laptop.sync("INBOX")
    problem = str(engine.settle().problem)
    assert f"does not sync {laptop.path('Junk')}," in problem and "Patterns" in problem
    laptop.sync("INBOX")
    assert places(imap, spam) == [("INBOX", "")]

    laptop.sync()
    assert engine.settle().problem is None
    laptop.sync()
    assert places(imap, spam) == [("Junk", "")]


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("state_is_apart", [False, True])
def test_nothing_is_filed_once_junk_drops_out(engine, imap, tmp_path, state_is_apart, restarts):
    laptop = Laptop(tmp_path / "Mail", imap, state=f"{tmp_path}/" if state_is_apart else "*")

    def sync_and_look(*runs):
        for patterns in runs:
            laptop.sync(patterns)
        if restarts:
            engine.stop()
        return engine.settle().problem

    laptop.sync()
    engine.start(laptop)
    first = engine.deliver(imap, "spam")
    assert sync_and_look("*") is None and sync_and_look("*") is None
    assert places(imap, first) == [("Junk", "")]

    spam = [engine.deliver(imap, "spam") for _ in range(3)]
    for _ in range(2):
        problem = str(sync_and_look("INBOX"))
        assert f"passed over {laptop.path('Junk')}," in problem and "Patterns" in problem
    assert [places(imap, raw) for raw in spam] == [[("INBOX", "")]] * 3

    assert sync_and_look("*") is None and sync_and_look("*") is None
    assert [places(imap, raw) for raw in spam] == [[("Junk", "")]] * 3

    # Where each run does Junk first, spam is filed one run later.
    last = engine.deliver(imap, "spam")
    for _ in range(3):
        sync_and_look("Junk", "INBOX")
    assert [places(side, last) for side in (imap, laptop)] == [[("Junk", "")]] * 2


def test_status_says_that_junk_has_dropped_out(junkd, imap, tmp_path, writer):
    laptop = Laptop(tmp_path / "Mail", imap)
    fill(imap, writer)
    laptop.sync()
    junkd.configure(laptop)
    junkd.catch_up()
    imap.deliver(writer.spam())
    laptop.sync("INBOX")
    junkd("run", "--once", status=1)
    assert "Patterns" in junkd("status", "--check", status=1).out


def test_filing_stops_when_earlier_filings_are_never_uploaded(engine, imap, tmp_path):
    laptop = Laptop(tmp_path / "Mail", imap)
    laptop.sync()
    engine.start(laptop)
    first = engine.deliver(imap, "spam")
    laptop.sync()
    engine.settle()

    # Two hours pass, in which mbsync does not upload what was filed.
    (path,) = (laptop.path("Junk") / "new").iterdir()
    stamp, _, rest = path.name.partition(".")
    path.rename(path.with_name(f"{int(stamp) - 2 * HOUR}.{rest}"))
    for state in laptop.path("Junk").glob(".*"):
        os.utime(state, (int(stamp) - 3 * HOUR,) * 2)
    second = engine.deliver(imap, "spam")
    laptop.sync("INBOX")
    os.utime(laptop.path("Junk"))  # another program's work passes for a visit
    assert "Patterns" in str(engine.settle().problem)

    for _ in range(2):
        laptop.sync()
        engine.settle()
    assert places(imap, first) == places(imap, second) == [("Junk", "")]
