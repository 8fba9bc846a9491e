"""Trouble with the state directory, and a config that names the wrong mailbox."""

import contextlib
import resource
import shutil
import sqlite3
import stat

import pytest

from junkd.daemon.app import running
from junkd.daemon.app.synthetic_mail import PILLS, PRIZES
from junkd.daemon.base.durations import MINUTE
from junkd.daemon.base.errors import StateError
from junkd.daemon.store import database
from junkd.daemon.store.store import Store
from tests.support.clients import ImapClient, MaildirClient
from tests.support.commands import id_of
from tests.support.junkd import fill
from tests.support.waiting import PATIENCE_SECONDS, wait_until


@pytest.fixture
def trained(junkd, maildir, writer):
    fill(maildir, writer)
    junkd.configure(maildir, account={"poll_seconds": 0.5})
    junkd.catch_up()
    return junkd


def connect(junkd):
    return contextlib.closing(sqlite3.connect(junkd.state_dir / "junkd.db", isolation_level=None))


def test_state_is_private_and_has_one_daemon(trained):
    with trained.running():
        assert "already running" in trained("run", status=1).err
        assert running.is_running(trained.state_dir)
        for path in (trained.state_dir, *trained.state_dir.iterdir()):
            assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path


def test_a_full_disk_moves_nothing_and_passes(trained, maildir, writer):
    unlimited = (resource.RLIM_INFINITY,) * 2
    # A rescue that resembled the spam below would rightly keep that one in the inbox.
    regretted = min(raw for raw in maildir.messages("Junk") if PILLS.senders[0].encode() in raw)
    with trained.running() as daemon:
        # Every write to the database's log lies past this limit, and the daemon's log fits.
        resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, (2048, unlimited[1]))
        spam = maildir.deliver(writer.write(PRIZES))
        maildir.move(regretted, "Junk", "INBOX")
        wait_until(lambda: "its disk has room" in trained.log)
        assert maildir.where(spam) == ["INBOX"]
        assert "its disk has room" in trained("status", "--check", status=1).out
        assert "its disk has room" in trained("doctor", status=1).out
        resource.prlimit(daemon.pid, resource.RLIMIT_FSIZE, unlimited)
        wait_until(lambda: maildir.where(spam) == ["Junk"])
        trained.wait_for_daemon()
    assert trained.status()["moves"] == {"junk": 0, "not_junk": 1}


def test_a_full_disk_shows_without_a_daemon(trained):
    def nearly_full():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    for command in (["status", "--check"], ["doctor"]):
        assert "its disk has room" in trained(*command, status=1, preexec_fn=nearly_full).out
        trained(*command)


def test_check_running_needs_a_daemon_however_long_its_path(junkd, maildir):
    junkd.state_dir = junkd.home / ("long" * 40)
    junkd.configure(maildir)
    with junkd.running():
        junkd("status", "--check", "--running")
    junkd("status", "--check")
    junkd("status", "--check", "--running", status=1)


@pytest.mark.parametrize("loss", ["deleted", "replaced", "lock", "junkd.db"])
def test_a_daemon_that_loses_its_state_stops_and_moves_nothing(trained, maildir, writer, loss):
    state = trained.state_dir
    with trained.start() as daemon:
        try:
            wait_until(lambda: running.wait_for_daemon(state))
            if loss == "deleted":
                shutil.rmtree(state)
            elif loss == "replaced":
                old = state.rename(state.with_name("old"))
                shutil.copytree(old, state, ignore=shutil.ignore_patterns("socket"))
            else:
                (state / loss).unlink()
            spam = maildir.deliver(writer.spam())
            assert daemon.wait(PATIENCE_SECONDS) == 1
        finally:
            daemon.kill()
    assert "was deleted or replaced" in trained.log
    assert maildir.where(spam) == ["INBOX"]
    assert state.exists() == (loss != "deleted")


def test_an_idle_daemon_that_loses_its_state_stops_before_its_next_poll(trained, maildir):
    trained.configure(maildir, account={"poll_seconds": 600})
    with trained.start() as daemon:
        try:
            wait_until(lambda: running.wait_for_daemon(trained.state_dir))
            shutil.rmtree(trained.state_dir)
            assert daemon.wait(0.9 * MINUTE) == 1  # nothing else wakes it within a minute
        finally:
            daemon.kill()
    assert "was deleted or replaced" in trained.log


@pytest.mark.parametrize("exists", [False, True])
def test_a_mistyped_mailbox_costs_nothing(junkd, client, writer, tmp_path, exists):
    fill(client, writer)
    junkd.configure(client, block=["lottery.test"])
    junkd.catch_up()
    rescued, undone = client.deliver(writer.spam()), client.deliver(writer.spam())
    junkd.catch_up()
    client.move(rescued, "Junk", "INBOX")
    waiting = client.deliver(writer.write(PRIZES).replace(b"From: ", b"From: a@lottery.test\nX: "))

    right = junkd.config_file.read_text()
    if not exists:
        typo = (
            {"maildir": str(tmp_path / "Malidir")}
            if isinstance(client, MaildirClient)
            else {"username": "nobody-here", "password_file": str(junkd.config_file)}
        )
        junkd.configure(client, account=typo)
        junkd("run", "--once", status=1)
    elif isinstance(client, MaildirClient):
        junkd.configure(MaildirClient(tmp_path / "Other"))
        assert "another mailbox" in junkd.catch_up().err
    else:
        with contextlib.closing(ImapClient(client.server)) as other:
            junkd.configure(other)
            assert "another mailbox" in junkd.catch_up().err
    junkd.config_file.write_text(right)
    junkd.catch_up()

    assert client.where(waiting) == ["Junk"]
    assert junkd.status()["moves"] == {"junk": 0, "not_junk": 1}
    junkd("undo", id_of(undone))
    assert client.where(undone) == ["INBOX"]
    junkd("status", "--check")
    junkd("forget", "--account", "home", "--yes")
    with Store.read(junkd.state_dir) as store:
        assert store.accounts.all() == []


def test_filing_waits_for_a_locked_database(trained, maildir, writer, monkeypatch):
    with trained.running(), connect(trained) as other:
        other.execute("BEGIN IMMEDIATE")
        spam = maildir.deliver(writer.spam())
        monkeypatch.setattr(database, "BUSY_SECONDS", 1)
        with (
            pytest.raises(StateError, match="is locked"),
            Store.open(trained.state_dir) as store,
            store.transaction(),
        ):
            pass
        assert maildir.where(spam) == ["INBOX"]
        other.rollback()
        wait_until(lambda: maildir.where(spam) == ["Junk"])


@pytest.mark.parametrize("damage", ["missing", "cut short", "overwritten"])
def test_a_damaged_model_is_rebuilt_unasked(trained, maildir, writer, damage):
    model = trained.state_dir / "model"
    saved = model.read_bytes()
    model.unlink()
    if damage != "missing":
        middle = len(saved) // 2
        rest = b"\xff" * 999 + saved[middle + 999 :] if damage == "overwritten" else b""
        model.write_bytes(saved[:middle] + rest)
    spam = maildir.deliver(writer.spam())
    trained.catch_up()
    assert maildir.where(spam) == ["Junk"]
    assert model.read_bytes().partition(b"\n")[0] != saved.partition(b"\n")[0]


@pytest.mark.parametrize("start", [0, 40_000])
def test_a_damaged_database_is_refused_and_left_as_it_is(trained, maildir, writer, start):
    file = trained.state_dir / "junkd.db"
    saved = file.read_bytes()
    file.write_bytes(damaged := saved[:start] + b"\xff" * 20_000 + saved[start + 20_000 :])
    spam = maildir.deliver(writer.spam())
    assert "junkd restore" in trained("run", "--once", status=1).err
    assert file.read_bytes() == damaged
    assert maildir.where(spam) == ["INBOX"]


def test_a_database_from_a_newer_junkd_is_refused_and_left_as_it_is(trained):
    with connect(trained) as later:
        later.execute("INSERT INTO _sqlite_migrations (migration_set, name) VALUES ('junkd', '9')")
    saved = (trained.state_dir / "junkd.db").read_bytes()
    for command in ("run", "status", "retrain"):
        assert "newer junkd" in trained(command, status=1).err
    assert (trained.state_dir / "junkd.db").read_bytes() == saved
