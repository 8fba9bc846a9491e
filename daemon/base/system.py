"""The operating system's clock, events and shell, made safe for a long-running daemon."""

import contextlib
import os
import selectors
import signal
import socket
import subprocess
import time
import weakref
from collections.abc import Mapping
from typing import TYPE_CHECKING

from junkd.daemon.base.durations import HOUR, MINUTE

if TYPE_CHECKING:
    from _typeshed import HasFileno

COMMAND_SECONDS = 30.0


def _uptime() -> float:
    # CLOCK_BOOTTIME counts a suspend, which is no jump: that time did pass.
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


class Clock:
    """Follows the system clock, but believes a jump only once it has lasted an hour.

    A jump forward would otherwise settle every waiting message at once, and make new mail
    on a server look old.
    """

    def __init__(self) -> None:
        self._agreed_at = _uptime()
        self._offset = time.time() - self._agreed_at

    def __call__(self) -> float:
        uptime = _uptime()
        offset = time.time() - uptime
        if abs(offset - self._offset) < MINUTE or uptime - self._agreed_at > HOUR:
            self._offset, self._agreed_at = offset, uptime
        return uptime + self._offset


class Wakeup:
    """An event that can be waited for beside a socket. Any thread or signal handler may set it."""

    def __init__(self) -> None:
        self._reader, self._writer = socket.socketpair()
        for end in (self._reader, self._writer):
            end.setblocking(False)
            weakref.finalize(self, end.close)

    @property
    def setter(self) -> int:
        """A descriptor that sets the event when it is written to."""
        return self._writer.fileno()

    def set(self) -> None:
        with contextlib.suppress(BlockingIOError):
            self._writer.send(b"!")

    def wait(self, seconds: float, *others: "HasFileno") -> bool:
        """Whether the event was set, or one of the others became readable, in time."""
        with selectors.PollSelector() as selector:
            for source in (self._reader, *others):
                selector.register(source, selectors.EVENT_READ)
            ready = selector.select(max(seconds, 0))
        with contextlib.suppress(BlockingIOError):
            self._reader.recv(65536)
            return True
        return bool(ready)


def run_command(command: str, environment: Mapping[str, str] | None = None) -> bytes:
    """Run a command from the config, with a time limit, and return its output.

    A ChildProcessError says how it failed. Its stderr is dropped, since it may hold a secret.
    """
    with subprocess.Popen(
        command,
        shell=True,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**os.environ, **(environment or {})},
        start_new_session=True,
    ) as process:
        try:
            output, _ = process.communicate(timeout=COMMAND_SECONDS)
        except subprocess.TimeoutExpired:
            raise ChildProcessError(f"did not finish in {COMMAND_SECONDS:g} seconds") from None
        finally:
            if process.returncode is None:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
    if process.returncode:
        raise ChildProcessError(how_it_ended(process.returncode))
    return output


def how_it_ended(status: int) -> str:
    """What a child's return code means, to follow its name. A negative one is a signal."""
    if status >= 0:
        return f"ended with status {status}"
    hint = ", as when memory runs out" * (status == -signal.SIGKILL)
    return f"was ended by signal {-status} ({signal.strsignal(-status)}){hint}"
