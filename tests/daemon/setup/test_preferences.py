"""What `init` asks once the mailbox works."""

import pytest

from junkd.daemon.app.notices import notifications
from tests.daemon.setup.terminal import USUAL_ANSWERS, converse
from tests.support.clients import MaildirClient


@pytest.fixture
def init(maildir):
    return ("init", "--no-preview", "--maildir", maildir.root)


def choices(junkd, number=0):
    config = junkd.config
    account = config.accounts[number]
    return config.tolerance, account.folders.unsure, account.return_good_mail, config.digest


def test_enter_takes_the_usual(junkd, init):
    screen = converse(junkd, *USUAL_ANSWERS, arguments=init)
    assert choices(junkd) == (None, None, False, "weekly")
    assert not notifications.is_set_up(junkd.config)
    assert "1 good message in" in screen


def test_other_answers_and_a_push_that_is_tested(junkd, init, web):
    web.pages["localhost/topic"] = "{}"
    screen = converse(
        junkd,
        ("How bold", "7"),
        ("Type a number", " 3. "),
        ("its own folder?", "Y"),
        ("back from Junk?", "yes"),
        ("short note", "2"),
        ("tell you?", "2"),
        ("address to post to", "my topic"),
        ("tell you?", "2"),
        ("address to post to", f"https://localhost:{web.port}/mistyped"),
        ("tell you?", "2"),
        ("address to post to", f"https://localhost:{web.port}/topic"),
        ("Did it arrive?", ""),
        arguments=init,
    )
    assert "404" in screen and web.requests == ["localhost/mistyped", "localhost/topic"]
    assert choices(junkd) == (0.005, "Unsure", True, "daily")
    assert junkd.config.notify_url.endswith("/topic")


@pytest.mark.parametrize("arrived", [True, False])
def test_the_desktop_is_tested_as_the_service_would(junkd, init, systemd, arrived):
    systemd.set("notify-send", '#!/bin/sh\necho "$*" > ~/shown\n').chmod(0o755)
    systemd.set("show-environment", f"PATH={systemd.directory}:/usr/bin:/bin\n")
    ending = [("arrive?", "")] if arrived else [("arrive?", "n"), ("tell you?", "")]
    converse(junkd, *USUAL_ANSWERS[:-1], ("tell you?", "3"), *ending, arguments=init)
    assert "This is a test" in (junkd.home / "shown").read_text()
    assert junkd.config.notify_command == (notifications.DESKTOP_COMMAND if arrived else None)


def test_a_script_gets_only_what_it_asks_for(junkd, run, init):
    run(*init)
    assert choices(junkd) == (None, None, False, "off")
    options = ("--tolerance", 0.002, "--unsure-folder", "Maybe", "--return-good-mail")
    run(*init, "--force", *options, "--digest", "Weekly")
    assert choices(junkd) == (0.002, "Maybe", True, "weekly")
    assert "for all accounts" in run(*init, "--add", "--digest", "off", status=2).stderr


def test_a_second_account_is_asked_only_about_itself(junkd, run, init, tmp_path):
    run(*init)
    second = ("init", "--add", "--no-preview", "--maildir", MaildirClient(tmp_path / "m").root)
    converse(junkd, ("its own folder?", "y"), ("back from Junk?", ""), arguments=second)
    assert choices(junkd, 0) == (None, None, False, "off")
    assert choices(junkd, 1) == (None, "Unsure", False, "off")
