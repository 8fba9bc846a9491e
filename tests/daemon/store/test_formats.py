"""What a user stored with any release opens whole."""

import contextlib
import json
import shutil
import sqlite3
import tarfile
import time

import pytest

from junkd.daemon.mailboxes.identity import identify
from junkd.daemon.policy.facts import Flag
from junkd.daemon.store.database import MIGRATIONS
from junkd.daemon.store.store import Store
from junkd.models.mail.extract import Extract
from tests.daemon.store.write_format import FORMATS, RESCUED
from tests.support.clients import MaildirClient

ROWS = {"copies": 55, "examples": 52, "lessons": 53, "arrivals": 3, "moves": 3, "filings": 1}


@pytest.mark.parametrize("name", MIGRATIONS)
def test_a_database_of_each_format_opens_whole(name, junkd, writer):
    junkd.state_dir.mkdir(parents=True)
    shutil.copy(FORMATS / f"{name}.db", junkd.state_dir / "junkd.db")

    status = junkd.status()
    assert status["learned"] == {"junk": 21, "not_junk": 31}
    assert (status["filed"], status["moves"]) == (1, {"junk": 1, "not_junk": 1})
    with Store.open(junkd.state_dir) as store:
        for table, rows in ROWS.items():
            assert store.sql.execute(f"SELECT count(*) FROM {table}").fetchone() == (rows,), table
        assert len(store.copies.live("home", "Junk")) == 22
        assert len(store.filings.undoable()) == 1
        assert store.messages.is_correspondent("choir@village.example", by=2e9)
        fingerprint = identify(RESCUED).fingerprint
        assert store.examples.was_rescued(fingerprint)
        extract = Extract.from_bytes(store.messages.get(fingerprint).extract)
    assert (extract.sender, extract.subject) == ("shop@seeds.example", "Grün")
    assert "https://seeds.example/order" in extract.html

    assert "21 junk and 31 good" in junkd("retrain").out
    assert json.loads(junkd("score", "--json", "-", stdin=writer.spam()).out)["verdict"] == "junk"
    assert len(junkd("log", "--json").out.splitlines()) >= ROWS["arrivals"] + 2


def test_the_latest_fixture_has_the_schema_of_a_new_database(tmp_path):
    """So that a released migration cannot be edited unnoticed."""
    (tmp_path / "old").mkdir()
    shutil.copy(FORMATS / f"{MIGRATIONS[-1]}.db", tmp_path / "old/junkd.db")
    query = "SELECT name, sql FROM sqlite_schema WHERE tbl_name NOT LIKE '%sqlite%' ORDER BY name"
    with Store.open(tmp_path / "old") as old, Store.open(tmp_path / "new") as new:
        assert old.sql.execute(query).fetchall() == new.sql.execute(query).fetchall()


@pytest.mark.parametrize("source", ["state directory", "backup"])
def test_an_installation_of_the_first_release_carries_on(source, junkd, writer, tmp_path):
    """The archive holds a maildir, the state directory with its model, and a backup."""
    with tarfile.open(FORMATS / "0001-first-format.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    maildir = MaildirClient(tmp_path / "Maildir", folders=())
    for file in ("state/junkd.db", "backup.db"):
        with contextlib.closing(sqlite3.connect(tmp_path / file, isolation_level=None)) as database:
            database.execute("UPDATE accounts SET source = ?", [str(maildir.root.resolve())])
    junkd.configure(maildir)
    if source == "backup":
        junkd("restore", tmp_path / "backup.db")
    else:
        shutil.copytree(tmp_path / "state", junkd.state_dir)
    before = {folder: sorted(maildir.messages(folder)) for folder in maildir.folders()}

    junkd.catch_up()
    status = junkd.status()
    assert (status["filed"], status["moves"]) == (2, {"junk": 1, "not_junk": 1})
    assert status["learned"]["junk"] >= 21 and status["learned"]["not_junk"] == 31
    assert before == {folder: sorted(maildir.messages(folder)) for folder in before}

    spam = [maildir.deliver(writer.spam(), at=time.time() + 1) for _ in range(10)]
    junkd.catch_up()
    assert sum(maildir.where(raw) == ["Junk"] for raw in spam) >= 5
    with Store.open(junkd.state_dir) as store:
        said = [store.examples.user_said_junk(identify(raw).fingerprint) for raw in before["INBOX"]]
    assert said.count(False) == 1


@pytest.mark.parametrize(
    ("junk", "seconds_apart", "standing"), [(0, 0, 0), (1, 0, 0), (1, 600, 52)]
)
def test_a_heap_that_was_moved_under_the_first_release_makes_no_sender_rules(
    tmp_path, junk, seconds_apart, standing
):
    shutil.copy(FORMATS / "0001-first-format.db", tmp_path / "junkd.db")
    with contextlib.closing(sqlite3.connect(tmp_path / "junkd.db", isolation_level=None)) as old:
        old.execute("UPDATE examples SET junk = ?, evidence = 'verdict'", [junk])
        old.execute("UPDATE lessons SET cause = 'move', at = 1e9 + number * ?", [seconds_apart])
    with Store.open(tmp_path) as store:
        query = "SELECT count(*), sum(stands) FROM verdicts"
        assert store.sql.execute(query).fetchone() == (ROWS["examples"], standing)


@pytest.mark.parametrize(
    ("evidence", "flags", "withdrawn"),
    [
        ("handled", Flag.NOT_JUNK, True),
        ("handled", Flag.NOT_JUNK | Flag.SEEN, True),
        ("handled", Flag.NOT_JUNK | Flag.ANSWERED, False),
        ("handled", Flag.SEEN, False),
        ("found", Flag.NOT_JUNK, False),
        ("verdict", Flag.NOT_JUNK | Flag.JUNK, True),
        ("verdict", Flag.NOT_JUNK | Flag.JUNK | Flag.SEEN, False),
    ],
)
def test_what_only_a_clients_mark_had_taught_is_withdrawn(tmp_path, evidence, flags, withdrawn):
    shutil.copy(FORMATS / "0002-standing.db", tmp_path / "junkd.db")
    with contextlib.closing(sqlite3.connect(tmp_path / "junkd.db", isolation_level=None)) as old:
        old.execute("UPDATE examples SET evidence = ? WHERE NOT junk", [evidence])
        old.execute("UPDATE lessons SET cause = 'move'")
        old.execute("UPDATE copies SET flags = ?", [flags])
    with Store.open(tmp_path) as store:
        # The message that the user moved out of Junk stays good in any case.
        assert store.examples.counts() == (21, 1 if withdrawn else 31)
        assert store.examples.was_rescued(identify(RESCUED).fingerprint)
        assert store.examples.count_since(ROWS["lessons"]) == 30 * withdrawn
