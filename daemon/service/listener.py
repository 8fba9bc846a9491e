"""The daemon's end of its socket, and its check that the state is still its own."""

import contextlib
import os
import socket
import threading
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from junkd.daemon.app.running import LOCK_NAME
from junkd.daemon.base.errors import StateError
from junkd.daemon.base.socket_client import PATIENCE_SECONDS, SOCKET_NAME, Address
from junkd.daemon.store.database import DATABASE_NAME, reporting


class StateGuard:
    """Notices when the files that a daemon holds open are no longer the ones in `state_dir`."""

    def __init__(self, state_dir: Path) -> None:
        paths = (state_dir / name for name in (DATABASE_NAME, LOCK_NAME, SOCKET_NAME))
        self._held = {path: path.stat() for path in paths}

    def check(self) -> None:
        for path, held in self._held.items():
            with contextlib.suppress(OSError):
                if os.path.samestat(path.stat(), held):
                    continue
            raise StateError(
                f"{path} was deleted or replaced, so junkd has stopped",
                "Start it again; `junkd restore BACKUP` first brings back what it had learned.",
            )


class Listener:
    """The daemon's end of the socket. Requests queue up until `serve` is called."""

    def __init__(self, state_dir: Path) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        with reporting(state_dir), Address(state_dir) as address:
            (state_dir / SOCKET_NAME).unlink(missing_ok=True)
            self._socket.bind(address)
            (state_dir / SOCKET_NAME).chmod(0o600)
        self._socket.listen()

    def serve(self, answers: Mapping[str, Callable[[bytes], bytes]]) -> None:
        """Answer each request in a thread of its own, with the function of its name."""

        def answer(connection: socket.socket) -> None:
            with contextlib.suppress(OSError), connection, connection.makefile("rb") as request:
                connection.settimeout(PATIENCE_SECONDS)
                if respond := answers.get(request.readline(64).decode("latin-1").strip()):
                    connection.sendall(respond(request.read()))

        def accept() -> None:
            while self._socket.fileno() >= 0:
                try:
                    connection, _ = self._socket.accept()
                    threading.Thread(target=answer, args=[connection], daemon=True).start()
                except (OSError, RuntimeError):  # it is closing, or out of descriptors or threads
                    time.sleep(0.1)

        threading.Thread(target=accept, daemon=True).start()

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)  # ends a waiting accept
        self._socket.close()
