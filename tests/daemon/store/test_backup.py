import stat
import time

import pytest

from junkd.daemon.app.synthetic_mail import SEMINARS
from tests.support.junkd import Junkd, fill
from tests.support.waiting import wait_until


def test_a_backup_beside_the_daemon_brings_all_back_elsewhere(junkd, client, writer, tmp_path):
    fill(client, writer)
    junkd.configure(client)
    file = tmp_path / "it's a backup?.db"
    with junkd.running():
        filed = client.deliver(writer.spam())
        missed = client.deliver(writer.write(SEMINARS))
        junkd.wait_for_daemon()
        client.move(missed, "INBOX", "Junk")
        junkd.wait_for_daemon()
        junkd("backup", file)
        assert "already running" in junkd("restore", file, status=1).err
        before = junkd.status(), junkd("log").out

        rescued_later = client.deliver(writer.spam(at=time.time() - 60))
        wait_until(lambda: client.where(rescued_later) == ["Junk"])
        client.move(rescued_later, "Junk", "INBOX")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600

    elsewhere = Junkd(tmp_path / "elsewhere")
    elsewhere.configure(client)
    elsewhere("restore", file)
    for key in ("ready", "filed", "moves", "learned", "recent"):
        assert elsewhere.status()[key] == before[0][key]
    assert elsewhere("log").out == before[1]
    elsewhere.catch_up()  # until then, any arrival may be the one that has left a gap in Junk
    spam = client.deliver(writer.spam())
    elsewhere.catch_up()
    assert [client.where(raw) for raw in (filed, rescued_later, spam)] == [
        ["Junk"],
        ["INBOX"],
        ["Junk"],
    ]


@pytest.fixture
def backup(junkd, writer, tmp_path):
    junkd("learn", "--junk", "-", stdin=writer.spam())
    junkd("backup", tmp_path / "backup")
    return tmp_path / "backup"


def test_a_backup_replaces_nothing_unasked(junkd, backup):
    assert "--force" in junkd("backup", backup, status=2).err
    junkd("backup", "--force", backup)
    assert "own database" in junkd("backup", "--force", junkd.state_dir / "junkd.db", status=2).err


def test_restore_sets_a_damaged_database_aside(junkd, backup):
    (junkd.state_dir / "junkd.db").write_bytes(b"damaged")
    junkd("restore", backup)
    assert junkd.status()["learned"]["junk"] == 1
    assert [file.read_bytes() for file in junkd.state_dir.glob("*/junkd.db")] == [b"damaged"]


def test_a_bad_backup_changes_nothing(junkd, backup, tmp_path):
    whole, saved = backup.read_bytes(), (junkd.state_dir / "junkd.db").read_bytes()
    for content in (b"", b"some text", whole[: len(whole) // 2]):
        backup.write_bytes(content)
        assert "Nothing was restored" in junkd("restore", backup, status=1).err
    assert (junkd.state_dir / "junkd.db").read_bytes() == saved
