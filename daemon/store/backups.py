"""A backup is a copy of the database, from which the model can be built again."""

import contextlib
import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from junkd.daemon.base.durations import DAY
from junkd.daemon.base.errors import JunkdError, StateError
from junkd.daemon.store.database import DATABASE_NAME, check_integrity, database_files, is_current
from junkd.daemon.store.store import Store

SET_ASIDE_DAYS = 30
_SET_ASIDE_PREFIX = "before-restore-"


def write_backup(store: Store, target: Path) -> None:
    """The file appears whole or not at all, and only its owner can read it."""
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".junkd-") as scratch:
        draft = Path(scratch) / DATABASE_NAME
        draft.touch(mode=0o600)
        store.check_integrity()
        try:
            store.sql.execute("PRAGMA query_only = OFF")
            store.sql.execute("VACUUM INTO ?", [str(draft.absolute())])
        except sqlite3.OperationalError as error:
            raise JunkdError(f"Cannot write {target}: {error}", "Check the disk.") from error
        _put_in_place(draft, target)


def restore_backup(backup: Path, state_dir: Path) -> Path | None:
    """Call it holding the state lock. Returns the folder to which an earlier database went."""
    # Under this prefix, a draft that a kill leaves behind is cleared up like the others.
    with tempfile.TemporaryDirectory(dir=state_dir, prefix=_SET_ASIDE_PREFIX) as scratch:
        draft = Path(scratch) / DATABASE_NAME
        draft.touch(mode=0o600)
        _copy_checked(backup, draft)
        with Store.open(draft.parent) as store:
            store.sql.execute("PRAGMA journal_mode = WAL")
            with store.transaction(durable=True):
                store.meta.disown_model()
                store.meta.set("serving", 0)
                store.meta.set("restored_at", int(time.time()))
                store.sql.execute("DELETE FROM filings WHERE state = 'requested'")
        aside = _set_aside(state_dir)
        _put_in_place(draft, state_dir / DATABASE_NAME)
    return aside


def set_aside_folders(state_dir: Path) -> list[Path]:
    return sorted(state_dir.glob(f"{_SET_ASIDE_PREFIX}*"))


@contextlib.contextmanager
def open_set_aside(state_dir: Path) -> Iterator[list[Store]]:
    """The databases that were set aside, but for those that are damaged or of a later junkd."""
    with contextlib.ExitStack() as opened:
        stores = []
        for folder in set_aside_folders(state_dir):
            # Its age decides when it goes, and opening it must not make it young again.
            opened.callback(_keep_time, folder, folder.stat().st_mtime)
            with contextlib.suppress(StateError), contextlib.ExitStack() as attempt:
                store = attempt.enter_context(Store.open(folder))
                store.check_integrity()
                opened.push(attempt.pop_all())
                stores.append(store)
        yield stores


def _keep_time(folder: Path, at: float) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.utime(folder, (at, at))


def remove_old_set_aside(state_dir: Path, now: float) -> None:
    for folder in set_aside_folders(state_dir):
        if now - folder.stat().st_mtime > SET_ASIDE_DAYS * DAY:
            shutil.rmtree(folder)


def _copy_checked(backup: Path, draft: Path) -> None:
    address = f"{backup.absolute().as_uri()}?mode=ro"
    try:
        with (
            contextlib.closing(sqlite3.connect(address, uri=True)) as source,
            contextlib.closing(sqlite3.connect(draft)) as copy,
        ):
            source.backup(copy)
            if not copy.execute("SELECT 1 FROM sqlite_schema").fetchone():
                raise sqlite3.DatabaseError("it is empty")
            is_current(copy, backup)
            check_integrity(copy, backup)
    except (sqlite3.DatabaseError, StateError) as error:
        cause = error.cause if isinstance(error, StateError) else f"{backup}: {error}"
        raise JunkdError(
            f"Nothing was restored. {cause}",
            "Give a whole file from `junkd backup`, made by this version or an earlier one.",
        ) from error


def _set_aside(state_dir: Path) -> Path | None:
    files = database_files(state_dir)
    if not files:
        return None
    aside = Path(tempfile.mkdtemp(dir=state_dir, prefix=_SET_ASIDE_PREFIX))
    for file in files:
        file.rename(aside / file.name)
    return aside


def _put_in_place(draft: Path, target: Path) -> None:
    with draft.open("rb") as file:
        os.fsync(file.fileno())
    draft.replace(target)
