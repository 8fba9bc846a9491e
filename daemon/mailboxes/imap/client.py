"""IMAPClient as junkd needs it: patient with a throttling server, and with odd names.

IMAPClient's lexer raises on an unmatched "[", which is legal in a folder name and in a keyword,
and on Cyrus's answer to an empty search. So the replies that can hold those are read here.
"""

import re
import time
from collections.abc import Iterable, Iterator
from typing import Any

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError, IMAPClientReadOnlyError
from imapclient.response_parser import parse_fetch_response

from junkd.daemon.errors import ThrottledError
from junkd.daemon.policy.facts import DAY, MINUTE

MAX_PAUSE_SECONDS = 30
"""For one command. Shorter back-offs are sat out on the connection, which saves a login."""

_BACKOFF = re.compile(r"Backoff Time: *(\d{1,12}) milliseconds", re.I)
_THROTTLED = re.compile(r"is throttled|\[THROTTLED\]|bandwidth limit|rate limit", re.I)
_NOT_CONNECTED = re.compile(r"authenticated but not connected", re.I)
_WRITES = ("append", "copy", "create", "move", "store")

_LISTED = re.compile(rb'\(([^)]*)\) +(?:NIL|"\\?(.)") +(.*)', re.I | re.S)
_QUOTED = re.compile(rb'"((?:[^"\\]|\\.)*)"', re.S)
_UID = re.compile(rb"[( ]UID (\d+)", re.I)
_FLAGS = re.compile(rb"[( ]FLAGS \(([^)]*)\)", re.I)


class RefusedError(IMAPClientError):  # type: ignore[misc]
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


class Client(IMAPClient):  # type: ignore[misc]
    """A connection. Folder names pass through it as the server spells them."""

    def _command_and_check(self, command: str, *arguments: Any, **options: Any) -> Any:
        """Every command passes through here, IDLE aside."""
        paused = 0.0
        while True:
            try:
                return super()._command_and_check(command, *arguments, **options)
            except IMAPClientError as error:
                if self._imap.state == "NONAUTH" or isinstance(error, IMAPClientReadOnlyError):
                    raise
                words, cut = servers_words(error), isinstance(error, IMAPClientAbortError)
                throttled = throttling(self.host, words, writing=command in _WRITES and not cut)
                if throttled is None:
                    raise error if cut else RefusedError(words) from None
                paused += max(throttled.seconds, 1)
                if cut or paused > MAX_PAUSE_SECONDS:
                    raise throttled from error
                time.sleep(throttled.seconds)

    def greeted_as(self, product: str) -> bool:
        return product.encode() in (self.welcome or b"")

    def send(self, command: str, *arguments: str) -> None:
        """For a command of which only the OK matters."""
        self._command_and_check("_simple_command", command, *arguments)

    def start_idling(self) -> bool:
        """False if the server refuses. News may come ahead of its answer."""
        tag = self._idle_tag = self._imap._command("IDLE")
        while self._imap._get_response() is not None:
            self._imap._check_bye()
            if refusal := self._imap.tagged_commands[tag]:
                words = refusal[1][0].decode(errors="replace")
                if throttled := throttling(self.host, words):
                    raise throttled
                return False
        return True

    def listed(self) -> Iterator[tuple[set[str], str, bytes]]:
        """The flags in lower case, the delimiter and the name of each folder."""
        for line in self._command_and_check("list", '""', '"*"'):
            line, literal = line if isinstance(line, tuple) else (line, None)
            if found := _LISTED.fullmatch(line or b""):
                flags, delimiter, name = found.groups()
                if quoted := _QUOTED.match(name):
                    name = re.sub(rb"\\(.)", rb"\1", quoted[1])
                uses = set(flags.decode("latin-1").replace("\\", "").lower().split())
                yield uses, (delimiter or b"").decode("latin-1"), literal or name

    def figures(self, folder: str, *more: str) -> dict[bytes, int]:
        """The answer to STATUS."""
        items = " ".join(["MESSAGES", "UIDNEXT", "UIDVALIDITY", *more])
        arguments = self._normalise_folder(folder), f"({items})"
        line = self._command_and_check("status", *arguments)[-1]
        figures = line.rpartition(b"(")[2] if isinstance(line, bytes) else b""
        if not (pairs := re.findall(rb"([A-Z]+) (\d+)", figures.upper())):
            raise RefusedError("it gave no figures")
        return {name: int(value) for name, value in pairs}

    def uids(self, criteria: str) -> list[int]:
        """The answer to UID SEARCH, in order."""
        lines = self._command_and_check("search", criteria, uid=True)
        words = (word for line in lines if line for word in line.partition(b"(")[0].split())
        return sorted(map(int, words))

    def flag_names(self, uids: str, changed_since: int = 0) -> dict[int, str]:
        """Each message's flags, in lower case and separated by spaces."""
        modifier = [f"(CHANGEDSINCE {changed_since})"] if changed_since else []
        lines = (line for line in self._fetch(uids, "(FLAGS)", *modifier) if type(line) is bytes)
        return {
            int(uid[1]): flags[1].decode("latin-1").lower()
            for line in lines
            if (uid := _UID.search(line)) and (flags := _FLAGS.search(line))
        }

    def parts(self, uids: list[int], part: str) -> dict[int, dict[bytes, Any]]:
        """The date, the size and one part of each message."""
        lines = self._fetch(uid_set(uids), f"(INTERNALDATE RFC822.SIZE {part})")
        replies = parse_fetch_response(lines, normalise_times=False)
        return {uid: replies[uid] for uid in uids if uid in replies}

    def _fetch(self, *arguments: str) -> Any:
        self._imap.untagged_responses.pop("FETCH", None)  # what came unasked is stale by now
        return self._command_and_check("fetch", *arguments, uid=True)


def uid_set(uids: Iterable[int]) -> str:
    return ",".join(map(str, uids))
