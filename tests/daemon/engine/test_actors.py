"""Who did it: the user, their client's filter, or a sorting rule. Only the user gives verdicts.

In the flags, "a" is the keyword Junk and "b" is NonJunk.
"""

import pytest

from junkd.daemon.app.synthetic_mail import SEMINARS
from junkd.daemon.base.durations import DAY, HOUR
from junkd.daemon.engine.observer import Depth
from junkd.daemon.policy.lessons import FOLLOW_SECONDS
from junkd.daemon.policy.standing import rules_from_moves
from junkd.daemon.store.overview import spam_in_unwatched
from tests.support.engine import JUNK_VERDICT, RESCUE, open_client


@pytest.fixture(params=["maildir", "move"])
def client(request, dovecots, tmp_path):
    with open_client(request.param, dovecots, tmp_path) as client:
        client.create("Lists")
        client.hold_keywords()
        yield client


def arrived(engine, client, kind, folder="INBOX", flags=""):
    raw = engine.deliver(client, kind, folder, flags)
    engine.settle()
    return raw


def mark(engine, client, raw, *steps, after=0):
    """junkd looks after each step, and then has the time to finish a move."""
    for flags in steps:
        client.set_flags(raw, *client.where(raw), flags)
        engine.settle(after=after)
    engine.settle(after=FOLLOW_SECONDS)


def rules(engine):
    return rules_from_moves(engine.store.verdicts)


@pytest.mark.parametrize("junkd_is_first", [False, True])
def test_a_filters_not_junk_neither_shields_nor_teaches(engine, client, junkd_is_first):
    engine.start(client)
    spam = arrived(engine, client, "spam", flags="" if junkd_is_first else "b")
    missed = arrived(engine, client, "missed", flags="" if junkd_is_first else "b")
    for raw in (spam, missed):
        mark(engine, client, raw, "b")
    engine.settle(after=10 * DAY)
    assert (client.where(spam), engine.label(spam)) == (["Junk"], (True, "filed"))
    assert engine.lessons(missed) == []


@pytest.mark.parametrize("junkd_is_first", [False, True])
def test_in_flag_mode_it_allows_nobody(engine, client, junkd_is_first):
    engine.start(client, account={"action": "flag"})
    spam = arrived(engine, client, "spam", flags="" if junkd_is_first else "b")
    assert engine.store.filings.undoable() and "b" not in client.flags(spam, "INBOX")
    mark(engine, client, spam, "ab")
    assert client.flags(spam, "INBOX") == "a"
    assert engine.lessons(spam) == [] and rules(engine) == []


@pytest.mark.parametrize("steps", [["b"], ["ab", "b"], ["b", "ab"], ["b", "b"]])
@pytest.mark.parametrize(("others", "seconds"), [(0, 4), (30, 15)])
def test_a_filter_that_crosses_the_flag_is_no_rescue(engine, client, steps, others, seconds):
    engine.start(client, account={"action": "flag"})
    for _ in range(others):
        engine.deliver(client, "good")
    spam = arrived(engine, client, "spam")
    mark(engine, client, spam, *steps, after=seconds)
    assert client.flags(spam, "INBOX") == "a"
    assert engine.lessons(spam) == [] and rules(engine) == []


@pytest.mark.parametrize(("seconds", "lessons"), [(4, []), (15, [JUNK_VERDICT])])
def test_a_filters_move_that_crosses_the_flag_is_no_verdict(engine, client, seconds, lessons):
    engine.start(client, account={"action": "flag"})
    spam = arrived(engine, client, "spam")
    client.move(spam, "INBOX", "Junk")
    engine.settle(after=seconds)
    assert engine.lessons(spam) == lessons and engine.tally[1] == len(lessons)


@pytest.mark.parametrize("first", ["", "a"])
def test_a_filter_that_crosses_another_is_no_rescue(engine, client, first):
    engine.start(client)
    raw = arrived(engine, client, "missed", flags=first)
    mark(engine, client, raw, "a", "ab", "b", after=1)
    assert engine.lessons(raw) == [] and rules(engine) == []


@pytest.mark.parametrize(
    ("steps", "seconds"), [(["b"], 15), (["ab", "b"], 15), (["Sa", "Sb"], 1), ([""], 1)]
)
def test_a_person_rescues_flagged_mail_later_or_after_opening_it(engine, client, steps, seconds):
    engine.start(client, account={"action": "flag"})
    spam = arrived(engine, client, "spam")
    mark(engine, client, spam, *steps, after=seconds)
    assert engine.lessons(spam) == [RESCUE] and "a" not in client.flags(spam, "INBOX")


@pytest.mark.parametrize("steps", [["Sa"], ["S", "Sa"], ["a", "Sa"], ["b", "ab", "a", "Sa"]])
def test_the_spam_button_is_a_verdict_and_junkd_finishes_the_move(engine, client, steps):
    engine.start(client)
    raw = arrived(engine, client, "missed")
    mark(engine, client, raw, *steps)
    assert client.where(raw) == ["Junk"] and client.flags(raw, "Junk") == "Sa"
    assert engine.lessons(raw) == [JUNK_VERDICT] and engine.tally == (0, 1, 0)
    assert engine.store.filings.undoable() == []


def test_the_spam_button_replaces_an_earlier_good(engine, client):
    raw = engine.deliver(client, "missed", "Archive", "S")
    engine.start(client)
    mark(engine, client, raw, "Sa")
    assert engine.lessons(raw) == [(False, "found"), JUNK_VERDICT]
    assert client.where(raw) == ["Junk"]


def test_a_client_that_moves_after_marking_has_the_time_and_counts_once(engine, client):
    engine.start(client)
    raw = arrived(engine, client, "missed")
    client.set_flags(raw, "INBOX", "Sa")
    assert engine.settle().again_in and client.where(raw) == ["INBOX"]
    client.move(raw, "INBOX", "Junk")
    engine.settle(after=HOUR)
    assert client.where(raw) == ["Junk"]
    assert engine.lessons(raw) == [JUNK_VERDICT] and engine.tally == (0, 1, 0)


@pytest.mark.parametrize("way", ["trash", "mark", "expunge"])
def test_marking_and_deleting_is_a_verdict(engine, client, way):
    engine.start(client)
    raw = arrived(engine, client, "missed")
    client.set_flags(raw, "INBOX", "STa" if way == "mark" else "Sa")
    if way == "trash":
        client.move(raw, "INBOX", "Trash")
    elif way == "expunge":
        engine.settle()
        client.delete(raw, "INBOX")
    engine.settle()
    engine.settle(after=HOUR)
    assert engine.lessons(raw) == [JUNK_VERDICT]
    assert client.where(raw) == ["Trash"] * (way == "trash")


@pytest.mark.parametrize("steps", [["S", "Sb"], ["S", "b"], ["a", "ab", "b"], ["F"], ["RS"]])
def test_not_spam_an_answer_or_a_flag_in_junk_is_a_rescue(engine, client, steps):
    engine.start(client)
    raw = arrived(engine, client, "spam")
    mark(engine, client, raw, *steps)
    engine.settle(after=10 * DAY)
    assert client.where(raw) == ["INBOX"]
    assert engine.lessons(raw) == [RESCUE] and engine.tally == (1, 0, 1)


def test_answered_mail_that_lies_in_junk_at_the_first_run_is_no_example(engine, client):
    raw = engine.deliver(client, "spam", "Junk", "RS")
    engine.start(client)
    assert engine.lessons(raw) == [] and client.where(raw) == ["Junk"]


@pytest.mark.parametrize("how", ["mark", "move"])
def test_undoing_a_spam_press_leaves_no_rule(engine, client, how):
    engine.start(client)
    raw = arrived(engine, client, "missed")
    mark(engine, client, raw, "Sa")
    if how == "move":
        client.move(raw, "Junk", "INBOX")
    mark(engine, client, raw, "Sa" if how == "move" else "b")
    assert client.where(raw) == ["INBOX"] and engine.label(raw) == RESCUE
    assert rules(engine) == []


@pytest.mark.parametrize("action", ["watch", "flag"])
def test_an_account_that_does_not_move_only_learns_from_the_button(engine, client, action):
    engine.start(client, account={"action": action})
    raw = arrived(engine, client, "missed")
    mark(engine, client, raw, "Sa")
    assert client.where(raw) == ["INBOX"] and engine.lessons(raw) == [JUNK_VERDICT]


def test_reading_what_a_filter_has_marked_is_no_verdict(engine, client):
    engine.start(client)
    raw = arrived(engine, client, "good")
    mark(engine, client, raw, "a", "Sa", after=20)
    engine.stop()
    engine.now += HOUR
    while_off = arrived(engine, client, "good", flags="Sa")
    engine.settle(after=10 * DAY)
    assert client.where(raw) == client.where(while_off) == ["INBOX"]
    assert engine.lessons(raw) == engine.lessons(while_off) == []


@pytest.mark.parametrize(("folder", "seconds"), [("INBOX", HOUR), ("Lists", 30)])
@pytest.mark.parametrize("deleted", [False, True])
@pytest.mark.parametrize(
    ("filtering", "kind", "before", "pressed"),
    [
        (True, "good", "", False),
        (False, "good", "", True),
        (True, "good", "b", True),
        (True, "good", "S", True),
        (True, "missed", "", True),
    ],
)
def test_a_mark_and_a_reading_between_two_looks_condemn_no_good_mail(
    engine, client, folder, seconds, deleted, filtering, kind, before, pressed
):
    engine.start(client)
    arrived(engine, client, "good", flags="b" * filtering)
    raw = arrived(engine, client, kind, folder, before)
    client.set_flags(raw, folder, "Sa")
    if deleted:
        client.move(raw, folder, "Trash")
    engine.settle(after=seconds)
    engine.settle(after=10 * DAY)
    assert engine.lessons(raw) == [JUNK_VERDICT] * pressed
    assert client.where(raw) == ["Trash" if deleted else "Junk" if pressed else folder]


def test_no_filter_marks_mail_that_the_user_has_archived(engine, client):
    engine.start(client)
    arrived(engine, client, "good", flags="b")
    raw = arrived(engine, client, "good")
    client.move(raw, "INBOX", "Archive")
    engine.settle()
    mark(engine, client, raw, "Sa", after=HOUR)
    assert client.where(raw) == ["Junk"] and engine.label(raw) == JUNK_VERDICT


def test_a_press_that_junkd_sees_at_once_counts_for_good_mail_too(engine, client):
    engine.start(client)
    arrived(engine, client, "good", flags="b")
    raw = arrived(engine, client, "good")
    mark(engine, client, raw, "Sa", after=30)
    assert client.where(raw) == ["Junk"] and engine.lessons(raw) == [JUNK_VERDICT]


@pytest.mark.parametrize(
    ("folder", "filtering", "pressed"),
    [("INBOX", True, True), ("Lists", False, True), ("Lists", True, False)],
)
def test_mail_that_comes_marked_and_read_is_a_press_unless_a_filter_had_the_time(
    engine, client, folder, filtering, pressed
):
    engine.start(client)
    arrived(engine, client, "good", flags="b" * filtering)
    raw = arrived(engine, client, "good", folder, "Sa")
    engine.settle(after=10 * DAY)
    assert engine.lessons(raw) == [JUNK_VERDICT] * pressed
    assert client.where(raw) == ["Junk" if pressed else folder]


@pytest.mark.parametrize("folder", ["INBOX", "Lists"])
@pytest.mark.parametrize("undone", ["S", "Sb"])
def test_taking_the_spam_mark_off_takes_the_press_back(engine, client, folder, undone):
    engine.start(client)
    raw = arrived(engine, client, "good", folder, "S")
    client.set_flags(raw, folder, "Sa")
    engine.settle()
    client.set_flags(raw, folder, undone)
    engine.settle(Depth.QUICK, after=FOLLOW_SECONDS)
    engine.settle(after=HOUR)
    assert client.where(raw) == [folder] and engine.label(raw) == RESCUE


@pytest.mark.parametrize(("steps", "lessons"), [(["a", "Sa"], []), (["Sa"], [JUNK_VERDICT])])
def test_a_spam_mark_that_is_lost_later_rescues_nothing(engine, client, steps, lessons):
    engine.start(client, account={"action": "watch"})
    raw = arrived(engine, client, "missed")
    mark(engine, client, raw, *steps, "S", after=20)
    assert engine.lessons(raw) == lessons and rules(engine) == []


@pytest.mark.parametrize("sees_the_mark", [False, True])
def test_a_filters_move_is_an_opinion_like_the_providers(engine, client, sees_the_mark):
    engine.start(client)
    good = arrived(engine, client, "good")
    engine.shared.model.score = lambda mail: 2.0 if mail.extract.sender in SEMINARS.senders else -9
    missed = arrived(engine, client, "missed")
    for raw in (missed, good):
        client.set_flags(raw, "INBOX", "a")
        if sees_the_mark:
            engine.settle()
        client.move(raw, "INBOX", "Junk")
    engine.settle()
    engine.settle(after=10 * DAY)
    assert [engine.label(raw) for raw in (missed, good)] == [(True, "provider"), None]
    assert engine.tally == (0, 0, 0)


@pytest.mark.parametrize("marks", ["", "b", "a"])
def test_an_unread_swipe_is_the_users(engine, client, marks):
    engine.start(client)
    raw = arrived(engine, client, "missed", flags=marks)
    engine.settle(after=HOUR)
    client.move(raw, "INBOX", "Junk")
    engine.settle()
    assert engine.lessons(raw) == [JUNK_VERDICT]


@pytest.mark.parametrize("watch", [["INBOX"], ["*"], ["INBOX", "li*"]])
@pytest.mark.parametrize("rule", ["server", "client"])
def test_sorted_mail_is_judged_and_a_rules_move_is_no_praise(engine, client, rule, watch):
    engine.start(client, account={"folders": {"watch": watch}})
    folder = "Lists" if rule == "server" else "INBOX"
    engine.shared.model.usable = lambda store: False  # it sees them, and the client is faster
    spam, missed = (
        arrived(engine, client, "spam", folder),
        arrived(engine, client, "missed", folder),
    )
    for raw in (spam, missed) if rule == "client" else ():
        client.move(raw, "INBOX", "Lists")
    del engine.shared.model.usable
    engine.settle()
    assert engine.lessons(missed) == []
    if watch != ["INBOX"]:
        assert client.where(spam) == ["Junk"]
        return
    assert spam_in_unwatched(engine.store.sql, 0) == [("home", "Lists", 1)]
    mark(engine, client, spam, "S")
    engine.settle(after=10 * DAY)
    assert client.where(spam) == ["Lists"] and engine.lessons(spam) == []


@pytest.mark.parametrize("rule", ["server", "client"])
@pytest.mark.parametrize(("score", "lessons"), [(3.0, []), (-3.0, [(False, "kept")])])
def test_reading_a_sorted_folder_praises_nothing_doubtful(engine, client, rule, score, lessons):
    engine.start(client)
    engine.shared.model.score = lambda mail: score
    raw = arrived(engine, client, "missed", "Lists" if rule == "server" else "INBOX")
    if rule == "client":
        client.move(raw, "INBOX", "Lists")
        engine.settle()
    mark(engine, client, raw, "S")
    engine.settle(after=10 * DAY)
    assert engine.lessons(raw) == lessons


@pytest.mark.parametrize(("folder", "flags"), [("INBOX", "F"), ("Lists", "F"), ("Archive", "S")])
@pytest.mark.parametrize("score", [9.0, 3.0, -3.0])
def test_a_rules_flag_or_archiving_praises_nothing_doubtful(engine, client, folder, flags, score):
    engine.start(client)
    engine.shared.model.score = lambda mail: score
    raw = arrived(engine, client, "missed", folder, flags)
    engine.settle(after=10 * DAY)
    assert engine.lessons(raw) == [(False, "handled")] * (score < 0)
    assert folder != "Archive" or spam_in_unwatched(engine.store.sql, 0) == []
    assert client.where(raw) == [folder]


@pytest.mark.parametrize("flags", ["RS", "FS"])
def test_what_the_user_handled_before_junkd_saw_it_teaches(engine, client, flags):
    engine.start(client)
    raw = arrived(engine, client, "spam", flags=flags)
    assert engine.lessons(raw) == [(False, "handled")]
