"""junkd's own moves, from intent to confirmation, and the record of everybody's moves.

A move and a commit cannot be atomic, so a filing passes through states:
requested (by a command) -> intended (committed before the move) -> sent -> done (seen).
"""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from junkd.daemon.policy.facts import ASKED_FOR, Copy, Due, Intent, Move, Purpose
from junkd.daemon.store.copies import Copies
from junkd.daemon.store.database import AMONG, Meta, Sql, Tables

_COUNTED_AS_FILED = (Purpose.JUNK, Purpose.UNSURE, Purpose.SWEEP)


@dataclass(frozen=True)
class Filing:
    """One move or flag of junkd's, in one of the states above."""

    id: int
    at: float
    account: str
    copy_id: int
    fingerprint: str
    purpose: Purpose
    source: str
    target: str
    marker: str | None
    state: str


class Filings(Tables):
    """The filings, and the log of moves."""

    def __init__(self, sql: Sql, meta: Meta) -> None:
        super().__init__(sql)
        self._meta = meta

    def request(self, account: str, copy: Copy, purpose: Purpose, target: str, now: float) -> int:
        cursor = self._sql.execute(
            "INSERT INTO filings VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, NULL, 'requested')",
            [now, account, copy.id, copy.fingerprint, purpose, copy.folder, target],
        )
        return cursor.lastrowid or 0

    def intend(self, filing_id: int, target: str, marker: str, now: float) -> None:
        self._sql.execute(
            "UPDATE filings SET state = 'intended', target = ?, marker = ?, at = ? WHERE id = ?",
            [target, marker, now, filing_id],
        )

    def set_state(self, filing_id: int, state: str) -> None:
        self._sql.execute("UPDATE filings SET state = ? WHERE id = ?", [state, filing_id])

    def cancel(self, filing_id: int) -> None:
        self._sql.execute("DELETE FROM filings WHERE id = ?", [filing_id])

    def abandon(self, intent: Intent) -> None:
        """What the user asked for is tried again; what junkd decided is decided again."""
        if intent.purpose in ASKED_FOR and not intent.sent:
            self.set_state(intent.id, "requested")
        else:
            self.cancel(intent.id)

    def complete(self, account: str, intent: Intent, now: float) -> None:
        self.set_state(intent.id, "done")
        self._add_move(now, account, intent.copy, intent.source, intent.target, "junkd", None)
        if intent.purpose in _COUNTED_AS_FILED:
            self._meta.add("filed")

    def record_move(self, account: str, move: Move, now: float) -> None:
        junk = None if move.lesson is None else move.lesson is Due.LEARN_JUNK
        self._add_move(now, account, move.copy, move.source, move.copy.folder, move.actor, junk)
        if junk is not None:
            self._meta.add("moves.junk" if junk else "moves.not_junk")

    def _add_move(
        self,
        now: float,
        account: str,
        copy: Copy,
        source: str,
        target: str,
        mover: str,
        junk: bool | None,
    ) -> None:
        self._sql.execute(
            "INSERT INTO moves VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            [now, account, copy.id, copy.fingerprint, source, target, mover, junk],
        )

    def last_moved_into(self, account: str, folder: str) -> list[tuple[str, bool | None]]:
        """Mail that the user last moved there, even if it has gone, and the verdict that gave."""
        rows = self._sql.execute(
            """SELECT coalesce(m.fingerprint, c.fingerprint) AS known, junk FROM moves m
            LEFT JOIN copies c ON c.id = m.copy WHERE target = ?2 AND known IS NOT NULL
            AND m.id IN (SELECT max(id) FROM moves WHERE account = ?1 GROUP BY copy)
            AND mover = 'user'
            """,
            [account, folder],
        )
        return [(fingerprint, None if junk is None else bool(junk)) for fingerprint, junk in rows]

    def moved_by_user(self, account: str, since: float) -> set[str]:
        """The fingerprints of what the user has moved in this account since then."""
        rows = self._sql.execute(
            """SELECT coalesce(m.fingerprint, c.fingerprint) FROM moves m
            LEFT JOIN copies c ON c.id = m.copy WHERE m.account = ? AND mover = 'user' AND at >= ?
            """,
            [account, since],
        )
        return {fingerprint for (fingerprint,) in rows if fingerprint}

    def junked_from(self, copy_ids: Sequence[int], since: float) -> dict[int, str]:
        """The folder from which the user last moved each of these into Junk."""
        query = f"""SELECT copy, source FROM moves WHERE junk AND at >= ?
            AND copy {AMONG} ORDER BY id"""
        return dict(self._sql.execute(query, [since, json.dumps(copy_ids)])) if copy_ids else {}

    def get(self, filing_id: int) -> Filing | None:
        return next(iter(self._select("id = ?", [filing_id])), None)

    def requested(self, account: str) -> list[Filing]:
        return [filing for filing in self._open(account) if filing.state == "requested"]

    def intents(self, account: str) -> list[Intent]:
        copies = Copies(self._sql)
        return [
            Intent(f.id, f.purpose, copy, f.source, f.target, f.marker, f.at, f.state == "sent")
            for f in self._open(account)
            if f.state != "requested" and f.marker and (copy := copies.get(f.copy_id))
        ]

    def undoable(self, since: float = 0) -> list[Filing]:
        """Each copy's last filing, unless that was itself an undo. Oldest first."""
        return self._select(
            """state = 'done' AND purpose != 'undo' AND purpose NOT LIKE 'follow-%' AND at >= ?
            AND id = (SELECT max(id) FROM filings later WHERE later.copy = filings.copy)
            ORDER BY id""",
            [since],
        )

    def unfinished(self) -> list[Filing]:
        return self._select("state != 'done'", [])

    def _open(self, account: str) -> list[Filing]:
        return self._select("account = ? AND state != 'done' ORDER BY +id", [account])

    def _select(self, condition: str, parameters: Iterable[object]) -> list[Filing]:
        rows = self._sql.execute(f"SELECT * FROM filings WHERE {condition}", list(parameters))
        return [
            Filing(number, at, account, copy_id, fingerprint, Purpose(purpose), *rest)
            for number, at, account, copy_id, fingerprint, purpose, *rest in rows
        ]
