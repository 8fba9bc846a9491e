"""Which mail is new, and so may be filed."""

import pytest

from junkd.daemon.base.durations import DAY, HOUR
from junkd.daemon.engine.observer import Depth
from junkd.daemon.engine.parser import UNREADABLE
from tests.support.clients import MaildirClient
from tests.support.engine import JUNK_VERDICT, RESCUE


def test_spam_is_filed_unread_and_once_and_that_is_not_the_users_move(engine, backend):
    marked = engine.deliver(backend, "good", flags="T")
    engine.start(backend)
    good, spam = engine.deliver(backend, "good"), engine.deliver(backend, "spam")
    engine.settle(Depth.QUICK)
    engine.stop()
    engine.settle()
    assert (backend.where(good), backend.where(spam)) == (["INBOX"], ["Junk"])
    assert backend.flags(good, "INBOX") == backend.flags(spam, "Junk") == ""
    assert marked in [raw for _, raw, _ in backend.entries("INBOX")]
    assert engine.tally == (1, 0, 0)
    assert engine.store.examples.counts() == (0, 0)


def test_what_is_not_new_stays(engine, client):
    client.create("Lists")
    staying = [engine.deliver(client, "spam")]
    elsewhere = engine.deliver(client, "spam", "Archive")
    engine.start(client)
    staying += [engine.deliver(client, "spam", flags=flag) for flag in "SRF"]
    client.move(elsewhere, "Archive", "INBOX")
    sorted_by_a_rule = engine.deliver(client, "spam", "Lists")
    engine.settle()
    assert client.where(sorted_by_a_rule) == ["Lists"]
    client.move(sorted_by_a_rule, "Lists", "INBOX")
    engine.settle()
    engine.settle(Depth.THOROUGH, after=HOUR)
    assert sorted(client.messages("INBOX")) == sorted([*staying, elsewhere, sorted_by_a_rule])


def test_an_old_internaldate_is_not_new_but_a_holidays_mail_is(engine, imap):
    engine.start(imap)
    dragged_in = engine.deliver(imap, "spam", age=2 * HOUR)
    engine.settle()
    engine.stop()
    engine.now += 14 * DAY
    missed_out = engine.deliver(imap, "spam", age=13 * DAY)
    engine.settle()
    assert (imap.where(dragged_in), imap.where(missed_out)) == (["INBOX"], ["Junk"])


def test_a_fresh_delivery_of_known_junk_is_new(engine, client):
    engine.start(client)
    raw = engine.deliver(client, "missed")
    engine.settle()
    client.move(raw, "INBOX", "Junk")
    engine.settle()

    again = client.deliver(b"Received: by mx.home.example id 2\n" + raw, at=engine.now + 60)
    engine.settle(after=60)
    assert client.where(again) == ["Junk"]

    assert engine.lessons(raw) == [JUNK_VERDICT]
    assert engine.tally == (1, 1, 0)


def test_spam_to_two_accounts_is_filed_in_both_and_is_one_example(engine, maildir, imap):
    engine.start(maildir, imap)
    raw = imap.deliver(engine.deliver(maildir, "spam"), at=engine.now)
    engine.settle()
    assert maildir.where(raw) == imap.where(raw) == ["Junk"]
    for client in (maildir, imap):
        client.move(raw, "Junk", "INBOX")
    engine.settle()
    assert engine.lessons(raw) == [RESCUE]
    assert engine.tally == (2, 0, 2)


def test_every_watched_folder_is_filtered(engine, client):
    client.create("Shop")
    engine.start(client, account={"folders": {"watch": ["INBOX", "shop"]}})
    spam = engine.deliver(client, "spam", "Shop")
    engine.settle(Depth.QUICK)
    assert client.where(spam) == ["Junk"]


def test_without_a_junk_folder_mail_waits_for_one(engine, tmp_path):
    client = MaildirClient(tmp_path / "Maildir", folders=["INBOX"])
    engine.start(client)
    spam = engine.deliver(client, "spam")
    assert "no folder 'Junk'" in str(engine.settle().problem)
    assert client.folders() == ["INBOX"]
    client.create("Spam")
    assert engine.settle().problem is None
    assert client.where(spam) == ["Spam"]


def test_an_unreadable_file_blocks_nothing_and_is_tried_again(engine, maildir, tmp_path, caplog):
    there_before, new = tmp_path / "before", tmp_path / "new"
    (maildir.root / "new/1.before").symlink_to(there_before)
    engine.start(maildir)
    (maildir.root / "new/2.new").symlink_to(new)
    spam = engine.deliver(maildir, "spam")
    engine.settle()
    engine.settle(after=60)
    assert maildir.where(spam) == ["Junk"]
    assert "Cannot read message" in caplog.text

    for path in (there_before, new):
        path.write_bytes(engine.write("spam"))
    engine.settle(after=HOUR)
    assert maildir.where(new.read_bytes()) == ["Junk"]
    assert maildir.where(there_before.read_bytes()) == ["INBOX"]


@pytest.mark.parametrize("jump", [400 * DAY, -400 * DAY])
def test_filing_goes_on_after_the_clock_was_wrong(engine, client, jump):
    engine.start(client)
    engine.deliver(client, "good")
    engine.settle(after=jump)
    engine.stop()
    engine.now -= jump
    spam = engine.deliver(client, "spam")
    engine.settle()
    assert client.where(spam) == ["Junk"]


def test_mail_that_defeats_the_parser_stays_in_the_inbox(engine, maildir, monkeypatch):
    engine.start(maildir, account={"folders": {"unsure": "Unsure"}})
    monkeypatch.setattr(engine.shared.parser, "parse", lambda *_, **__: UNREADABLE.to_bytes())
    raw = engine.deliver(maildir, "spam")
    engine.settle()
    assert maildir.where(raw) == ["INBOX"]
