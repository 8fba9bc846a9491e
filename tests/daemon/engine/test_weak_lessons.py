"""What mail teaches without a move into or out of Junk."""

import pytest

from junkd.daemon.base.durations import DAY
from junkd.daemon.engine import survey
from junkd.daemon.engine.observer import Depth
from tests.support.engine import JUNK_VERDICT, RESCUE
from tests.support.post import Post


def test_the_first_run_learns_what_is_there_and_moves_nothing(engine, client):
    for folder in ("Projects", "Drafts", "Junk.Old"):
        client.create(folder)
    expected = {
        ("Junk", ""): (True, "found"),
        ("Junk.Old", "S"): (True, "found"),
        ("INBOX", "S"): (False, "found"),
        ("INBOX", "F"): (False, "found"),
        ("Archive", ""): (False, "found"),
        ("Projects", ""): (False, "found"),
        ("INBOX", ""): None,
        ("Trash", "S"): None,
        ("Sent", "S"): None,
        ("Drafts", "S"): None,
    }
    mail = {place: engine.deliver(client, "spam", *place) for place in expected}
    engine.start(client)
    engine.settle(after=30 * DAY)
    assert {place: engine.label(raw) for place, raw in mail.items()} == expected
    assert all(client.flags(raw, folder) == flags for (folder, flags), raw in mail.items())


def test_the_first_run_takes_the_newest(engine, client, monkeypatch):
    monkeypatch.setattr(survey, "FIRST_RUN_EXAMPLES", 2)
    mail = [engine.deliver(client, "spam", "Junk", age=days * DAY) for days in (3, 1, 4, 2)]
    engine.start(client)
    assert [engine.label(raw) is not None for raw in mail] == [False, True, False, True]


def test_answering_flagging_and_archiving_teach_at_once(engine, backend):
    engine.start(backend)
    answered, flagged, archived = (engine.deliver(backend, "good") for _ in range(3))
    engine.settle()
    backend.set_flags(answered, "INBOX", "RS")
    backend.set_flags(flagged, "INBOX", "F")
    backend.move(archived, "INBOX", "Archive")
    engine.settle(Depth.THOROUGH)
    for raw in (answered, flagged, archived):
        assert engine.lessons(raw) == [(False, "handled")]
    assert engine.tally == (0, 0, 0)


def test_staying_teaches_after_some_days(engine, client):
    engine.start(client)
    expected = {
        ("good", "INBOX", "S"): (False, "kept"),
        ("good", "INBOX", ""): None,
        ("spam", "INBOX", "S"): None,
        ("spam", "INBOX", ""): (True, "filed"),
        ("spam", "Junk", ""): (True, "provider"),
        ("missed", "Junk", ""): None,
        ("good", "Junk", ""): None,
    }
    mail = {arrival: engine.deliver(client, *arrival, stranger=True) for arrival in expected}
    read_later = engine.deliver(client, "good")
    engine.settle()
    client.set_flags(read_later, "INBOX", "S")
    engine.settle(after=2.9 * DAY)
    assert engine.store.examples.counts() == (0, 0)
    engine.settle(after=0.2 * DAY)
    assert {arrival: engine.label(raw) for arrival, raw in mail.items()} == expected
    assert engine.label(read_later) is None
    engine.settle(after=3 * DAY)
    assert engine.label(read_later) == (False, "kept")


@pytest.mark.parametrize("days_apart", [0, 4])
def test_lying_in_junk_teaches_only_a_proven_senders_first_example(engine, maildir, days_apart):
    engine.start(maildir)
    post, mail = Post(engine, maildir), []
    post.move(post("winner@prize-desk.test"), "INBOX")
    engine.store.senders.remove("prize-desk.test", allow=True)
    for sender in ["offers@pills.test"] * 3 + ["winner@prize-desk.test"]:
        mail.append(post(sender))
        engine.settle(after=days_apart * DAY)
    engine.settle(after=4 * DAY)
    assert all(map(post.filed, mail))
    assert [engine.label(raw) for raw in mail] == [(True, "filed"), None, None, None]


def test_learning_from_staying_can_be_switched_off(engine, maildir):
    engine.start(maildir, learn_from_staying=False)
    engine.deliver(maildir, "good", flags="S")
    engine.deliver(maildir, "spam")
    engine.settle()
    engine.settle(after=30 * DAY)
    assert engine.store.examples.counts() == (0, 0)


def test_a_weak_lesson_never_replaces_a_verdict(engine, client):
    engine.start(client)
    rescued, junked = engine.deliver(client, "spam"), engine.deliver(client, "missed")
    engine.settle()
    client.move(rescued, "Junk", "INBOX")
    client.move(junked, "INBOX", "Junk")
    engine.settle()
    client.deliver(b"Received: again\n" + rescued, "Junk", at=engine.now)
    client.deliver(b"Received: again\n" + junked, "Archive", "F", at=engine.now)
    engine.settle()
    engine.settle(after=30 * DAY)
    assert (engine.lessons(rescued), engine.lessons(junked)) == ([RESCUE], [JUNK_VERDICT])


def test_writing_to_an_address_makes_it_known(engine, client):
    def sent(to):
        return b"From: me@home.example\nTo: %b, me@home.example\nMessage-ID: <%b>\n\nHi\n" % (
            to,
            to,
        )

    client.deliver(sent(b"Before@a.example"), "Sent", "S", engine.now)
    engine.start(client)
    client.deliver(sent(b"after@a.example"), "Sent", "S", engine.now)
    engine.settle()
    addresses = ("before@a.example", "after@a.example", "me@home.example")
    known = [engine.store.messages.is_correspondent(name, engine.now) for name in addresses]
    assert known == [True, True, False]


def test_naming_the_junk_folder_later_corrects_the_first_run(engine, client):
    client.create("Rubbish")
    spam = engine.deliver(client, "spam", "Rubbish")
    engine.start(client)
    assert engine.label(spam) == (False, "found")
    engine.start(client, account={"folders": {"junk": ["Rubbish"]}})
    assert engine.label(spam) == (True, "found")
