"""The daemon against a real notify socket."""

import signal
import socket
import sys
import uuid

import pytest

from junkd.daemon.service.builder import Builder
from tests.support.clients import MaildirClient
from tests.support.dovecot import free_ports
from tests.support.junkd import fill
from tests.support.waiting import PATIENCE_SECONDS, wait_until


class Manager:
    def __init__(self, listener):
        self._listener, name = listener, f"junkd-test-{uuid.uuid4().hex}"
        listener.bind(f"\0{name}")
        listener.settimeout(PATIENCE_SECONDS)
        self.environment = {"NOTIFY_SOCKET": f"@{name}", "WATCHDOG_USEC": "400000"}

    def hear(self, wanted):
        """The lines that came before it."""
        heard = []
        while wanted not in (lines := self._listener.recv(4096).decode().split("\n")):
            heard += lines
            assert len(heard) < 1000, heard[-5:]
        return heard


@pytest.fixture
def manager():
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as listener:
        yield Manager(listener)


@pytest.fixture
def start(junkd, manager):
    started = []

    def start_daemon():
        junkd.log_file.touch()
        journal = junkd.log_file.stat()
        stream = {"JOURNAL_STREAM": f"{journal.st_dev}:{journal.st_ino}"}
        started.append(junkd.start(environment=manager.environment | stream))
        assert manager.hear("READY=1") == []
        return started[-1]

    yield start_daemon
    for process in started:
        process.kill()
        process.wait()


def test_ready_watchdog_reload_and_stop(junkd, maildir, writer, manager, start, tmp_path):
    fill(maildir, writer)
    junkd.configure(maildir)
    daemon = start()
    manager.hear("STATUS=Watching 1 account")
    manager.hear("WATCHDOG=1")

    junkd.config_file.write_text("brake = 1")
    daemon.send_signal(signal.SIGHUP)
    manager.hear("RELOADING=1")
    manager.hear("READY=1")
    assert "Did you mean `brakes`? The old config stays in force." in junkd.log
    manager.hear("STATUS=Watching 1 account; the changed config was refused")
    assert "Did you mean `brakes`?" in junkd("service", "check", status=2).err
    junkd.configure(maildir, state_dir="elsewhere")
    assert "takes a restart" in junkd("service", "check", status=1).err

    second = MaildirClient(tmp_path / "second")
    junkd.configure(maildir, second)
    junkd("service", "check")
    daemon.send_signal(signal.SIGHUP)
    manager.hear("STATUS=Watching 2 accounts")
    junkd.wait_for_daemon()
    spam = second.deliver(writer.spam())
    wait_until(lambda: second.where(spam) == ["Junk"])

    daemon.terminate()
    manager.hear("STOPPING=1")
    assert daemon.wait(PATIENCE_SECONDS) == 0
    assert all(line[:3] in ("<3>", "<6>") for line in junkd.log.splitlines())
    assert "<6>home2: Moved " in junkd.log
    assert not any(line in junkd.log for line in spam.decode().splitlines()[-5:])


def test_why_a_start_failed_is_logged_as_an_error(junkd):
    junkd.configure(brake=True)
    junkd.log_file.touch()
    journal = junkd.log_file.stat()
    daemon = junkd.start(environment={"JOURNAL_STREAM": f"{journal.st_dev}:{journal.st_ino}"})
    assert daemon.wait(PATIENCE_SECONDS) == 2
    assert junkd.log.startswith("<3>junkd: ") and "unknown key" in junkd.log


@pytest.mark.parametrize(("name", "words"), [("ILL", "Illegal instruction"), ("KILL", "memory")])
def test_a_builders_crash_is_put_into_words(tmp_path, monkeypatch, name, words):
    python = tmp_path / "python"
    python.write_text(f"#!/bin/sh\nulimit -c 0\necho A warning >&2\nkill -{name} $$\n")
    python.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(python))
    builder = Builder(tmp_path, None, lambda: None)
    wait_until(lambda: builder.finished)
    assert words in builder.failure


def test_an_outage_is_no_hang(junkd, imap, manager, start):
    junkd.configure(imap, account={"port": free_ports(1)[0]})
    start()
    manager.hear("STATUS=Watching 1 account; failing: home")
    for _ in range(3):
        manager.hear("WATCHDOG=1")
    assert junkd.log.count("Cannot reach 127.0.0.1") == 1
