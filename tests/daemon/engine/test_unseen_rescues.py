"""Mail that the user has rescued stays, however little of that junkd saw."""

import pytest

from junkd.daemon.base.durations import DAY, HOUR, MINUTE
from junkd.daemon.engine.observer import Depth
from tests.support.engine import RESCUE, SERVERS, open_client


@pytest.fixture(params=[*SERVERS, "cyrus"])
def server(request, dovecots, tmp_path):
    with open_client(request.param, dovecots, tmp_path) as client:
        yield client


def later(engine, client, kind, folder="INBOX"):
    engine.now += 10 * MINUTE
    return engine.deliver(client, kind, folder)


def switch_off(engine, client):
    engine.start(client)
    engine.stop()


@pytest.mark.parametrize("delay", [45, HOUR, 3 * DAY])
@pytest.mark.parametrize("upload_first", [True, False])
def test_a_slow_rescue_by_upload_is_a_rescue(engine, backend, delay, upload_first):
    engine.start(backend)
    raw = engine.deliver(backend, "spam")
    engine.settle()
    halves = [lambda: backend.deliver(raw, at=engine.now), lambda: backend.delete(raw, "Junk")]
    for half in halves if upload_first else halves[::-1]:
        engine.now += MINUTE
        half()
        engine.settle()
        engine.settle(Depth.THOROUGH, after=delay)
    assert backend.where(raw) == ["INBOX"]
    assert engine.lessons(raw)[-1] == RESCUE and engine.tally == (1, 0, 1)


def test_a_rescue_that_is_half_done_when_junkd_starts(engine, backend):
    switch_off(engine, backend)
    raw = later(engine, backend, "spam", "Junk")
    backend.deliver(raw, at=engine.now)
    engine.settle()
    backend.delete(raw, "Junk")
    engine.settle(after=MINUTE)
    assert backend.where(raw) == ["INBOX"] and engine.lessons(raw) == [RESCUE]


@pytest.mark.parametrize("by_upload", [False, True])
def test_a_gap_in_junks_numbers_is_a_trace(engine, server, by_upload):
    switch_off(engine, server)
    rescued = later(engine, server, "spam", "Junk")
    if by_upload:
        server.deliver(rescued, at=engine.now)
        server.set_flags(rescued, "Junk", "T")
    else:
        server.move(rescued, "Junk", "INBOX")
    engine.settle(after=MINUTE)
    spam = later(engine, server, "spam")
    engine.settle()
    assert (server.where(rescued), server.where(spam)) == (["INBOX"], ["Junk"])


def test_a_date_out_of_order_singles_out_the_rescue(engine, server):
    switch_off(engine, server)
    rescued, before = later(engine, server, "spam", "Junk"), later(engine, server, "spam")
    server.move(rescued, "Junk", "INBOX")
    after = later(engine, server, "spam")
    engine.settle()
    assert [server.where(raw) for raw in (rescued, before, after)] == [
        ["INBOX"],
        ["Junk"],
        ["Junk"],
    ]


def test_a_date_out_of_order_is_a_trace_by_itself(engine, server):
    server.create("Quarantine")
    engine.start(server, account={"folders": {"ignore": ["Quarantine"]}})
    engine.stop()
    rescued, spam = later(engine, server, "spam", "Quarantine"), later(engine, server, "spam")
    server.move(rescued, "Quarantine", "INBOX")
    engine.settle()
    assert (server.where(rescued), server.where(spam)) == (["INBOX"], ["Junk"])


def test_a_gap_spares_only_the_mail_of_its_time(engine, server):
    switch_off(engine, server)
    early = later(engine, server, "spam")
    _, rescued, _ = (later(engine, server, "spam", "Junk") for _ in range(3))
    server.move(rescued, "Junk", "INBOX")
    late = later(engine, server, "spam")
    engine.settle()
    assert [server.where(raw) for raw in (early, rescued, late)] == [["Junk"], ["INBOX"], ["Junk"]]


def test_spam_that_went_from_junk_to_trash_spares_nothing(engine, server):
    switch_off(engine, server)
    server.move(later(engine, server, "spam", "Junk"), "Junk", "Trash")
    spam = later(engine, server, "spam")
    engine.settle()
    assert server.where(spam) == ["Junk"]


def test_a_gap_that_was_seen_before_a_restart_spares_nothing(engine, server):
    engine.start(server)
    server.delete(later(engine, server, "spam", "Junk"), "Junk")
    engine.settle()
    engine.stop()
    spam = later(engine, server, "spam")
    engine.settle()
    assert server.where(spam) == ["Junk"]
