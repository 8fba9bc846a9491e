import pytest
from sqlite_utils import Database

from junkd.daemon.base.durations import DAY
from junkd.daemon.policy.lessons import Cause, Label
from junkd.daemon.store import database, pruning
from junkd.daemon.store.messages import StoredMessage
from junkd.daemon.store.migrations import migrations
from junkd.daemon.store.store import Store
from junkd.models.evidence import Evidence


@pytest.fixture
def store(tmp_path):
    with Store.open(tmp_path) as store:
        yield store


def keep(store, name, day, label=None):
    store.messages.save(StoredMessage(name, "", "", day * DAY, False, b"text"), None, day * DAY)
    if label:
        store.examples.teach(name, label, Cause.LEARN, None, day * DAY)


def test_old_weak_examples_of_the_larger_class_go_first(store, monkeypatch):
    keep(store, "oldest verdict", 0, Label(False, Evidence.VERDICT))
    keep(store, "only junk", 1, Label(True, Evidence.FOUND))
    for day in range(2, 8):
        keep(store, f"kept {day}", day, Label(False, Evidence.KEPT))
    monkeypatch.setattr(pruning, "MAX_EXAMPLES", 4)
    pruning.evict_examples(store)
    held = [message.fingerprint for message, _ in store.examples.held()]
    assert held == ["oldest verdict", "only junk", "kept 6", "kept 7"]


def test_the_years_leave_only_examples_and_rescues(store):
    keep(store, "rescued", 0, Label(False, Evidence.VERDICT))
    keep(store, "judged", 0)
    pruning.prune(store, 29 * DAY)
    assert store.messages.has_extract("judged")
    pruning.prune(store, 400 * DAY)
    assert store.messages.get("judged") is None
    assert store.messages.has_extract("rescued") and store.examples.was_rescued("rescued")
    assert store.sql.execute("SELECT count(*) FROM lessons").fetchone() == (0,)
    assert store.examples.last_lesson() == 1


def test_a_weak_lesson_never_replaces_a_verdict():
    for junk in (True, False):
        verdict = Label(junk, Evidence.VERDICT)
        for evidence in set(Evidence) - {Evidence.VERDICT}:
            assert not Label(not junk, evidence).replaces(verdict)
            assert verdict.replaces(Label(not junk, evidence))


def test_what_is_mirrored_for_a_quick_start_agrees_with_its_source(store):
    applied = migrations.applied(Database(store.sql))
    assert tuple(done.name for done in applied) == database.MIGRATIONS
