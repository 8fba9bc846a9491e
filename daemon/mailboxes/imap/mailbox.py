"""The Mailbox interface on one IMAP connection.

Folders are opened read-only except to move or flag. Plain EXPUNGE and CLOSE are never sent,
because they would also erase what the user has marked as deleted.
"""

import contextlib
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from imapclient.exceptions import (
    IMAPClientAbortError,
    IMAPClientError,
    IMAPClientReadOnlyError,
    ProtocolError,
)

from junkd.daemon.config import Account
from junkd.daemon.errors import ConnectionLostError, MailboxError
from junkd.daemon.mailboxes.base import MAX_MESSAGE_BYTES, Changes, Folder, Moved, RawMessage
from junkd.daemon.mailboxes.identity import HEADERS_TO_FETCH
from junkd.daemon.mailboxes.imap.connection import connect, drop
from junkd.daemon.mailboxes.imap.listing import (
    UIDS_PER_COMMAND,
    Cursor,
    batches,
    fetch_flags,
    list_changes,
)
from junkd.daemon.mailboxes.roles import decode_name, encode_name
from junkd.daemon.policy.facts import Flag
from junkd.daemon.system import Wakeup

BODIES_PER_COMMAND = 25
POLL_SECONDS_WITHOUT_IDLE = 5.0
MAX_FAILED_FETCHES = 12
"""In a row: enough to single out one message of a batch, and too few to hammer a server."""

_FIRST_IDLE_ROUND_SECONDS = 0.25
_BODY = f"BODY.PEEK[]<0.{MAX_MESSAGE_BYTES}>"
_HEADERS = f"BODY.PEEK[HEADER.FIELDS ({b' '.join(HEADERS_TO_FETCH).decode()})]"
_FLAG_NAMES = {Flag.SEEN: b"\\Seen", Flag.JUNK: b"$Junk"}
_BROKEN = (OSError, IMAPClientAbortError, ProtocolError)


def open_account(account: Account) -> "ImapMailbox":
    return ImapMailbox(account)


class ImapMailbox:
    """An account on an IMAP server."""

    dates_deliveries = True
    moves_in_one_step = False  # even MOVE may be cut short between its copy and its expunge

    def __init__(self, account: Account) -> None:
        self._account = account
        self._validities: dict[str, int] = {}
        self._listed: dict[str, Cursor] = {}
        self._spellings: dict[str, str] = {}
        self._damaged: set[tuple[str, int]] = set()
        self._failed_fetches = 0
        self._idle_round = _FIRST_IDLE_ROUND_SECONDS
        self._connect()

    def _connect(self) -> None:
        self._client = connect(self._account)
        self._client.folder_encode = False  # its decoder lets one odd name fail the whole list
        self._selected: tuple[str, bool] | None = None
        self._selection: dict[bytes, Any] = {}
        self._personal = ""
        self._foreign: tuple[str, ...] = ()
        with self._reporting("start a session"):
            self._status_items = ["MESSAGES", "UIDNEXT", "UIDVALIDITY"]
            if self.offers("CONDSTORE") and self.offers("ENABLE"):
                self._client.enable("CONDSTORE")
                self._status_items.append("HIGHESTMODSEQ")
            if self.offers("NAMESPACE"):
                personal, *others = self._client.namespace()
                self._personal = decode_name(personal[0][0]) if personal else ""
                self._foreign = tuple(
                    decode_name(name) for kind in others for name, _ in kind or () if name
                )

    def offers(self, capability: str) -> bool:
        return bool(self._client.has_capability(capability))

    def folders(self) -> list[Folder]:
        with self._reporting("list the folders"):
            replies = self._client.list_folders()
        folders = []
        for flags, delimiter, listed in replies:
            # A name that looks like a number or like NIL arrives as that.
            spelling = listed if isinstance(listed, bytes) else str(listed or "NIL").encode()
            name = decode_name(spelling)
            if spelling.isascii():
                self._spellings[name] = spelling.decode()
            uses = {flag.decode("latin-1").lstrip("\\").lower() for flag in flags}
            if name.startswith(self._foreign):
                uses.add("shared")
            if not uses & {"noselect", "nonexistent"}:
                path = name.split(delimiter.decode()) if delimiter else [name]
                folders.append(Folder(name, tuple(path), frozenset(uses)))
        return folders

    def create_folder(self, name: str) -> str:
        full_name = name if name.startswith(self._personal) else self._personal + name
        with self._reporting(f"make the folder {full_name}"):
            self._client.create_folder(self._spelling(full_name))
            self._client.subscribe_folder(self._spelling(full_name))
        return full_name

    def _spelling(self, folder: str) -> str:
        return self._spellings.get(folder) or encode_name(folder)

    def changes(self, folder: str, cursor: str | None, *, thorough: bool) -> Changes | None:
        old = Cursor.parse(cursor) if cursor else None
        with self._reporting(f"read the folder {folder}"):
            new = self._status(folder)
            self._validities[folder], self._listed[folder] = new.validity, new
            if new == old and new.next_uid and (new.modseq or not thorough):
                return None
            if self._selected is None or self._selected[0] != folder:
                new = self._open(folder, writable=False)
                self._validities[folder], self._listed[folder] = new.validity, new
            if new != old:
                self._idle_round = _FIRST_IDLE_ROUND_SECONDS
            return list_changes(self._client, old, new, thorough)

    def newest(self, folder: str, count: int) -> dict[str, Flag]:
        with self._reporting(f"read the folder {folder}"):
            size = self._open(folder, writable=False).size
            uids = self._client.search([f"{max(size - count + 1, 1)}:*"]) if size else []
            flags = fetch_flags(self._client, uids)
        newest = sorted(flags, key=int, reverse=True)
        return {uid: flags[uid] for uid in newest if Flag.DELETED not in flags[uid]}

    def read(
        self, folder: str, uids: Sequence[str], *, headers_only: bool = False
    ) -> Iterator[RawMessage]:
        # What failed before comes last and singly, so that it holds up nothing else.
        sound = [uid for uid in uids if (folder, int(uid)) not in self._damaged]
        damaged = [uid for uid in uids if (folder, int(uid)) in self._damaged]
        size = UIDS_PER_COMMAND if headers_only else BODIES_PER_COMMAND
        self._failed_fetches = 0
        for batch in (*batches(sound, size), *batches(damaged, 1)):
            with self._reporting(f"read mail in {folder}"):
                replies = self._fetch(folder, batch, _HEADERS if headers_only else _BODY)
            for uid, items in replies.items():
                raw = next((items[key] for key in items if key.startswith(b"BODY[")), None)
                length = items.get(b"RFC822.SIZE") or 0
                # Some servers answer without the body, and that is not an empty message.
                if isinstance(raw, bytes) and (raw or headers_only or not length):
                    date = items.get(b"INTERNALDATE")
                    received_at = date.timestamp() if date else time.time()
                    yield RawMessage(str(uid), raw, received_at, length > MAX_MESSAGE_BYTES)

    def _fetch(self, folder: str, uids: list[int], part: str) -> dict[int, dict[bytes, Any]]:
        """One damaged message can fail a batch or cut the connection; halving finds it."""
        if self._failed_fetches >= MAX_FAILED_FETCHES:
            return {}
        self._select(folder, writable=False)
        try:
            replies = dict(self._client.fetch(uids, ["INTERNALDATE", "RFC822.SIZE", part]))
        except TimeoutError:
            raise
        except (*_BROKEN, ValueError):
            drop(self._client)
            self._connect()
        except IMAPClientError:
            pass  # a refusal leaves the connection sound
        else:
            self._failed_fetches = 0
            self._damaged -= {(folder, uid) for uid in uids}
            return replies
        self._failed_fetches += 1
        if len(uids) == 1:
            self._damaged.add((folder, uids[0]))
            return {}
        half = len(uids) // 2
        return self._fetch(folder, uids[:half], part) | self._fetch(folder, uids[half:], part)

    def prepare_move(self, source: str, target: str) -> str:
        with self._reporting(f"open the folder {target}"):
            return str(self._status(target).next_uid)  # the copies get UIDs from here on

    def move(self, source: str, uids: Sequence[str], target: str, receipt: str) -> Moved:
        with self._reporting(f"move mail from {source} to {target}"):
            self._select(source, writable=True)
            can_move = self.offers("MOVE")
            if not can_move and not self._can_hold(b"\\Deleted"):
                raise IMAPClientError("the folder does not let mail be removed")
            moved: list[str] = []
            for batch in batches(uids, UIDS_PER_COMMAND):
                # Moving what the user has just moved away would succeed without a word.
                live = self._client.search(["UID", ",".join(map(str, batch)), "UNDELETED"])
                if live and can_move:
                    self._client.move(live, self._spelling(target))
                elif live:
                    self._client.copy(live, self._spelling(target))
                    self._remove(live)
                moved += map(str, live)
        return Moved(moved, receipt)

    def results_of(self, target: str, receipt: str, uids: Iterable[str]) -> set[str] | None:
        first = int(receipt)  # 0 where the server gives no UIDNEXT
        with self._reporting(f"open the folder {target}"):
            if first and self._status(target).next_uid == first:
                return None
        return {uid for uid in uids if int(uid) >= first}

    def finish_move(self, source: str, uids: Sequence[str]) -> None:
        with self._reporting(f"finish a move from {source}"):
            self._select(source, writable=True)
            for batch in batches(uids, UIDS_PER_COMMAND):
                self._remove(batch)

    def _remove(self, uids: list[int]) -> None:
        self._client.add_flags(uids, [b"\\Deleted"], silent=True)
        if self.offers("UIDPLUS"):
            self._client.uid_expunge(uids)

    def set_flag(self, folder: str, uids: Sequence[str], flag: Flag, *, on: bool) -> bool:
        name = _FLAG_NAMES[flag]
        with self._reporting(f"flag mail in {folder}"):
            self._select(folder, writable=True)
            if not self._can_hold(name):
                return False
            store = self._client.add_flags if on else self._client.remove_flags
            for batch in batches(uids, UIDS_PER_COMMAND):
                store(batch, [name], silent=True)
        return True

    def _can_hold(self, flag: bytes) -> bool:
        permanent = {name.lower() for name in self._selection.get(b"PERMANENTFLAGS", (flag,))}
        return flag.lower() in permanent or (b"\\*" in permanent and not flag.startswith(b"\\"))

    def wait(self, folder: str, seconds: float, wakeup: Wakeup) -> None:
        with self._reporting("wait for mail"):
            if not self.offers("IDLE"):
                wakeup.wait(min(seconds, POLL_SECONDS_WITHOUT_IDLE))
                return
            if self._open(folder, writable=False) != self._listed.get(folder):
                wakeup.wait(0.01)  # a server whose figures never agree must not make us spin
                return
            # News that comes with the answer to IDLE sits in a buffer and wakes nobody. That is
            # likeliest just after a change, so the rounds start short and grow.
            round_seconds = min(self._idle_round, seconds)
            self._idle_round = min(4 * self._idle_round, self._account.poll_seconds)
            self._client.idle()
            wakeup.wait(round_seconds, self._client.socket())
            self._client.idle_done()

    def close(self) -> None:
        with contextlib.suppress(OSError, IMAPClientError):
            self._client.socket().settimeout(2)
            self._client.logout()
        drop(self._client)

    def _status(self, folder: str) -> Cursor:
        if self._selected is not None and self._selected[0] == folder:
            return self._open(folder, writable=False)  # STATUS may be stale for this one
        reply = self._client.folder_status(self._spelling(folder), self._status_items)
        return Cursor.from_reply(reply)

    def _open(self, folder: str, *, writable: bool) -> Cursor:
        self._selected = None
        try:
            self._selection = self._client.select_folder(self._spelling(folder), not writable)
        except IMAPClientReadOnlyError:
            # imaplib takes this for a broken connection, until a folder is opened read-only.
            self._open(folder, writable=False)
            raise IMAPClientError("the folder is read-only") from None
        self._selected = (folder, writable)
        return Cursor.from_reply(self._selection)

    def _select(self, folder: str, *, writable: bool) -> None:
        """Open a folder to use UIDs from its last listing, which must still be valid."""
        if self._selected != (folder, writable):
            self._open(folder, writable=writable)
        validity = Cursor.from_reply(self._selection).validity
        if self._validities.setdefault(folder, validity) != validity:
            raise IMAPClientError("the server has renumbered the folder")

    @contextlib.contextmanager
    def _reporting(self, doing: str) -> Iterator[None]:
        host = self._account.host
        try:
            yield
        except (*_BROKEN, ValueError) as error:
            drop(self._client)
            raise ConnectionLostError(
                f"Lost the connection to {host} while trying to {doing}: {error}",
                "Check the network and the server.",
            ) from error
        except IMAPClientError as error:
            raise MailboxError(
                f"{host} refused to {doing}: {error}",
                "Check that the folder exists and that the mailbox is not full or read-only.",
            ) from error
