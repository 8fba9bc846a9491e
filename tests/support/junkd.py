"""The junkd command in a home directory of its own."""

import contextlib
import json
import os
import subprocess
import sys
import time

import tomli_w

from junkd.daemon.app import running
from junkd.daemon.base.config import load_config
from junkd.daemon.base.durations import DAY
from tests.support.waiting import PATIENCE_SECONDS, wait_until

COMMAND = (sys.executable, "-m", "junkd.daemon")


class Junkd:
    def __init__(self, home):
        self.home = home
        self.config_file = home / ".config/junkd/config.toml"
        self.state_dir = home / ".local/state/junkd"
        self.log_file = home / "daemon.log"
        self.environment = {k: v for k, v in os.environ.items() if not k.startswith("XDG_")}
        self.environment["HOME"] = str(home)
        home.mkdir(parents=True, exist_ok=True)

    def configure(self, *clients, account=None, **keys):
        """An account for each client, named home, home2...; `account` adds keys to each."""
        self.config_file.parent.mkdir(parents=True, exist_ok=True)
        accounts = [
            {"name": f"home{number + 1 if number else ''}", **client.account(self.home)}
            | (account or {})
            for number, client in enumerate(clients)
        ]
        table = {"state_dir": str(self.state_dir), **keys, "account": accounts}
        self.config_file.write_text(tomli_w.dumps(table))

    @property
    def config(self):
        return load_config(self.config_file)

    def __call__(self, *arguments, status=0, stdin=b"", **options):
        """Run a command, and check its exit status and that it shows no traceback."""
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            input=stdin,
            capture_output=True,
            env=self.environment,
            timeout=2 * PATIENCE_SECONDS,
            **options,
        )
        done.out, done.err = done.stdout.decode(errors="replace"), done.stderr.decode()
        assert "Traceback" not in done.err and "Unexpected" not in done.err, done.err
        assert done.returncode == status, done.err
        return done

    def catch_up(self):
        return self("run", "--once")

    def status(self):
        return json.loads(self("status", "--json").out)

    def start(self, *arguments, environment=None):
        with self.log_file.open("ab") as log:
            return subprocess.Popen(
                [*COMMAND, "run", *map(str, arguments)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=self.environment | (environment or {}),
            )

    @contextlib.contextmanager
    def running(self, *arguments, environment=None):
        """The daemon, once it has caught up. It must stop cleanly afterwards."""
        process = self.start(*arguments, environment=environment)
        try:
            wait_until(lambda: process.poll() is not None or running.is_running(self.state_dir))
            assert process.poll() is None, self.log
            self.wait_for_daemon()
            yield process
            process.terminate()
            assert process.wait(PATIENCE_SECONDS) == 0, self.log
            assert "Traceback" not in self.log and "Unexpected" not in self.log, self.log
        finally:
            process.kill()
            process.wait()

    def wait_for_daemon(self):
        """What `run --once` does beside a daemon, without the start of a process."""
        assert running.wait_for_daemon(self.state_dir), self.log

    @property
    def log(self):
        return self.log_file.read_text()


def fill(client, writer, good=30, junk=20):
    """An existing mailbox: read mail in the inbox and spam in Junk, all a month old."""
    then = time.time() - 30 * DAY
    for number in range(max(good, junk)):
        at = then + 60 * number
        if number < good:
            client.deliver(writer.good(at), "INBOX", "S", at)
        if number < junk:
            client.deliver(writer.spam(at), "Junk", "", at)
