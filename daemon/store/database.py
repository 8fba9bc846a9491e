"""Open the database, and word what can go wrong with it."""

import contextlib
import secrets
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from junkd.daemon.base.errors import StateError

DATABASE_NAME = "junkd.db"
MIGRATIONS = ("0001-first-format", "0002-standing", "0003-third-format")
"""The names in migrations.py, for readers that must start without importing it."""
BUSY_SECONDS = 30.0
AMONG = "IN (SELECT value FROM json_each(?))"
"""Its parameter is a JSON list."""

Sql = sqlite3.Connection

# Threads queue here, since SQLite's own waiting sleeps in steps of up to 100 ms.
_writing = threading.RLock()


class Tables:
    """The queries on one subject."""

    def __init__(self, sql: Sql) -> None:
        self._sql = sql

    def _exists(self, query: str, parameters: Sequence[Any]) -> bool:
        return self._sql.execute(query, parameters).fetchone() is not None

    def _column(self, query: str, parameters: Sequence[Any] = ()) -> Iterator[Any]:
        return (value for (value,) in self._sql.execute(query, parameters))


class Meta(Tables):
    """Single values: totals that outlive the history, tuned settings, requests to the daemon."""

    def text(self, key: str) -> str:
        row = self._sql.execute("SELECT value FROM meta WHERE key = ?", [key]).fetchone()
        return str(row[0]) if row else ""

    def number(self, key: str) -> int:
        return int(self.text(key) or 0)

    def set(self, key: str, value: str | int) -> None:
        self._sql.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", [key, value])

    def add(self, key: str, amount: int = 1) -> int:
        """Call it inside a transaction."""
        total = self.number(key) + amount
        self.set(key, total)
        return total

    @property
    def epoch(self) -> str:
        """A model is valid only for the epoch that it was built in."""
        return self.text("epoch")

    def disown_model(self) -> None:
        self.set("epoch", secrets.token_hex(8))


def open_for_writing(state_dir: Path) -> sqlite3.Connection:
    """Create or migrate the database. A damaged or newer one is left as it is."""
    path = state_dir / DATABASE_NAME
    with reporting(state_dir):
        make_private_directory(state_dir)
        if not path.exists():
            path.touch(mode=0o600)
        connection = _connect(path)
        try:
            outdated = not is_current(connection, path)
            connection.execute("PRAGMA synchronous = NORMAL")
            connection.execute("PRAGMA journal_size_limit = 8388608")
            if outdated:
                _migrate(connection)
            connection.execute("PRAGMA foreign_keys = ON")
        except BaseException:
            connection.close()
            raise
    return connection


def _migrate(connection: sqlite3.Connection) -> None:
    # Imported here, since sqlite-utils loads numpy and is needed only once for each release.
    from sqlite_utils import Database

    from junkd.daemon.store.migrations import migrations

    db = Database(connection, execute_plugins=False)
    connection.execute("PRAGMA journal_mode = WAL")
    with transaction(connection, durable=True):
        migrations.apply(db)


def open_for_reading(state_dir: Path) -> sqlite3.Connection | None:
    """None if there is no database in the present format yet."""
    path = state_dir / DATABASE_NAME
    with reporting(state_dir):
        if not path.exists():
            return None
        connection = _connect(path)  # a reader of a WAL database writes its index
        try:
            connection.execute("PRAGMA query_only = ON")
            if is_current(connection, path):
                return connection
        except BaseException:
            connection.close()
            raise
    connection.close()
    return None


def is_current(connection: sqlite3.Connection, path: Path) -> bool:
    """Whether no migration is pending. Refuses what is not ours, or is from a later junkd."""
    tables = {row[0] for row in connection.execute("SELECT name FROM sqlite_schema")}
    if not tables:
        return False
    applied = set()
    if "_sqlite_migrations" in tables:
        query = "SELECT name FROM _sqlite_migrations WHERE migration_set = 'junkd'"
        applied = {row[0] for row in connection.execute(query)}
    if not applied:
        raise StateError(f"{path} is not a junkd database", "Check the path.")
    if applied - set(MIGRATIONS):
        raise StateError(f"{path} was written by a newer junkd", "Upgrade junkd to open it.")
    return applied == set(MIGRATIONS)


def check_integrity(connection: sqlite3.Connection, path: Path) -> None:
    finding = connection.execute("PRAGMA quick_check(1)").fetchone()[0]
    if finding != "ok":
        raise _damaged(path, finding.splitlines()[-1])


@contextlib.contextmanager
def transaction(connection: sqlite3.Connection, *, durable: bool = False) -> Iterator[None]:
    """Any transaction survives a kill; a durable one also survives a power cut."""
    if connection.in_transaction:
        yield
        return
    with _writing:
        if durable:
            connection.execute("PRAGMA synchronous = FULL")
        try:
            connection.execute("BEGIN IMMEDIATE")
            yield
            connection.commit()
        finally:
            connection.rollback()
            if durable:
                connection.execute("PRAGMA synchronous = NORMAL")


def database_files(state_dir: Path) -> list[Path]:
    """A log left beside another database would be played into it, so the logs come first."""
    files = (state_dir / f"{DATABASE_NAME}{end}" for end in ("-wal", "-shm", "-journal", ""))
    return [file for file in files if file.exists()]


def make_private_directory(directory: Path) -> None:
    directory.mkdir(mode=0o700, parents=True, exist_ok=True)
    if directory.stat().st_mode & 0o077:
        directory.chmod(0o700)


@contextlib.contextmanager
def reporting(state_dir: Path) -> Iterator[None]:
    """Turn failures of SQLite and of the state directory into a StateError."""
    path = state_dir / DATABASE_NAME
    try:
        yield
    except (sqlite3.ProgrammingError, sqlite3.IntegrityError, BrokenPipeError):
        raise
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise _damaged(path, str(error)) from error
        if code in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise StateError(f"{path} is locked", "Close the program that holds it.") from error
        raise StateError(
            f"Cannot use {path}: {error}", "Check that its disk has room and is writable."
        ) from error
    except OSError as error:
        raise StateError(
            f"Cannot use {error.filename or state_dir}: {error.strerror or error}",
            "Check `state_dir`, its permissions, and that its disk has room.",
        ) from error


def _connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(
        f"{path.absolute().as_uri()}?mode=rw",
        uri=True,
        timeout=BUSY_SECONDS,
        isolation_level=None,
        check_same_thread=False,
    )
    # One damaged byte in a subject must not fail every query that meets it.
    connection.text_factory = lambda text: text.decode(errors="replace")
    return connection


def _damaged(path: Path, finding: str) -> StateError:
    return StateError(
        f"{path} is damaged ({finding}) and was left as it is",
        "Run `junkd restore BACKUP`, or move the file away to start afresh.",
    )
