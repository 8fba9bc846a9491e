"""What the user's moves teach, however the client makes them and whenever junkd looks."""

import pytest

from junkd.daemon.base.durations import DAY, HOUR
from junkd.daemon.engine.observer import Depth
from tests.support.engine import JUNK_VERDICT, RESCUE, as_synced, renumber


def by_move(engine, client, raw, source, target):
    client.move(raw, source, target)


def by_copy_and_mark(engine, client, raw, source, target):
    client.copy(raw, source, target)
    client.set_flags(raw, source, "T")


def by_copy_and_late_mark(engine, client, raw, source, target):
    client.copy(raw, source, target)
    engine.settle()
    engine.settle(after=HOUR)
    client.set_flags(raw, source, "T")


def by_upload(engine, client, raw, source, target):
    client.deliver(raw, target, at=engine.now)
    engine.settle()
    client.delete(raw, source)


def by_late_upload(engine, client, raw, source, target):
    client.delete(raw, source)
    engine.settle()
    engine.now += HOUR
    client.deliver(raw, target, at=engine.now)


def while_off(engine, client, raw, source, target):
    engine.stop()
    client.move(raw, source, target)
    engine.now += 20 * DAY


def across_a_weekend(engine, client, raw, source, target):
    client.copy(raw, source, target)
    engine.settle()
    engine.stop()
    client.delete(raw, source)
    engine.now += 2 * DAY


def while_renumbered(engine, client, raw, source, target):
    engine.stop()
    client.move(raw, source, target)
    renumber(client, source)
    renumber(client, target)


WAYS = (
    by_move,
    by_copy_and_mark,
    by_copy_and_late_mark,
    by_upload,
    by_late_upload,
    while_off,
    across_a_weekend,
    while_renumbered,
)


@pytest.mark.parametrize("way", WAYS)
def test_each_correction_is_one_lesson(engine, backend, way):
    engine.start(backend)
    missed, filed, archived = (engine.deliver(backend, kind) for kind in ("missed", "spam", "spam"))
    engine.settle()
    moves = [(missed, "INBOX", "Junk"), (filed, "Junk", "INBOX"), (archived, "Junk", "Archive")]
    for move in moves:
        engine.now += 60
        way(engine, backend, *move)
        engine.settle()
    engine.settle(Depth.THOROUGH, after=30 * DAY)

    assert [backend.where(raw) for raw, _, _ in moves] == [["Junk"], ["INBOX"], ["Archive"]]
    assert engine.lessons(missed) == [JUNK_VERDICT]
    for raw in (filed, archived):
        assert engine.lessons(raw) in ([RESCUE], [(True, "filed"), RESCUE])
    assert engine.tally == (2, 1, 2)


def test_a_move_into_or_out_of_junk_needs_no_full_look(engine, backend):
    engine.start(backend)
    missed, filed = engine.deliver(backend, "missed"), engine.deliver(backend, "spam")
    engine.settle(Depth.QUICK)
    backend.move(missed, "INBOX", "Junk")
    backend.move(filed, "Junk", "Archive")
    engine.settle(Depth.QUICK)
    assert (engine.label(missed), engine.label(filed)) == (JUNK_VERDICT, RESCUE)


def test_mail_from_before_the_first_scan_teaches_when_it_is_moved(engine, client):
    unread = engine.deliver(client, "missed", age=DAY)
    mistake = engine.deliver(client, "spam", "Junk", age=DAY)
    engine.start(client)
    client.move(unread, "INBOX", "Junk")
    client.move(mistake, "Junk", "INBOX")
    engine.settle()
    assert engine.lessons(unread) == [JUNK_VERDICT]
    assert engine.lessons(mistake) == [(True, "found"), RESCUE]
    assert client.where(mistake) == ["INBOX"]


def test_the_latest_verdict_wins_and_rescued_mail_is_never_filed_again(engine, client):
    engine.start(client)
    raw = engine.deliver(client, "spam")
    engine.settle()
    for source, target in [("Junk", "INBOX"), ("INBOX", "Junk"), ("Junk", "INBOX")]:
        client.move(raw, source, target)
        engine.settle()
    assert engine.lessons(raw) == [RESCUE, JUNK_VERDICT, RESCUE]

    client.delete(raw, "INBOX")
    engine.settle()
    engine.settle(after=2 * DAY)
    client.deliver(raw, at=engine.now)
    engine.settle()
    assert client.where(raw) == ["INBOX"]


def test_trash_and_vanishing_teach_nothing_but_a_way_through_trash_does(engine, client):
    client.create("Trash.Old")
    engine.start(client)
    good, deleted, binned, emptied, rescued = (
        engine.deliver(client, kind) for kind in ("good", "missed", "missed", "spam", "spam")
    )
    engine.settle()
    client.move(binned, "INBOX", "Junk")
    engine.settle()
    client.delete(deleted, "INBOX")
    client.delete(emptied, "Junk")
    for raw, source in ((good, "INBOX"), (binned, "Junk"), (rescued, "Junk")):
        client.move(raw, source, "Trash")
    engine.settle()
    client.move(rescued, "Trash", "Trash.Old")
    engine.settle(after=10 * DAY)
    assert [engine.label(raw) for raw in (good, deleted, emptied, rescued)] == [None] * 4
    assert engine.lessons(binned) == [JUNK_VERDICT]

    client.move(rescued, "Trash.Old", "INBOX")
    client.move(good, "Trash", "INBOX")
    engine.settle()
    assert (engine.label(rescued), engine.label(good)) == (RESCUE, None)
    assert client.where(rescued) == ["INBOX"]


def test_a_subfolder_of_junk_is_junk(engine, client):
    client.create("Junk.Old")
    engine.start(client)
    missed, filed = engine.deliver(client, "missed"), engine.deliver(client, "spam")
    engine.settle()
    client.move(missed, "INBOX", "Junk.Old")
    client.move(filed, "Junk", "Junk.Old")
    engine.settle()
    engine.settle(after=4 * DAY)
    assert (engine.label(missed), engine.label(filed)) == (JUNK_VERDICT, (True, "filed"))
    assert engine.tally == (1, 1, 0)


def test_a_copy_that_a_sync_tool_made_is_no_arrival(engine, client):
    engine.start(client)
    raw = engine.deliver(client, "spam")
    engine.settle()
    copy = client.deliver(as_synced(raw), at=engine.now + 60)
    engine.settle(after=60)
    engine.settle(after=HOUR)
    client.set_flags(raw, "Junk", "T")
    engine.settle()
    assert client.where(copy) == ["INBOX"]
    assert engine.lessons(raw) == [RESCUE]


def test_a_copy_that_was_deleted_earlier_does_not_steal_a_rescue(engine, client):
    engine.start(client)
    raw = engine.deliver(client, "spam")
    engine.settle()
    for folder in ("Archive", "INBOX"):
        client.copy(raw, "Junk", folder)
        engine.settle(after=60)
        client.delete(raw, folder)
        engine.settle()
    engine.now += HOUR
    by_copy_and_late_mark(engine, client, raw, "Junk", "INBOX")
    engine.settle()
    assert engine.lessons(raw) == [RESCUE]


def test_mail_with_one_message_id_or_none_is_told_apart(engine, client):
    engine.start(client)
    first = engine.write("missed")
    anonymous = b"From: invite@summit.test\n\n"
    pairs = [(first, first + b"More.\n"), (anonymous + b"One.\n", anonymous + b"Two.\n")]
    for kept, _ in pairs:
        client.deliver(kept, at=engine.now)
    engine.settle()
    for kept, other in pairs:
        client.delete(kept, "INBOX")
        client.deliver(other, "Junk", at=engine.now)
    engine.settle()
    assert engine.tally == (0, 0, 0)


def test_renumbering_and_renaming_teach_nothing_and_file_nothing(engine, backend):
    backend.create("Projects")
    old_spam = engine.deliver(backend, "spam")
    engine.deliver(backend, "good", "Projects", "S")
    engine.start(backend)
    filed = engine.deliver(backend, "spam")
    engine.settle()
    lessons = engine.store.examples.last_lesson()

    engine.stop()
    for folder in ("INBOX", "Junk", "Projects"):
        renumber(backend, folder)
    new_spam = engine.deliver(backend, "spam")
    engine.settle()
    backend.rename("Projects", "Junk.Projects")
    engine.settle()

    assert [backend.where(raw) for raw in (old_spam, new_spam)] == [["INBOX"], ["Junk"]]
    assert engine.store.examples.last_lesson() == lessons
    backend.move(filed, "Junk", "INBOX")
    engine.settle()
    assert engine.tally == (2, 0, 1)


def test_renaming_junk_and_making_a_new_one_rescues_nothing(engine, client):
    engine.start(client)
    filed = engine.deliver(client, "spam")
    engine.settle()
    engine.stop()
    client.rename("Junk", "Last year")
    if "Junk" not in client.folders():
        client.create("Junk")
    engine.settle()
    engine.settle(after=10 * DAY)
    assert engine.lessons(filed) == []
    assert engine.tally == (1, 0, 0)

    client.move(filed, "Last year", "INBOX")
    engine.settle()
    assert engine.tally == (1, 0, 1)


def test_a_deleted_original_that_went_unseen_does_not_hide_a_rescue(engine, backend):
    raw = engine.deliver(backend, "missed", "Archive")
    engine.start(backend)
    engine.now += 60
    by_copy_and_late_mark(engine, backend, raw, "Archive", "INBOX")
    engine.settle()
    backend.move(raw, "INBOX", "Junk")
    engine.settle(after=60)
    backend.delete(raw, "Junk")
    engine.settle(after=60)
    engine.settle(Depth.THOROUGH, after=60)
    backend.deliver(as_synced(raw), "Archive", "", engine.now)
    engine.settle(after=60)
    assert engine.lessons(raw)[-2:] == [JUNK_VERDICT, RESCUE]
