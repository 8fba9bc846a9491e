"""What junkd keeps of the messages that it has judged or learned, and whom the user writes to."""

import hashlib
import math
import re
from collections.abc import Iterable
from dataclasses import astuple, dataclass

from junkd.daemon.base.errors import JunkdError, UsageError
from junkd.daemon.policy.journeys import Journey
from junkd.daemon.policy.standing import Traits
from junkd.daemon.policy.verdicts import names_of
from junkd.daemon.store.database import Tables
from junkd.daemon.store.journeys import save_journey

ID_LENGTH = 10


def message_id(fingerprint: str) -> str:
    """What commands show and take: the start of the fingerprint, without its version."""
    return fingerprint.partition(":")[2][:ID_LENGTH]


@dataclass(frozen=True)
class StoredMessage:
    """A message, once for all its copies."""

    fingerprint: str
    sender: str
    subject: str
    dated_at: float
    known_sender: bool
    """The user had written to the sender by then."""
    extract: bytes | None
    """None once it has been pruned."""
    answers_user: bool = False
    """It answers or bounces a message that the user had sent."""
    imprint: bytes | None = None
    """The hashes that stand for an example once the user has deleted it."""
    traits: Traits | None = None
    """Only on its way into the store, as is the journey."""
    journey: Journey | None = None


COLUMNS = """messages.fingerprint, sender, subject, dated_at, known_sender, extract, answers_user,
    imprint"""


class Messages(Tables):
    """The stored messages, and the user's correspondents."""

    def save(self, message: StoredMessage, account: str | None, now: float) -> None:
        """The first extract stays, because unlearning needs exactly what was learned."""
        self._sql.execute(
            """INSERT INTO messages (fingerprint, account, sender, subject, dated_at, stored_at,
                known_sender, extract, answers_user) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET extract = excluded.extract, stored_at = excluded.stored_at,
                sender = excluded.sender, subject = excluded.subject, sender_hashes = NULL
            WHERE extract IS NULL""",
            [
                message.fingerprint,
                account,
                message.sender,
                message.subject,
                message.dated_at,
                now,
                message.known_sender,
                message.extract,
                message.answers_user,
            ],
        )
        if message.traits:
            self.save_traits(message.fingerprint, message.traits)
        if message.journey:
            save_journey(self._sql, message.fingerprint, message.journey)

    def save_traits(self, fingerprint: str, traits: Traits) -> None:
        query = "INSERT OR REPLACE INTO traits VALUES (?, ?, ?, ?, ?, ?)"
        self._sql.execute(query, [fingerprint, *astuple(traits)])

    def drop_extract(self, fingerprint: str) -> None:
        query = "UPDATE messages SET extract = NULL, imprint = NULL WHERE fingerprint = ?"
        self._sql.execute(query, [fingerprint])

    def erase_text(self, message: StoredMessage, imprint: bytes | None) -> None:
        """Keep only hashes. Those of the address and its domains serve `forget --sender`."""
        self._sql.execute(
            """UPDATE messages SET extract = NULL, sender = '', subject = '', imprint = ?,
                sender_hashes = ? WHERE fingerprint = ?""",
            [imprint, b"".join(map(short_hash, names_of(message.sender))), message.fingerprint],
        )

    def get(self, fingerprint: str) -> StoredMessage | None:
        query = f"SELECT {COLUMNS} FROM messages WHERE fingerprint = ?"
        row = self._sql.execute(query, [fingerprint]).fetchone()
        return StoredMessage(*row) if row else None

    def has_extract(self, fingerprint: str | None) -> bool:
        query = "SELECT 1 FROM messages WHERE fingerprint = ? AND extract IS NOT NULL"
        return self._exists(query, [fingerprint])

    def starting_with(self, typed_id: str) -> list[str]:
        wanted = typed_id.strip().lower()
        if not re.fullmatch(r"[0-9a-f]{4,32}", wanted):
            raise UsageError(
                f"{typed_id!r} is not a message id",
                "Give at least 4 characters of one from `junkd log`.",
            )
        query = "SELECT fingerprint FROM messages WHERE fingerprint GLOB ?"
        return list(self._column(query, [f"*:{wanted}*"]))

    def resolve(self, typed_id: str) -> str:
        """The fingerprint that an id, or the start of one, stands for."""
        found, wanted = self.starting_with(typed_id), typed_id.strip().lower()
        if not found:
            raise JunkdError(f"No message has the id {wanted}", "`junkd log` shows the ids.")
        if len(found) > 1:
            raise UsageError(f"Several ids start with {wanted}", "Give the whole id.")
        return found[0]

    def add_correspondents(self, account: str, addresses: Iterable[str], since: float) -> None:
        for address in addresses:
            self._sql.execute(
                """INSERT INTO correspondents VALUES (?, ?, ?)
                ON CONFLICT DO UPDATE SET since = min(since, excluded.since)""",
                [address, account, since],
            )

    def drop_correspondents(self, account: str) -> None:
        self._sql.execute("DELETE FROM correspondents WHERE account = ?", [account])

    def is_correspondent(self, address: str, by: float = math.inf) -> bool:
        """Whether the user had written to the address by that time."""
        query = "SELECT 1 FROM correspondents WHERE address = ? AND since <= ?"
        return self._exists(query, [address, by])

    def add_sent(self, account: str, header: str) -> None:
        """`header` is the Message-ID of a message that the user sent."""
        for id_hash in _id_hashes(header):
            self._sql.execute("INSERT OR IGNORE INTO sent VALUES (?, ?)", [id_hash, account])

    def last_sent(self, ids: str) -> int | None:
        """Of these Message-IDs, a hash of the last that the user sent."""
        query = "SELECT 1 FROM sent WHERE id_hash = ?"
        for id_hash in reversed(_id_hashes(ids)):
            if self._exists(query, [id_hash]):
                return int.from_bytes(id_hash[:8], signed=True)
        return None


def _id_hashes(header: str) -> list[bytes]:
    ids = re.findall(r"<[^<>\s]+>", header)
    return [short_hash(each) for each in ids]


def short_hash(name: str) -> bytes:
    return hashlib.sha256(ascii(name).encode()).digest()[:12]
