import io

import pytest

from junkd.models.evidence import Evidence
from junkd.models.filter import Example, Settings, SpamFilter
from junkd.models.filter.members import nearest
from tests.models.synthetic_mail import Language, mail

ALONE = Settings(members=("nearest",))


def story(seed):
    """A text that has no word in common with any other."""
    return Language(seed=seed).text(False, leaning=0)


def taught(model, text, junk, key="lesson", **parts):
    model.learn(Example(key, mail(text, **parts), junk, Evidence.VERDICT))
    return model


@pytest.fixture
def model(language):
    return SpamFilter.build(language.examples(60).copy, ALONE)


@pytest.mark.parametrize("junk", [True, False])
def test_a_related_text_leans_to_its_example_until_that_is_unlearned(model, junk):
    related, unrelated = mail(f"{story(1)} {story(2)}"), mail(story(3))
    taught(model, story(1), junk)
    lean = model.score(related) - model.score(unrelated)
    assert (lean if junk else -lean) > 2
    model.unlearn("lesson", mail(story(1)))
    assert model.score(related) == model.score(unrelated)


def test_good_text_vouches_little_for_another_sender(model):
    taught(model, story(1), False, sender="ann@shop.example")
    own, borrowed = (mail(story(1), sender=f"bob@{name}.example") for name in ("shop", "other"))
    assert model.score(own) + 2 < model.score(borrowed) < model.score(mail(story(3)))


def test_an_example_is_not_its_own_neighbour(language):
    odd = [Example(f"odd{n}", mail(story(n)), n == 1, Evidence.VERDICT) for n in (1, 2)]
    scores = SpamFilter.build((language.examples(60) + odd).copy, ALONE).held_out_scores()
    assert scores["odd1"] == pytest.approx(scores["odd2"])


def test_only_the_newest_of_a_class_are_kept(model, monkeypatch):
    monkeypatch.setattr(nearest, "NEWEST_A_CLASS", 8)
    taught(model, story(20), False)
    for seed in range(1, 10):
        taught(model, story(seed), True, key=f"junk{seed}")
    good, oldest, second, unrelated = (model.score(mail(story(seed))) for seed in (20, 1, 2, 30))
    assert good < oldest == unrelated < second


def test_the_examples_are_saved(model):
    file = io.BytesIO()
    taught(model, story(1), True).save(file)
    loaded = SpamFilter.load(io.BytesIO(file.getvalue()))
    assert loaded.score(mail(story(1))) == pytest.approx(model.score(mail(story(1))))
    assert loaded.score(mail(story(1))) > loaded.score(mail(story(3))) + 2
