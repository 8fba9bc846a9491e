"""Two junkds on one account, as on a laptop and a desktop."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from junkd.daemon.app import status
from junkd.daemon.base.durations import HOUR
from junkd.daemon.engine.duty import HANDOVER_SECONDS, STANDBY_SECONDS
from junkd.daemon.mailboxes.opening import open_mailbox
from junkd.daemon.policy.facts import Purpose
from tests.support.engine import BACKENDS, JUNK_VERDICT, RESCUE, Engine, open_client
from tests.support.junkd import Junkd

EVERY_SERVER = [*BACKENDS, "cyrus", "courier", "exchange", "yahoo", "icloud"]


@pytest.fixture(params=EVERY_SERVER)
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


def settle(*engines, after=1):
    now = max(engine.now for engine in engines) + after
    for engine in engines:
        engine.now = now
        engine.settle()


def junk_of(engine):
    return engine.sessions[0].layout.junk


def test_both_filing_at_once_doubles_nothing_and_teaches_nothing(both, backend):
    for engine in both:
        engine.start(backend)
    together = threading.Barrier(2, timeout=60)

    def work(engine):
        together.wait()
        engine.settle(after=1)

    spam = []
    with ThreadPoolExecutor() as pool:
        for _ in range(4):
            spam += [both[0].deliver(backend, "spam") for _ in range(3)]
            both[1].now = both[0].now
            list(pool.map(work, both))
    for _ in range(4):
        settle(*both, after=STANDBY_SECONDS)
    assert sorted(backend.messages(junk_of(both[0]))) == sorted(spam)
    assert backend.messages("INBOX") == []
    assert [engine.tally[1:] for engine in both] == [(0, 0)] * 2


def test_only_one_gets_the_duty_however_they_race(dovecots, tmp_path, junkd):
    together = threading.Barrier(2, timeout=60)

    def claim(signature):
        with contextlib.closing(open_mailbox(junkd.config.accounts[0])) as mailbox:
            together.wait()
            return any(mailbox.take_duty(signature, from_other=False) for _ in range(5))

    for _ in range(8):
        with open_client("move", dovecots, tmp_path) as client, ThreadPoolExecutor() as pool:
            junkd.configure(client)
            assert sum(pool.map(claim, ["a" * 8, "b" * 8])) <= 1


def test_the_other_takes_over_when_one_stops(both, backend):
    laptop, desktop = both
    for engine in both:
        engine.start(backend)
    first = laptop.deliver(backend, "spam")
    settle(laptop, desktop)
    missed_by_laptop = laptop.deliver(backend, "spam")
    laptop.shared.model.usable = lambda store: False  # it sees the message, and then sleeps
    settle(laptop, desktop)
    settle(desktop, after=STANDBY_SECONDS)
    settle(desktop, after=HANDOVER_SECONDS)
    junk = junk_of(desktop)
    assert backend.where(first) == backend.where(missed_by_laptop) == [junk]

    del laptop.shared.model.usable
    settle(laptop, desktop, after=HOUR)
    later = desktop.deliver(backend, "spam")
    settle(laptop, desktop, laptop)
    assert backend.where(later) == [junk]
    assert [sum(counts) for counts in zip(laptop.tally, desktop.tally, strict=True)] == [3, 0, 0]
    assert sum("mail-filter" in name for name in backend.folders()) <= 1


def test_status_says_which_one_stands_by(both, imap, monkeypatch):
    def stands_by(engine):
        condition = status.find_condition(engine.junkd.config, engine.store, engine.now)
        return any("Another junkd" in sentence for sentence in condition.advice())

    monkeypatch.setattr(status, "is_running", lambda state_dir: True)
    laptop, desktop = both
    for engine in both:
        engine.start(imap)
    laptop.deliver(imap, "spam")
    settle(laptop, desktop)
    assert list(map(stands_by, both)) == [False, True]
    desktop.deliver(imap, "spam")
    for _ in range(3):
        settle(desktop, after=STANDBY_SECONDS)
    settle(laptop)
    assert list(map(stands_by, both)) == [True, False]


def test_the_users_moves_teach_both(both, client):
    for engine in both:
        engine.start(client)
    spam, missed = both[0].deliver(client, "spam"), both[0].deliver(client, "missed")
    settle(*both)
    settle(*both, after=HOUR)
    client.move(spam, "Junk", "INBOX")
    client.move(missed, "INBOX", "Junk")
    settle(*both)
    for engine in both:
        assert (engine.lessons(spam), engine.lessons(missed)) == ([RESCUE], [JUNK_VERDICT])


def test_one_that_was_off_leaves_what_was_rescued_meanwhile(both, client):
    laptop, desktop = both
    for engine in both:
        engine.start(client)
    spam = desktop.deliver(client, "spam")
    settle(desktop)
    client.move(spam, "Junk", "INBOX")
    for _ in range(3):
        settle(desktop, laptop, after=STANDBY_SECONDS)
    assert client.where(spam) == ["INBOX"]


def test_what_one_undoes_the_other_leaves(both, client):
    laptop, desktop = both
    for engine in both:
        engine.start(client)
    spam = laptop.deliver(client, "spam")
    settle(laptop, desktop)
    with laptop.store.transaction():
        (filing,) = laptop.store.filings.undoable()
        copy = laptop.store.copies.get(filing.copy_id)
        laptop.store.filings.request("home", copy, Purpose.UNDO, "INBOX", 0)
    for _ in range(3):
        settle(laptop, desktop, after=STANDBY_SECONDS)
    assert client.where(spam) == ["INBOX"]


def test_a_junkd_that_moves_nothing_makes_no_folder(engine, imap):
    before = imap.folders()
    for action in ("watch", "flag"):
        engine.start(imap, account={"action": action})
        engine.deliver(imap, "spam")
        engine.settle()
    assert imap.folders() == before


@pytest.mark.parametrize("backend", ["move"], indirect=True)
def test_the_last_move_of_a_junkd_that_is_relieved_is_no_verdict(both, backend):
    asleep, awake = both
    for engine in both:
        engine.start(backend)
    asleep.deliver(backend, "spam")
    settle(asleep)
    awake.now = asleep.now
    spam = awake.deliver(backend, "spam")
    settle(awake)
    settle(awake, after=STANDBY_SECONDS)
    backend.move(spam, "INBOX", junk_of(awake))
    settle(awake)
    assert awake.tally == (0, 0, 0)
