"""The IMAP commands that junkd sends, patient with a throttling server and with odd names.

They go through imaplib's public methods, mostly `xatom`, which sends its arguments as they are on
every Python. IMAPClient's parser reads the nested replies. It raises on an unmatched "[", which is
legal in a folder name and in a keyword, so the replies that can hold those are read here.
"""

import contextlib
import functools
import re
import socket
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from imaplib import IMAP4
from typing import Any

from imapclient.exceptions import ProtocolError
from imapclient.response_parser import parse_fetch_response, parse_response

from junkd.daemon.base.durations import DAY, MINUTE
from junkd.daemon.base.errors import ThrottledError

MAX_PAUSE_SECONDS = 30
"""For one command. Shorter back-offs are sat out on the connection, which saves a login."""

_BACKOFF = re.compile(r"Backoff Time: *(\d{1,12}) milliseconds", re.I)
_THROTTLED = re.compile(r"is throttled|\[THROTTLED\]|bandwidth limit|rate limit", re.I)
_NOT_CONNECTED = re.compile(r"authenticated but not connected", re.I)
_IDLE_TAG = b"idle "

_LISTED = re.compile(rb'\(([^)]*)\) +(?:NIL|"\\?(.)") +(.*)', re.I | re.S)
_QUOTED = re.compile(rb'"((?:[^"\\]|\\.)*)"', re.S)
_UID = re.compile(rb"[( ]UID (\d{1,10})", re.I)
_FLAGS = re.compile(rb"[( ]FLAGS \(([^)]*)\)", re.I)


class RefusedError(IMAP4.error):
    """The server said NO or BAD, and the connection is sound."""


def servers_words(error: BaseException) -> str:
    """imaplib gives a refusal as bytes, or as the repr of a list of them."""
    if error.args and isinstance(error.args[0], bytes):
        return error.args[0].decode(errors="replace")
    return re.sub(r"""\[b(['"])(.*)\1\]""", r"\2", str(error))


def throttling(host: str, words: str, *, writing: bool = False) -> ThrottledError | None:
    """The error for a refusal that means "slow down". On a write, OVERQUOTA means "full"."""
    advice = "junkd waits and then goes on. No mail is harmed."
    over_quota = "[OVERQUOTA]" in words.upper()
    if backoff := _BACKOFF.search(words):
        seconds = min(int(backoff[1]) / 1000, DAY)
    elif _NOT_CONNECTED.search(words):
        seconds, advice = 5 * MINUTE, "If this lasts, turn IMAP on for this mailbox."
    elif _THROTTLED.search(words) or (over_quota and not writing):
        seconds = 15 * MINUTE if over_quota else 5 * MINUTE
    else:
        return None
    return ThrottledError(f"{host} asks junkd to slow down: {words}", advice, seconds)


def quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def uid_set(uids: Iterable[int]) -> str:
    return ",".join(map(str, uids))


class Client:
    """A logged-in connection. Folder names pass through it as the server spells them."""

    def __init__(self, imap: IMAP4) -> None:
        self._imap = imap

    def greeted_as(self, product: str) -> bool:
        return product.encode() in self._imap.welcome

    @functools.cached_property
    def capabilities(self) -> list[str]:
        return b" ".join(self._ask("CAPABILITY", "CAPABILITY")).decode("latin-1").upper().split()

    def send(self, *words: str, writing: bool = False) -> None:
        """For a command of which only the OK matters."""
        self._run(lambda: self._imap.xatom(*words), writing=writing)

    def namespace(self) -> list[list[bytes]]:
        """The prefixes of the personal, the other users' and the shared folders."""
        lines = self._ask("NAMESPACE", "NAMESPACE")
        with _parsing():
            return [[space[0] for space in kind or ()] for kind in parse_response(lines)] or [[]]

    def listed(self) -> Iterator[tuple[set[str], str, bytes]]:
        """The flags in lower case, the delimiter and the name of each folder."""
        for line in self._ask("LIST", "LIST", '""', '"*"'):
            line, literal = line if isinstance(line, tuple) else (line, None)
            if found := _LISTED.fullmatch(line):
                flags, delimiter, name = found.groups()
                if in_quotes := _QUOTED.match(name):
                    name = re.sub(rb"\\(.)", rb"\1", in_quotes[1])
                uses = set(flags.decode("latin-1").replace("\\", "").lower().split())
                yield uses, (delimiter or b"").decode("latin-1"), literal or name

    def create_folder(self, folder: str) -> None:
        self.send("CREATE", quoted(folder), writing=True)

    def rename_folder(self, folder: str, name: str) -> None:
        self.send("RENAME", quoted(folder), quoted(name), writing=True)

    def delete_folder(self, folder: str) -> None:
        self.send("DELETE", quoted(folder), writing=True)

    def subscribe_folder(self, folder: str) -> None:
        self.send("SUBSCRIBE", quoted(folder))

    def figures(self, folder: str, *more: str) -> dict[bytes, int]:
        """The answer to STATUS."""
        items = " ".join(["MESSAGES", "UIDNEXT", "UIDVALIDITY", *more])
        line = [b"", *self._ask("STATUS", "STATUS", quoted(folder), f"({items})")][-1]
        figures = line.rpartition(b"(")[2] if isinstance(line, bytes) else b""
        if not (pairs := re.findall(rb"([A-Z]+) (\d{1,20})", figures.upper())):
            raise RefusedError("it gave no figures")
        return {name: int(value) for name, value in pairs}

    def select_folder(self, folder: str, readonly: bool) -> dict[bytes, Any]:
        """The folder's figures and its flags, as far as the server gives them."""
        self._run(lambda: self._imap.select(quoted(folder), readonly))
        selection: dict[bytes, Any] = {}
        for name in ("EXISTS", "UIDNEXT", "UIDVALIDITY", "HIGHESTMODSEQ"):
            if lines := self._replies(name):
                with _parsing():
                    selection[name.encode()] = int(lines[0])
        for name in ("FLAGS", "PERMANENTFLAGS"):
            for line in self._replies(name):
                selection[name.encode()] = line.partition(b"(")[2].partition(b")")[0].split()
        return selection

    def uids(self, criteria: str) -> list[int]:
        """The answer to UID SEARCH, in order."""
        lines = self._ask("SEARCH", "UID", "SEARCH", criteria)
        with _parsing():
            return sorted(int(word) for line in lines for word in line.partition(b"(")[0].split())

    def flag_names(self, uids: str, changed_since: int = 0) -> dict[int, str]:
        """Each message's flags, in lower case and separated by spaces."""
        modifier = [f"(CHANGEDSINCE {changed_since})"] if changed_since else []
        lines = self._ask("FETCH", "UID", "FETCH", uids, "(FLAGS)", *modifier)
        return {
            int(uid[1]): flags[1].decode("latin-1").lower()
            for line in lines
            if type(line) is bytes and (uid := _UID.search(line)) and (flags := _FLAGS.search(line))
        }

    def parts(self, uids: list[int], part: str) -> dict[int, dict[bytes, Any]]:
        """The date, the size and one part of each message."""
        items = f"(INTERNALDATE RFC822.SIZE {part})"
        lines = self._ask("FETCH", "UID", "FETCH", uid_set(uids), items)
        with _parsing():
            replies = parse_fetch_response(lines, normalise_times=False) if lines else {}
        return {uid: replies[uid] for uid in uids if uid in replies}

    def add_flags(self, uids: Sequence[int], flags: Sequence[str]) -> None:
        self._change("STORE", uids, "+FLAGS.SILENT", f"({' '.join(flags)})")

    def remove_flags(self, uids: Sequence[int], flags: Sequence[str]) -> None:
        self._change("STORE", uids, "-FLAGS.SILENT", f"({' '.join(flags)})")

    def copy(self, uids: Sequence[int], folder: str) -> None:
        self._change("COPY", uids, quoted(folder))

    def move(self, uids: Sequence[int], folder: str) -> None:
        self._change("MOVE", uids, quoted(folder))

    def uid_expunge(self, uids: Sequence[int]) -> None:
        self._change("EXPUNGE", uids)

    def append(self, folder: str, raw: bytes) -> None:
        self._run(lambda: self._imap.append(quoted(folder), "", "", raw), writing=True)

    def start_idling(self) -> bool:
        """False if the server refuses. imaplib has no IDLE before Python 3.14."""
        self._imap.send(_IDLE_TAG + b"IDLE\r\n")
        line = self._skip_news()
        if throttled := throttling(self._imap.host, line):
            raise throttled
        return line.startswith("+")

    def idle_done(self) -> None:
        self._imap.send(b"DONE\r\n")
        if not (line := self._skip_news()).upper().startswith("OK"):
            raise RefusedError(line)

    def socket(self) -> socket.socket:
        return self._imap.socket()

    def logout(self) -> None:
        self._imap.logout()

    def shutdown(self) -> None:
        self._imap.shutdown()

    def _skip_news(self) -> str:
        """The server's next word on IDLE itself. What the news says is found out by listing."""
        while (line := self._imap.readline()).endswith(b"\n"):
            words = line.removeprefix(_IDLE_TAG).decode(errors="replace").strip()
            if line.upper().startswith(b"* BYE"):
                raise IMAP4.abort(words)
            if line.startswith((b"+", _IDLE_TAG)):
                return words
        raise IMAP4.abort("socket error: EOF")

    def _change(self, command: str, uids: Sequence[int], *arguments: str) -> None:
        if uids:
            self.send("UID", command, uid_set(uids), *arguments, writing=True)

    def _ask(self, reply: str, *words: str) -> list[Any]:
        self._replies(reply)  # what came unasked is stale by now
        self.send(*words)
        return self._replies(reply)

    def _replies(self, name: str) -> list[Any]:
        """Take the untagged replies of one name. A line with a literal is a pair."""
        return [line for line in self._imap.response(name)[1] if line is not None]

    def _run(self, command: Callable[[], tuple[str, Any]], *, writing: bool = False) -> None:
        paused = 0.0
        while True:
            try:
                status, lines = command()
                if status != "OK":
                    raise IMAP4.error(lines[-1])
                return
            except IMAP4.readonly:
                raise
            except IMAP4.error as error:
                words, cut = servers_words(error), isinstance(error, IMAP4.abort)
                throttled = throttling(self._imap.host, words, writing=writing and not cut)
                if throttled is None:
                    raise error if cut else RefusedError(words) from None
                paused += max(throttled.seconds, 1)
                if cut or paused > MAX_PAUSE_SECONDS:
                    raise throttled from error
                time.sleep(throttled.seconds)


@contextlib.contextmanager
def _parsing() -> Iterator[None]:
    """Only here is a ValueError the server's fault. Anywhere else it is a bug of ours."""
    try:
        yield
    except ValueError as error:
        raise ProtocolError("its reply is garbled") from error
