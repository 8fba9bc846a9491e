from pathlib import Path

import pytest

from junkd.daemon.app.notices.trouble import find_trouble
from junkd.daemon.base.config import Config
from junkd.daemon.base.durations import HOUR, MINUTE
from junkd.daemon.base.errors import LoginRejectedError, MailboxError
from junkd.daemon.service.health import Health
from junkd.daemon.service.messenger import Notifier
from junkd.daemon.store.store import Store

START = 1_700_000_000
OUTAGE = MailboxError("The server said $(touch hacked) \x1b[2J", "Wait.")


@pytest.fixture
def store(tmp_path):
    with Store.open(tmp_path / "state") as store:
        store.accounts.register("home", "here")
        yield store


def look(notifier, store, problem, config, seconds):
    health, now = Health(store, "home"), START + seconds
    health.check(problem, now)
    rejected = ["home"] * isinstance(problem, LoginRejectedError)
    troubles = list(find_trouble(store, [health.state], now))
    notifier.tend(config, troubles, ["home"] * health.is_well, rejected, now)
    notifier.finish()


@pytest.fixture
def check(store, tmp_path, monkeypatch):
    """Each check is by a new Notifier, as after a restart. Returns all that was told so far."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "told").touch()

    config = Config(notify_command='echo "$JUNKD_STATE $JUNKD_MESSAGE" >> told')

    def check(problem, seconds):
        look(Notifier(store, lambda: None), store, problem, config, seconds)
        return (tmp_path / "told").read_text().splitlines()

    return check


def test_a_lasting_failure_and_its_end_are_told_once_each(check, tmp_path):
    assert check(OUTAGE, 0) == check(OUTAGE, 59 * MINUTE) == []
    told = ["failing home: The server said $(touch hacked)  [2J. Wait."]
    assert check(OUTAGE, HOUR) == check(OUTAGE, 5 * HOUR) == told
    told.append("recovered home: junkd is working again.")
    assert check(None, 6 * HOUR) == check(None, 7 * HOUR) == told
    assert not (tmp_path / "hacked").exists()


def test_short_failures_do_not_add_up(check):
    for problem, minutes in ((OUTAGE, 0), (None, 50), (OUTAGE, 55), (OUTAGE, 100), (None, 101)):
        assert check(problem, minutes * MINUTE) == []


def test_a_lasting_pause_is_told(check, store):
    store.accounts.update("home", paused_since=START, pause_reason="too much junk")
    assert check(None, MINUTE) == []
    assert check(None, HOUR) == ["paused home: Filing is paused: too much junk."]
    store.accounts.resume("home")
    assert check(None, 2 * HOUR)[1].startswith("recovered")


def test_a_rejected_login_is_told_at_once(check):
    rejected = LoginRejectedError("Rejected", "Sign in.")
    assert check(rejected, 0) == check(rejected, 5 * HOUR) == ["failing home: Rejected. Sign in."]


def test_a_notification_that_fails_is_sent_again(check, store):
    notifier, failing = (
        Notifier(store, lambda: None),
        Config(notify_command="echo >> tried; exit 1"),
    )
    for seconds in (0, HOUR, HOUR + MINUTE, 2 * HOUR):
        look(notifier, store, OUTAGE, failing, seconds)
    assert Path("tried").read_text() == "\n\n"
    assert len(check(OUTAGE, 2 * HOUR)) == len(check(OUTAGE, 4 * HOUR)) == 1
