"""After 90 days nothing readable is left of good mail that the user deleted."""

import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

from junkd.daemon.app import running
from junkd.daemon.base.durations import DAY
from junkd.daemon.mailboxes.identity import identify
from junkd.daemon.store.store import Store
from junkd.models.filter import Mail
from junkd.models.mail.reading.message import extract
from tests.daemon.store.test_forget import on_disk
from tests.support import clocked_daemon
from tests.support.junkd import fill
from tests.support.waiting import wait_until

WAYS = ("expunged", "trashed", "marked", "unread", "file")


def letter(name):
    return (
        f"From: {name}sender@{name}host.example\nSubject: {name}subject\nMessage-ID: <{name}@x>\n"
        f"List-Id: <{name}list.example>\n\nThe {name}body is at https://{name}link.example/a\n"
    ).encode()


def run_after(junkd, days):
    clock = junkd.home / "clock"
    clock.write_text(str(time.time() + days * DAY))
    command = [sys.executable, "-P", clocked_daemon.__file__, clock]
    with subprocess.Popen(command, env=junkd.environment, stderr=subprocess.DEVNULL) as daemon:
        try:
            wait_until(lambda: running.is_running(junkd.state_dir))
            assert running.wait_for_daemon(junkd.state_dir)
            return [way for way in (*WAYS, "kept") if is_readable(junkd, way)]
        finally:
            daemon.terminate()


def is_readable(junkd, name):
    """An extract is compressed, so the files are searched for its bytes."""
    words = (f"{name}{part}".encode() for part in ("sender", "host", "subject", "list", "link"))
    return any(on_disk(junkd, each) for each in (*words, extract(letter(name)).to_bytes()[20:60]))


@pytest.fixture
def deleted(junkd, maildir, writer, tmp_path):
    fill(maildir, writer)
    for way in ("expunged", "trashed", "marked", "kept"):
        maildir.deliver(letter(way), "INBOX", "S", time.time() - DAY)
    junkd.configure(maildir)
    junkd.catch_up()
    maildir.deliver(letter("unread"))
    junkd("learn", "--not-junk", "-", stdin=letter("file"))
    junkd.catch_up()
    junkd("backup", tmp_path / "backup")
    junkd("restore", tmp_path / "backup")
    maildir.delete(letter("expunged"), "INBOX")
    maildir.delete(letter("unread"), "INBOX")
    maildir.move(letter("trashed"), "INBOX", "Trash")
    maildir.set_flags(letter("marked"), "INBOX", "ST")


def test_it_leaves_the_disk_and_still_teaches(junkd, deleted):
    def scores():
        junkd("retrain")
        later = (letter(way).replace(b"@x>", b"@later>") for way in WAYS)
        return [json.loads(junkd("score", "--json", "-", stdin=raw).out)["score"] for raw in later]

    assert run_after(junkd, 10) == [*WAYS, "kept"]
    before, learned = scores(), junkd.status()["learned"]
    assert run_after(junkd, 90) == ["kept"]
    assert scores() == pytest.approx(before, abs=1e-6)
    assert run_after(junkd, 500) == ["kept"]
    assert junkd.status()["learned"] == learned
    junkd("evaluate")


def test_it_can_still_be_corrected_and_forgotten(junkd, deleted):
    run_after(junkd, 90)
    junkd("explain", "-", stdin=letter("file"))
    junkd("learn", "--junk", "-", stdin=letter("file"))
    assert junkd("forget", "--sender", "trashedhost.example").out == "Forgot 1 message.\n"
    assert junkd.status()["learned"] == {"junk": 21, "not_junk": 33}
    with Store.open(junkd.state_dir) as store:
        assert store.messages.get(identify(letter("file")).fingerprint).subject == "filesubject"


def test_a_stored_imprint_still_matches_new_mail():
    """Its text is gone, so a change to how words or names are hashed would lose what it taught."""
    stored = Mail.from_imprint(Path(__file__).with_name("formats").joinpath("imprint").read_bytes())
    fresh = Mail(extract(letter("stored")))
    assert len(set(stored.tokens) & set(fresh.tokens)) > 0.75 * len(stored.tokens)
    assert stored.features.provenance == fresh.features.provenance
