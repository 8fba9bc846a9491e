"""Parse mail in a child process, so that a message can crash or hang only that."""

import contextlib
import resource
import signal
import socket
import subprocess
import sys
import threading
import time
from multiprocessing.connection import Connection

from junkd.daemon.base.errors import JunkdError
from junkd.models.mail.extract import Extract

UNREADABLE = Extract(defects=("unreadable",))

CPU_SECONDS = 2.0
WALL_SECONDS = 30.0
MEMORY_BYTES = 1024**3
# The child holds 15 MiB or more, and takes a quarter of a second to start again.
IDLE_SECONDS = 5.0


class Parser:
    """Safe to share between threads. The child ends when no mail comes, and starts when needed."""

    command = (sys.executable, "-P", "-m", __name__)

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._child: tuple[subprocess.Popen[bytes], Connection] | None = None
        self._wanted_until = 0.0
        self._ended = threading.Event()

    def parse(self, raw: bytes, *, truncated: bool, keep_ready: float = 0.0) -> bytes:
        """The extract in its stored form; that of UNREADABLE if the message defeats the parser.

        The child then stays for at least `keep_ready` seconds.
        """
        with self._lock:
            until = time.monotonic() + max(keep_ready, IDLE_SECONDS)
            self._wanted_until = max(self._wanted_until, until)
            # The first failure may have had another cause, or that of one attachment.
            for open_attachments in (True, False):
                channel = self._channel()
                with contextlib.suppress(OSError, EOFError):
                    channel.send_bytes(bytes([truncated, open_attachments]) + raw)
                    if channel.poll(WALL_SECONDS):
                        return channel.recv_bytes()
                self.close()
        return UNREADABLE.to_bytes()

    def close(self) -> None:
        child, self._child = self._child, None
        if child is not None:
            process, channel = child
            self._ended.set()
            process.kill()
            process.wait()
            channel.close()

    def _channel(self) -> Connection:
        if self._child is None:
            ours, theirs = socket.socketpair()
            with theirs:
                process = subprocess.Popen(
                    self.command,
                    stdin=theirs.fileno(),
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,  # a library's last words may quote the message
                    start_new_session=True,
                )
            self._child = process, Connection(ours.detach())
            try:
                self._child[1].recv_bytes()
            except (OSError, EOFError) as error:
                self.close()
                raise JunkdError(
                    "The mail parser did not start",
                    f"Run `{' '.join(self.command)}` to see why, or install junkd again.",
                ) from error
            self._ended = threading.Event()
            threading.Thread(target=self._end_when_idle, args=[self._ended], daemon=True).start()
        return self._child[1]

    def _end_when_idle(self, ended: threading.Event) -> None:
        while not ended.wait(self._wanted_until - time.monotonic()):
            with self._lock:
                if not ended.is_set() and time.monotonic() >= self._wanted_until:
                    self.close()


def serve() -> None:
    from junkd.models.mail.reading.message import extract  # Only the child needs it.

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with contextlib.suppress(ValueError):  # a lower limit is in force
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    channel = Connection(0)
    with contextlib.suppress(EOFError):
        channel.send_bytes(b"")
        while request := channel.recv_bytes():
            # The signal's default action ends the process, even inside compiled code.
            signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
            truncated, attachments = map(bool, request[:2])
            message = extract(request[2:], truncated=truncated, open_attachments=attachments)
            channel.send_bytes(message.to_bytes())


if __name__ == "__main__":
    serve()
