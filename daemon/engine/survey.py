"""An account's first run: record what is there, so that none of it is ever taken for new.

The survey lists every folder and records each UID. Only the newest mail is read at once. The rest,
and whatever the server would not give, is the backlog, which is read while new mail is filed.
"""

import contextlib
import json
from collections.abc import Callable, Iterator
from dataclasses import replace

from junkd.daemon.base.durations import DAY
from junkd.daemon.base.errors import ConnectionLostError, MailboxError
from junkd.daemon.base.terminal import progress_bar
from junkd.daemon.engine.reader import Reader, Retries
from junkd.daemon.engine.session import Session
from junkd.daemon.policy.facts import UNTRACKED_ROLES, Copy, Flag, Origin, Role
from junkd.daemon.store.accounts import FolderState

FIRST_RUN_EXAMPLES = 2_500
"""Of each class."""
EARLY_EXAMPLES = 500
"""Of each class, while older mail is still unread."""
READ_AT_ONCE = 5_000
"""Messages of the inbox, and as many again shared among the other folders of good mail."""
DAILY_BYTES = 500_000_000
"""A fifth of the 2,500 MB that Gmail lets an account download in a day."""

_BATCH = 1_000
_READ_IN_FULL = (Role.JUNK, Role.UNSURE, Role.SENT)  # for rescues, and for known senders


class FirstRun:
    """The survey, its backlog and its download budget. Each carries on after a kill."""

    def __init__(self, session: Session, reader: Reader) -> None:
        self._session, self._reader = session, reader
        self._key = f"first-run:{session.name}"
        stored = session.store.meta.text(self._key)
        self._day_began, self._spent, self._must_choose = json.loads(stored or "[0, 0, false]")
        self._retries = Retries()
        self._last_id = 0

    def survey(self) -> None:
        session, store, started_at = self._session, self._session.store, self._session.now()
        done = store.accounts.folders(session.name)
        folders = [f for f, role in session.layout.roles.items() if role not in UNTRACKED_ROLES]
        session.log.info("First scan: recording the mail that is there. None of it will be moved.")
        with progress_bar(f"{session.name}: recording") as bar, self.metered():
            for folder in (folder for folder in folders if folder not in done):
                share = 1 if session.role(folder) is Role.INBOX else len(folders)
                try:
                    self._record(folder, READ_AT_ONCE // share, bar.update)
                except MailboxError as error:
                    if isinstance(error, ConnectionLostError) or session.layout.is_vital(folder):
                        raise
                    session.warn_once(str(error))
        with store.transaction():
            self._must_choose = store.copies.has_unidentified(session.name)
            self._save()
            count = EARLY_EXAMPLES if self._must_choose else FIRST_RUN_EXAMPLES
            store.copies.choose_first_examples(session.name, count)
            store.accounts.update(session.name, first_scan_at=started_at, last_scan_at=started_at)

    def _record(self, folder: str, at_once: int, advance: Callable[[int], object]) -> None:
        session, store = self._session, self._session.store
        listing = session.mailbox.changes(folder, None, thorough=True)
        assert listing is not None
        live = {uid: flags for uid, flags in listing.flags.items() if Flag.DELETED not in flags}
        key = f"survey:{session.name}"
        with store.transaction():
            if store.meta.text(key) != f"{listing.validity}:{folder}":
                # What an interrupted scan recorded under another validity names other messages.
                store.copies.remove_folder(session.name, folder)
                store.meta.set(key, f"{listing.validity}:{folder}")
            known = store.copies.flags(session.name, folder)
            new = {uid: flags for uid, flags in live.items() if uid not in known}
            store.copies.add_unidentified(session.name, folder, new)
        uids = list(live)
        if len(uids) > at_once and session.role(folder) not in _READ_IN_FULL:
            uids = list(session.mailbox.newest(folder, at_once))
        for start in range(0, len(uids), _BATCH):
            copies = store.copies.live(session.name, folder, uids[start : start + _BATCH])
            self._identify([copy for copy in copies if not copy.digest])
            advance(len(copies))
        with store.transaction():
            cursor = None if known else listing.cursor
            state = FolderState(folder, session.role(folder), listing.validity, cursor)
            store.accounts.save_folder(session.name, state)
            store.meta.set(key, "")

    def read_backlog(self) -> bool:
        """Read one batch of it, and at its end choose examples. Returns whether there was work."""
        session, store = self._session, self._session.store
        if self._retries.must_wait(self, session.now()):
            return False
        if copies := store.copies.unidentified(session.name, self._last_id, _BATCH):
            self._last_id = copies[-1].id
            self._identify(copies)
            return True
        left = self._last_id and store.copies.unidentified(session.name, 0, 1)
        if left and self._retries.failed(self, session.now()):
            session.log.warning("Some old mail cannot be read yet, and is tried again later.")
        self._last_id, chosen = 0, self._must_choose
        if self._must_choose:
            with store.transaction():
                store.copies.choose_first_examples(session.name, FIRST_RUN_EXAMPLES, anew=False)
                self._must_choose = False
                self._save()
        return bool(chosen)

    def _identify(self, copies: list[Copy]) -> None:
        session, store = self._session, self._session.store
        for folder in {copy.folder for copy in copies} & session.layout.roles.keys():
            here = {copy.uid: copy for copy in copies if copy.folder == folder}
            flags = {uid: copy.flags for uid, copy in here.items()}
            found = self._reader.identify(folder, flags, headers_only=True)
            with store.transaction():
                for new in found:
                    old, copy = here[new.uid], new.as_copy(Origin.FOUND, 0)
                    store.copies.save(
                        replace(copy, id=old.id, due=old.due, staying_since=old.staying_since)
                    )
                for uid, copy in here.items():
                    if (folder, uid) in self._reader.left_out:
                        store.copies.remove(copy.id)
                if found and not self._must_choose:
                    self._must_choose = True
                    self._save()
            self._reader.release()

    def may_download(self) -> bool:
        now = self._session.now()
        if self._spent < DAILY_BYTES or not self._day_began <= now < self._day_began + DAY:
            return True
        self._session.warn_once(
            f"The first run has downloaded its {DAILY_BYTES // 10**6} MB for today, and learns "
            "the rest tomorrow. New mail is filed meanwhile."
        )
        return False

    @contextlib.contextmanager
    def metered(self) -> Iterator[None]:
        """Count what is downloaded against today's budget."""
        before, now = self._reader.downloaded, self._session.now()
        try:
            yield
        finally:
            if self._session.mailbox.is_remote and self._reader.downloaded > before:
                if not self._day_began <= now < self._day_began + DAY:
                    self._day_began, self._spent = now, 0
                self._spent += self._reader.downloaded - before
                with self._session.store.transaction():
                    self._save()

    def _save(self) -> None:
        state = [self._day_began, self._spent, self._must_choose]
        self._session.store.meta.set(self._key, json.dumps(state))


def unread_at_first_scan(session: Session) -> set[tuple[str, str]]:
    """Folder and UID of the inbox mail that junkd 0.1.0's first scan could not read."""
    stored = session.store.meta.text(f"unread:{session.name}")
    return {(folder, uid) for folder, uid in json.loads(stored or "[]")}
