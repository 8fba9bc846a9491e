import contextlib
import os
import re
import signal

import pytest

from junkd.daemon.engine.model.model_file import MODEL_NAME
from junkd.daemon.mailboxes.imap.client import Client
from junkd.daemon.store.database import DATABASE_NAME
from tests.daemon.setup.samples import snapshot
from tests.support.clients import ImapClient, MaildirClient
from tests.support.dovecot import BARE, PASSWORD
from tests.support.junkd import fill
from tests.support.proxy import Proxy
from tests.support.waiting import wait_until


@pytest.fixture
def problems(doctor):
    return lambda: [(check, text) for check, status, text in doctor(1) if status == "problem"]


def use_secret(junkd, imap, line):
    junkd.configure(imap)
    lines = junkd.config_file.read_text().splitlines()
    kept = [old for old in lines if "password_file" not in old]
    junkd.config_file.write_text("\n".join([*kept, line]))


def test_a_fresh_set_up_stays_untouched(junkd, run, imap, maildir):
    junkd.configure(imap, maildir)
    before = snapshot(junkd.home), snapshot(maildir.root)
    shown = run("doctor").stdout
    assert "Logged in to 127.0.0.1" in shown and "MOVE" in shown
    assert "junkd service install" in shown and "0 problems, 1 warning." in shown
    assert (snapshot(junkd.home), snapshot(maildir.root)) == before


@pytest.mark.parametrize(
    ("watch", "named"),
    [(["INBOX", "Lsits/*"], "INBOX"), (["INBOX", "lists/*"], "INBOX, Lists.Choir")],
)
def test_it_names_the_folders_that_are_watched(junkd, run, maildir, watch, named):
    maildir.create("Lists/Choir")
    junkd.configure(maildir, account={"folders": {"watch": watch}})
    assert f"spam in {named} goes to Junk" in run("doctor").stdout


def test_database_and_model(junkd, run, doctor, problems, maildir, writer):
    fill(maildir, writer)
    junkd.configure(maildir)
    junkd.catch_up()
    before = snapshot(junkd.home)
    assert "20 junk and 30 good" in run("doctor").stdout
    assert snapshot(junkd.home) == before

    model = junkd.state_dir / MODEL_NAME
    model.write_bytes(model.read_bytes()[:2000])
    assert doctor()[0][:2] == ("model", "warning")
    assert model.stat().st_size == 2000

    (junkd.state_dir / DATABASE_NAME).write_bytes(b"not a database" * 100)
    ((check, text),) = problems()
    assert check == "database" and "junkd restore" in text


def test_a_bad_config(junkd, doctor, maildir):
    assert "junkd init" in doctor(status=2)[0][2]
    junkd.configure(maildir, brake=True)
    assert "Did you mean `brakes`" in doctor(status=2)[0][2]


def test_the_fixes_for_permissions_work(junkd, doctor, problems, imap):
    junkd.configure(imap)
    junkd.state_dir.mkdir(parents=True)
    for path in (junkd.config_file, junkd.home / "password", junkd.state_dir):
        path.chmod(0o777)
    found = problems()
    assert [check for check, _ in found] == ["permissions"] * 3
    for _, text in found:
        assert os.system(text.split("`")[1]) == 0
    doctor()


@pytest.mark.skipif(os.geteuid() == 0, reason="root can write anywhere")
def test_a_read_only_maildir(junkd, problems, maildir):
    junkd.configure(maildir)
    (maildir.path("Junk") / "new").chmod(0o500)
    assert "cannot move mail in" in problems()[0][1]


def test_one_failing_account_hides_no_other(junkd, problems, imap, tmp_path):
    junkd.configure(imap, MaildirClient(tmp_path / "m", folders=["INBOX"]))
    (junkd.home / "password").write_text("hunter2\n")
    (login, rejected), (folders, no_junk) = problems()
    assert (login, folders) == ("login", "folders")
    assert "rejected" in rejected and "hunter2" not in rejected and "no Junk" in no_junk


def test_a_missing_inbox_and_state(junkd, problems, maildir):
    junkd.configure(maildir, account={"folders": {"watch": ["Post"]}})
    junkd.state_dir.parent.mkdir(parents=True)
    junkd.state_dir.touch()
    assert [check for check, _ in problems()] == ["permissions", "folders"]


def test_commands_run_as_in_the_service(junkd, doctor, problems, imap, systemd, monkeypatch):
    monkeypatch.setenv("SECRET", PASSWORD)
    use_secret(junkd, imap, "password_command = 'echo $SECRET'")
    assert "works in this shell" in problems()[0][1]
    assert os.environ["SECRET"] == PASSWORD

    systemd.set("show-environment", f"SECRET=$'{PASSWORD}'\n")
    doctor()
    systemd.set("absent")
    assert "works in this shell" in problems()[0][1]

    use_secret(junkd, imap, "password_command = 'cat password'")  # a service starts at home
    doctor()
    use_secret(junkd, imap, "password_command = 'head -1 /dev/tty'")
    assert "without a terminal" in problems()[0][1]


def test_a_credential(junkd, doctor, imap, monkeypatch):
    use_secret(junkd, imap, "password_credential = 'password'")
    assert doctor()[0][:2] == ("login", "warning")
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(junkd.home))
    assert [check for check, _, _ in doctor()] == ["service"]


def test_an_old_server(junkd, doctor, dovecots):
    with contextlib.closing(ImapClient(dovecots(BARE))) as imap:
        junkd.configure(imap)
    idle, move = (text for check, _, text in doctor() if check == "server")
    assert "no IDLE" in idle and "marked as deleted" in move


def test_the_service(junkd, run, doctor, maildir, systemd, monkeypatch):
    junkd.configure(maildir)
    run("service", "install")
    systemd.set("is-active", "failed\n")
    failed, disabled, no_lingering = (text for _, _, text in doctor(status=1))
    assert "journalctl" in failed and "enable junkd" in disabled and "linger" in no_lingering

    systemd.set("is-active", "active\n")
    systemd.set("is-enabled", "enabled\n")
    systemd.set("linger", "Linger=yes\n")
    calls = systemd.calls
    assert doctor() == []
    monkeypatch.setenv("XDG_STATE_HOME", "/elsewhere")
    assert "install` again" in doctor()[0][2]
    assert systemd.calls == calls


@pytest.mark.parametrize(("folder", "status"), [("INBOX", "problem"), ("Archive", "warning")])
def test_it_fails_where_the_daemon_would(junkd, doctor, imap, writer, folder, status):
    imap.deliver(writer.good(), folder)
    with Proxy(imap.server.port) as proxy:
        proxy.trouble = lambda command: b"TAG NO Not today" if "BODY.PEEK" in command else None
        junkd.configure(imap, account=proxy.keys)
        (check, found, text), _ = doctor(status=int(status == "problem"))
    assert (check, found) == ("folders", status) and folder in text
    assert not {"UID MOVE", "UID COPY", "UID STORE", "APPEND"} & set(proxy.verbs)


def test_it_asks_what_the_daemon_asks_after_an_arrival(junkd, doctor, imap, writer):
    def kinds(commands):
        return {re.sub(r'"[^"]*"|[\d,:*]+', "", command) for command in commands}

    imap.deliver(writer.good())
    with Proxy(imap.server.port) as proxy:
        junkd.configure(imap, account=proxy.keys)
        junkd.catch_up()
        imap.deliver(writer.good())
        proxy.commands.clear()
        junkd.catch_up()
        by_daemon = kinds(proxy.commands)
        proxy.commands.clear()
        doctor()
        assert any("CHANGEDSINCE" in kind for kind in by_daemon)
        assert by_daemon <= kinds(proxy.commands)


@pytest.mark.parametrize("method", ["listed", "figures", "flag_names", "parts", "start_idling"])
@pytest.mark.parametrize("bug", [ValueError, TypeError])
def test_a_bug_is_not_blamed_on_the_network(
    junkd, problems, imap, writer, monkeypatch, method, bug
):
    def faulty(*_, **__):
        raise bug("too many values to unpack")

    imap.deliver(writer.good())
    junkd.configure(imap)
    monkeypatch.setattr(Client, method, faulty)
    ((_, text),) = problems()
    assert f"Unexpected {bug.__name__}" in text and "a bug" in text and "network" not in text


def test_a_role_in_doubt(junkd, doctor, tmp_path):
    maildir = MaildirClient(tmp_path / "m", folders=["INBOX", "Junk", "Away"])
    junkd.configure(maildir)
    (check, status, text), _ = doctor()
    assert (check, status) == ("folders", "warning") and "'Away'" in text and "`trash`" in text
    junkd.configure(maildir, account={"folders": {"trash": "Away"}})
    assert [check for check, _, _ in doctor()] == ["service"]


def test_collapsed_filing(junkd, doctor, maildir, writer, tmp_path):
    fill(maildir, writer, good=40, junk=25)
    junkd.configure(maildir)
    junkd.catch_up()
    (tmp_path / "spam").mkdir()
    for number in range(80):
        (tmp_path / f"spam/{number}").write_bytes(writer.spam())
    junkd("learn", "--not-junk", tmp_path / "spam")
    check, _, text = doctor(status=1)[0]
    assert check == "model" and "collapsed" in text and "lessons --doubtful" in text


def test_a_fault_that_the_daemon_reports_too_is_shown_once(junkd, problems, imap):
    junkd.configure(imap)
    (junkd.home / "password").write_text("hunter2\n")
    with junkd.running():
        assert [check for check, _ in problems()] == ["login"]


@pytest.mark.parametrize("key", ["review", "unsure"])
@pytest.mark.parametrize("name", ["INBOX", "inbox", "INBOX.Lists"])
def test_junkd_files_into_no_watched_folder(junkd, run, problems, maildir, writer, key, name):
    maildir.create("Lists")
    fill(maildir, writer)
    maildir.deliver(writer.spam())
    junkd.configure(maildir, account={"folders": {"watch": ["INBOX", "Lists"], key: name}})
    before = snapshot(maildir.root)
    ((check, text),) = problems()
    assert check == "folders" and f"`{key}` names" in text
    assert f"`{key}` names" in run("sweep", "--yes", status=1).stderr
    assert snapshot(maildir.root) == before


def test_a_flag_that_the_inbox_cannot_hold(junkd, run, problems, maildir, imap):
    junkd.configure(maildir, account={"action": "flag"})
    assert ["cannot hold the flag" in text for _, text in problems()] == [True]
    maildir.hold_keywords()
    junkd.configure(maildir, imap, account={"action": "flag"})
    assert run("doctor").stdout.count("spam in INBOX is flagged") == 2


def test_a_config_that_is_not_in_force_yet(junkd, run, maildir):
    junkd.configure(maildir)
    with junkd.running() as daemon:
        junkd.configure(maildir)  # saved again, unchanged
        assert "other settings" not in run("doctor").stdout
        junkd.configure(maildir, account={"action": "watch"})
        assert "other settings" in run("doctor").stdout
        daemon.send_signal(signal.SIGHUP)
        wait_until(lambda: "Reloaded the config" in junkd.log)
        assert "other settings" not in run("doctor").stdout


def test_a_daemon_without_a_config_follows_no_other_settings(junkd, run, maildir):
    with junkd.running("--maildir", maildir.root):
        assert "other settings" not in run("doctor").stdout


def test_too_few_examples_are_no_worry_before_the_first_run(junkd, run, maildir):
    junkd.configure(maildir)
    run("allow", "school.example")  # makes the database
    assert "The first run learns" in run("doctor").stdout
    junkd.catch_up()
    assert "files nothing below" in run("doctor").stdout
