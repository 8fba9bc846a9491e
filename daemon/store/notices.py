"""Which notices junkd has put into a mailbox, and what each told of.

Adding a message and a commit cannot be atomic, so a notice is recorded first. If it is never
seen to arrive, it still counts as told for a day, and only then may a new one say the same.
"""

import hashlib
from collections.abc import Iterable

from junkd.daemon.base.durations import DAY
from junkd.daemon.store.database import Tables

_KEPT_SECONDS = 400 * DAY


class Notices(Tables):
    """A topic is stored as a hash, so that `forget` has nothing to remove here."""

    def latest(self) -> str | None:
        row = self._sql.execute("SELECT token FROM notices ORDER BY rowid DESC").fetchone()
        return str(row[0]) if row else None

    def told_at(self, topic: str, now: float) -> float | None:
        (at,) = self._sql.execute(
            """SELECT max(at) FROM told JOIN notices USING (token)
            WHERE topic = ? AND (arrived OR at > ?)""",
            [_hash(topic), now - DAY],
        ).fetchone()
        return None if at is None else float(at)

    def begin(self, token: str, topics: Iterable[str], now: float) -> None:
        self._sql.execute(
            "DELETE FROM notices WHERE at < ? AND coalesce(stored_form, '') = ''",
            [now - _KEPT_SECONDS],
        )
        self._sql.execute("INSERT INTO notices VALUES (?, ?, 0, NULL)", [token, now])
        for topic in set(topics):
            self._sql.execute("INSERT INTO told VALUES (?, ?)", [_hash(topic), token])

    def cancel(self, token: str) -> None:
        self._sql.execute("DELETE FROM notices WHERE token = ?", [token])

    def confirm(self, token: str, form: str | None = None) -> None:
        """The form is how the server hands it back, and is empty if that is as it was written."""
        self._sql.execute(
            """UPDATE notices SET arrived = 1, stored_form = ?
            WHERE token = ? AND stored_form IS NULL""",
            [form, token],
        )

    def may_be(self, token: str, form: str) -> bool:
        """Until a notice has been read, nobody else knows its token, so any form will do."""
        query = "SELECT 1 FROM notices WHERE token = ?1 AND coalesce(stored_form, ?2) = ?2"
        return self._exists(query, [token, form])

    def correct_clock(self, now: float) -> None:
        """A notice dated by a clock that has been put back since must not silence the next."""
        self._sql.execute("UPDATE notices SET at = ?1 WHERE at > ?1", [now])


def _hash(topic: str) -> bytes:
    return hashlib.sha256(topic.encode(errors="replace")).digest()[:16]
