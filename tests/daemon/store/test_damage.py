"""One damaged example costs only itself."""

import json

import pytest

from junkd.daemon.store.messages import message_id
from junkd.daemon.store.store import Store
from tests.support.engine import fingerprint
from tests.support.junkd import fill


def damage(junkd, raw, table, column):
    with Store.open(junkd.state_dir) as store:
        where, key = "WHERE fingerprint = ?", fingerprint(raw)
        query = f"SELECT CAST({column} AS BLOB), typeof({column}) FROM {table} {where}"
        value, kind = store.sql.execute(query, [key]).fetchone()
        flipped = bytearray(value)
        flipped[len(value) // 2] ^= 0x80
        query = f"UPDATE {table} SET {column} = CAST(? AS {kind}) {where}"
        store.sql.execute(query, [bytes(flipped), key])
    return message_id(key)


@pytest.fixture
def example(junkd, maildir, writer):
    fill(maildir, writer)
    junkd.configure(maildir)
    junkd.catch_up()
    return maildir.messages("Junk")[0]


@pytest.mark.parametrize("place", [("messages", "extract"), ("examples", "evidence")])
def test_it_is_named_and_set_aside(junkd, example, tmp_path, place):
    shown = damage(junkd, example, *place)
    assert shown in junkd("doctor").out
    assert shown in junkd("backup", tmp_path / "backup.db").err
    for command in (["retrain"], ["restore", tmp_path / "backup.db"]):
        assert f"{shown} was damaged" in junkd(*command).err
        assert junkd.status()["learned"] == {"junk": 19, "not_junk": 30}
    assert shown not in junkd("doctor").out


def test_the_daemon_says_so_and_goes_on(junkd, maildir, writer, example):
    shown = damage(junkd, example, "messages", "extract")
    (junkd.state_dir / "model").unlink()
    spam = maildir.deliver(writer.spam())
    assert f"{shown} was damaged" in junkd.catch_up().err
    assert maildir.where(spam) == ["Junk"]


def test_a_move_reads_the_message_afresh(junkd, maildir, example):
    damage(junkd, example, "messages", "extract")
    maildir.move(example, "Junk", "INBOX")
    junkd.catch_up()
    assert junkd.status()["learned"] == {"junk": 19, "not_junk": 31}


def test_a_damaged_subject_stops_nothing(junkd, example):
    damage(junkd, example, "messages", "subject")
    assert "20 junk" in junkd("retrain").out
    assert all(map(json.loads, junkd("log", "--json").out.splitlines()))
