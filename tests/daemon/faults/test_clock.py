from dataclasses import replace
from types import SimpleNamespace

import pytest

from junkd.daemon.base import system
from junkd.daemon.base.durations import DAY, HOUR, MINUTE


@pytest.fixture
def machine(engine, monkeypatch):
    """The engine runs on the real Clock, over a system clock and an uptime that the test sets."""
    machine = SimpleNamespace(error=0, booted_at=engine.now)
    monkeypatch.setattr(system, "time", SimpleNamespace(time=lambda: engine.now + machine.error))
    monkeypatch.setattr(system, "_uptime", lambda: engine.now - machine.booted_at)
    engine.shared = replace(engine.shared, clock=system.Clock())
    return machine


@pytest.mark.parametrize("error", [400 * DAY, -400 * DAY])
def test_a_passing_jump_settles_nothing_and_stops_nothing(engine, imap, machine, error):
    engine.start(imap)
    first = engine.deliver(imap, "spam")
    engine.settle()
    machine.error = error
    engine.settle(after=MINUTE)
    second = engine.deliver(imap, "spam")
    engine.settle(after=MINUTE)
    machine.error = 0
    engine.settle(after=MINUTE)
    assert imap.messages("Junk") == [first, second]
    assert engine.label(first) is None


def test_a_suspend_is_time_that_has_passed(engine, imap, machine):
    engine.start(imap)
    before = engine.deliver(imap, "spam")
    engine.settle()
    engine.now += DAY
    during = engine.deliver(imap, "spam")
    engine.settle(after=3 * DAY)
    assert imap.messages("Junk") == [before, during]
    assert (engine.label(before), engine.label(during)) == ((True, "filed"), None)


@pytest.mark.parametrize("error", [3 * HOUR, 400 * DAY, -400 * DAY])
def test_a_clock_that_disagrees_with_the_servers_for_good(engine, imap, machine, error):
    engine.start(imap)
    engine.deliver(imap, "good")
    engine.settle()
    machine.error = error
    for _ in range(2):
        engine.settle(after=2 * HOUR)
        engine.deliver(imap, "good")
        engine.settle()
    spam, old = engine.deliver(imap, "spam"), engine.deliver(imap, "spam", age=DAY)
    engine.settle()
    engine.settle(after=MINUTE)
    assert imap.where(spam) == ["Junk"]
    assert imap.where(old) == ["INBOX"] or error < 0
