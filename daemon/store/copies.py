"""Where each copy of each message lies, and what work it is waiting for."""

import json
import operator
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import fields
from typing import Any

from junkd.daemon.policy.actors import TOUCHED_FLAGS
from junkd.daemon.policy.facts import Copy, Due, Flag, Origin
from junkd.daemon.store.database import AMONG, Tables

DATED_AT = "min(received_at, coalesce(delivered_at, received_at))"
"""`Copy.dated_at`, in SQL."""

_COLUMNS = [field.name for field in fields(Copy)]
_values = operator.attrgetter(*_COLUMNS[1:])
_PLACES = ", ".join("?" * len(_COLUMNS))
_INSERT = f"INSERT INTO copies (account, {', '.join(_COLUMNS[1:])}) VALUES ({_PLACES})"
_UPDATE = f"UPDATE copies SET {', '.join(f'{name} = ?' for name in _COLUMNS[1:])} WHERE id = ?"
_LIVE_IN = "account = ? AND folder = ? AND gone_at IS NULL"


class Copies(Tables):
    """Every copy in a tracked folder, and those that vanished lately."""

    def add(self, account: str, copy: Copy) -> None:
        self._sql.execute(_INSERT, [account, *_values(copy)])

    def add_unidentified(self, account: str, folder: str, flags: Mapping[str, Flag]) -> None:
        """Copies that a first scan has listed and not yet read. Their digest is empty."""
        self._sql.execute(
            """INSERT INTO copies (account, folder, uid, flags, digest, received_at, seen_at,
                origin, was_junk) SELECT ?, ?, key, value, x'', 0, 0, 'found', 0
            FROM json_each(?)""",
            [account, folder, json.dumps(flags)],
        )

    def unidentified(self, account: str, after_id: int, limit: int) -> list[Copy]:
        return self._select(
            "digest = x'' AND id > ? AND +account = ? AND +gone_at IS NULL ORDER BY id LIMIT ?",
            [after_id, account, limit],
        )

    def has_unidentified(self, account: str) -> bool:
        """Those that have vanished unread count too, since they may turn up elsewhere."""
        return bool(self._select("digest = x'' AND +account = ? LIMIT 1", [account]))

    def save(self, copy: Copy) -> None:
        self._sql.execute(_UPDATE, [*_values(copy), copy.id])

    def clear_due(self, copy_id: int) -> None:
        self._sql.execute("UPDATE copies SET due = NULL WHERE id = ?", [copy_id])

    def remove(self, copy_id: int) -> None:
        self._sql.execute("DELETE FROM copies WHERE id = ?", [copy_id])

    def remove_folder(self, account: str, folder: str) -> None:
        self._sql.execute(f"DELETE FROM copies WHERE {_LIVE_IN}", [account, folder])

    def get(self, copy_id: int) -> Copy | None:
        return next(iter(self._select("id = ?", [copy_id])), None)

    def account_of(self, copy_id: int) -> str:
        row = self._sql.execute("SELECT account FROM copies WHERE id = ?", [copy_id]).fetchone()
        return str(row[0]) if row else ""

    def flags(
        self, account: str, folder: str, uids: Collection[str] | None = None
    ) -> dict[str, int]:
        """By UID, for the live copies of a folder."""
        query = f"SELECT uid, flags FROM copies WHERE {_LIVE_IN}"
        if uids is None:
            return dict(self._sql.execute(query, [account, folder]))
        parameters = [account, folder, json.dumps(list(uids))]
        return dict(self._sql.execute(f"{query} AND uid {AMONG}", parameters))

    def live(self, account: str, folder: str, uids: Collection[str] | None = None) -> list[Copy]:
        if uids is None:
            return self._select(_LIVE_IN, [account, folder])
        return self._select(
            f"{_LIVE_IN} AND uid {AMONG}", [account, folder, json.dumps(list(uids))]
        )

    def of_message(self, account: str, fingerprint: str) -> list[Copy]:
        condition = "account = ? AND fingerprint = ? AND gone_at IS NULL"
        return self._select(condition, [account, fingerprint])

    def with_digests(self, account: str, digests: Iterable[bytes]) -> list[Copy]:
        return [
            copy
            for digest in filter(None, digests)
            for copy in self._select("digest = ? AND +account = ?", [digest, account])
        ]

    def due(self, account: str, kinds: Sequence[Due], limit: int = -1) -> list[Copy]:
        """Oldest first. A copy that is gone counts only if its message is stored."""
        return self._select(
            f"""account = ? AND due {AMONG} AND (gone_at IS NULL OR (due != 'judge' AND EXISTS (
                SELECT 1 FROM messages m
                WHERE m.fingerprint = copies.fingerprint AND extract IS NOT NULL
            ))) ORDER BY seen_at, id LIMIT ?""",
            [account, json.dumps(kinds), limit],
        )

    def count_due(self, account: str, kind: Due) -> int:
        query = "SELECT count(*) FROM copies WHERE account = ? AND due = ? AND +gone_at IS NULL"
        return int(self._sql.execute(query, [account, kind]).fetchone()[0])

    def staying(self, account: str, since_before: float, limit: int) -> list[Copy]:
        return self._select(
            "account = ? AND staying_since <= ? AND +gone_at IS NULL AND due IS NULL "
            "ORDER BY staying_since, id LIMIT ?",
            [account, since_before, limit],
        )

    def folders_in_doubt(self, account: str, since: float) -> set[str]:
        """Where a stale flag would matter: beside a possible half of a move, or unjudged mail."""
        rows = self._sql.execute(
            """SELECT twin.folder FROM copies half INDEXED BY copies_new
            JOIN copies twin INDEXED BY copies_by_digest ON twin.digest = half.digest
            WHERE half.account = ? AND half.origin IN ('copied', 'moved') AND half.origin != 'found'
                AND half.seen_at > ? AND half.gone_at IS NULL AND twin.gone_at IS NULL
                AND twin.account = half.account AND twin.folder != half.folder
                AND EXISTS (
                    SELECT 1 FROM folders WHERE account = half.account
                    AND name IN (half.folder, twin.folder) AND (
                        role IN ('junk', 'unsure') OR (role = 'trash' AND half.origin = 'copied')))
            UNION SELECT folder FROM copies WHERE account = ? AND due = 'judge'
                AND +gone_at IS NULL""",
            [account, since, account],
        )
        return {folder for (folder,) in rows}

    def arrived_late(
        self, account: str, folders: Collection[str], since: float, delivered_before: float
    ) -> tuple[int, float]:
        """How many copies came since then although delivered long before, and when the last did."""
        count, latest = self._sql.execute(
            f"""SELECT count(*), coalesce(max(seen_at), 0) FROM copies INDEXED BY copies_new
            WHERE account = ? AND origin IN ('delivered', 'old') AND origin != 'found'
                AND seen_at >= ? AND delivered_at < ? AND folder {AMONG}""",
            [account, since, delivered_before, json.dumps(list(folders))],
        ).fetchone()
        return count, latest

    def count_delivered(self, account: str, since: float) -> int:
        query = """SELECT count(*) FROM copies INDEXED BY copies_new
            WHERE account = ? AND origin = 'delivered' AND origin != 'found' AND seen_at >= ?"""
        return int(self._sql.execute(query, [account, since]).fetchone()[0])

    def has_delivered(self, account: str, since: float, flag: Flag) -> bool:
        query = """SELECT 1 FROM copies INDEXED BY copies_new WHERE account = ?
            AND origin = 'delivered' AND origin != 'found' AND seen_at >= ? AND flags & ?"""
        return self._sql.execute(query, [account, since, int(flag)]).fetchone() is not None

    def latest_arrivals(self, account: str, limit: int) -> list[tuple[float, float]]:
        """When each was seen, and its received date."""
        query = """SELECT seen_at, received_at FROM copies INDEXED BY copies_new
            WHERE account = ? AND origin = ? AND origin != 'found' ORDER BY seen_at DESC LIMIT ?"""
        origins = (Origin.DELIVERED, Origin.OLD)
        rows = [row for o in origins for row in self._sql.execute(query, [account, o, limit])]
        return sorted(rows)[-limit:]

    def choose_first_examples(
        self, account: str, limit: int, folder: str | None = None, *, anew: bool = True
    ) -> None:
        """Mark the newest junk and the newest good mail to be learned, taking turns.

        Unless `anew`, only what the first scan found counts, and nothing is marked a second time.
        """
        good = f"""role IN ('archive', 'ordinary') OR (role = 'inbox' AND flags & {TOUCHED_FLAGS})
            OR (role = 'all' AND NOT EXISTS (
                SELECT 1 FROM copies twin INDEXED BY copies_by_digest
                WHERE twin.digest = c.digest AND twin.folder != c.folder
                AND twin.account = c.account))"""
        for condition in ("role = 'junk'", good):
            rows = self._sql.execute(
                f"""SELECT id, due IS NULL AND (? OR NOT EXISTS (
                    SELECT 1 FROM messages m WHERE m.fingerprint = c.fingerprint)) FROM copies c
                JOIN folders f ON f.account = c.account AND f.name = c.folder
                WHERE c.account = ? AND gone_at IS NULL AND digest != x'' AND ({condition})
                AND (? OR origin = 'found') AND folder = coalesce(?, folder)
                ORDER BY {DATED_AT} DESC, id DESC
                LIMIT ?""",
                [anew, account, anew, folder, limit],
            )
            # Work is taken in the order of seen_at, which means nothing else for found mail.
            for rank, copy_id in enumerate([number for number, wanted in rows if wanted]):
                self._sql.execute(
                    "UPDATE copies SET due = ?, seen_at = ? WHERE id = ?",
                    [Due.LEARN_FOUND, rank, copy_id],
                )

    def trim_weak_work(self, account: str, keep: int) -> None:
        """After a mass move or a restore, leave only the newest mail to be downloaded."""
        for column, waiting in (
            ("due", "due = 'learn-handled'"),
            ("staying_since", "staying_since IS NOT NULL"),
        ):
            self._sql.execute(
                f"""UPDATE copies SET {column} = NULL WHERE id IN (
                    SELECT id FROM copies WHERE account = ? AND {waiting}
                    ORDER BY {DATED_AT} DESC
                    LIMIT -1 OFFSET ?)""",
                [account, keep],
            )

    def _select(self, condition: str, parameters: Sequence[Any]) -> list[Copy]:
        query = f"SELECT {', '.join(_COLUMNS)} FROM copies WHERE {condition}"
        return [_copy(row) for row in self._sql.execute(query, parameters)]


def _copy(row: Sequence[Any]) -> Copy:
    values = dict(zip(_COLUMNS, row, strict=True))
    values["flags"] = Flag(values["flags"])
    values["origin"] = Origin(values["origin"])
    values["was_junk"] = bool(values["was_junk"])
    values["due"] = Due(values["due"]) if values["due"] else None
    return Copy(**values)
