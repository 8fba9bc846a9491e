"""The state lock, and the socket on which commands reach the daemon that holds it.

No request touches the disk, so a daemon that cannot write can still say what is wrong.
"""

import contextlib
import json
import logging
import os
import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from junkd.daemon.config import Config
from junkd.daemon.errors import JunkdError, StateError
from junkd.daemon.private_files import locked
from junkd.daemon.service.client import PATIENCE_SECONDS, SOCKET_NAME, Address, ask
from junkd.daemon.store.database import DATABASE_NAME, make_private_directory, reporting

_LOCK = "lock"

Problems = dict[str, JunkdError | None]
"""By the name of each account that a daemon serves."""


class AlreadyRunningError(JunkdError):
    """Another process holds the state lock."""


@contextlib.contextmanager
def state_lock(state_dir: Path) -> Iterator[None]:
    """Only its holder may move mail. The kernel releases it however the process ends."""
    with contextlib.ExitStack() as held:
        with reporting(state_dir):
            make_private_directory(state_dir)
            try:
                held.enter_context(locked(state_dir / _LOCK, wait=False))
            except BlockingIOError:
                raise AlreadyRunningError(
                    f"Another junkd is already running on {state_dir}",
                    "Stop it first, or see what it is doing with `junkd status`.",
                ) from None
        yield


class StateGuard:
    """Notices when the files that a daemon holds open are no longer the ones in `state_dir`."""

    def __init__(self, state_dir: Path) -> None:
        paths = (state_dir / name for name in (DATABASE_NAME, _LOCK, SOCKET_NAME))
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


def is_running(state_dir: Path) -> bool:
    return ask(state_dir, "", wait=False) is not None


def poke(state_dir: Path) -> bool:
    """Have the daemon look at the database. Returns whether one is running."""
    return ask(state_dir, "look", wait=False) is not None


def retry_login(state_dir: Path) -> bool:
    """Have the daemon try a new secret at once. Returns whether one is running."""
    return ask(state_dir, "login", wait=False) is not None


def current_problems(state_dir: Path) -> Problems | None:
    """None if no daemon is running. Raises TimeoutError if it does not answer."""
    return _decode(ask(state_dir, "health"))


def wait_for_daemon(state_dir: Path) -> bool:
    """Have it catch up with all that has happened so far. False if it ends first."""
    return bool(ask(state_dir, "catch-up", seconds=None))


def catch_up(config: Config, *, judge_new_mail: bool = True) -> bool:
    """Bring the store up to date and carry out requested filings, with or without a daemon.

    Failures are logged, and make it return False.
    """
    refusals = 0
    while (problems := _decode(ask(config.state_dir, "catch-up", seconds=None))) is None:
        from junkd.daemon.service.supervisor import serve

        try:
            return serve(config, once=True, judge_new_mail=judge_new_mail)
        except AlreadyRunningError:  # a daemon is starting or ending, or a command holds the lock
            if (refusals := refusals + 1) > 10 * PATIENCE_SECONDS:
                raise
            time.sleep(0.1)
    unknown = JunkdError("The running junkd does not know this account", "Reload or restart it.")
    failures = {a.name: found for a in config.accounts if (found := problems.get(a.name, unknown))}
    for name, problem in failures.items():
        logging.getLogger("junkd.account").getChild(name).error("%s", problem)
    return not failures


def encode(problems: Problems) -> bytes:
    return json.dumps({name: p and (p.cause, p.next_step) for name, p in problems.items()}).encode()


def _decode(answer: bytes | None) -> Problems | None:
    return {n: p and JunkdError(*p) for n, p in json.loads(answer).items()} if answer else None
