"""The stored format. A released migration never changes; a change is a new one."""

from sqlite_utils import Database, Migrations

migrations = Migrations("junkd")


@migrations(name="0001-first-format")
def _first_format(db: Database) -> None:
    schema = """
    CREATE TABLE meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
    INSERT INTO meta VALUES ('epoch', lower(hex(randomblob(8))));

    CREATE TABLE accounts (
        name TEXT PRIMARY KEY,
        source TEXT NOT NULL,
        first_scan_at REAL,
        last_scan_at REAL,
        last_activity_at REAL,
        problem TEXT,
        failing_since REAL,
        pause_reason TEXT,
        paused_since REAL,
        brake_from INTEGER NOT NULL DEFAULT 0,
        alerted INTEGER NOT NULL DEFAULT 0
    );

    CREATE TABLE folders (
        account TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
        name TEXT NOT NULL,
        role TEXT NOT NULL,
        validity INTEGER NOT NULL,
        cursor TEXT,
        present INTEGER NOT NULL,
        PRIMARY KEY (account, name)
    );

    CREATE TABLE copies (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        account TEXT NOT NULL REFERENCES accounts ON DELETE CASCADE,
        folder TEXT NOT NULL,
        uid TEXT NOT NULL,
        digest BLOB NOT NULL,
        fingerprint TEXT,
        trace BLOB,
        flags INTEGER NOT NULL,
        received_at REAL NOT NULL,
        delivered_at REAL,
        seen_at REAL NOT NULL,
        origin TEXT NOT NULL,
        gone_at REAL,
        was_junk INTEGER NOT NULL,
        due TEXT,
        staying_since REAL
    );
    CREATE INDEX copies_live ON copies (account, folder, uid, flags) WHERE gone_at IS NULL;
    CREATE INDEX copies_by_digest ON copies (digest);
    CREATE INDEX copies_gone ON copies (gone_at) WHERE gone_at IS NOT NULL;
    CREATE INDEX copies_due ON copies (account, due, seen_at) WHERE due IS NOT NULL;
    CREATE INDEX copies_staying ON copies (account, staying_since) WHERE staying_since IS NOT NULL;
    CREATE INDEX copies_new ON copies (account, origin, seen_at) WHERE origin != 'found';

    CREATE TABLE messages (
        fingerprint TEXT PRIMARY KEY,
        account TEXT,
        sender TEXT NOT NULL,
        subject TEXT NOT NULL,
        dated_at REAL NOT NULL,
        stored_at REAL NOT NULL,
        known_sender INTEGER NOT NULL,
        extract BLOB
    );

    CREATE TABLE examples (
        fingerprint TEXT PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
        junk INTEGER,
        evidence TEXT,
        lesson INTEGER NOT NULL UNIQUE
    ) WITHOUT ROWID;

    CREATE TABLE lessons (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        at REAL NOT NULL,
        account TEXT,
        fingerprint TEXT NOT NULL REFERENCES messages ON DELETE CASCADE,
        junk INTEGER,
        evidence TEXT,
        cause TEXT NOT NULL
    );
    CREATE INDEX lessons_by_message ON lessons (fingerprint);

    CREATE TABLE rescued (fingerprint TEXT PRIMARY KEY) WITHOUT ROWID;

    CREATE TABLE correspondents (
        address TEXT NOT NULL,
        account TEXT NOT NULL,
        since REAL NOT NULL,
        PRIMARY KEY (address, account)
    ) WITHOUT ROWID;

    CREATE TABLE arrivals (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        at REAL NOT NULL,
        account TEXT NOT NULL,
        copy INTEGER NOT NULL,
        fingerprint TEXT NOT NULL REFERENCES messages ON DELETE CASCADE,
        place TEXT NOT NULL,
        score REAL NOT NULL,
        probability REAL NOT NULL,
        surely_good INTEGER NOT NULL,
        verdict TEXT NOT NULL,
        reason TEXT NOT NULL,
        action TEXT NOT NULL,
        UNIQUE (copy, place)
    );
    CREATE INDEX arrivals_by_account ON arrivals (account, place, id);
    CREATE INDEX arrivals_by_message ON arrivals (fingerprint);

    CREATE TABLE filings (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        at REAL NOT NULL,
        account TEXT NOT NULL,
        copy INTEGER NOT NULL,
        fingerprint TEXT NOT NULL,
        purpose TEXT NOT NULL,
        source TEXT NOT NULL,
        target TEXT NOT NULL,
        marker TEXT,
        state TEXT NOT NULL
    );
    CREATE INDEX filings_open ON filings (account, state) WHERE state != 'done';
    CREATE INDEX filings_by_copy ON filings (copy);

    CREATE TABLE moves (
        id INTEGER PRIMARY KEY,
        at REAL NOT NULL,
        account TEXT NOT NULL,
        copy INTEGER NOT NULL,
        fingerprint TEXT,
        source TEXT NOT NULL,
        target TEXT NOT NULL,
        mover TEXT NOT NULL,
        junk INTEGER
    )
    """
    # One at a time, because executescript would commit halfway through the migration.
    for statement in schema.split(";"):
        db.execute(statement)


@migrations(name="0002-standing")
def _standing(db: Database) -> None:
    """`examples` now holds what the model is trained on, and `verdicts` what the user said.

    Earlier acts were never weighed, so a heap that moved within a minute makes no sender rules.
    """
    schema = """
    ALTER TABLE lessons ADD COLUMN withheld TEXT;
    ALTER TABLE messages ADD COLUMN answers_user INTEGER NOT NULL DEFAULT 0;

    CREATE TABLE verdicts (
        fingerprint TEXT PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
        junk INTEGER NOT NULL,
        lesson INTEGER NOT NULL,
        at REAL NOT NULL,
        withheld TEXT,
        stands INTEGER NOT NULL
    ) WITHOUT ROWID;
    CREATE INDEX verdicts_withheld ON verdicts (withheld, lesson) WHERE withheld IS NOT NULL;
    INSERT INTO verdicts
        SELECT e.fingerprint, e.junk, lesson, coalesce(at, 0), NULL,
            (e.junk OR cause IS NOT 'learn') AND (cause IS NOT 'move' OR count(*) OVER (
                PARTITION BY e.junk, cause ORDER BY at RANGE BETWEEN 60 PRECEDING AND 60 FOLLOWING
            ) < iif(e.junk, 50, 20))
        FROM examples e LEFT JOIN lessons ON number = lesson
        WHERE e.evidence = 'verdict' AND e.junk IS NOT NULL;

    CREATE TABLE traits (
        fingerprint TEXT PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
        sender INTEGER,
        newsletter INTEGER,
        list_id INTEGER,
        text INTEGER
    ) WITHOUT ROWID;
    CREATE INDEX traits_by_sender ON traits (sender) WHERE sender IS NOT NULL;
    CREATE INDEX traits_by_newsletter ON traits (newsletter) WHERE newsletter IS NOT NULL;
    CREATE INDEX traits_by_list ON traits (list_id) WHERE list_id IS NOT NULL;
    CREATE INDEX traits_by_text ON traits (text) WHERE text IS NOT NULL;

    CREATE TABLE notices (
        token TEXT PRIMARY KEY,
        at REAL NOT NULL,
        arrived INTEGER NOT NULL,
        stored_form TEXT
    );

    CREATE TABLE told (
        topic BLOB NOT NULL,
        token TEXT NOT NULL REFERENCES notices ON DELETE CASCADE,
        PRIMARY KEY (topic, token)
    ) WITHOUT ROWID;

    CREATE TABLE senders (
        name TEXT PRIMARY KEY,
        allow INTEGER NOT NULL,
        since REAL NOT NULL
    ) WITHOUT ROWID;

    CREATE TABLE sent (
        id_hash BLOB NOT NULL,
        account TEXT NOT NULL,
        PRIMARY KEY (id_hash, account)
    ) WITHOUT ROWID
    """
    for statement in schema.split(";"):
        db.execute(statement)


@migrations(name="0003-third-format")
def _third_format(db: Database) -> None:
    """Deleted good mail keeps only hashes, and each message's journey is kept.

    A client's "not junk" mark (flag 32) had passed for the user's word. What it alone can have
    taught is withdrawn: a "handled" lesson on mail that was not answered, flagged (6) or moved to
    a folder, and a rescue of mail that still lies unread (1) under junkd's flag (16).
    """
    schema = """
    ALTER TABLE messages ADD COLUMN imprint BLOB;
    ALTER TABLE messages ADD COLUMN sender_hashes BLOB;

    CREATE TABLE journeys (
        fingerprint TEXT PRIMARY KEY REFERENCES messages ON DELETE CASCADE,
        dated_at REAL NOT NULL,
        server INTEGER NOT NULL,
        domain INTEGER NOT NULL,
        address INTEGER NOT NULL,
        way INTEGER NOT NULL,
        forwarder INTEGER,
        marks BLOB NOT NULL
    ) WITHOUT ROWID;
    CREATE INDEX journeys_by_server ON journeys (server, dated_at);
    CREATE INDEX journeys_by_sender ON journeys (domain, address);
    CREATE INDEX journeys_by_forwarder ON journeys (forwarder) WHERE forwarder IS NOT NULL;

    ALTER TABLE traits ADD COLUMN answers INTEGER;
    CREATE INDEX traits_by_answered ON traits (answers) WHERE answers IS NOT NULL;

    ALTER TABLE copies ADD COLUMN marked_at REAL;
    ALTER TABLE arrivals ADD COLUMN folder TEXT;
    ALTER TABLE arrivals ADD COLUMN flood REAL;
    CREATE INDEX arrivals_in_floods ON arrivals (account, flood) WHERE flood IS NOT NULL;

    CREATE TEMP TABLE by_mark AS
        SELECT e.fingerprint, c.account FROM examples e
        JOIN copies c ON c.fingerprint = e.fingerprint
        LEFT JOIN folders f ON f.account = c.account AND f.name = c.folder
        LEFT JOIN lessons l ON l.number = e.lesson
        WHERE e.junk = 0 AND c.id NOT IN (
            SELECT copy FROM moves m JOIN folders t ON t.account = m.account AND t.name = m.target
            WHERE mover = 'user' AND t.role != 'trash')
        GROUP BY e.fingerprint
        HAVING count(*) = (SELECT count(*) FROM copies twin WHERE twin.digest = c.digest)
            AND min(c.flags & 38 = 32 AND role IN ('inbox', 'trash') AND (e.evidence = 'handled'
                OR (e.evidence = 'verdict' AND cause = 'move' AND c.flags & 17 = 16)));
    INSERT INTO lessons (at, account, fingerprint, cause)
        SELECT strftime('%s', 'now'), account, fingerprint, 'client-mark' FROM by_mark;
    UPDATE examples SET junk = NULL, evidence = NULL,
        lesson = (SELECT max(number) FROM lessons l WHERE l.fingerprint = examples.fingerprint)
        WHERE fingerprint IN (SELECT fingerprint FROM by_mark);
    DELETE FROM verdicts WHERE fingerprint IN (SELECT fingerprint FROM by_mark);
    DELETE FROM rescued WHERE fingerprint IN (SELECT fingerprint FROM by_mark);
    UPDATE copies SET staying_since = seen_at
        WHERE flags & 1 AND gone_at IS NULL AND fingerprint IN (SELECT fingerprint FROM by_mark);
    UPDATE copies SET due = NULL WHERE due = 'learn-handled' AND flags & 39 = 32;
    DROP TABLE by_mark
    """
    for statement in schema.split(";"):
        db.execute(statement)
