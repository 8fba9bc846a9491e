"""The label that each message has now, and the numbered log of how it got it."""

from collections.abc import Iterator

from junkd.daemon.policy.lessons import STRONG, Cause, Label
from junkd.daemon.store.database import Sql
from junkd.daemon.store.messages import COLUMNS, StoredMessage
from junkd.models.evidence import Evidence

_EVIDENCE = frozenset(Evidence)


class Examples:
    """The examples, the lessons behind them, and the rescues, which are never forgotten."""

    def __init__(self, sql: Sql) -> None:
        self._sql = sql

    def teach(
        self, fingerprint: str, label: Label, cause: Cause, account: str | None, now: float
    ) -> bool:
        """Whether the lesson changed anything. The message must be stored already."""
        if label == Label(junk=False, evidence=STRONG):
            self._sql.execute("INSERT OR IGNORE INTO rescued VALUES (?)", [fingerprint])
        if not label.replaces(self.label(fingerprint)):
            return False
        self._log(fingerprint, label, cause, account, now)
        return True

    def withdraw_weak(self, fingerprint: str, cause: Cause, account: str, now: float) -> None:
        if (held := self.label(fingerprint)) and held.evidence != STRONG:
            self._log(fingerprint, None, cause, account, now)

    def set_aside(self, fingerprint: str, now: float) -> None:
        """For an example that cannot be read, and so cannot be unlearned either."""
        self._log(fingerprint, None, Cause.DAMAGED, None, now)
        self._sql.execute("DELETE FROM examples WHERE fingerprint = ?", [fingerprint])

    def _log(
        self, fingerprint: str, label: Label | None, cause: Cause, account: str | None, now: float
    ) -> None:
        junk, evidence = (label.junk, label.evidence) if label else (None, None)
        number = self._sql.execute(
            "INSERT INTO lessons VALUES (NULL, ?, ?, ?, ?, ?, ?)",
            [now, account, fingerprint, junk, evidence, cause],
        ).lastrowid
        self._sql.execute(
            "INSERT OR REPLACE INTO examples VALUES (?, ?, ?, ?)",
            [fingerprint, junk, evidence, number],
        )

    def label(self, fingerprint: str) -> Label | None:
        row = self._sql.execute(
            "SELECT junk, evidence FROM examples WHERE fingerprint = ? AND junk IS NOT NULL",
            [fingerprint],
        ).fetchone()
        return _label(*row) if row else None

    def user_said_junk(self, fingerprint: str) -> bool | None:
        if (label := self.label(fingerprint)) and label.evidence == STRONG:
            return label.junk
        return False if self.was_rescued(fingerprint) else None

    def was_rescued(self, fingerprint: str) -> bool:
        query = "SELECT 1 FROM rescued WHERE fingerprint = ?"
        return self._sql.execute(query, [fingerprint]).fetchone() is not None

    def counts(self) -> tuple[int, int]:
        """Junk and good examples held."""
        held = dict(self._sql.execute("SELECT junk, count(*) FROM examples GROUP BY junk"))
        return held.get(1, 0), held.get(0, 0)

    def last_lesson(self) -> int:
        row = self._sql.execute("SELECT seq FROM sqlite_sequence WHERE name = 'lessons'").fetchone()
        return int(row[0]) if row else 0

    def count_since(self, lesson: int) -> int:
        query = "SELECT count(*) FROM examples WHERE lesson > ?"
        return int(self._sql.execute(query, [lesson]).fetchone()[0])

    def next_change(self, lesson: int) -> tuple[int, StoredMessage, Label | None] | None:
        """The first example whose label dates from after that lesson; no label means withdrawn."""
        row = self._sql.execute(
            f"""SELECT lesson, junk, evidence, {COLUMNS} FROM examples
            JOIN messages USING (fingerprint) WHERE lesson > ? ORDER BY lesson LIMIT 1""",
            [lesson],
        ).fetchone()
        if row is None:
            return None
        number, junk, evidence, *message = row
        return number, StoredMessage(*message), _label(junk, evidence)

    def held(self) -> Iterator[tuple[StoredMessage, Label | None]]:
        """In the order of arrival, one extract in memory at a time. A damaged label is None."""
        order = self._sql.execute(
            """SELECT messages.rowid, junk, evidence FROM examples JOIN messages USING (fingerprint)
            WHERE junk IS NOT NULL ORDER BY dated_at, messages.rowid"""
        ).fetchall()
        for rowid, junk, evidence in order:
            query = f"SELECT {COLUMNS} FROM messages WHERE rowid = ?"
            if row := self._sql.execute(query, [rowid]).fetchone():
                yield StoredMessage(*row), _label(junk, evidence)


def _label(junk: int | None, evidence: str | None) -> Label | None:
    return Label(bool(junk), Evidence(evidence)) if evidence and evidence in _EVIDENCE else None
