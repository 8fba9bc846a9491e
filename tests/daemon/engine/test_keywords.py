"""Thunderbird takes any keyword with "junk" in it for spam, unless NonJunk is there too."""

import pytest

from junkd.daemon.policy.facts import Purpose
from tests.support.engine import RESCUE, open_client

OLD = [b"junkd-filed", b"junkd-by-0a1b2c3d"]


@pytest.fixture(params=["move", "bare", "cyrus"])
def server(request, dovecots, tmp_path):
    with open_client(request.param, dovecots, tmp_path) as client:
        yield client


def keywords(client, raw):
    (folder,) = client.where(raw)
    uid = client._find(raw, folder)
    return {name for name in client.imap.get_flags([uid])[uid] if not name.startswith(b"\\")}


def add_keywords(client, raw, names):
    client.imap.add_flags([client._open(raw, *client.where(raw))], names)


def test_neither_filed_nor_rescued_mail_has_a_keyword(engine, server):
    engine.start(server)
    raw = engine.deliver(server, "spam")
    engine.settle()
    assert server.where(raw) == ["Junk"] and keywords(server, raw) == set()
    server.move(raw, "Junk", "INBOX")
    engine.settle()
    assert keywords(server, raw) == set()


def test_the_keywords_of_an_earlier_release_are_removed(engine, server):
    places = ("INBOX", "Archive", "Junk", "Trash")
    mail = [engine.deliver(server, "spam", folder) for folder in places]
    flagged = engine.deliver(server, "spam")
    for raw in mail:
        add_keywords(server, raw, [*OLD, b"$label1"])
    add_keywords(server, flagged, [*OLD, b"$Junk"])
    engine.start(server)
    rescued, unwanted = {b"$label1", b"NonJunk"}, {b"$label1"}
    assert [keywords(server, raw) for raw in mail] == [rescued, rescued, unwanted, unwanted]
    assert keywords(server, flagged) == {b"$Junk"}
    assert engine.label(mail[0]) is None and engine.tally == (0, 0, 0)


def test_not_spam_in_thunderbird_rescues_flagged_mail_and_ends_the_flag(engine, server):
    engine.start(server, account={"action": "flag"})
    raw = engine.deliver(server, "spam")
    engine.settle()
    assert keywords(server, raw) == {b"$Junk", b"Junk"}
    add_keywords(server, raw, [b"NonJunk"])
    server.imap.remove_flags([server._open(raw, "INBOX")], [b"Junk"])
    engine.settle(after=15)
    assert keywords(server, raw) == {b"NonJunk"} and engine.lessons(raw) == [RESCUE]


def test_an_undone_flag_is_cleared_for_thunderbird_too(engine, server):
    engine.start(server, account={"action": "flag"})
    raw = engine.deliver(server, "spam")
    engine.settle()
    with engine.store.transaction():
        (filing,) = engine.store.filings.undoable()
        copy = engine.store.copies.get(filing.copy_id)
        engine.store.filings.request("home", copy, Purpose.UNDO, "INBOX", 0)
    engine.settle()
    assert keywords(server, raw) == {b"NonJunk"} and engine.lessons(raw) == []
