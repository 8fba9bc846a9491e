from dataclasses import replace

import pytest

from junkd.models.evidence import Evidence
from junkd.models.filter import Example, Settings, SpamFilter
from junkd.models.filter.members import witnesses
from tests.models.synthetic_mail import SCRIPTS, Language, files, mail

ALONE = Settings(members=("witnesses",))


def story(seed, words=50):
    """A text that has no word in common with any other."""
    return Language(seed=seed).text(False, words, leaning=0)


def stranger(text, number=0):
    return mail(text, subject="", sender=f"post@firm{number}.example")


def junked(texts, first=100):
    return [
        Example(f"junk{n}", stranger(text, n), True, Evidence.VERDICT)
        for n, text in enumerate(texts, first)
    ]


@pytest.fixture
def mailbox(language):
    """Mail in one language, each message from a sender of its own."""
    return [language.example(n % 2 == 1, sender=f"a@old{n}.example") for n in range(160)]


@pytest.mark.parametrize("script", SCRIPTS)
@pytest.mark.parametrize("at_once", [True, False])
def test_a_few_spams_do_not_condemn_their_language(mailbox, script, at_once):
    foreign = Language(script, seed=1)
    spam = junked(foreign.text(True, 300) for _ in range(6))
    model = SpamFilter.build((mailbox if at_once else mailbox + spam).copy)
    for example in spam if at_once else ():
        model.learn(example)
    good = [stranger(foreign.text(False, 300), n) for n in range(20)]
    assert not any(files(model, each) for each in good)
    assert "only 6 of your junk messages are like it" in model.explain(good[0]).caution


def test_many_spams_do(mailbox):
    foreign = Language("cyrillic", seed=1)
    model = SpamFilter.build((mailbox + junked(foreign.text(True, 300) for _ in range(60))).copy)
    assert files(model, stranger(foreign.text(True, 300)))
    assert not model.explain(stranger(foreign.text(True, 300))).caution


@pytest.mark.parametrize("copies", [1, 30])
def test_one_senders_junk_does_not_condemn_its_template(mailbox, language, copies):
    template = story(1, 200)
    spam = [
        Example(
            f"copy{n}", stranger(f"{template} {language.text(True, 9)}", 1), True, Evidence.VERDICT
        )
        for n in range(copies)
    ]
    model = SpamFilter.build((mailbox + spam).copy)
    assert not files(model, stranger(f"{template} {language.text(False, 9)}", 2))
    assert files(model, stranger(f"{template} {language.text(True, 9)}", 1))


@pytest.mark.parametrize("spams", [1, 3])
def test_a_few_spams_do_not_condemn_a_template_with_everyday_words(mailbox, language, spams):
    template = f"{story(1, 25)} {language.text(False, 40)}"
    spam = junked(f"{template} {language.text(True, 5)}" for _ in range(spams))
    model = SpamFilter.build((mailbox + spam).copy)
    assert not files(model, stranger(f"{template} {language.text(False, 5)}"))


def test_a_few_good_notes_do_not_vouch_for_their_language(mailbox):
    foreign = Language("cyrillic", seed=1)
    notes = [
        replace(each, junk=False) for each in junked(foreign.text(False, 300) for _ in range(12))
    ]
    phish = mail(f"{foreign.text(True, 200)} http://192.0.2.7/login", "", "PayPal <a@kqxzvbw.top>")
    assert files(SpamFilter.build((mailbox + notes).copy), phish)


def test_witnesses_that_have_aged_out_count_as_one(mailbox, monkeypatch):
    monkeypatch.setattr(witnesses, "NEWEST_A_CLASS", 40)
    foreign = Language("cyrillic", seed=1)
    model = SpamFilter.build((junked(foreign.text(True, 300) for _ in range(6)) + mailbox).copy)
    assert not files(model, stranger(foreign.text(False, 300)))


@pytest.mark.parametrize("junk", [True, False])
def test_a_related_text_leans_to_its_example_until_that_is_unlearned(mailbox, junk):
    model, lesson = SpamFilter.build(mailbox.copy, ALONE), mail(story(1))
    related, unrelated = mail(f"{story(1)} {story(2)}"), mail(story(3))
    model.learn(Example("lesson", lesson, junk, Evidence.VERDICT))
    lean = model.explain(related).parts[witnesses.WitnessMember.TITLE]
    assert (lean if junk else -lean) > 1.5
    model.unlearn("lesson", lesson)
    assert model.score(related) == model.score(unrelated)


def test_good_text_vouches_little_for_another_sender(mailbox):
    model = SpamFilter.build(mailbox.copy)
    model.learn(Example("lesson", stranger(story(1), 1), False, Evidence.VERDICT))
    own, borrowed = (model.score(stranger(story(1), number)) for number in (1, 2))
    assert own + 2 < borrowed < model.score(stranger(story(3), 2))


def test_an_example_is_not_its_own_witness(mailbox):
    odd = [Example(f"odd{n}", stranger(story(n), n), n == 1, Evidence.VERDICT) for n in (1, 2)]
    scores = SpamFilter.build((mailbox + odd).copy, ALONE).held_out_scores()
    assert scores["odd1"] == pytest.approx(scores["odd2"])


def test_only_the_newest_of_a_class_are_kept(mailbox, monkeypatch):
    monkeypatch.setattr(witnesses, "NEWEST_A_CLASS", 8)
    model = SpamFilter.build(mailbox.copy)
    for example in junked(map(story, range(1, 10))):
        model.learn(example)
    nearest = [model.explain(stranger(story(seed))).neighbours[:1] for seed in (1, 2, 9)]
    assert [[key for key, _, _ in each] for each in nearest] == [[], ["junk101"], ["junk108"]]
