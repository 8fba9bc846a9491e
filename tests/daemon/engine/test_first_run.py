"""What a first run reads at once, what it reads later, and how much it downloads in a day."""

import pytest

from junkd.daemon.base.durations import DAY, HOUR
from junkd.daemon.engine import survey
from junkd.daemon.engine.observer import Depth
from tests.support.engine import JUNK_VERDICT
from tests.support.proxy import Proxy


@pytest.fixture
def backlog(engine, client, monkeypatch):
    """A survey has run and read only the newest of each folder. The spam in Archive is unread."""
    monkeypatch.setattr(survey, "READ_AT_ONCE", 0)
    mail = {
        "INBOX": engine.deliver(client, "missed", flags="S", age=DAY),
        "Archive": engine.deliver(client, "spam", "Archive", age=DAY),
    }
    engine.junkd.configure(client)
    engine.connect()
    assert len(engine.store.copies.unidentified("home", 0, 9)) == 2
    return mail


def test_the_backlog_is_learned_and_known_again(engine, client, backlog):
    engine.stop()
    engine.settle()
    assert [engine.lessons(raw) for raw in backlog.values()] == [[(False, "found")]] * 2
    client.move(backlog["INBOX"], "INBOX", "Junk")
    engine.settle()
    assert engine.label(backlog["INBOX"]) == JUNK_VERDICT


def test_new_spam_does_not_wait_for_the_backlog(engine, client, backlog, monkeypatch):
    monkeypatch.setattr(survey.FirstRun, "read_backlog", lambda self: False)
    spam = engine.deliver(client, "spam")
    engine.settle()
    assert client.where(spam) == ["Junk"]


@pytest.mark.parametrize("way", ["move", "copy", "upload"])
def test_unread_backlog_that_comes_to_the_inbox_is_not_new(engine, client, backlog, way):
    old = backlog["Archive"]
    if way == "upload":
        client.deliver(old, at=engine.now)
        client.delete(old, "Archive")
    else:
        getattr(client, way)(old, "Archive", "INBOX")
    engine.settle(Depth.QUICK)
    engine.settle(after=HOUR)
    assert old in client.messages("INBOX")


def test_what_the_first_scan_could_not_read_is_learned_later(engine, imap):
    junk, waiting = engine.deliver(imap, "spam", "Junk"), engine.deliver(imap, "spam")
    with Proxy(imap.server.port) as proxy:
        proxy.trouble = lambda command: b"TAG NO Try later" if "BODY" in command else None
        engine.start(imap, account=proxy.keys)
        assert engine.label(junk) is None
        proxy.trouble = lambda command: None
        engine.settle(after=HOUR)
    assert engine.label(junk) == (True, "found") and imap.where(waiting) == ["INBOX"]


def test_a_first_run_keeps_to_its_daily_budget(engine, imap, monkeypatch):
    monkeypatch.setattr(survey, "DAILY_BYTES", 30_000)
    old = [engine.deliver(imap, "good", "Archive") for _ in range(60)]

    def learned():
        return sum(engine.label(raw) is not None for raw in old)

    engine.start(imap)
    first_day = learned()
    assert 0 < first_day < len(old)
    spam = engine.deliver(imap, "spam")
    engine.stop()
    assert engine.settle(after=HOUR).caught_up
    assert learned() == first_day and imap.where(spam) == ["Junk"]
    engine.settle(after=DAY)
    assert learned() == len(old)
