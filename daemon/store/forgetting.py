"""Remove messages from the database so that their text is gone from the disk too."""

import json
from collections.abc import Collection

from junkd.daemon.policy.verdicts import SenderLists
from junkd.daemon.store.store import Store

_AMONG = "IN (SELECT value FROM json_each(?))"


def sent_by(store: Store, sender: str) -> tuple[list[str], list[str]]:
    """The messages and the known correspondents that an address or a domain covers."""
    covers = SenderLists([sender], []).find
    messages = store.sql.execute("SELECT fingerprint, sender FROM messages")
    addresses = store.sql.execute("SELECT DISTINCT address FROM correspondents")
    return (
        [fingerprint for fingerprint, address in messages if covers(address)],
        [address for (address,) in addresses if covers(address)],
    )


def held_for(store: Store, account: str) -> list[str]:
    names = [json.dumps(store.accounts.with_former(account))]
    rows = store.sql.execute(f"SELECT fingerprint FROM messages WHERE account {_AMONG}", names)
    return [fingerprint for (fingerprint,) in rows]


def forget(
    store: Store,
    fingerprints: Collection[str],
    correspondents: Collection[str] = (),
    account: str | None = None,
) -> None:
    """A copy that is still in a folder keeps its row of hashes, or it would pass for new mail."""
    wanted = [json.dumps(list(fingerprints))]
    store.sql.execute("PRAGMA secure_delete = ON")
    with store.transaction(durable=True):
        for table in ("messages", "rescued", "moves"):
            store.sql.execute(f"DELETE FROM {table} WHERE fingerprint {_AMONG}", wanted)
        store.sql.execute(
            f"DELETE FROM filings WHERE state = 'done' AND fingerprint {_AMONG}", wanted
        )
        store.sql.execute(
            f"UPDATE copies SET due = NULL, staying_since = NULL WHERE fingerprint {_AMONG}", wanted
        )
        store.sql.execute(
            f"DELETE FROM correspondents WHERE address {_AMONG}", [json.dumps(list(correspondents))]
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
    # Free pages and the write-ahead log may still hold earlier versions of those rows.
    store.sql.execute("VACUUM")
    store.sql.execute("PRAGMA wal_checkpoint(TRUNCATE)")
