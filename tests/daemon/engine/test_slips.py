"""Ambiguous acts: the mail stays where the user put it, and the model stays as it was."""

import pytest

from junkd.daemon.base.durations import DAY
from junkd.daemon.engine import collapse
from junkd.daemon.policy.standing import rules_from_moves
from junkd.daemon.store import overview
from tests.support.commands import with_header
from tests.support.engine import RESCUE, fingerprint
from tests.support.junkd import fill


def trained_as(engine, raws):
    labels = [engine.store.examples.label(fingerprint(raw)) for raw in raws]
    return {label and label.junk for label in labels}


def move(engine, maildir, raws, source, target):
    for raw in raws:
        maildir.move(raw, source, target)
    engine.settle()


@pytest.fixture
def spam(engine, maildir):
    maildir.create("Old")
    found = [engine.deliver(maildir, "spam", "Junk") for _ in range(25)]
    engine.start(maildir)
    return found


@pytest.mark.parametrize(("count", "folder"), [(1, "Archive"), (10, "Old"), (25, "INBOX")])
def test_sure_spam_that_leaves_junk_is_tidying(engine, maildir, spam, count, folder):
    move(engine, maildir, spam[:count], "Junk", folder)
    for raw in spam[:count]:
        maildir.set_flags(raw, folder, "S")
    engine.settle()
    engine.settle(after=10 * DAY)
    assert len(maildir.messages(folder)) == len(engine.store.verdicts.withheld_since(0)) == count
    assert trained_as(engine, spam) == {True}
    assert bool(rules_from_moves(engine.store.verdicts)) == (folder == "INBOX"), (
        "they may be true rescues"
    )


def test_a_run_of_rescues_to_the_inbox_is_believed(engine, maildir, spam):
    for start in range(0, 9, 3):
        move(engine, maildir, spam[start : start + 3], "Junk", "INBOX")
    assert trained_as(engine, spam[:9]) == {False}


def test_of_a_heap_of_sure_spam_in_the_inbox_the_model_learns_three(engine, maildir, spam):
    heap = spam[:10]
    move(engine, maildir, heap, "Junk", "INBOX")
    assert all(maildir.where(raw) == ["INBOX"] for raw in heap)
    assert sum(trained_as(engine, [raw]) == {False} for raw in heap) == 3
    shielded = {rule.name for rule in rules_from_moves(engine.store.verdicts) if rule.allow}
    assert shielded == {engine.store.messages.get(fingerprint(raw)).sender for raw in heap}


def test_good_mail_is_rescued_even_among_tidied_spam(engine, maildir, spam):
    good = engine.deliver(maildir, "good", "Junk")
    engine.settle()
    move(engine, maildir, [good, *spam], "Junk", "Archive")
    assert trained_as(engine, [good]) == {False}


def test_tidied_mail_is_rescued_by_a_move_to_the_inbox_or_an_answer(engine, maildir, spam):
    move(engine, maildir, spam[:2], "Junk", "Archive")
    assert trained_as(engine, spam[:2]) == {True}
    maildir.set_flags(spam[1], "Archive", "RS")
    move(engine, maildir, spam[:1], "Archive", "INBOX")
    assert trained_as(engine, spam[:2]) == {False}


def test_a_sender_who_is_taken_out_of_junk_twice_is_believed(engine, maildir, spam):
    sent = [with_header(engine.write("spam"), "From", "offers@pills.test") for _ in range(3)]
    for raw in sent[:2]:
        maildir.deliver(raw, at=engine.now)
        engine.settle()
        move(engine, maildir, [raw], "Junk", "Old")
    maildir.deliver(sent[2], at=engine.now)
    engine.settle()
    assert maildir.where(sent[2]) == ["INBOX"]


@pytest.mark.parametrize(("flags", "taught"), [("", None), ("S", False)])
def test_spam_that_is_archived_unread_is_not_good(engine, maildir, flags, taught):
    engine.start(maildir, account={"action": "watch"})
    missed, good = (engine.deliver(maildir, kind, flags=flags) for kind in ("spam", "good"))
    engine.settle()
    move(engine, maildir, [missed, good], "INBOX", "Archive")
    assert (trained_as(engine, [missed]), trained_as(engine, [good])) == ({taught}, {False})


def test_a_clear_out_leaves_good_mail_good(engine, maildir):
    good = [engine.deliver(maildir, "good", flags="S") for _ in range(113)]
    engine.start(maildir)
    move(engine, maildir, good, "INBOX", "Junk")
    engine.settle(after=10 * DAY)
    assert len(maildir.messages("Junk")) == 113
    assert trained_as(engine, good) == {False}


def test_junking_a_heap_of_old_spam_teaches(engine, maildir):
    old = [engine.deliver(maildir, kind, flags="S") for kind in ("spam", "missed") * 30]
    engine.start(maildir)
    move(engine, maildir, old, "INBOX", "Junk")
    assert trained_as(engine, old) == {True}


@pytest.mark.parametrize("role", ["junk", "trash"])
def test_naming_a_folder_withdraws_what_moves_into_it_taught(engine, maildir, role):
    maildir.create("Away")
    hard, emptied = (engine.deliver(maildir, "missed", "Junk") for _ in range(2))
    engine.start(maildir)
    archived = engine.deliver(maildir, "missed", flags="S")
    rescued = engine.deliver(maildir, "spam")
    engine.settle()
    for raw in (hard, emptied):
        move(engine, maildir, [raw], "Junk", "Away")
    move(engine, maildir, [rescued], "Junk", "INBOX")
    move(engine, maildir, [archived, rescued], "INBOX", "Away")
    maildir.delete(emptied, "Away")
    engine.settle()
    assert trained_as(engine, [hard, emptied, archived]) == {False}

    engine.start(maildir, account={"folders": {role: [role.title(), "Away"]}})
    assert trained_as(engine, [hard, emptied]) == {True}
    assert not engine.store.examples.was_rescued(fingerprint(hard))
    assert trained_as(engine, [archived]) == {True if role == "junk" else None}
    assert engine.label(rescued) == RESCUE


def test_it_notices_that_it_misses_what_it_used_to_file(engine, maildir):
    engine.start(maildir, brakes=False)
    for _ in range(20):
        engine.deliver(maildir, "spam")
    for number in range(15):
        missed = engine.deliver(maildir, "missed")
        engine.settle()
        assert number > 8 or collapse.describe(engine.store) is None
        move(engine, maildir, [missed], "INBOX", "Junk")
    assert "0 of the last 15" in collapse.describe(engine.store)
    for _ in range(5):
        engine.deliver(maildir, "spam")
    engine.settle()
    assert collapse.describe(engine.store) is None


def test_it_notices_at_once_when_lessons_make_filing_collapse(junkd, maildir, writer, tmp_path):
    fill(maildir, writer, good=40, junk=25)
    junkd.configure(maildir)
    junkd.catch_up()
    (tmp_path / "spam").mkdir()
    for number in range(80):
        (tmp_path / f"spam/{number}").write_bytes(writer.spam())
    for label, deaf in (("--not-junk", True), ("--junk", False)):
        junkd("learn", label, tmp_path / "spam")
        assert ("collapsed" in junkd("status").out) == deaf


@pytest.mark.parametrize(("count", "folder"), [(25, "INBOX"), (1, "Old")])
def test_moving_mail_back_takes_back_a_slip_into_junk(engine, maildir, count, folder):
    """The model has learned the slip by then, so the mail looks like spam to it."""
    maildir.create("Old")
    slipped = [engine.deliver(maildir, "spam", folder, "S", stranger=True) for _ in range(count)]
    engine.start(maildir)
    move(engine, maildir, slipped, folder, "Junk")
    assert trained_as(engine, slipped) == {True}
    move(engine, maildir, slipped, "Junk", folder)
    assert trained_as(engine, slipped) == {False}


def test_a_junked_message_stays_junk_when_its_tidying_is_withdrawn(engine, maildir):
    maildir.create("Away")
    raw = engine.deliver(maildir, "spam", flags="S")
    engine.start(maildir)
    move(engine, maildir, [raw], "INBOX", "Junk")
    move(engine, maildir, [raw], "Junk", "Away")
    assert trained_as(engine, [raw]) == {True}
    engine.start(maildir, account={"folders": {"trash": ["Trash", "Away"]}})
    assert engine.store.examples.user_said_junk(fingerprint(raw)) is True


def test_tidying_is_known_for_that_while_the_model_is_being_rebuilt(junkd, maildir, writer):
    """As at the first start after an upgrade."""
    fill(maildir, writer, good=40, junk=30)
    junkd.configure(maildir)
    junkd.catch_up()
    (junkd.state_dir / "model").unlink()
    for raw in maildir.messages("Junk")[:10]:
        maildir.move(raw, "Junk", "Archive")
    junkd.catch_up()
    status = junkd.status()
    assert (status["moves"]["not_junk"], status["learned"]) == (10, {"junk": 30, "not_junk": 40})
    assert junkd("lessons", "--json").out.count('"tidying"') == 10


def test_an_answer_rescues_what_came_to_the_inbox_in_a_heap(engine, maildir, spam):
    move(engine, maildir, spam, "Junk", "INBOX")
    maildir.set_flags(spam[0], "INBOX", "RS")
    engine.settle()
    assert (trained_as(engine, spam[:1]), trained_as(engine, spam[1:])) == ({False}, {True})


def test_the_work_of_finding_undone_drags_grows_with_their_size_alone(engine, maildir):
    engine.start(maildir, brakes=False)

    def database_steps_after_a_drag_of(count):
        good = [engine.deliver(maildir, "good", flags="S") for _ in range(count)]
        for _ in range(count):
            engine.deliver(maildir, "spam")
        engine.settle()
        move(engine, maildir, good, "INBOX", "Junk")
        meanwhile = engine.deliver(maildir, "spam")
        engine.settle()
        move(engine, maildir, good, "Junk", "INBOX")
        steps = []
        engine.store.sql.set_progress_handler(lambda: steps.append(1), 1)
        found = overview.filed_during_undone_drags(engine.store.sql)
        engine.store.sql.set_progress_handler(None, 1)
        assert engine.store.copies.of_message("home", fingerprint(meanwhile))[0].id in found
        return len(steps)

    small = database_steps_after_a_drag_of(8)
    assert database_steps_after_a_drag_of(32) < 7 * small  # five times the mail in all
