"""One connection, with the tables grouped by subject. Each thread opens its own."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from junkd.daemon.store import database
from junkd.daemon.store.accounts import Accounts
from junkd.daemon.store.arrivals import Arrivals
from junkd.daemon.store.copies import Copies
from junkd.daemon.store.database import Meta
from junkd.daemon.store.examples import Examples
from junkd.daemon.store.filings import Filings
from junkd.daemon.store.floods import Floods
from junkd.daemon.store.journeys import Journeys
from junkd.daemon.store.messages import Messages
from junkd.daemon.store.notices import Notices
from junkd.daemon.store.senders import Senders, Verdicts


class Store:
    """The database, as the rest of junkd sees it."""

    def __init__(self, state_dir: Path, sql: database.Sql) -> None:
        self.state_dir = state_dir
        self.sql = sql
        self.meta = Meta(sql)
        self.accounts = Accounts(sql)
        self.notices = Notices(sql)
        self.copies = Copies(sql)
        self.messages = Messages(sql)
        self.verdicts = Verdicts(sql)
        self.senders = Senders(sql)
        self.journeys = Journeys(sql)
        self.examples = Examples(sql, self.verdicts)
        self.arrivals = Arrivals(sql)
        self.floods = Floods(sql)
        self.filings = Filings(sql, self.meta)

    @classmethod
    @contextlib.contextmanager
    def open(cls, state_dir: Path) -> Iterator[Self]:
        connection = database.open_for_writing(state_dir)
        with contextlib.closing(connection), database.reporting(state_dir):
            yield cls(state_dir, connection)

    @classmethod
    @contextlib.contextmanager
    def read(cls, state_dir: Path) -> Iterator[Self]:
        """For commands that only look, and should start quickly."""
        connection = database.open_for_reading(state_dir)
        if connection is None:
            with cls.open(state_dir) as store:
                yield store
            return
        with contextlib.closing(connection), database.reporting(state_dir):
            yield cls(state_dir, connection)

    def transaction(self, *, durable: bool = False) -> contextlib.AbstractContextManager[None]:
        return database.transaction(self.sql, durable=durable)

    @contextlib.contextmanager
    def frozen(self) -> Iterator[None]:
        """Read the database as it is now, whatever others write meanwhile."""
        self.sql.execute("BEGIN")
        try:
            yield
        finally:
            self.sql.rollback()

    def check_integrity(self) -> None:
        database.check_integrity(self.sql, self.state_dir / database.DATABASE_NAME)

    def release_memory(self) -> None:
        """Each connection caches 2 MiB of pages, which the kernel has too."""
        self.sql.execute("PRAGMA shrink_memory")
