"""A person at a terminal, and the service that `junkd service install` leaves behind."""

import contextlib
import os
import pty
import re
import select
import shlex
import subprocess
import sys
from pathlib import Path

from junkd.daemon.app import running
from tests.support.waiting import PATIENCE_SECONDS, wait_until

ROOT = Path(__file__).parents[3]
USUAL_ANSWERS = tuple(
    (question, "")
    for question in ("How bold", "its own folder?", "back from Junk?", "short note", "tell you?")
)


def converse(junkd, *exchanges, arguments=("init",), status=0):
    """Run junkd in a terminal, answer each question once it shows, and return the screen.

    An answer may be a function of the screen, and None types nothing.
    """
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [sys.executable, "-m", "tests.support.internet", *map(str, (*junkd.stand_ins, *arguments))],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env=junkd.environment,
        cwd=ROOT,
        start_new_session=True,
    )
    os.close(theirs)

    def read():
        assert select.select([ours], [], [], PATIENCE_SECONDS)[0], screen
        try:
            return os.read(ours, 65536).decode(errors="replace")
        except OSError:
            return ""

    screen = ""
    try:
        for question, answer in exchanges:
            start = len(screen)
            while question not in screen[start:] or not re.search(r": (\r\n)?\Z", screen):
                more = read()
                assert more, screen
                screen += more
            if (typed := answer(screen) if callable(answer) else answer) is not None:
                os.write(ours, f"{typed}\n".encode())
        while more := read():
            screen += more
        assert process.wait(PATIENCE_SECONDS) == status, screen
    finally:
        process.kill()
        process.wait()
        os.close(ours)
    assert "Traceback" not in screen, screen
    return screen


@contextlib.contextmanager
def installed_service(junkd, systemd):
    """Install the unit, and run its command with the little environment that systemd gives."""
    junkd("service", "install")
    unit = (junkd.home / ".config/systemd/user/junkd.service").read_text()
    command, (variable,) = (
        shlex.split(re.search(f"(?m)^{key}=(.*)", unit)[1]) for key in ("ExecStart", "Environment")
    )
    lines = (systemd.directory / "show-environment").read_text().splitlines()
    environment = dict(line.split("=", 1) for line in (*lines, variable))
    with contextlib.ExitStack() as stack:
        log = stack.enter_context(junkd.log_file.open("ab"))
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            env=environment,
            cwd=junkd.home,
        )
        stack.callback(process.wait)
        stack.callback(process.terminate)
        wait_until(lambda: process.poll() is not None or running.is_running(junkd.state_dir))
        junkd.wait_for_daemon()
        yield process
