"""The label that each message has in the model, and the numbered log of lessons."""

from collections.abc import Iterator

from junkd.daemon.policy.lessons import STRONG, Cause, Label
from junkd.daemon.policy.weighing import Weight, is_new_lesson
from junkd.daemon.store.database import Sql, Tables
from junkd.daemon.store.messages import COLUMNS, StoredMessage
from junkd.daemon.store.senders import Verdicts
from junkd.models.evidence import Evidence

_FULL_WEIGHT = Weight()
_EVIDENCE = frozenset(Evidence)


class Examples(Tables):
    """The examples, the lessons behind them, and the rescues, which are never forgotten."""

    def __init__(self, sql: Sql, verdicts: Verdicts) -> None:
        super().__init__(sql)
        self._verdicts = verdicts

    def teach(
        self,
        fingerprint: str,
        label: Label,
        cause: Cause,
        account: str | None,
        now: float,
        weight: Weight = _FULL_WEIGHT,
    ) -> bool:
        """Whether the lesson changed anything. The message must be stored already."""
        if label == Label(junk=False, evidence=STRONG):
            self._sql.execute("INSERT OR IGNORE INTO rescued VALUES (?)", [fingerprint])
        said, trained = self._verdicts.get(fingerprint), self.label(fingerprint)
        by_button = said is not None and self._came_by_button(fingerprint)
        if not is_new_lesson(label, cause, weight, trained, said, by_button=by_button):
            return False
        number = self._log(fingerprint, label, cause, account, now, weight.withheld)
        if label.evidence == STRONG:
            self._verdicts.record(fingerprint, label.junk, number, weight, now)
        return True

    def _came_by_button(self, fingerprint: str) -> bool:
        query = """SELECT 1 FROM verdicts v JOIN lessons ON number = v.lesson
            WHERE v.fingerprint = ? AND cause = ?"""
        return self._exists(query, [fingerprint, Cause.BUTTON])

    def take_back(self, fingerprint: str, junk: bool, account: str, now: float) -> None:
        """Withdraw a verdict that the user never meant, and restore the opposite label, if the
        message had it before."""
        if (said := self._verdicts.get(fingerprint)) is None or said[0] != junk:
            return
        self._sql.execute("DELETE FROM verdicts WHERE fingerprint = ?", [fingerprint])
        if not junk:
            self._sql.execute("DELETE FROM rescued WHERE fingerprint = ?", [fingerprint])
        before = self._sql.execute(
            """SELECT junk, evidence FROM lessons WHERE fingerprint = ? AND junk = ?
            AND withheld IS NULL ORDER BY number DESC""",
            [fingerprint, not junk],
        ).fetchone()
        label = _label(*before) if before else None
        if label != self.label(fingerprint) or (label and label.evidence == STRONG):
            number = self._log(fingerprint, label, Cause.FOLDER_ROLE, account, now)
            if label and label.evidence == STRONG:
                self._verdicts.record(fingerprint, label.junk, number, _FULL_WEIGHT, now)

    def withdraw_weak(self, fingerprint: str, cause: Cause, account: str, now: float) -> None:
        if (held := self.label(fingerprint)) and held.evidence != STRONG:
            self._log(fingerprint, None, cause, account, now)

    def set_aside(self, fingerprint: str, now: float) -> None:
        """For an example that cannot be read, and so cannot be unlearned either."""
        self._log(fingerprint, None, Cause.DAMAGED, None, now)
        self._sql.execute("DELETE FROM examples WHERE fingerprint = ?", [fingerprint])

    def _log(
        self,
        fingerprint: str,
        label: Label | None,
        cause: Cause,
        account: str | None,
        now: float,
        withheld: str | None = None,
    ) -> int:
        junk, evidence = (label.junk, label.evidence) if label else (None, None)
        number = self._sql.execute(
            "INSERT INTO lessons VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
            [now, account, fingerprint, junk, evidence, cause, withheld],
        ).lastrowid
        if not withheld:
            self._sql.execute(
                "INSERT OR REPLACE INTO examples VALUES (?, ?, ?, ?)",
                [fingerprint, junk, evidence, number],
            )
        return number or 0

    def label(self, fingerprint: str) -> Label | None:
        row = self._sql.execute(
            "SELECT junk, evidence FROM examples WHERE fingerprint = ? AND junk IS NOT NULL",
            [fingerprint],
        ).fetchone()
        return _label(*row) if row else None

    def is_in_model(self, fingerprint: str) -> bool:
        """Also true of a withdrawn example that a saved model has yet to unlearn."""
        query = "SELECT 1 FROM examples WHERE fingerprint = ?"
        return self._exists(query, [fingerprint])

    def user_said_junk(self, fingerprint: str) -> bool | None:
        if said := self._verdicts.get(fingerprint):
            return said[0]
        return False if self.was_rescued(fingerprint) else None

    def was_rescued(self, fingerprint: str) -> bool:
        query = "SELECT 1 FROM rescued WHERE fingerprint = ?"
        return self._exists(query, [fingerprint])

    def counts(self) -> tuple[int, int]:
        """Junk and good examples held."""
        held = dict(self._sql.execute("SELECT junk, count(*) FROM examples GROUP BY junk"))
        return held.get(1, 0), held.get(0, 0)

    def junk_keys(self) -> list[str]:
        return list(self._column("SELECT fingerprint FROM examples WHERE junk"))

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
            """SELECT fingerprint, junk, evidence FROM examples JOIN messages USING (fingerprint)
            WHERE junk IS NOT NULL ORDER BY dated_at, messages.rowid"""
        ).fetchall()
        for fingerprint, junk, evidence in order:
            query = f"SELECT {COLUMNS} FROM messages WHERE fingerprint = ?"
            if row := self._sql.execute(query, [fingerprint]).fetchone():
                yield StoredMessage(*row), _label(junk, evidence)


def _label(junk: int | None, evidence: str | None) -> Label | None:
    return Label(bool(junk), Evidence(evidence)) if evidence and evidence in _EVIDENCE else None
