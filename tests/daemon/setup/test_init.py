import contextlib
import os
import time

import pytest

from junkd.daemon.base.config import load_config
from junkd.daemon.base.durations import DAY
from tests.daemon.setup.samples import mbsync, mbsyncrc, snapshot
from tests.daemon.setup.terminal import USUAL_ANSWERS, converse, installed_service
from tests.support.clients import ImapClient, MaildirClient
from tests.support.dovecot import PASSWORD
from tests.support.internet import autoconfig
from tests.support.junkd import fill
from tests.support.waiting import wait_until


def imap_options(imap):
    server = imap.server
    return [
        *("--username", imap.user, "--host", "localhost", "--port", server.tls_port),
        *("--ca-file", server.certificate, "--no-preview"),
    ]


def test_from_questions_to_filed_spam(junkd, dovecots, writer, imap):
    imap.user = f"{imap.user}@example.test"
    imap.close()
    imap.connect()
    fill(imap, writer)
    old_spam = imap.deliver(writer.spam())
    before = {folder: imap.entries(folder) for folder in imap.folders()}

    screen = converse(
        junkd,
        ("Your mail address", imap.user),
        ("IMAP server", f"localhost:{imap.server.tls_port}"),
        ("Password for", "not this one"),
        ("its certificate", imap.server.certificate),
        ("Password for", PASSWORD),
        *USUAL_ANSWERS,
    )

    assert "rejected the login" in screen and "would have filed 1:" in screen
    assert "junkd service install" in screen
    assert PASSWORD not in screen + junkd.config_file.read_text()
    assert {folder: imap.entries(folder) for folder in imap.folders()} == before
    assert not junkd.state_dir.exists()
    files = sorted(junkd.config_file.parent.iterdir())
    assert files == sorted([junkd.config_file, junkd.config.accounts[0].password_file])
    assert {file.stat().st_mode & 0o777 for file in files} == {0o600}

    junkd.catch_up()
    new_spam = imap.deliver(writer.spam())
    junkd.catch_up()
    assert (imap.where(old_spam), imap.where(new_spam)) == (["INBOX"], ["Junk"])


@pytest.mark.parametrize("hosted", [False, True], ids=["provider", "custom domain"])
def test_from_an_address_to_a_filtered_mailbox(
    junkd, dovecots, writer, systemd, web, resolver, trust, hosted
):
    server = dovecots()
    trust(server.certificate)
    with contextlib.closing(ImapClient(server, f"{server.new_user()}@example.test")) as imap:
        fill(imap, writer)
        page, confirmation = autoconfig("localhost", server.tls_port), []
        if hosted:
            resolver.records["example.test MX"] = ["10 mx.hoster.test."]
            web.pages["autoconfig.hoster.test/mail/config-v1.1.xml"] = page
            confirmation = [("Is localhost your", "y")]
        else:
            web.pages["autoconfig.example.test/mail/config-v1.1.xml"] = page
        screen = converse(
            junkd,
            ("Your mail address", imap.user),
            *confirmation,
            ("Password for", PASSWORD),
            *USUAL_ANSWERS,
        )
        assert screen.index(f"Server: localhost:{server.tls_port}") < screen.index("Password for")
        with installed_service(junkd, systemd):
            good, spam = imap.deliver(writer.good()), imap.deliver(writer.spam())
            wait_until(lambda: imap.where(spam) == ["Junk"], "the filing")
            assert imap.where(good) == ["INBOX"]


def test_after_two_rejections_it_asks_for_the_login_name(junkd, imap):
    options = imap_options(imap)
    options[1] = "ann@example.test"
    slips = [("Password for ann@", "not this one")] * 2
    answers = ("login name", imap.user), (f"Password for {imap.user}", PASSWORD)
    converse(junkd, *slips, *answers, *USUAL_ANSWERS, arguments=("init", *options))
    (account,) = junkd.config.accounts
    assert (account.name, account.username) == ("ann@example.test", imap.user)


def test_a_found_maildir_takes_enter_and_gets_a_junk_folder(junkd):
    maildir = MaildirClient(junkd.home / "Maildir", folders=["INBOX", "Lists"])
    screen = converse(
        junkd, ("Which one?", ""), ("for spam?", ""), ("deleted mail?", ""), *USUAL_ANSWERS
    )
    assert "1. ~/Maildir" in screen and "No preview" in screen
    assert "kept 10 good messages" in screen
    assert maildir.folders() == ["INBOX", "Junk", "Lists"]
    assert junkd.config.accounts[0].maildir == maildir.root


def test_it_asks_where_a_role_is_in_doubt(junkd, doctor):
    MaildirClient(junkd.home / "Maildir", folders=["INBOX", "Junk", "Spam", "Away", "Sent 2020"])
    roles = ("spam go to?", "2"), ("deleted mail?", "1"), ("you sent?", "1")
    converse(junkd, ("Which one?", ""), *roles, *USUAL_ANSWERS)
    folders = junkd.config.accounts[0].folders
    assert (folders.junk, folders.trash, folders.sent) == (("Spam",), ("Away",), ("Sent 2020",))
    assert [check for check, _, _ in doctor()] == ["service"]


def test_the_only_maildir_needs_no_option(junkd, run, writer, systemd):
    maildir = MaildirClient(junkd.home / "Mail/home", nested=True)
    fill(maildir, writer)
    maildir.deliver(writer.spam().replace(b"Subject: ", b"Subject: \x1b[2J", 1))
    before = snapshot(maildir.root)
    systemd.set("absent")
    shown = run("init").stdout
    assert "junk       Junk" in shown and "would have filed 1:" in shown and "`junkd run`" in shown
    assert "\x1b" not in shown
    assert snapshot(maildir.root) == before
    assert [(a.name, a.maildir) for a in junkd.config.accounts] == [("home", maildir.root)]


def test_the_preview_says_what_an_empty_junk_means(junkd, run, writer, systemd):
    fill(MaildirClient(junkd.home / "Maildir"), writer, junk=0)
    shown = run("init").stdout
    assert "only the plainest" in shown and "would have caught" not in shown


def test_it_does_not_guess_between_mailboxes(junkd, run):
    assert "--maildir" in run("init", status=2).stderr
    for name in ("home", "work"):
        MaildirClient(junkd.home / "Mail" / name)
    assert "~/Mail/work" in run("init", status=2).stderr
    assert not junkd.config_file.exists()


@pytest.mark.parametrize("piped", [PASSWORD, f"{PASSWORD}\r\nmore\n", f"\ufeff{PASSWORD}\n"])
def test_a_piped_password(junkd, run, imap, piped):
    run("init", *imap_options(imap), stdin=piped.encode())
    assert junkd.config.accounts[0].password_file.read_text() == f"{PASSWORD}\n"


def test_a_failed_login_leaves_no_file(junkd, run, imap):
    said = run("init", *imap_options(imap), stdin=b"wrong\n", status=1).stderr
    assert "rejected the login" in said
    assert "--password-file" in run("init", *imap_options(imap), status=2).stderr
    untrusted = imap_options(imap)[:6]
    assert "--ca-file" in run("init", *untrusted, stdin=PASSWORD, status=1).stderr
    assert not [path for path in junkd.home.rglob("*") if path.is_file()]


def test_a_piped_password_answers_no_other_question(run):
    said = run("init", "--username", "ann@example.test", stdin=b"127.0.0.1\n", status=2).stderr
    assert "--host" in said


def test_it_warns_of_a_command_that_needs_the_shell(junkd, run, imap, monkeypatch):
    monkeypatch.setenv("SECRET", PASSWORD)
    said = run("init", *imap_options(imap), "--password-command", 'echo "$SECRET"').stderr
    assert "not in a service's environment" in said
    assert junkd.config.accounts[0].password_command == 'echo "$SECRET"'


def test_a_config_is_never_lost(junkd, run, maildir, tmp_path):
    real = tmp_path / "dotfiles.toml"
    mine = f'\ufeff# mine\r\n[[account]]\r\nname = "maildir"\r\nmaildir = "{maildir.root}"'.encode()
    real.write_bytes(mine)
    junkd.config_file.parent.mkdir(parents=True)
    junkd.config_file.symlink_to(real)
    other = MaildirClient(tmp_path / 'odd "one" é\\' / "Maildir")
    options = ("init", "--no-preview", "--maildir", other.root)

    assert "--add" in run(*options, status=2).stderr
    assert "same maildir" in run("init", "--add", "--maildir", maildir.root, status=2).stderr
    assert "--name" in run(*options, "--add", "--name", "maildir", status=2).stderr
    assert real.read_bytes() == mine

    run(*options, "--add")
    both = real.read_bytes()
    assert both.startswith(mine) and junkd.config_file.is_symlink()
    assert [(account.name, account.maildir) for account in junkd.config.accounts] == [
        ("maildir", maildir.root),
        ("maildir-2", other.root),
    ]

    run(*options, "--force")
    run(*options, "--force")
    assert len(junkd.config.accounts) == 1
    assert junkd.config_file.with_name("config.toml.old").read_bytes() == both


def test_a_named_config_and_junk_folder(run, tmp_path):
    maildir = MaildirClient(tmp_path / "m", folders=["INBOX", "Rubbish"], nested=True)
    file = tmp_path / "new dir/junkd.toml"
    options = ("--maildir", maildir.root / "INBOX", "--junk-folder", "rubbish", "--no-preview")
    shown = run("--config", file, "init", *options).stdout
    (account,) = load_config(file).accounts
    assert (account.maildir, account.folders.junk) == (maildir.root, ("Rubbish",))
    assert f"--config '{file}' service install" in shown


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (["--maildir", "MAILDIR/missing"], "Check the path"),
        (["--maildir", ""], "empty"),
        (["--maildir", "MAILDIR/cur"], "not a maildir"),
        (["--maildir", "MAILDIR", "--username", "ann"], "one account at a time"),
        (["--maildir", "MAILDIR", "--junk-folder", "inbox"], "another name"),
        (["--maildir", "MAILDIR", "--add", "--force"], "one of them"),
        (["--password-file", "a", "--password-command", "b"], "one of them"),
        (["--host", "localhost"], "--username"),
        (["--oauth", "google", "--password-command", "b"], "one of them"),
        (["--username", "a", "--host", "localhost", "--oauth-client-id", "x"], "Give --oauth."),
        (["--username", "a", "--host", "localhost", "--oauth", "google"], "--oauth-client-id"),
        (["--maildir", "MAILDIR", "--unsure-folder", "junk"], "another name"),
    ],
)
def test_wrong_options(junkd, run, maildir, options, advice):
    options = [option.replace("MAILDIR", str(maildir.root)) for option in options]
    assert advice in run("init", *options, status=2).stderr
    assert not junkd.config_file.exists()


def test_a_path_that_no_config_can_hold(junkd, run):
    MaildirClient(junkd.home / "Mail" / os.fsdecode(b"caf\xe9"))
    assert "not UTF-8" in run("init", status=2).stderr


def test_only_one_side_of_a_sync(junkd, run, doctor, imap):
    mbsyncrc(junkd.home, imap)
    mbsync(junkd.home)
    done = run("init", "--no-preview")
    assert "Warning" not in done.stderr and "other mailboxes" not in done.stdout
    (local,) = junkd.config.accounts
    assert (local.name, local.maildir, local.action) == ("work", junkd.home / "Mail/work", "move")
    assert "two sides" in run("init", "--add", "--username", imap.user, status=2).stderr

    run("init", "--force", "--no-preview", "--username", imap.user)
    assert junkd.config.accounts[0].password_file.read_text() == f"{PASSWORD}\n"
    assert "two sides" in run("init", "--add", "--maildir", local.maildir, status=2).stderr

    with junkd.config_file.open("a") as file:
        file.write('[[account]]\nname = "copy"\nmaildir = "~/Mail/work"\n')
    assert any("two sides" in text for _, _, text in doctor(status=1))


@pytest.mark.parametrize("synced_before", [False, True])
def test_a_sync_without_junk_is_only_watched(junkd, run, doctor, imap, synced_before):
    if synced_before:
        mbsyncrc(junkd.home, imap)
        mbsync(junkd.home)
    mbsyncrc(junkd.home, imap, patterns="* !Junk")
    mbsync(junkd.home)
    assert "mbsync leaves Junk out" in run("init", "--no-preview").stderr
    assert junkd.config.accounts[0].action == "watch"

    junkd.config_file.write_text(junkd.config_file.read_text().replace('= "watch"', '= "move"'))
    assert ("sync", "problem") in [finding[:2] for finding in doctor(status=1)]
    mbsyncrc(junkd.home, imap)
    mbsync(junkd.home)
    assert [check for check, _, _ in doctor()] == ["service"]


def test_the_folders_that_get_mail_are_offered_for_watching(junkd, maildir, writer):
    for folder, flags, age in (("Lists", "", 0), ("Kept", "S", 0), ("Old", "", 400 * DAY)):
        maildir.create(folder)
        maildir.deliver(writer.good(), folder, flags, time.time() - age)
    arguments = ("init", "--maildir", maildir.root, "--no-preview")
    screen = converse(junkd, ("there too?", ""), *USUAL_ANSWERS, arguments=arguments)
    assert "New mail also arrives in Lists." in screen
    assert junkd.config.accounts[0].folders.watch == ("INBOX", "Lists")
