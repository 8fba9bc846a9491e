"""A command's end of the daemon's socket.

A request is a line that names it, then its data. The answer ends with the connection.
`junkd filter` runs this for each delivery, so it imports only what is built into Python:
`socket` or `re` would take longer to load than the daemon takes to answer.
"""

import _socket
import os

SOCKET_NAME = "socket"
PATIENCE_SECONDS = 30.0

_MAX_ADDRESS_BYTES = 100
_MAX_CONFIG_BYTES = 8 * 1024 * 1024  # more than the daemon accepts, so it never sees a part

Answer = tuple[str, float, float, str, bool]
"""Verdict, score, probability, reason, and whether there are enough examples to file."""


class Address:
    """The socket's name, while entered. A path that is too long is reached through /proc."""

    def __init__(self, state_dir: "str | os.PathLike[str]") -> None:
        self._path = f"{state_dir}/{SOCKET_NAME}"
        self._directory = os.open(state_dir, os.O_RDONLY | os.O_DIRECTORY)

    def __enter__(self) -> str:
        fits = len(os.fsencode(self._path)) <= _MAX_ADDRESS_BYTES
        return self._path if fits else f"/proc/self/fd/{self._directory}/{SOCKET_NAME}"

    def __exit__(self, *_: object) -> None:
        os.close(self._directory)


def ask(
    state_dir: "str | os.PathLike[str]",
    request: str,
    data: bytes = b"",
    *,
    wait: bool = True,
    seconds: float | None = PATIENCE_SECONDS,
) -> bytes | None:
    """The daemon's answer, or None if there is no daemon. A silent one raises TimeoutError."""
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.settimeout(seconds)
        with Address(state_dir) as address:
            connection.connect(address)
        connection.sendall(f"{request}\n".encode() + data)
        connection.shutdown(_socket.SHUT_WR)
        return b"".join(iter(lambda: connection.recv(65536), b"")) if wait else b""
    except (FileNotFoundError, NotADirectoryError, ConnectionError):
        return None
    except BlockingIOError:  # its queue of requests is full
        if wait:
            raise TimeoutError from None
        return b""
    finally:
        connection.close()


class RemoteJudge:
    """Has the running daemon judge messages, by the config as it is now."""

    def __init__(self, config_file: "str | os.PathLike[str] | None") -> None:
        default = f"{_xdg_home('XDG_CONFIG_HOME', '.config')}/junkd/config.toml"
        self._file = os.path.abspath(config_file or default)
        self._may_be_missing = config_file is None

    def judge(self, raw: bytes, truncated: bool) -> Answer | None:
        """None if no daemon can say, for whatever cause. Judging alone finds and words that."""
        try:
            config = self._config()
            data = b"\0".join((os.fsencode(self._file), config, b"%d" % truncated, raw))
            answer = None if b"\0" in config else self._ask(config, data)
            verdict, score, probability, reason, ready = (answer or b"").decode().split()
            return verdict, float(score), float(probability), reason, ready == "True"
        except (OSError, ValueError, RecursionError):
            return None

    def _config(self) -> bytes:
        if self._may_be_missing and not os.path.lexists(self._file):
            return b""
        with open(self._file, "rb") as file:
            return file.read(_MAX_CONFIG_BYTES)

    def _ask(self, config: bytes, data: bytes) -> bytes | None:
        """A daemon reads the config that it is sent, and answers only if it is the one meant."""
        usual = f"{_xdg_home('XDG_STATE_HOME', '.local/state')}/junkd"
        if answer := ask(usual, "judge", data):
            return answer
        # These take 20 ms to load, so the usual place is tried first.
        import tomllib
        from pathlib import Path

        from junkd.daemon.base.paths import substitute

        named = tomllib.loads(config.decode("utf-8-sig")).get("state_dir")
        state_dir = substitute(str(named or usual).strip(), Path(self._file).parent)
        return None if str(state_dir) == usual else ask(state_dir, "judge", data)


def _xdg_home(variable: str, default: str) -> str:
    path = os.environ.get(variable, "")
    return path if os.path.isabs(path) else os.path.expanduser(f"~/{default}")
