import io
from dataclasses import replace

import pytest

from junkd.models.evidence import Evidence
from junkd.models.filter import Example, Settings, SpamFilter, spam_filter, tune
from tests.models.synthetic_mail import Language, files


def saved(model):
    file = io.BytesIO()
    model.save(file)
    return file.getvalue()


def copy_of(model):
    return SpamFilter.load(io.BytesIO(saved(model)))


def scores(model, examples):
    return [model.score(example.mail) for example in examples]


# Bayes is exact. The SVM stops within its tolerance of the optimum.
@pytest.mark.parametrize(("members", "slack"), [(("bayes",), 1e-9), (("svm", "bayes"), 0.15)])
def test_the_opposite_lesson_replaces_the_first(language, members, slack):
    direct = SpamFilter.build(language.examples(80).copy, Settings(members=members))
    mistaken = copy_of(direct)
    lesson = language.example(False, Evidence.VERDICT)
    direct.learn(lesson)
    mistaken.learn(replace(lesson, junk=True))
    mistaken.learn(lesson)
    later = [lesson, *language.examples(10)]
    assert scores(mistaken, later) == pytest.approx(scores(direct, later), abs=slack)


def test_unlearning_takes_a_lesson_back(language):
    model = SpamFilter.build(language.examples(80).copy, Settings(members=("bayes",)))
    lesson = language.example(False, Evidence.VERDICT)
    before = scores(model, [lesson])
    model.learn(replace(lesson, junk=True))
    assert model.score(lesson.mail) > before[0]
    model.unlearn(lesson.key, lesson.mail)
    assert scores(model, [lesson]) == pytest.approx(before)


def test_every_founding_example_can_be_unlearned(language):
    examples = language.examples(30)
    model = SpamFilter.build(examples.copy)
    for example in examples:
        model.unlearn(example.key, example.mail)
    assert not model.ready
    assert model.held_out_scores() == {}
    assert model.support_vectors == 0


def test_a_rescue_does_not_cover_a_forger(trained, language):
    rescued = language.mail(False, sender="friend@example.com")
    trained.learn(Example("rescued", rescued, False, Evidence.VERDICT))
    failed = ["Authentication-Results: mx.example.net; dmarc=fail"]
    pitch = language.text(True, 80, leaning=0.5)
    forged = language.mail(True, body=pitch, sender="friend@example.com", headers=failed)
    assert files(trained, forged)


def test_a_rescue_does_not_cover_an_address_that_also_sends_junk(trained, language):
    def posted(junk):
        body = language.text(junk, 80, leaning=0.5)
        return language.mail(junk, body=body, sender="list@example.com")

    trained.learn(Example("moved", posted(True), True, Evidence.VERDICT))
    trained.learn(Example("rescued", posted(False), False, Evidence.VERDICT))
    assert files(trained, posted(True))


def test_junk_found_among_good_mail_is_not_believed(language):
    strays = [replace(language.example(True), junk=False) for _ in range(6)]
    model = SpamFilter.build((language.examples(200) + strays).copy)
    assert sum(model.score(stray.mail) > 0 for stray in strays) >= 5


def test_growth_calls_for_a_rebuild(trained, language):
    for example in language.examples(30):
        assert not trained.needs_rebuild
        trained.learn(example)
    assert trained.needs_rebuild


def test_the_first_junk_puts_no_good_mail_at_risk_before_the_rebuild(language):
    model = SpamFilter.build([language.example(False) for _ in range(60)].copy)
    good = [language.example(False) for _ in range(20)]
    for _ in range(8):
        model.learn(language.example(True, Evidence.VERDICT))
        assert model.needs_rebuild
        assert max(scores(model, good)) < model.threshold() - 2


def test_a_verdict_teaches_before_the_rebuild(language):
    model = SpamFilter.build([language.example(False) for _ in range(60)].copy)
    pitch = language.text(True, 80)
    first, again = (language.mail(True, body=pitch, sender="a@pills.example") for _ in range(2))
    before = model.score(again)
    model.learn(Example("first", first, True, Evidence.VERDICT))
    assert model.score(again) > max(before + 3, model.threshold())


def test_a_loaded_filter_judges_and_learns_like_the_saved_one(trained, language):
    trained.learn(language.example(True, Evidence.VERDICT))
    trained.unlearn("m1", Language().example(False).mail)
    loaded, later = copy_of(trained), language.examples(10)
    assert loaded.threshold() == trained.threshold()
    assert scores(loaded, later) == pytest.approx(scores(trained, later), abs=1e-3)
    for model in (loaded, trained):
        model.learn(later[0])
    assert scores(loaded, later) == pytest.approx(scores(trained, later), abs=0.15)


def test_an_empty_filter_can_be_saved(language):
    later = language.examples(2)
    assert scores(copy_of(SpamFilter()), later) == scores(SpamFilter(), later)


def test_a_damaged_or_outdated_model_is_refused(trained, monkeypatch):
    data = saved(trained)
    for damaged in (b"", data[: len(data) // 2], data[:5_000] + b"damage" + data[5_006:]):
        with pytest.raises(ValueError, match="not a usable model"):
            SpamFilter.load(io.BytesIO(damaged))
    monkeypatch.setattr(spam_filter, "FEATURE_VERSION", spam_filter.FEATURE_VERSION + 1)
    with pytest.raises(ValueError, match="feature version"):
        SpamFilter.load(io.BytesIO(data))


def test_tuning_needs_enough_examples(language):
    tuning = tune(language.examples(10).copy, Settings())
    assert (tuning.rows, tuning.adopted) == ([], Settings())


def test_tuning_leaves_a_bad_setting_for_a_better_one():
    bad = Settings(kernel="gaussian", gamma=200.0, members=("svm",))
    tuning = tune(Language().examples(80).copy, bad)
    adopted = next(row for row in tuning.rows if row.settings == tuning.adopted)
    assert tuning.rows[0].settings == bad
    assert adopted.ranking_error < tuning.rows[0].ranking_error
    assert {row.settings.kernel for row in tuning.rows} == {"linear", "polynomial", "gaussian"}


def test_a_held_out_score_knows_nothing_of_its_own_lesson(trained, language):
    slip = replace(language.example(True, Evidence.VERDICT), junk=False)
    trained.learn(slip)
    assert trained.held_out_score(slip.key) > max(trained.score(slip.mail), 0)
    assert trained.held_out_scores()[slip.key] == pytest.approx(trained.held_out_score(slip.key))
    trained.unlearn(slip.key, slip.mail)
    assert trained.held_out_score(slip.key) is None
    assert len(trained.held_out_scores()) == 120
