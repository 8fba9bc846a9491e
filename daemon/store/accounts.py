"""Each account's health, and how far its folders have been read."""

from dataclasses import astuple, dataclass, fields

from junkd.daemon.policy.facts import Role
from junkd.daemon.store.database import Tables


@dataclass(frozen=True)
class AccountState:
    """An account's row: its mailbox, its progress and its health."""

    name: str
    source: str
    first_scan_at: float | None = None
    """None until every folder has been recorded."""
    last_scan_at: float | None = None
    last_activity_at: float | None = None
    problem: str | None = None
    failing_since: float | None = None
    pause_reason: str | None = None
    paused_since: float | None = None
    brake_from: int = 0
    """The brake looks only at arrivals after this one."""


@dataclass(frozen=True)
class FolderState:
    """A folder as junkd last saw it."""

    name: str
    role: Role
    validity: int
    cursor: str | None
    present: bool = True


_COLUMNS = [field.name for field in fields(AccountState)]


def standby_key(account: str) -> str:
    """Under it is stored whether another junkd is on duty there."""
    return f"standing-by:{account}"


class Accounts(Tables):
    """The tables of accounts and their folders."""

    def add(self, name: str, source: str) -> None:
        """Make sure that the name has a row, so that a failure to open it can be recorded."""
        self._sql.execute(
            "INSERT OR IGNORE INTO accounts (name, source) VALUES (?, ?)", [name, source]
        )

    def register(self, name: str, source: str) -> str | None:
        """Bind the name to a mailbox that has been opened. Call it inside a transaction.

        The change may be a typing mistake, so the records of the name's previous mailbox are
        kept under another name, which is returned, and come back when that mailbox does.
        """
        known, kept_as = self.find(name), None
        if known and known.source == source:
            return None
        if known and self.folders(name):
            kept_as = f"{name} (was {known.source})"
            self._rename(name, kept_as)
        self._sql.execute("DELETE FROM accounts WHERE name = ?", [name])
        self._rename(f"{name} (was {source})", name)
        self.add(name, source)
        return kept_as

    def with_former(self, name: str) -> list[str]:
        """The name, and those under which its previous mailboxes are kept."""
        return [name, *(a.name for a in self.all() if a.name == f"{name} (was {a.source})")]

    def _rename(self, old: str, new: str) -> None:
        self._sql.execute("PRAGMA defer_foreign_keys = ON")
        tables = self._sql.execute(
            """SELECT t.name FROM sqlite_schema t, pragma_table_info(t.name) c
            WHERE t.type = 'table' AND c.name = 'account'"""
        )
        for table, column in [("accounts", "name"), *((t, "account") for (t,) in tables)]:
            query = f"UPDATE OR REPLACE {table} SET {column} = ? WHERE {column} = ?"
            self._sql.execute(query, [new, old])
        prefix = "substr(key, 1, instr(key, ':'))"  # an account's keys are "purpose:name"
        query = f"UPDATE OR REPLACE meta SET key = {prefix} || ? WHERE key = {prefix} || ?"
        self._sql.execute(f"{query} AND instr(key, ':')", [new, old])

    def all(self) -> list[AccountState]:
        rows = self._sql.execute(f"SELECT {', '.join(_COLUMNS)} FROM accounts ORDER BY rowid")
        return [AccountState(*row) for row in rows]

    def find(self, name: str) -> AccountState | None:
        return next((account for account in self.all() if account.name == name), None)

    def get(self, name: str) -> AccountState:
        return {account.name: account for account in self.all()}[name]

    def update(self, name: str, **values: float | str | None) -> None:
        assignments = ", ".join(f"{column} = ?" for column in values)
        self._sql.execute(
            f"UPDATE accounts SET {assignments} WHERE name = ?", [*values.values(), name]
        )

    def resume(self, name: str) -> None:
        """Release the brake, and have it overlook the arrivals that it stopped for."""
        (latest,) = self._sql.execute("SELECT coalesce(max(id), 0) FROM arrivals").fetchone()
        self.update(name, pause_reason=None, paused_since=None, brake_from=latest)

    def folders(self, account: str) -> dict[str, FolderState]:
        rows = self._sql.execute(
            "SELECT name, role, validity, cursor, present FROM folders WHERE account = ?", [account]
        )
        return {
            name: FolderState(name, Role(role), validity, cursor, bool(present))
            for name, role, validity, cursor, present in rows
        }

    def save_folder(self, account: str, folder: FolderState) -> None:
        self._sql.execute(
            "INSERT OR REPLACE INTO folders VALUES (?, ?, ?, ?, ?, ?)", [account, *astuple(folder)]
        )
