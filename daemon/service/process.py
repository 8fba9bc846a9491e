"""The daemon as a process: its signals, its reports to systemd, and its memory."""

import contextlib
import ctypes
import os
import signal
import socket
from collections.abc import Iterator

from junkd.daemon.base.system import Wakeup

_CAUGHT = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
_M_MMAP_THRESHOLD = -3
_OWN_MAPPING_BYTES = 1024 * 1024


@contextlib.contextmanager
def catching_signals(received: set[int], wakeup: Wakeup) -> Iterator[None]:
    """Add each signal to `received`, and wake the main loop to act on it."""

    def note(number: int, _: object) -> None:
        received.add(number)
        wakeup.set()

    before = [signal.signal(number, note) for number in _CAUGHT]
    # The kernel may hand a signal to another thread, and this one would sleep on.
    wakeup_before = signal.set_wakeup_fd(wakeup.setter, warn_on_full_buffer=False)
    try:
        yield
    finally:
        signal.set_wakeup_fd(wakeup_before)
        for number, handler in zip(_CAUGHT, before, strict=True):
            signal.signal(number, handler)


class Systemd:
    """Speaks the sd_notify protocol. Without systemd it does nothing."""

    def __init__(self) -> None:
        # Taken out of the environment, so that no child speaks for the daemon.
        address = os.environ.pop("NOTIFY_SOCKET", "")
        self._address = "\0" + address[1:] if address.startswith("@") else address
        microseconds = os.environ.pop("WATCHDOG_USEC", "")
        ours = os.environ.pop("WATCHDOG_PID", str(os.getpid())) == str(os.getpid())
        self.watchdog_seconds = int(microseconds) / 1e6 if ours and microseconds.isdecimal() else 0

    def send(self, *lines: str) -> None:
        if not self._address:
            return
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as out:
            out.settimeout(1)
            out.sendto("\n".join(lines).encode(), self._address)


def map_large_blocks() -> None:
    """Have glibc map large blocks apart, so that a replaced model leaves no holes in the heap."""
    with contextlib.suppress(AttributeError):  # another C library
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, _OWN_MAPPING_BYTES)


def release_freed_memory() -> None:
    with contextlib.suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)
