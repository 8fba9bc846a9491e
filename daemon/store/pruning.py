"""Keep the database bounded over the years."""

import json

from junkd.daemon.base.durations import DAY
from junkd.daemon.policy.facts import Flag
from junkd.daemon.store.database import AMONG
from junkd.daemon.store.store import Store

MAX_EXAMPLES = 20_000
MAX_HISTORY_ROWS = 100_000
HISTORY_SECONDS = 365 * DAY
MAX_UNLEARNED_EXTRACTS = 10_000
MEMORY_SECONDS = 30 * DAY
"""For copies that have vanished, and for the text of mail that was judged but not learned."""
DELETED_SECONDS = 50 * DAY
"""How long the text of mail is kept if it lies in no folder. A scrub may wait a week more, and a
database that `restore` has set aside a month, which keeps the whole under 90 days."""


def deleted_good_mail(store: Store, accounts: list[str], now: float) -> list[str]:
    """Messages, other than junk, that lie in no folder of these accounts but Trash.

    That includes mail that was learned from a file, since junkd cannot see it being deleted.
    """
    rows = store.sql.execute(
        f"""SELECT fingerprint FROM messages WHERE stored_at < ? AND sender_hashes IS NULL
        EXCEPT SELECT fingerprint FROM examples WHERE junk
        EXCEPT SELECT fingerprint FROM verdicts WHERE junk
        EXCEPT SELECT fingerprint FROM copies c
            JOIN folders f ON f.account = c.account AND f.name = c.folder
            WHERE gone_at IS NULL AND role != 'trash' AND NOT flags & {Flag.DELETED}
                AND c.account {AMONG}""",
        [now - DELETED_SECONDS, json.dumps(accounts)],
    )
    return [fingerprint for (fingerprint,) in rows]


def prune(store: Store, now: float) -> None:
    statements: list[tuple[str, list[float]]] = [
        ("DELETE FROM copies WHERE gone_at < ?", [now - MEMORY_SECONDS]),
        (
            """DELETE FROM folders WHERE NOT present AND (account, name) NOT IN (
                SELECT account, folder FROM copies WHERE gone_at IS NOT NULL)""",
            [],
        ),
        *(
            (
                f"""DELETE FROM {table} WHERE at < ?
                OR rowid <= (SELECT max(rowid) FROM {table}) - ?""",
                [now - HISTORY_SECONDS, MAX_HISTORY_ROWS],
            )
            for table in ("arrivals", "lessons", "filings", "moves")
        ),
        (
            """UPDATE messages SET extract = NULL WHERE rowid IN (
                SELECT id FROM (
                    SELECT rowid AS id, stored_at, row_number() OVER (ORDER BY stored_at DESC) AS n
                    FROM messages WHERE length(extract) > 0
                    AND fingerprint NOT IN (SELECT fingerprint FROM examples))
                WHERE stored_at < ? OR n > ?)""",
            [now - MEMORY_SECONDS, MAX_UNLEARNED_EXTRACTS],
        ),
        (
            """DELETE FROM messages WHERE length(extract) IS NULL
            AND fingerprint NOT IN (SELECT fingerprint FROM examples)
            AND fingerprint NOT IN (SELECT fingerprint FROM arrivals)
            AND fingerprint NOT IN (SELECT fingerprint FROM lessons)
            AND fingerprint NOT IN (
                SELECT fingerprint FROM verdicts ORDER BY lesson DESC LIMIT ?)""",
            [MAX_EXAMPLES],
        ),
    ]
    for statement, parameters in statements:
        with store.transaction():  # one each, so that filing can go on in between
            store.sql.execute(statement, parameters)


def evict_examples(store: Store) -> None:
    """Make room before a rebuild. Old weak examples go first, from the larger class."""
    with store.transaction():
        store.sql.execute(
            """DELETE FROM examples WHERE fingerprint IN (
                SELECT fingerprint FROM (
                    SELECT fingerprint, evidence = 'verdict' AS strong, row_number() OVER (
                        PARTITION BY junk, evidence = 'verdict'
                        ORDER BY dated_at DESC, lesson DESC) AS age
                    FROM examples JOIN messages USING (fingerprint) WHERE junk IS NOT NULL)
                ORDER BY strong DESC, age LIMIT -1 OFFSET ?)""",
            [MAX_EXAMPLES],
        )


def drop_withdrawn(store: Store, through_lesson: int) -> None:
    """A withdrawn example is kept only until a saved model no longer holds it."""
    with store.transaction():
        store.sql.execute(
            "DELETE FROM examples WHERE junk IS NULL AND lesson <= ?", [through_lesson]
        )
