"""Two junkds on one account, as on a laptop and a desktop."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from junkd.daemon.mailboxes import open_mailbox
from junkd.daemon.policy.facts import Purpose
from tests.support.engine import BACKENDS, JUNK_VERDICT, RESCUE, Engine, open_client
from tests.support.junkd import Junkd


@pytest.fixture(params=[*BACKENDS, "cyrus"])
def backend(request, dovecots, tmp_path):
    with open_client(request.param, dovecots, tmp_path) as client:
        yield client


@pytest.fixture
def both(tmp_path):
    with (
        contextlib.closing(Engine(Junkd(tmp_path / "laptop"))) as laptop,
        contextlib.closing(Engine(Junkd(tmp_path / "desktop"))) as desktop,
    ):
        yield laptop, desktop


def settle(*engines):
    for engine in engines:
        engine.settle(after=1)


def undo(engine, folder="INBOX"):
    store = engine.store
    with store.transaction():
        for filing in store.filings.undoable():
            store.filings.request("home", store.copies.get(filing.copy_id), Purpose.UNDO, folder, 0)
    engine.settle()


def test_both_filing_at_once_doubles_nothing(backend, junkd, writer):
    junkd.configure(backend)
    spam = [backend.deliver(writer.spam()) for _ in range(15)]
    together = threading.Barrier(2, timeout=60)

    def file_all(signature):
        with contextlib.closing(open_mailbox(junkd.config.accounts[0])) as mailbox:
            mailbox.sign_as(signature)
            for uid in sorted(mailbox.changes("INBOX", None, thorough=True).flags):
                receipt = mailbox.prepare_move("INBOX", "Junk")
                together.wait()
                mailbox.move("INBOX", [uid], "Junk", receipt, Purpose.JUNK)

    with ThreadPoolExecutor() as pool:
        list(pool.map(file_all, "ab"))
    assert sorted(backend.messages("Junk") + backend.messages("INBOX")) == sorted(spam)
    assert backend.messages("Junk")


def test_each_tells_the_others_moves_from_the_users(both, client):
    laptop, desktop = both
    for engine in both:
        engine.start(client)
    spam = laptop.deliver(client, "spam")
    desktop.sessions[0].shared.model.usable = lambda store: False  # it sees, and is too slow
    settle(desktop, laptop, desktop)
    del desktop.sessions[0].shared.model.usable
    assert client.where(spam) == ["Junk"]

    undo(laptop)
    settle(desktop, laptop)
    assert client.where(spam) == ["INBOX"] and desktop.lessons(spam) == []

    for target in ("Junk", "INBOX", "Junk"):
        client.move(spam, *client.where(spam), target)
        settle(*both)
    assert desktop.lessons(spam) == [JUNK_VERDICT, RESCUE, JUNK_VERDICT]


def test_a_rescue_teaches_both(both, client):
    for engine in both:
        engine.start(client)
    spam = both[0].deliver(client, "spam")
    settle(*both)
    client.move(spam, "Junk", "INBOX")
    settle(*both)
    assert [engine.lessons(spam) for engine in both] == [[RESCUE]] * 2


def test_one_that_was_off_leaves_what_was_rescued_meanwhile(both, client):
    laptop, desktop = both
    for engine in both:
        engine.start(client)
    spam = desktop.deliver(client, "spam")
    settle(desktop)
    client.move(spam, "Junk", "INBOX")
    settle(desktop, laptop)
    assert client.where(spam) == ["INBOX"]


def test_the_others_undo_of_a_flag_is_no_rescue(both, imap):
    laptop, desktop = both
    for engine in both:
        engine.start(imap, account={"action": "flag"})
    spam = laptop.deliver(imap, "spam")
    settle(laptop, desktop)
    undo(laptop)
    settle(desktop)
    assert desktop.lessons(spam) == []
