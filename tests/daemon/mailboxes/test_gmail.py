"""Labels, against a mock. Each test runs with quick looks and with full ones, at any pace."""

import functools

import pytest

from junkd.daemon.base.durations import DAY, HOUR
from junkd.daemon.engine.observer import Depth
from tests.support.engine import JUNK_VERDICT, RESCUE
from tests.support.gmail import ALL, IMPORTANT, SPAM, STARRED, TRASH, Gmail


@pytest.fixture
def gmail():
    with Gmail() as server:
        yield server


@pytest.fixture(
    params=[(Depth.QUICK, 1), (Depth.FULL, 1), (Depth.FULL, HOUR), (Depth.FULL, 2 * DAY)]
)
def look(request, engine, gmail):
    depth, pause = request.param
    engine.start(gmail, learn_from_staying=False)

    def look():
        engine.settle(depth)
        engine.settle(depth, after=pause)

    return look


def test_all_mail_doubles_nothing_on_the_first_run(engine, gmail):
    deliver = functools.partial(engine.deliver, gmail)
    read, unread = deliver("good", flags="S"), deliver("missed")
    archived, spam = deliver("good", ALL), deliver("spam", SPAM)
    gmail.relabel(read, add=["Work", STARRED])
    gmail.relabel(unread, add=[IMPORTANT])
    engine.start(gmail)
    assert [engine.lessons(raw) for raw in (read, unread, archived, spam)] == [
        [(False, "found")],
        [],
        [(False, "found")],
        [(True, "found")],
    ]


def test_archiving_is_no_junk_verdict_and_coming_back_is_no_arrival(engine, gmail, look):
    good = engine.deliver(gmail, "good")
    look()
    gmail.relabel(good, remove=["INBOX"])
    look()
    assert engine.lessons(good) == [(False, "handled")]

    skipped_inbox = engine.deliver(gmail, "spam", ALL)
    engine.settle()
    engine.settle(after=180)
    gmail.relabel(skipped_inbox, add=["INBOX"])
    look()
    assert gmail.where(skipped_inbox) == {"INBOX", ALL}
    assert engine.tally == (0, 0, 0)


@pytest.mark.parametrize("labels", [[], ["Work", IMPORTANT]])
@pytest.mark.parametrize("back_to", [["INBOX"], []])
def test_leaving_spam_is_one_rescue(engine, gmail, look, labels, back_to):
    filed, providers = engine.deliver(gmail, "spam"), engine.deliver(gmail, "spam", SPAM)
    gmail.relabel(filed, add=labels)
    look()
    assert gmail.where(filed) == {SPAM}
    for raw in (filed, providers):
        gmail.relabel(raw, add=back_to, remove=[SPAM])
    look()
    assert gmail.where(filed) == {ALL, *back_to, *labels}
    assert engine.lessons(filed) == engine.lessons(providers) == [RESCUE]
    assert engine.tally == (1, 0, 2)


def test_a_rescue_to_all_mail_before_junkd_saw_it_leave_there(engine, gmail):
    engine.start(gmail)
    spam = engine.deliver(gmail, "spam")
    engine.round(Depth.FULL)
    engine.settle(Depth.QUICK)
    gmail.relabel(spam, remove=[SPAM])
    engine.settle()
    assert engine.lessons(spam) == [RESCUE]


@pytest.mark.parametrize("labels", [["INBOX"], ["INBOX", "Work"], ["Work"], []])
def test_reporting_spam_is_one_verdict_and_can_be_taken_back(engine, gmail, look, labels):
    missed = engine.deliver(gmail, "missed")
    look()
    gmail.relabel(missed, add=labels, remove=["INBOX"])
    look()
    gmail.relabel(missed, add=[SPAM], remove=["INBOX"])
    look()
    assert engine.label(missed) == JUNK_VERDICT
    gmail.relabel(missed, add=["INBOX"], remove=[SPAM])
    look()
    assert engine.label(missed) == RESCUE
    assert engine.tally == (0, 1, 1)


def test_trash_and_emptying_spam_teach_nothing(engine, gmail, look):
    good, binned, emptied = (engine.deliver(gmail, kind) for kind in ("good", "spam", "spam"))
    look()
    gmail.relabel(good, add=[TRASH], remove=["INBOX"])
    gmail.relabel(binned, add=[TRASH], remove=[SPAM])
    del gmail.mail[emptied]
    look()
    assert engine.store.examples.last_lesson() == 0


def test_a_view_that_also_shows_spam_and_trash_is_no_verdict(engine, gmail, look):
    gmail.always_shown = {ALL}
    rescued, binned, emptied, missed = mail = [
        engine.deliver(gmail, kind) for kind in ("spam", "spam", "spam", "missed")
    ]
    look()
    gmail.relabel(rescued, add=["INBOX"], remove=[SPAM])
    gmail.relabel(binned, add=[TRASH], remove=[SPAM])
    gmail.relabel(missed, add=[SPAM], remove=["INBOX"])
    del gmail.mail[emptied]
    look()
    assert [engine.lessons(raw) for raw in mail] == [[RESCUE], [], [], [JUNK_VERDICT]]


def test_old_mail_that_slides_into_view_is_not_new(engine, gmail):
    gmail.window = 2
    hidden, *shown = [engine.deliver(gmail, kind, age=DAY) for kind in ("spam", "missed", "missed")]
    engine.start(gmail)
    gmail.relabel(shown[0], add=[SPAM], remove=["INBOX"])
    engine.settle()
    engine.settle(Depth.THOROUGH, after=60)
    assert "INBOX" in gmail.where(hidden) and engine.label(shown[0]) == JUNK_VERDICT
