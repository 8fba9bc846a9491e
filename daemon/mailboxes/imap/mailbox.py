"""The Mailbox interface on one IMAP connection.

Folders are opened read-only except to move or flag. Plain EXPUNGE and CLOSE are never sent,
because they would also erase what the user has marked as deleted. An extension is used only when
it is advertised, and no longer once the server has refused it.
"""

import contextlib
import itertools
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from imapclient.exceptions import (
    IMAPClientAbortError,
    IMAPClientError,
    IMAPClientReadOnlyError,
    ProtocolError,
)

from junkd.daemon.base.config import Account
from junkd.daemon.base.durations import HOUR, MINUTE
from junkd.daemon.base.errors import ConnectionLostError, MailboxError, ThrottledError
from junkd.daemon.base.system import Wakeup
from junkd.daemon.mailboxes.base import (
    DUTY_PREFIX,
    KEYWORD_FLAGS,
    Changes,
    Folder,
    Moved,
    RawMessage,
)
from junkd.daemon.mailboxes.identity import HEADERS_TO_FETCH
from junkd.daemon.mailboxes.imap import keywords
from junkd.daemon.mailboxes.imap.client import RefusedError, servers_words, throttling
from junkd.daemon.mailboxes.imap.connection import connect, drop
from junkd.daemon.mailboxes.imap.listing import Cursor, UidLister, batches
from junkd.daemon.mailboxes.roles import decode_name, encode_name, is_outlook_store
from junkd.daemon.mailboxes.shortening import shorten
from junkd.daemon.policy.facts import Flag

BODIES_PER_COMMAND = 25
POLL_SECONDS_WITHOUT_IDLE = 5.0
MAX_FAILED_FETCHES = 12
"""In a row: enough to single out one message of a batch, and too few to hammer a server."""

_MAX_BROKEN_FOLDERS = 5
_RECENT_UIDS = 200
_JUNK_MARKS = Flag.JUNK | Flag.NOT_JUNK
_FIRST_IDLE_ROUND_SECONDS = 0.25
_PIECE_BYTES = 2 * 1024 * 1024
_BODY = f"BODY.PEEK[]<{{}}.{_PIECE_BYTES}>"
_FIELDS = f"BODY.PEEK[HEADER.FIELDS ({b' '.join(HEADERS_TO_FETCH).decode().upper()})]"
_COURIERS_APOLOGY = b"From: System Administrator <root@localhost>\r\nSubject: message unavailable"
_BROKEN = (OSError, IMAPClientAbortError, ProtocolError)


def _content(items: dict[bytes, Any]) -> bytes | None:
    raw = next((items[key] for key in items if key.startswith(b"BODY[")), None)
    return raw if isinstance(raw, bytes) and not raw.startswith(_COURIERS_APOLOGY) else None


class ImapMailbox:
    """An account on an IMAP server."""

    dates_deliveries = True
    moves_in_one_step = False  # even MOVE may be cut short between its copy and its expunge
    is_remote = True

    def __init__(self, account: Account) -> None:
        self._account = account
        self._refused: set[str] = set()
        self._listed: dict[str, Cursor] = {}
        self._spellings: dict[str, str] = {}
        self._broken_folders: dict[str, float] = {}
        self._damaged: set[tuple[str, int]] = set()
        self._recent_junk_marks: dict[int, Flag] = {}
        self._failed_fetches = 0
        self._fetches_cut_off = False
        self._idle_round = _FIRST_IDLE_ROUND_SECONDS
        self._connect()

    def _connect(self) -> None:
        client = self._client = connect(self._account)
        self._selected: tuple[str, bool] | None = None
        self._selection: dict[bytes, Any] = {}
        self._personal = ""
        self._foreign: tuple[str, ...] = ()
        with self._reporting("start a session"):
            self._lister = UidLister(client)
            if self.offers("ID"):  # NetEase opens no folder without it
                with self._trying("ID"):
                    client.send("ID", '("name" "junkd")')
            if self.offers("CONDSTORE") and self.offers("ENABLE"):
                with self._trying("CONDSTORE"):
                    client.send("ENABLE", "CONDSTORE")
            if self.offers("NAMESPACE"):
                with self._trying("NAMESPACE"):
                    personal, *others = client.namespace()
                    self._personal = decode_name(personal[0]) if personal else ""
                    self._foreign = tuple(
                        decode_name(name) for kind in others for name in kind if name
                    )

    def _reconnect(self) -> None:
        drop(self._client)
        self._connect()

    def offers(self, capability: str) -> bool:
        return capability not in self._refused and capability in self._client.capabilities

    def folders(self) -> list[Folder]:
        with self._reporting("list the folders"):
            replies = list(self._client.listed())
        on_exchange = self._client.greeted_as("Microsoft Exchange")
        folders = []
        for uses, delimiter, spelling in replies:
            name = decode_name(spelling)
            path = name.split(delimiter) if delimiter else [name]
            if spelling.isascii() and spelling.decode().isprintable():
                self._spellings[name] = spelling.decode()
            if name.startswith(self._foreign):
                uses.add("shared")
            if on_exchange and is_outlook_store(path[0]):
                uses.add("not-mail")
            if not uses & {"noselect", "nonexistent"}:
                folders.append(Folder(name, tuple(path), frozenset(uses)))
        return folders

    def create_folder(self, name: str) -> str:
        full_name = name if name.startswith(self._personal) else self._personal + name
        with self._reporting(f"make the folder {full_name}"):
            self._client.create_folder(self._spelling(full_name))
            with self._trying("SUBSCRIBE"):
                self._client.subscribe_folder(self._spelling(full_name))
        return full_name

    def _spelling(self, folder: str) -> str:
        return self._spellings.get(folder) or encode_name(folder)

    def changes(self, folder: str, cursor: str | None, *, thorough: bool) -> Changes | None:
        """A folder that cuts the connection twice in a row is left alone for an hour."""
        old = Cursor.parse(cursor) if cursor else None
        for attempt in range(2 if time.monotonic() >= self._broken_folders.get(folder, 0) else 0):
            with self._reporting(f"read the folder {folder}"):
                try:
                    return self._changes(folder, old, thorough)
                except _BROKEN as error:
                    vital = folder.upper() == "INBOX" or isinstance(error, TimeoutError)
                    if vital or len(self._broken_folders) >= _MAX_BROKEN_FOLDERS:
                        raise
            self._reconnect()
            if attempt:
                self._broken_folders[folder] = time.monotonic() + HOUR
        raise MailboxError(
            f"{self._account.host} hangs up when the folder {folder} is opened",
            "Have it repaired, or name it in `ignore` under [account.folders].",
        )

    def _changes(self, folder: str, old: Cursor | None, thorough: bool) -> Changes | None:
        new = self._listed[folder] = self._status(folder)
        if folder == "INBOX" and not new.modseq:
            thorough |= self._recent_flags_differ(new)
        if new == old and new.next_uid and (new.modseq or not thorough):
            return None
        # Gmail has one modseq for the whole account, so it says nothing of this folder's flags.
        shares_modseq = self.offers("X-GM-EXT-1") and folder != "INBOX"
        if old and shares_modseq and not thorough and new._replace(modseq=old.modseq) == old:
            return None
        if self._selected is None or self._selected[0] != folder:
            new = self._listed[folder] = self._open(folder, writable=False)
        if new != old:
            self._idle_round = _FIRST_IDLE_ROUND_SECONDS
        if new.modseq:
            with self._trying("CONDSTORE"):
                return self._lister.changes(folder, old, new, thorough)
        return self._lister.changes(folder, old, new._replace(modseq=0), thorough)

    def _recent_flags_differ(self, inbox: Cursor) -> bool:
        """Without CONDSTORE a press on Spam or Not Spam shows in no figure of the folder."""
        self._select("INBOX", writable=False)
        newest = f"{max(inbox.next_uid - _RECENT_UIDS, 1)}:{max(inbox.next_uid - 1, 1)}"
        flags = self._client.flag_names(newest) if inbox.size else {}
        before = self._recent_junk_marks
        marks = {uid: keywords.parse_flags(flags[uid]) & _JUNK_MARKS for uid in flags}
        self._recent_junk_marks = marks
        return any(before.get(uid, marks[uid]) != marks[uid] for uid in marks)

    def newest(self, folder: str, count: int) -> dict[str, Flag]:
        with self._reporting(f"read the folder {folder}"):
            size = self._open(folder, writable=False).size
            flags = self._lister.flags(self._lister.last(count, size)[::-1])
        return {str(uid): flags[uid] for uid in flags if Flag.DELETED not in flags[uid]}

    def read(
        self, folder: str, uids: Sequence[str], *, headers_only: bool = False
    ) -> Iterator[RawMessage]:
        # What failed before comes last and singly, so that it holds up nothing else.
        sound = [uid for uid in uids if (folder, int(uid)) not in self._damaged]
        damaged = [uid for uid in uids if (folder, int(uid)) in self._damaged]
        size = self._lister.batch_size
        # Yahoo decodes single fields and Courier drops odd ones, which would change the digest.
        alters_fields = self.offers("XYMHIGHESTMODSEQ") or self._client.greeted_as("Courier")
        headers = "BODY.PEEK[HEADER]" if alters_fields else _FIELDS
        part = headers if headers_only else _BODY.format(0)
        size = size if headers_only else min(size, BODIES_PER_COMMAND)
        self._failed_fetches = 0
        if uids and self._selected and self._selected[0] == folder:
            with self._reporting(f"read mail in {folder}"):
                self._client.send("NOOP")  # Cyrus serves what has gone until it has said so
        for batch in (*batches(sound, size), *batches(damaged, 1)):
            with self._reporting(f"read mail in {folder}"):
                replies = self._fetch(folder, batch, part)
            for uid, items in replies.items():
                raw = _content(items)
                # Some servers answer without the body, and that is not an empty message.
                if raw is None or (not raw and not headers_only and items.get(b"RFC822.SIZE")):
                    continue
                date = items.get(b"INTERNALDATE")
                received_at = date.timestamp() if date else time.time()
                raw, length = shorten([raw] if headers_only else self._pieces(folder, uid, raw))
                yield RawMessage(str(uid), raw, received_at, length)

    def _pieces(self, folder: str, uid: int, piece: bytes) -> Iterator[bytes]:
        """A whole message, from its first piece on."""
        for offset in itertools.count(_PIECE_BYTES, _PIECE_BYTES):
            yield piece
            if len(piece) != _PIECE_BYTES:
                return
            with self._reporting(f"read mail in {folder}"):
                replies = self._fetch(folder, [uid], _BODY.format(offset))
            piece = _content(replies.get(uid, {})) or b""

    def _fetch(self, folder: str, uids: list[int], part: str) -> dict[int, dict[bytes, Any]]:
        """One damaged message can fail a batch or cut the connection; halving finds it."""
        if self._failed_fetches >= MAX_FAILED_FETCHES:
            return {}
        try:
            self._select(folder, writable=False)
        except RefusedError:
            self._failed_fetches = MAX_FAILED_FETCHES
            return {}
        try:
            replies = self._client.parts(uids, part)
        except TimeoutError:
            raise
        except _BROKEN as error:
            if self._fetches_cut_off and (folder, uids[0]) not in self._damaged:
                raise ThrottledError(
                    f"{self._account.host} hangs up whenever mail is read: {servers_words(error)}",
                    "junkd waits and then tries again. If this lasts, check the server.",
                    5 * MINUTE,
                ) from error
            self._reconnect()
            self._fetches_cut_off |= self._failed_fetches + 1 == MAX_FAILED_FETCHES
        except RefusedError:
            pass  # a refusal leaves the connection sound
        else:
            self._failed_fetches, self._fetches_cut_off = 0, False
            self._damaged -= {(folder, uid) for uid in uids}
            return replies
        self._failed_fetches += 1
        if len(uids) == 1:
            self._damaged.add((folder, uids[0]))
            return {}
        half = len(uids) // 2
        return self._fetch(folder, uids[:half], part) | self._fetch(folder, uids[half:], part)

    def append(self, folder: str, raw: bytes) -> None:
        with self._reporting(f"add a message to {folder}"):
            self._client.append(self._spelling(folder), raw)

    def take_duty(self, signature: str, *, from_other: bool) -> bool:
        """Two that file at once can double a message, since even MOVE copies before it removes."""
        mine, markers = self._personal + DUTY_PREFIX + signature, self._duty_folders()
        if markers == [mine] or (not markers and "CREATE" in self._refused):
            return True
        if markers and mine not in markers and not from_other:
            return False
        with self._reporting("take over from another junkd"):
            try:
                if not markers:
                    self._client.create_folder(self._spelling(mine))
                elif mine not in markers:
                    self._client.rename_folder(self._spelling(markers[0]), self._spelling(mine))
                elif self._status(mine).size:
                    return from_other  # it holds mail, so both folders must stay
                else:  # two made one at the same moment
                    self._selected = None
                    self._client.delete_folder(self._spelling(mine))
            except RefusedError:
                # Unless another junkd was faster, the server allows no such folder to any.
                self._refused.add("CREATE")
                return self._duty_folders() == markers
        return self._duty_folders() == [mine]

    def _duty_folders(self) -> list[str]:
        return sorted(folder.name for folder in self.folders() if folder.junkd_on_duty)

    def prepare_move(self, source: str, uids: Sequence[str], target: str) -> Moved:
        with self._reporting(f"move mail from {source} to {target}"):
            self._select(source, writable=True)
            if not self.offers("MOVE") and not self._can_hold("\\Deleted"):
                raise RefusedError("the folder does not let mail be removed")
            first_new_uid = self._status(target).next_uid
        return Moved(list(uids), str(first_new_uid))

    def move(self, source: str, uids: Sequence[str], target: str, receipt: str) -> Moved:
        moved: list[int] = []
        with self._reporting(f"move mail from {source} to {target}"):
            for batch in batches(uids, self._lister.batch_size):
                self._select(source, writable=True)
                # Moving what the user has just moved away would succeed without a word.
                self._client.send("NOOP")
                flags = self._lister.flags(batch)
                if live := [uid for uid in flags if Flag.DELETED not in flags[uid]]:
                    self._send(live, target, None if moved else receipt)
                    moved += live
        return Moved(list(map(str, moved)), receipt)

    def _send(self, uids: list[int], target: str, receipt: str | None) -> None:
        if self.offers("MOVE"):
            try:
                self._client.move(uids, self._spelling(target))
                return
            except RefusedError:
                # A MOVE that failed halfway has made copies, and COPY would double them.
                untouched = receipt != "0" and receipt == str(self._status(target).next_uid)
                if not untouched or not self._can_hold("\\Deleted"):
                    raise
        self._client.copy(uids, self._spelling(target))
        self._refused.add("MOVE")
        self._remove(uids)

    def results_of(self, target: str, receipt: str, uids: Iterable[str]) -> set[str] | None:
        first = int(receipt)  # 0 where the server gives no UIDNEXT
        made = {uid for uid in uids if int(uid) >= first}
        with self._reporting(f"open the folder {target}"):
            return made if made or not first or self._status(target).next_uid != first else None

    def finish_move(self, source: str, uids: Sequence[str]) -> None:
        with self._reporting(f"finish a move from {source}"):
            for batch in batches(uids, self._lister.batch_size):
                self._select(source, writable=True)
                self._remove(batch)

    def _remove(self, uids: list[int]) -> None:
        self._client.add_flags(uids, ["\\Deleted"])
        if self.offers("UIDPLUS"):
            with self._trying("UIDPLUS"):
                self._client.uid_expunge(uids)

    def set_flag(self, folder: str, uids: Sequence[str], flag: Flag, *, on: bool) -> bool:
        names = list(keywords.NAMES[flag])
        with self._reporting(f"flag mail in {folder}"):
            self._select(folder, writable=True)
            if not self._can_hold(names[0]):
                return False
            if not on:  # in every spelling
                names += [name for name in KEYWORD_FLAGS if KEYWORD_FLAGS[name] is flag]
            store = self._client.add_flags if on else self._client.remove_flags
            for batch in batches(uids, self._lister.batch_size):
                store(batch, names)
        return True

    def remove_old_keywords(self, folder: str) -> list[str]:
        with self._reporting(f"take junkd's old keywords off mail in {folder}"):
            if folder in self._broken_folders:
                raise RefusedError("it hangs up when the folder is opened")
            self._open(folder, writable=False)
            in_use = (name.decode("latin-1") for name in self._selection.get(b"FLAGS", ()))
            names = list(filter(keywords.OLD_KEYWORD.fullmatch, in_use))
            uids = sorted({uid for name in names for uid in self._client.uids(f"KEYWORD {name}")})
            for batch in batches(uids, self._lister.batch_size):
                self._select(folder, writable=True)
                self._client.remove_flags(batch, names)
        return list(map(str, uids))

    def _can_hold(self, flag: str) -> bool:
        permanent = self._selection.get(b"PERMANENTFLAGS", [flag.encode()])
        names = {name.decode("latin-1").lower() for name in permanent}
        return flag.lower() in names or ("\\*" in names and not flag.startswith("\\"))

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
            if not self._client.start_idling():
                self._refused.add("IDLE")
                return
            wakeup.wait(round_seconds, self._client.socket())
            self._client.idle_done()

    def close(self) -> None:
        with contextlib.suppress(OSError, IMAPClientError):
            self._client.socket().settimeout(2)
            self._client.logout()
        drop(self._client)

    def _status(self, folder: str) -> Cursor:
        # STATUS may be stale for the open folder, and on Courier for any other too.
        if (self._selected and self._selected[0] == folder) or self._client.greeted_as("Courier"):
            return self._open(folder, writable=False)
        spelling = self._spelling(folder)
        if self._tracks_flags():
            with contextlib.suppress(RefusedError):
                return Cursor.from_reply(self._client.figures(spelling, "HIGHESTMODSEQ"))
        cursor = Cursor.from_reply(self._client.figures(spelling))
        self._refused.add("CONDSTORE")  # it was not the folder that was refused
        return cursor._replace(modseq=0)

    def _tracks_flags(self) -> bool:
        return self.offers("CONDSTORE") and self.offers("ENABLE")

    def _open(self, folder: str, *, writable: bool) -> Cursor:
        self._selected = None
        try:
            self._selection = self._client.select_folder(self._spelling(folder), not writable)
        except IMAPClientReadOnlyError:
            # imaplib takes this for a broken connection, until a folder is opened read-only.
            self._open(folder, writable=False)
            raise RefusedError("the folder is read-only") from None
        self._selected = (folder, writable)
        cursor = Cursor.from_reply(self._selection)
        if not cursor.next_uid:  # Courier gives it only to STATUS
            cursor = Cursor.from_reply(self._client.figures(self._spelling(folder)))
            self._client.send("NOOP")
        # Yahoo gives a modseq although it has no CONDSTORE.
        return cursor if self._tracks_flags() else cursor._replace(modseq=0)

    def _select(self, folder: str, *, writable: bool) -> None:
        """Open a folder to use UIDs from its last listing, which must still be valid."""
        if self._selected != (folder, writable):
            self._listed.setdefault(folder, self._open(folder, writable=writable))
        validity = Cursor.from_reply(self._selection).validity
        if folder in self._listed and self._listed[folder].validity != validity:
            raise RefusedError("the server has renumbered the folder")

    @contextlib.contextmanager
    def _trying(self, extension: str) -> Iterator[None]:
        try:
            yield
        except RefusedError:
            self._refused.add(extension)

    @contextlib.contextmanager
    def _reporting(self, doing: str) -> Iterator[None]:
        host = self._account.host or ""
        try:
            yield
        except ThrottledError:
            drop(self._client)
            raise
        except _BROKEN as error:
            drop(self._client)
            raise throttling(host, servers_words(error)) or ConnectionLostError(
                f"Lost the connection to {host} while trying to {doing}: {error}",
                "Check the network and the server.",
            ) from error
        except IMAPClientError as error:
            raise throttling(host, servers_words(error), writing=True) or MailboxError(
                f"{host} refused to {doing}: {servers_words(error)}",
                "Check that the folder exists and that the mailbox is not full or read-only.",
            ) from error
