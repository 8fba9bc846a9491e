"""`junkd login` with passwords. test_oauth.py has it with tokens."""

import os

import pytest

from tests.daemon.setup.samples import snapshot
from tests.daemon.setup.terminal import converse
from tests.support.dovecot import PASSWORD
from tests.support.junkd import fill
from tests.support.waiting import wait_until


@pytest.fixture
def password_file(junkd, imap):
    junkd.configure(imap)
    (junkd.home / "password").write_text("the old one\nlogin: me\n")
    return junkd.home / "password"


def test_a_running_daemon_tries_the_new_password_at_once(junkd, imap, writer):
    fill(imap, writer)
    junkd.configure(imap)
    junkd.catch_up()
    (junkd.home / "password").write_text("expired\n")
    with junkd.running():  # after a rejection it would wait longer than the test does
        spam = imap.deliver(writer.spam())
        assert "junkd login home" in junkd.log
        exchanges = ("Password for", "a slip"), ("Password for", PASSWORD)
        screen = converse(junkd, *exchanges, arguments=("login", "home"))
        wait_until(lambda: imap.where(spam) == ["Junk"], "the filing")
    assert PASSWORD not in screen + junkd.log


def test_only_the_first_line_changes_and_a_link_stays(junkd, run, imap, password_file, tmp_path):
    password_file.symlink_to(password_file.rename(tmp_path / "real"))
    run("login", imap.user.upper(), stdin=f"{PASSWORD}\r\n")
    assert password_file.is_symlink() and password_file.stat().st_mode & 0o777 == 0o600
    assert password_file.read_text() == f"{PASSWORD}\nlogin: me\n"


def test_a_wrong_password_changes_nothing(junkd, run, password_file):
    before = snapshot(junkd.home).keys()
    said = run("login", "home", stdin="hunter2\n", status=1).stderr
    assert "rejected" in said and "hunter2" not in said and "junkd login" not in said
    assert "Pipe it in" in run("login", "home", status=2).stderr
    assert password_file.read_text().startswith("the old one")
    assert snapshot(junkd.home).keys() == before


def test_a_password_command_is_only_tested(junkd, run, password_file):
    text = junkd.config_file.read_text().replace('password_file = "', 'password_command = "cat ')
    junkd.config_file.write_text(text)
    assert "where the password_command gets it" in run("login", "home", status=1).stderr
    password_file.write_text(PASSWORD)
    assert "Logged in" in run("login", "home").stdout


def test_accounts_that_have_no_login(junkd, run, maildir):
    assert "junkd init" in run("login", "home", status=2).stderr
    junkd.configure(maildir)
    assert "needs no login" in run("login", "home", status=2).stderr
    assert "Choose from home" in run("login", "work", status=2).stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can write another user's file")
def test_root_leaves_the_file_with_its_owner(run, password_file):
    os.chown(password_file, 1234, 1234)
    run("login", "home", stdin=PASSWORD)
    assert (password_file.stat().st_uid, password_file.stat().st_gid) == (1234, 1234)
