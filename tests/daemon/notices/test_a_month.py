"""A month with a running daemon and a real server, for a user who only ever moves mail."""

import contextlib
import subprocess
import sys
import time

import pytest

from junkd.daemon.app import running
from junkd.daemon.app.synthetic_mail import HOME, PRIZES
from junkd.daemon.base.durations import DAY, HOUR
from tests.support import clocked_daemon
from tests.support.clients import ImapClient
from tests.support.commands import Commands, with_header
from tests.support.notices import notices, parse, seen
from tests.support.waiting import PATIENCE_SECONDS, wait_until

FRIEND = "nora@choir.example"


class Life:
    def __init__(self, junkd, home, writer):
        self.junkd, self.home, self.writer = junkd, home, writer
        self.now = float(int(time.time()) - 60 * DAY)  # Dovecot takes no date from the future
        self.clock, self.process = junkd.home / "clock", None
        self.set_clock()

    def set_clock(self, later=0):
        self.now += later
        self.clock.with_suffix(".new").write_text(str(self.now))
        self.clock.with_suffix(".new").replace(self.clock)

    def start(self):
        command = [sys.executable, "-P", clocked_daemon.__file__, self.clock]
        with self.junkd.log_file.open("ab") as log:
            self.process = subprocess.Popen(command, env=self.junkd.environment, stderr=log)
        wait_until(lambda: running.wait_for_daemon(self.junkd.state_dir))

    def kill(self):
        if self.process:
            self.process.kill()
            self.process.wait(PATIENCE_SECONDS)

    def receive(self, raw, folder="INBOX", flags=""):
        self.home.deliver(raw, folder, flags, self.now)
        self.junkd.wait_for_daemon()
        return raw

    def days(self, count, spam=True):
        for _ in range(count):
            self.set_clock(DAY)
            self.junkd.wait_for_daemon()
            self.receive(self.writer.good(self.now), flags="S")
            if spam:
                raw = self.receive(self.writer.spam(self.now))
                if self.home.where(raw) == ["INBOX"]:
                    self.home.move(raw, "INBOX", "Junk")

    def from_friend(self, subject, boasts):
        """News of a raffle, which that many sentences make read like a prize scam."""
        head = self.writer.write(HOME, self.now).partition(b"\n\n")[0]
        lines = [*PRIZES.sentences[:boasts], *HOME.sentences[: max(5 - boasts, 0)]]
        raw = head + b"\n\n" + "\n".join(lines).encode() + b"\n"
        headers = {
            "From": FRIEND,
            "Subject": subject,
            "Authentication-Results": "mx.home.example; dmarc=pass header.from=choir.example",
        }
        for name, value in headers.items():
            raw = with_header(raw, name, value)
        return raw


@pytest.fixture
def life(junkd, imap, writer):
    life = Life(junkd, imap, writer)
    yield life
    life.kill()


def test_a_month(life, junkd, imap, writer):
    for number in range(60):
        at = life.now - 30 * DAY + number * HOUR
        imap.deliver(writer.good(at), "INBOX", "S", at)
        imap.deliver(writer.spam(at), "Junk", "", at)
    with contextlib.closing(ImapClient(imap.server)) as work:
        junkd.configure(imap, work, digest="weekly", notify_command='echo "$JUNKD_STATE" >> ~/told')
    # The second account gets a password file of its own, so that it alone can fail.
    before, _, after = junkd.config_file.read_text().rpartition('/password"')
    junkd.config_file.write_text(f'{before}/work-password"{after}')
    password = junkd.home / "work-password"
    password.write_text(right := (junkd.home / "password").read_text())
    life.start()

    # A good message is filed: the mildest boast that this model takes for junk.
    life.days(3)
    run = Commands(junkd)
    drafts = (life.from_friend("You have WON the raffle", boasts) for boasts in range(1, 8))
    good = next(d for d in drafts if run.json("score", "-", stdin=d)[0]["verdict"] == "junk")
    assert imap.where(life.receive(good)) == ["Junk"]

    # It heads the next digest, which comes after a week and not before.
    life.days(3)
    assert notices(imap) == []
    life.days(1)
    (first,) = notices(imap)
    assert seen(first).split("* ")[1].startswith(f"You have WON the raffle\n  {FRIEND}\n")
    assert "move it to your inbox" in seen(first) and "junkd filed " in seen(first)

    # The user rescues it, and its sender is safe, even with every boast there is.
    imap.move(good, "Junk", "INBOX")
    imap.move(first, "INBOX", "Archive")
    life.days(1)
    again = life.receive(life.from_friend("Claim your cash prize now", boasts=7))
    assert imap.where(good) == imap.where(again) == ["INBOX"]
    life.days(6)
    (second,) = notices(imap)
    assert FRIEND not in seen(second)
    imap.move(second, "INBOX", "Junk")

    # A login fails, and the user hears of it once, through a week and a restart.
    password.write_text("expired\n")
    imap.server.doveadm("kick", work.user)
    (alarm,) = wait_until(lambda: notices(imap))
    assert parse(alarm)["Subject"] == "junkd: the account home2 is not being filtered"
    assert "status` says why" in seen(alarm) and "rejected" not in seen(alarm)  # another account's
    life.days(2, spam=False)
    life.kill()
    life.start()
    life.days(4, spam=False)
    assert notices(imap) == [alarm]
    assert (junkd.home / "told").read_text() == "failing\n"

    # A new password is tried at once. Weeks without spam or trouble bring no digest.
    password.write_text(right)
    assert running.retry_login(junkd.state_dir)
    wait_until(lambda: (junkd.home / "told").read_text() == "failing\nrecovered\n")
    life.days(1, spam=False)
    so_far = notices(imap)
    life.days(9, spam=False)
    assert notices(imap) == so_far

    assert [run.label(raw) for raw in (first, second, *so_far)] == [None] * (2 + len(so_far))
    assert (imap.where(first), imap.where(second)) == (["Archive"], ["Junk"])
    assert "Unexpected" not in junkd.log and "Traceback" not in junkd.log
