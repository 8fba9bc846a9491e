"""When junkd holds back, and that it still files in the end."""

import shutil

import pytest

from junkd.daemon.base.durations import DAY, HOUR
from junkd.daemon.engine.observer import Depth
from tests.support.engine import JUNK_VERDICT


def arrive(engine, client, *kinds, age=0):
    return [engine.deliver(client, kind, age=age) for kind in kinds]


def is_paused(engine):
    return engine.store.accounts.get("home").paused_since is not None


@pytest.fixture
def usual(engine, maildir):
    """A quarter of this account's mail is spam."""
    engine.start(maildir)
    arrive(engine, maildir, *["good", "good", "good", "spam"] * 25)
    engine.settle()
    assert engine.tally[0] == 25


@pytest.mark.usefixtures("usual")
def test_a_wave_is_held_until_good_mail_gets_through_again(engine, maildir):
    wave = []
    while not is_paused(engine):
        wave += arrive(engine, maildir, "spam")
        engine.settle(Depth.QUICK)
        assert len(wave) < 50
    wave += arrive(engine, maildir, *["spam"] * 300)
    engine.stop()
    engine.settle(after=DAY)
    assert is_paused(engine) and engine.tally[0] < 25 + 50

    read_meanwhile = wave.pop()
    maildir.set_flags(read_meanwhile, "INBOX", "S")
    for _ in range(5):
        arrive(engine, maildir, "good")
        engine.settle(Depth.QUICK)
    assert not is_paused(engine)
    assert set(wave) <= set(maildir.messages("Junk"))
    assert maildir.where(read_meanwhile) == ["INBOX"]


@pytest.mark.usefixtures("usual")
def test_junking_held_mail_shows_that_the_wave_is_spam(engine, maildir):
    wave = arrive(engine, maildir, *["spam"] * 60)
    for raw in wave[:3]:
        engine.settle()
        assert is_paused(engine)
        maildir.move(raw, "INBOX", "Junk")
        arrive(engine, maildir, "spam")
    engine.settle()
    assert not is_paused(engine) and set(wave) <= set(maildir.messages("Junk"))


@pytest.mark.usefixtures("usual")
def test_status_says_why_and_resume_files_what_was_held(engine, maildir, junkd):
    arrive(engine, maildir, *["spam"] * 60)
    engine.settle()
    assert engine.tally[0] == 25
    assert "60 of the last 60 arrivals look like junk" in junkd("status", "--check", status=1).out

    junkd("resume")
    engine.settle(Depth.QUICK)
    assert engine.tally[0] == 85 and not is_paused(engine)


@pytest.mark.usefixtures("usual")
def test_a_pause_stops_neither_learning_nor_the_block_list(engine, maildir):
    held = arrive(engine, maildir, *["spam"] * 60)
    engine.start(maildir, block=["summit.test", "leaders-forum.test", "growth-circle.test"])
    (blocked,) = arrive(engine, maildir, "missed")
    maildir.move(held[0], "INBOX", "Junk")
    engine.settle()
    assert is_paused(engine)
    assert maildir.where(blocked) == ["Junk"] and engine.label(held[0]) == JUNK_VERDICT

    engine.start(maildir, brakes=False)
    assert not is_paused(engine) and set(held) <= set(maildir.messages("Junk"))


def test_an_account_that_gets_mostly_spam_is_not_paused_for_it(engine, maildir, junkd):
    engine.start(maildir)
    arrive(engine, maildir, *[*["spam"] * 9, "good"] * 10)
    engine.settle()
    junkd("resume")
    for _ in range(30):
        arrive(engine, maildir, *["spam"] * 9, "good")
        engine.settle(Depth.QUICK)
        assert not is_paused(engine)
    assert engine.tally[0] == 360


def test_the_mail_of_a_holiday_is_filed(engine, client):
    engine.start(client)
    engine.stop()
    for _ in range(140):
        engine.now += DAY / 10
        arrive(engine, client, "good", "spam")
    engine.settle()
    assert engine.tally[0] == 140


@pytest.mark.parametrize("keeps_dates", [True, False])
def test_a_migration_is_not_new_mail(engine, client, keeps_dates):
    engine.start(client)
    for number in range(210):
        then = engine.now - 100 * DAY
        raw = engine.write("spam" if number % 3 == 0 else "good", then)
        client.deliver(raw, at=then if keeps_dates else engine.now)
        if number % 30 == 5:
            engine.settle(Depth.QUICK, after=0.5)
        if number == 100:
            engine.settle(Depth.QUICK, after=3)  # the tool stalls
    (new,) = arrive(engine, client, "spam")
    engine.settle()
    engine.settle(after=HOUR)
    assert client.messages("Junk") == [new]


def test_one_message_that_was_long_on_its_way_is_filed(engine, maildir):
    engine.start(maildir)
    (late,) = arrive(engine, maildir, "spam", age=2 * DAY)
    outcome = engine.settle()
    assert outcome.again_in and not outcome.caught_up
    engine.settle(after=1.5)
    assert maildir.where(late) == ["Junk"]


def test_without_brakes_any_burst_is_filed(engine, maildir):
    engine.start(maildir, brakes=False)
    arrive(engine, maildir, *["spam"] * 260, age=100 * DAY)
    engine.settle()
    assert engine.tally[0] == 260


@pytest.mark.parametrize("folder", ["INBOX", "Junk"])
def test_a_folder_that_is_empty_for_a_while_loses_nothing(engine, maildir, tmp_path, folder):
    mail = [engine.deliver(maildir, "spam", folder) for _ in range(5)]
    engine.start(maildir)
    before = engine.store.examples.last_lesson(), engine.store.examples.counts()
    new = maildir.path(folder) / "new"
    shutil.move(new, tmp_path / "away")
    new.mkdir()
    engine.settle()
    engine.settle(after=10 * DAY)
    shutil.copytree(tmp_path / "away", new, dirs_exist_ok=True, copy_function=shutil.copy)
    engine.settle()
    engine.settle(after=10 * DAY)
    assert sorted(maildir.messages(folder)) == sorted(mail)
    assert (engine.store.examples.last_lesson(), engine.store.examples.counts()) == before
