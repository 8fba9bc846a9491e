"""Play a user against the real daemon, on a temporary maildir of synthetic mail."""

import contextlib
import email
import mailbox
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from junkd.daemon.app import running
from junkd.daemon.app.synthetic_mail import SEMINARS, Writer
from junkd.daemon.base.durations import DAY
from junkd.daemon.base.errors import JunkdError

_GOOD, _JUNK = 60, 40
_ONE_SPAMMER = replace(SEMINARS, senders=SEMINARS.senders[:1])
_CONFIG = 'state_dir = "state"\n[[account]]\nname = "demo"\nmaildir = "Maildir"\n'


class Tour:
    """Delivers and moves mail beside a real daemon, and tells what happens."""

    def __init__(self, home: Path, say: Callable[[str], None]) -> None:
        self._home, self._say = home, say
        self._inbox = mailbox.Maildir(home / "Maildir")
        self._junk = self._inbox.add_folder("Junk")
        self._writer = Writer()

    def run(self) -> None:
        self._fill()
        self._say(f"A temporary maildir holds synthetic mail: {_GOOD} good and {_JUNK} in Junk.")
        with self._daemon():
            self._say("junkd has started and learned from them.\n\nNew mail arrives:")
            good = self._deliver("good", self._writer.good())
            spam = self._deliver("spam", self._writer.spam())
            self._say("\nSpam of a new kind arrives, written like office mail:")
            missed = self._deliver("spam", self._writer.write(_ONE_SPAMMER))
            if missed is not None:
                self._say("\nYou move it to Junk, as in any mail client. They write again:")
                junk_file = self._home / "Maildir/.Junk/cur" / f"{missed}:2,S"
                (self._home / "Maildir/new" / missed).rename(junk_file)
                self._wait()
                missed = self._deliver("spam", self._writer.write(_ONE_SPAMMER))
        if good is None or spam is not None or missed is not None:
            raise JunkdError("A message went the wrong way", "Please report this as a bug.")
        self._say("\nRun `junkd init` to do the same for your own mail.")

    def _fill(self) -> None:
        for number in range(_GOOD):
            then = time.time() - (number + 1) * DAY
            message = mailbox.MaildirMessage(self._writer.good(then))
            message.set_subdir("cur")
            message.set_flags("S")
            self._inbox.add(message)
            if number < _JUNK:
                self._junk.add(self._writer.spam(then))

    def _deliver(self, truth: str, raw: bytes) -> str | None:
        """Returns its key if it is still in the inbox once junkd has looked."""
        key = self._inbox.add(raw)
        self._wait()
        stayed = (self._home / "Maildir/new" / key).exists()
        subject = email.message_from_bytes(raw)["Subject"]
        self._say(f"  {truth}  {subject:<38} {'stays in the inbox' if stayed else 'goes to Junk'}")
        return key if stayed else None

    def _wait(self) -> None:
        while running.wait_for_daemon(self._home / "state") is None:
            if self._process.poll() is not None:
                said = (self._home / "log").read_text().strip().rpartition("\n")[2]
                raise JunkdError("The daemon has stopped", said)
            time.sleep(0.05)

    @contextlib.contextmanager
    def _daemon(self) -> Iterator[None]:
        config = self._home / "config.toml"
        config.write_text(_CONFIG)
        command = [sys.executable, "-P", "-m", "junkd.daemon", "--config", str(config), "run"]
        with (self._home / "log").open("wb") as log, subprocess.Popen(command, stderr=log) as run:
            self._process = run
            try:
                self._wait()
                yield
            finally:
                run.terminate()
