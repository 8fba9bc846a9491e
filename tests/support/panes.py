"""A full-screen program in a tmux of its own."""

import contextlib
import subprocess
import tempfile

from tests.support.waiting import wait_until


class Pane:
    def __init__(self, socket, environment):
        self._socket, self._environment = socket, environment

    def tmux(self, *arguments, check=True):
        command = ["tmux", "-f", "/dev/null", "-S", self._socket, *arguments]
        done = subprocess.run(command, env=self._environment, capture_output=True, check=check)
        return done.stdout.decode(errors="replace")

    def type(self, text):
        self.tmux("send-keys", "-l", text)

    @property
    def screen(self):
        return self.tmux("capture-pane", "-p")

    def wait_for(self, text):
        try:
            wait_until(lambda: text in self.screen, repr(text))
        except AssertionError as error:
            raise AssertionError(f"{error}, and saw:\n{self.screen}") from None


@contextlib.contextmanager
def pane(command, environment):
    # Parallel workers inherit these from readline, and curses would go by them.
    environment = {k: v for k, v in environment.items() if k not in ("LINES", "COLUMNS")}
    # pytest's own folders can be too long for a socket's name.
    with tempfile.TemporaryDirectory(prefix="tmux-") as folder:
        opened = Pane(f"{folder}/socket", environment | {"SHELL": "/bin/sh"})
        opened.tmux(
            "new-session", "-d", "-x", "140", "-y", "60", "-c", environment["HOME"], command
        )
        try:
            yield opened
        finally:
            opened.tmux("kill-server", check=False)
