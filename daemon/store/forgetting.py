"""Remove messages from the database so that their text is gone from the disk too."""

import json
from collections.abc import Collection

from junkd.daemon.base.errors import StateError
from junkd.daemon.policy.verdicts import SenderLists
from junkd.daemon.store.database import AMONG
from junkd.daemon.store.messages import short_hash
from junkd.daemon.store.store import Store
from junkd.models.mail.domains import canonical_address

UNSCRUBBED = "unscrubbed"
"""The key in `meta` that says that a scrub is due."""


def sent_by(store: Store, sender: str) -> tuple[list[str], list[str]]:
    """The messages and the known correspondents that an address or a domain covers."""
    covers = SenderLists([sender], []).find
    hashed = short_hash(canonical_address(sender.removeprefix("@")))
    query = "SELECT fingerprint, sender, instr(sender_hashes, ?) FROM messages"
    messages = store.sql.execute(query, [hashed])
    addresses = store.sql.execute("SELECT DISTINCT address FROM correspondents")
    return (
        [fingerprint for fingerprint, address, erased in messages if erased or covers(address)],
        [address for (address,) in addresses if covers(address)],
    )


def held_for(store: Store, account: str) -> list[str]:
    names = [json.dumps(store.accounts.with_former(account))]
    rows = store.sql.execute(f"SELECT fingerprint FROM messages WHERE account {AMONG}", names)
    return [fingerprint for (fingerprint,) in rows]


def forget(
    store: Store,
    fingerprints: Collection[str],
    correspondents: Collection[str],
    account: str | None,
) -> None:
    """A copy that is still in a folder keeps its row of hashes, or it would pass for new mail."""
    wanted = [json.dumps(list(fingerprints))]
    with store.transaction(durable=True):
        for table in ("messages", "rescued", "moves"):
            store.sql.execute(f"DELETE FROM {table} WHERE fingerprint {AMONG}", wanted)
        store.sql.execute(
            f"DELETE FROM filings WHERE state = 'done' AND fingerprint {AMONG}", wanted
        )
        store.sql.execute(
            f"UPDATE copies SET due = NULL, staying_since = NULL WHERE fingerprint {AMONG}", wanted
        )
        store.sql.execute(
            f"DELETE FROM correspondents WHERE address {AMONG}", [json.dumps(list(correspondents))]
        )
        for name in store.accounts.with_former(account) if account else []:
            for table in ("arrivals", "lessons", "filings", "moves", "correspondents", "sent"):
                store.sql.execute(f"DELETE FROM {table} WHERE account = ?", [name])
            store.sql.execute("DELETE FROM accounts WHERE name = ?", [name])
            store.sql.execute(  # an account's keys are "purpose:name"
                "DELETE FROM meta WHERE instr(key, ':') AND substr(key, instr(key, ':') + 1) = ?",
                [name],
            )
        store.meta.disown_model()
        store.meta.set(UNSCRUBBED, 1)


def scrub(store: Store) -> None:
    """Rewrite the files, whose free pages and write-ahead log still hold what was deleted."""
    store.sql.execute("VACUUM")
    (blocked, *_) = store.sql.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
    if blocked:
        raise StateError(
            "Another program is reading the database, so deleted text is not overwritten yet",
            "Close that program. junkd tries again within a week, and at each `forget`.",
        )
    with store.transaction():
        store.meta.set(UNSCRUBBED, 0)
