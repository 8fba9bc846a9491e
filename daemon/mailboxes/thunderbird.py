"""An account that only Thunderbird can reach. Each call goes through the host to the add-on.

A UID is a hash of some headers, because Thunderbird's own ids do not outlast a restart.
"""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec

from junkd.daemon.base.config import Account, Config
from junkd.daemon.base.errors import ConnectionLostError, MailboxError
from junkd.daemon.base.socket_client import ask
from junkd.daemon.base.system import Wakeup
from junkd.daemon.base.text import printable
from junkd.daemon.mailboxes.base import Changes, Folder, Moved, RawMessage
from junkd.daemon.mailboxes.identity import identify
from junkd.daemon.mailboxes.shortening import shorten
from junkd.daemon.policy.facts import Flag

CALL_SECONDS = 120.0
SOURCE_PREFIX = "thunderbird:"

_MOST_UIDS = 50
_MOST_COMPARED = 200
_DELIVERY_JITTER_SECONDS = 120
_GMAIL = ("[Gmail]", "[Google Mail]")

T = TypeVar("T")


class AddonAccount(Account, frozen=True, kw_only=True):
    """One that the user has switched on in the add-on. No config names it."""

    link: Path
    """The directory of the host's socket."""
    key: str
    is_local: bool

    def __post_init__(self) -> None:
        """It needs neither a maildir nor a host."""

    @property
    def source(self) -> str:
        return SOURCE_PREFIX + self.key


def own_accounts(config: Config) -> list[Account]:
    """Those that the daemon reaches by itself."""
    return [account for account in config.accounts if not isinstance(account, AddonAccount)]


class AddonMailbox:
    """It sees what Thunderbird has fetched, and cannot delete."""

    dates_deliveries = False
    moves_in_one_step = False

    def __init__(self, account: AddonAccount) -> None:
        self._account = account
        self.is_remote = not account.is_local
        self._dates: dict[str, float] = {}

    def folders(self) -> list[Folder]:
        listed = self._call(list[tuple[tuple[str, ...], list[str]]], "folders")
        return [Folder("/".join(path), path, _uses(path, uses)) for path, uses in listed]

    def create_folder(self, name: str) -> str:
        return self._call(str, "create", name)

    def changes(self, folder: str, cursor: str | None, *, thorough: bool) -> Changes | None:
        cursor, flags = self._call(tuple[str, dict[str, Flag] | None], "changes", folder, cursor)
        if flags is None:
            return None
        last = list(flags)[-_MOST_COMPARED:] if self.is_remote and folder == "INBOX" else []
        return Changes(cursor, 0, flags, set(flags), moved_here=frozenset(self._out_of_order(last)))

    def _out_of_order(self, uids: list[str]) -> Iterator[str]:
        """No other trace shows of a rescue on a phone, since Thunderbird does not watch Junk."""
        unread = self.read("INBOX", [u for u in uids if u not in self._dates], headers_only=True)
        self._dates |= {each.uid: each.received_at for each in unread}
        latest = 0.0
        for uid in uids:
            date = self._dates.get(uid, latest)
            if date < latest - _DELIVERY_JITTER_SECONDS:
                yield uid
            elif date <= time.time():
                latest = max(latest, date)

    def newest(self, folder: str, count: int) -> dict[str, Flag]:
        return self._call(dict[str, Flag], "newest", folder, count)

    def read(
        self, folder: str, uids: Sequence[str], *, headers_only: bool = False
    ) -> Iterator[RawMessage]:
        # The add-on answers for as many as fit in one reply, with no text for what has gone.
        kind, done = list[tuple[str, bytes | None, float]], 0
        while part := uids[done : done + _MOST_UIDS]:
            answers = self._call(kind, "read", folder, part, headers_only)
            done += len(answers) or len(part)
            for uid, whole, date in answers:
                if whole is not None:
                    raw, length = shorten([whole])
                    yield RawMessage(uid, raw, identify(raw).delivered_at or date, length)

    def append(self, folder: str, raw: bytes) -> None:
        raise MailboxError("The add-on may not add mail", "Its page shows what a digest would.")

    def take_duty(self, signature: str, *, from_other: bool) -> bool:
        return True

    def prepare_move(self, source: str, uids: Sequence[str], target: str) -> Moved:
        """The receipt names the twins that the target holds already."""
        return Moved(list(uids), " ".join(["twins", *self._call(list[str], "twins", target, uids)]))

    def move(self, source: str, uids: Sequence[str], target: str, receipt: str) -> Moved:
        return Moved(self._call(list[str], "move", source, uids, target), receipt)

    def results_of(self, target: str, receipt: str, uids: Iterable[str]) -> set[str] | None:
        return set(uids) - set(receipt.split())

    def finish_move(self, source: str, uids: Sequence[str]) -> None:
        for trash in [each for each in self.folders() if "trash" in each.uses][:1]:
            self.move(source, uids, trash.name, "")

    def set_flag(self, folder: str, uids: Sequence[str], flag: Flag, *, on: bool) -> bool:
        return False

    def remove_old_keywords(self, folder: str) -> list[str]:
        return []

    def wait(self, folder: str, seconds: float, wakeup: Wakeup) -> None:
        """The host wakes the daemon when the add-on reports a change."""
        wakeup.wait(seconds)

    def close(self) -> None:
        """Each call has a connection of its own."""

    def _call(self, kind: type[T], name: str, *given: object) -> T:
        request = json.dumps({"call": name, "account": self._account.key, "given": given})
        try:
            answer = ask(self._account.link, "call", request.encode(), seconds=CALL_SECONDS)
        except TimeoutError:
            answer = None
        if not answer:
            raise ConnectionLostError("Thunderbird does not answer", "Restart it if this lasts.")
        reply = json.loads(answer)
        try:
            if not reply["error"]:
                return msgspec.convert(reply["result"], kind)
        except msgspec.ValidationError as error:
            reply["error"] = str(error)
        raise MailboxError(
            f"Thunderbird refused `{name}`: {printable(reply['error'], 200)}",
            "Check that the account works in Thunderbird.",
        )


def _uses(path: tuple[str, ...], uses: list[str]) -> frozenset[str]:
    """Thunderbird takes Gmail's All Mail for an archive, and its other views for folders."""
    is_view = path[0] in _GMAIL
    names = {"archives": "all" if is_view else "archive", "templates": "drafts", "outbox": "drafts"}
    return frozenset([names.get(use, use) for use in uses] or ["important"] * is_view)
