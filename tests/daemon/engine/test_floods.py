"""A subscription bomb is noticed, told of once, and cleared as one act. The mail is synthetic."""

from dataclasses import replace

import pytest

from junkd.daemon.app.notices.letter import BREAK
from junkd.daemon.app.notices.trouble import Notified, find_trouble, write_alarm
from junkd.daemon.app.status import find_condition
from junkd.daemon.base.durations import DAY, HOUR, MINUTE
from tests.support.commands import with_header
from tests.support.post import Post, sent_by


@pytest.fixture
def post(engine, maildir):
    engine.start(maildir)
    return Post(engine, maildir)


def pour(post, count, seconds_apart=1, kind="good", host="site{}.example", folder="INBOX"):
    """junkd looks after every tenth."""
    engine, poured = post.engine, []
    for number in range(count):
        engine.now += seconds_apart
        raw = sent_by(engine.write(kind), f"join{number}@{host.format(number)}")
        poured.append(post.maildir.deliver(raw, folder, "", engine.now))
        if number % 10 == 9:
            engine.settle()
    return poured


def troubles(engine, after=0):
    engine.now += after
    return list(find_trouble(engine.store, engine.store.accounts.all(), engine.now))


def test_a_flood_is_told_once_it_ebbs_with_the_mail_of_known_senders(post, engine):
    for sender in ("statements@bank.example", "ann@gmail.com"):
        post.move(post(sender), "Archive")
    engine.now += DAY
    post("alerts@bank.example", Subject="A new payee")
    pour(post, 60)
    post("alerts@bank.example", "fail", Subject="Forged")
    post("bob@gmail.com", Subject="A stranger")
    assert troubles(engine) == []
    post("ann@gmail.com", Subject="Lunch")

    (flood,) = found = troubles(engine, after=MINUTE)
    alarm = write_alarm(engine.store, found, flood.account, [], engine.now)
    text = alarm.letter.as_text().replace(BREAK, "")
    assert "flood of 64 messages" in text
    assert [item.subject for item in alarm.letter.passages[1].items] == ["A new payee", "Lunch"]
    assert write_alarm(engine.store, found, "another", [], engine.now) is None
    assert "bank.example" not in flood.brief

    notified = Notified(engine.store)
    assert notified.news(found, [], [], engine.now) == found
    notified.record(flood, engine.now)
    engine.store.notices.begin("token", alarm.topics, engine.now)
    pour(post, 40, host="more{}.example")
    found = troubles(engine, after=HOUR)
    assert write_alarm(engine.store, found, flood.account, [], engine.now) is None
    assert notified.news(found, [], [], engine.now) == []


@pytest.mark.parametrize("seconds_apart", [0, 0.05, 1])
def test_a_fast_flood_is_not_told_in_a_lull_or_while_junkd_lags(post, engine, seconds_apart):
    pour(post, 40, seconds_apart)
    assert troubles(engine, after=10) == []
    engine.shared.model.usable = lambda store: False
    pour(post, 20, seconds_apart, host="more{}.example")
    assert troubles(engine, after=2 * MINUTE) == []
    del engine.shared.model.usable
    engine.settle()
    (flood,) = troubles(engine)
    assert "flood of 60" in flood.brief


@pytest.mark.parametrize("options", [{"seconds_apart": 5 * MINUTE}, {"host": "tracker.example"}])
def test_a_busy_day_or_one_busy_sender_is_no_flood(post, engine, options):
    pour(post, 60, **options)
    assert troubles(engine, after=HOUR) == []


def test_mail_that_piled_up_while_junkd_was_off_is_no_flood(post, engine, maildir):
    for number in range(60):
        engine.now += HOUR
        raw = sent_by(engine.write("good"), f"news@site{number}.example")
        date = engine.write("good").partition(b"\nDate: ")[2].partition(b"\n")[0].decode()
        maildir.deliver(with_header(raw, "Received", f"by mx.home.example; {date}"))
    engine.settle()
    assert troubles(engine, after=HOUR) == []


@pytest.mark.parametrize(("at_a_time", "score", "learned"), [(120, 7, 1), (7, 7, 1), (120, 4, 0)])
def test_clearing_it_teaches_at_most_one_message(post, engine, maildir, at_a_time, score, learned):
    flood = pour(post, 120)
    engine.shared.model.score = lambda mail: float(score)
    for number, raw in enumerate(flood, 1):
        maildir.move(raw, "INBOX", "Junk")
        if number % at_a_time == 0:
            engine.settle()
    engine.settle(after=10 * DAY)
    assert engine.store.examples.counts() == (learned, 0)
    del engine.shared.model.score
    assert not post.filed(post.again(flood[5])), "the user signs up there after all"
    post.move(post("spam@later.test"), "Junk")
    assert engine.store.examples.counts() == (learned + 1, 0)


@pytest.mark.parametrize("folder", ["INBOX", "Junk"])
def test_a_flood_that_is_left_lying_teaches_nothing(post, engine, maildir, monkeypatch, folder):
    monkeypatch.setattr(type(engine.shared.model), "score", lambda self, mail: -1.0)
    for raw in pour(post, 40, folder=folder):
        maildir.set_flags(raw, folder, "S")
    engine.settle()
    engine.settle(after=10 * DAY)
    assert engine.store.examples.counts() == (0, 0)


def test_status_tells_of_a_flood_for_a_day_and_takes_no_clearing_for_missed_spam(post, engine):
    def advice(after):
        engine.now += after
        found = find_condition(engine.junkd.config, engine.store, engine.now)
        return list(replace(found, junk=200, not_junk=200).advice())

    flood = pour(post, 60)
    (told,) = advice(after=MINUTE)
    assert "flood of 60" in told
    for raw in flood:
        post.maildir.move(raw, "INBOX", "Junk")
    engine.settle()
    assert advice(after=DAY) == []
    for number in range(5):
        post.move(post(f"spam@later{number}.test"), "Junk")
    assert "Much spam gets through" in advice(after=0)[0]
