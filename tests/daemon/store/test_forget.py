import pytest

from junkd.daemon.app.synthetic_mail import SEMINARS
from junkd.daemon.mailboxes.identity import identify
from junkd.daemon.store.messages import message_id
from tests.support.clients import MaildirClient
from tests.support.junkd import fill


def on_disk(junkd, text):
    return any(text in file.read_bytes() for file in junkd.state_dir.rglob("*") if file.is_file())


@pytest.mark.parametrize("by", ["id", "sender"])
def test_forgotten_mail_leaves_the_disk_and_the_daemons_model(junkd, maildir, writer, by):
    fill(maildir, writer)
    junkd.configure(maildir, settle_days=0)
    raw = writer.write(SEMINARS).replace(b"From: ", b"From: secret@mx.hush.test\nSender: ")
    with junkd.running():
        maildir.deliver(raw)
        junkd.wait_for_daemon()
        maildir.move(raw, "INBOX", "Junk")
        junkd.wait_for_daemon()
        assert on_disk(junkd, b"secret@")
        assert junkd.status()["learned"]["junk"] == 21

        what = (
            ["--sender", "HUSH.test"] if by == "sender" else [message_id(identify(raw).fingerprint)]
        )
        assert junkd("forget", *what).out == "Forgot 1 message.\n"
        junkd.wait_for_daemon()
        assert not on_disk(junkd, b"secret@")
        assert junkd.status()["learned"]["junk"] == 20

        near_copy = maildir.deliver(raw.replace(b"Message-ID: <", b"Message-ID: <next"))
        junkd.wait_for_daemon()
    assert (maildir.where(raw), maildir.where(near_copy)) == (["Junk"], ["INBOX"])


def test_an_account_and_then_everything(junkd, maildir, writer, tmp_path):
    second = MaildirClient(tmp_path / "second")
    fill(maildir, writer)
    fill(second, writer, good=5, junk=4)
    junkd.configure(maildir, second)
    junkd.catch_up()

    assert "--yes" in junkd("forget", "--account", "home2", status=2).err
    assert "home, home2" in junkd("forget", "--account", "work", "--yes", status=2).err
    junkd("forget", "--account", "home2", "--yes")
    assert junkd.status()["learned"] == {"junk": 20, "not_junk": 30}
    assert not on_disk(junkd, b"home2")

    junkd("forget", "--all", "--yes")
    assert not any(file.stat().st_size for file in junkd.state_dir.iterdir())
    assert len(maildir.messages("Junk")) == 20


@pytest.mark.parametrize("by", ["id", "sender", "account", "all"])
@pytest.mark.parametrize("held", ["in both", "set aside only", "set aside and damaged"])
def test_what_a_restore_set_aside_is_forgotten_too(junkd, maildir, writer, tmp_path, by, held):
    raw = writer.good().replace(b"From: ", b"From: secret@hush.test\nSender: ")
    fill(maildir, writer, good=3, junk=2)
    junkd.configure(maildir)
    junkd.catch_up()
    junkd("backup", tmp_path / "earlier")
    maildir.deliver(raw)
    junkd.catch_up()
    junkd("backup", tmp_path / "later")
    junkd("restore", tmp_path / ("earlier" if held == "set aside only" else "later"))
    (aside,) = junkd.state_dir.glob("before-restore-*/junkd.db")
    if held == "set aside and damaged":
        aside.write_bytes(b"x" * 100 + aside.read_bytes()[100:])
    assert b"secret@" in aside.read_bytes()

    what = {
        "id": [message_id(identify(raw).fingerprint)],
        "sender": ["--sender", "hush.test"],
        "account": ["--account", "home", "--yes"],
        "all": ["--all", "--yes"],
    }
    junkd("forget", *what[by])
    assert not on_disk(junkd, b"secret@")
    assert aside.exists() == (by != "all" and held != "set aside and damaged")
