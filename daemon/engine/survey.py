"""An account's first scan: record what is there, so that none of it is ever taken for new."""

import json
from collections.abc import Callable

from junkd.daemon.engine.reader import Reader
from junkd.daemon.engine.session import Session
from junkd.daemon.errors import ConnectionLostError, MailboxError
from junkd.daemon.policy.facts import UNTRACKED_ROLES, Flag, Origin, Role
from junkd.daemon.store.accounts import FolderState
from junkd.daemon.terminal import progress_bar

FIRST_RUN_EXAMPLES = 2_500
"""Of each class."""

_BATCH = 1_000


def survey(session: Session, reader: Reader) -> None:
    """It commits as it goes, and after a kill carries on where it was."""
    store, started_at = session.store, session.now()
    done = store.accounts.folders(session.name)
    session.log.info("First scan: recording the mail that is there. None of it will be moved.")
    with progress_bar(f"{session.name}: recording") as bar:
        for folder, role in session.layout.roles.items():
            if role in UNTRACKED_ROLES or folder in done:
                continue
            try:
                _record_folder(session, reader, folder, bar.update)
            except MailboxError as error:
                if isinstance(error, ConnectionLostError) or role in (Role.INBOX, Role.JUNK):
                    raise
                session.warn_once(str(error))
    with store.transaction():
        store.copies.choose_first_examples(session.name, FIRST_RUN_EXAMPLES)
        store.accounts.update(session.name, first_scan_at=started_at, last_scan_at=started_at)


def _record_folder(
    session: Session, reader: Reader, folder: str, advance: Callable[[int], object]
) -> None:
    store = session.store
    listing = session.mailbox.changes(folder, None, thorough=True)
    assert listing is not None
    key = f"survey:{session.name}"
    with store.transaction():
        if store.meta.text(key) != f"{listing.validity}:{folder}":
            # What an interrupted scan recorded under another validity names other messages.
            store.copies.remove_folder(session.name, folder)
            store.meta.set(key, f"{listing.validity}:{folder}")
    known = store.copies.flags(session.name, folder)
    new = [(u, f) for u, f in listing.flags.items() if u not in known and Flag.DELETED not in f]
    unread: set[str] = set()
    for start in range(0, len(new), _BATCH):
        batch = dict(new[start : start + _BATCH])
        found = reader.identify(folder, batch, headers_only=True)
        unread |= batch.keys() - {appearance.uid for appearance in found}
        with store.transaction():
            for appearance in found:
                store.copies.add(session.name, appearance.as_copy(Origin.FOUND, 0))
        reader.release()
        advance(len(batch))
    cursor = listing.cursor if not unread and not known else None
    with store.transaction():
        state = FolderState(folder, session.role(folder), listing.validity, cursor)
        store.accounts.save_folder(session.name, state)
        store.meta.set(key, "")
        if unread and session.role(folder) is Role.INBOX:
            places = unread_at_first_scan(session) | {(folder, uid) for uid in unread}
            store.meta.set(f"unread:{session.name}", json.dumps(sorted(places)))


def unread_at_first_scan(session: Session) -> set[tuple[str, str]]:
    """Folder and UID of inbox mail that must not pass for new once it can be read."""
    stored = session.store.meta.text(f"unread:{session.name}")
    return {(folder, uid) for folder, uid in json.loads(stored or "[]")}
