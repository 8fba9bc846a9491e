import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from junkd.models.evidence import Evidence
from junkd.models.filter.calibration import calibrate
from junkd.models.filter.ensemble import Opinion
from junkd.models.filter.ledger import entries_of
from junkd.models.filter.members.member import Worth
from junkd.models.filter.members.witnesses import TESTIMONY
from junkd.models.metrics import missed_at, ranking_error


def scoring(scores):
    return Opinion(np.reshape(scores, (-1, 1)), np.zeros(TESTIMONY))


def mailbox(mistakes=0, evidence=Evidence.VERDICT, at=2.2, size=300):
    """Scores of each class, and of some junk-like mail that the user has called good."""
    chance = np.random.default_rng(0)
    scores = np.r_[chance.normal(-1.5, 0.4, size), chance.normal(2, 0.4, size), [at] * mistakes]
    junk = [False] * size + [True] * size + [False] * mistakes
    return entries_of(scoring(scores), junk, [Evidence.FOUND] * 2 * size + [evidence] * mistakes)


def fitted(record):
    return calibrate(record, [Worth(5.0, 1.0)])


def junk_filed(record):
    calibration = fitted(record)
    return np.mean(
        calibration.log_odds(scoring(record["scores"][record["junk"]]))
        > calibration.threshold(0.001)
    )


def drawn(size):
    """Mail whose true log-odds are three times its score, and half of which is junk."""
    chance = np.random.default_rng(0)
    junk = chance.random(size) < 0.5
    scores = chance.normal(np.where(junk, 3, -3), 2**0.5)
    return entries_of(scoring(scores), junk.tolist(), [Evidence.VERDICT] * size)


@pytest.mark.parametrize("tolerance", [0.0003, 0.001, 0.005])
@pytest.mark.parametrize("usual_rate_times", [0.5, 1])
def test_the_tolerance_holds_beyond_the_examples(tolerance, usual_rate_times):
    """Good mail's tail has the usual scale, but mailboxes differ in how much lies in it."""
    chance = np.random.default_rng(0)
    middle = 3.9 + 1.7 * np.log(0.001 * usual_rate_times)
    seen, coming = (chance.logistic(middle, 1.7, size) for size in (5_000, 400_000))
    labels = [False] * 5_000 + [True] * 5_000
    record = entries_of(scoring(np.r_[seen, -seen]), labels, [Evidence.VERDICT] * 10_000)
    calibration = calibrate(record, [Worth(1.0, 0.2)])
    passed = calibration.log_odds(scoring(coming)) > calibration.threshold(tolerance)
    assert tolerance / 2.5 < passed.mean() < tolerance * 2.5


def test_a_long_clean_record_lowers_the_threshold_but_not_far():
    short, long, huge = (fitted(mailbox(size=n)).threshold(0.001) for n in (300, 3_000, 20_000))
    assert short > long > huge > 2.5


def test_calibration_finds_what_a_score_is_worth():
    calibration = calibrate(drawn(20_000), [Worth(1.0, 1.0)])
    assert calibration.weights[0] == pytest.approx(3, abs=0.5)


@pytest.mark.parametrize("evidence", [Evidence.VERDICT, Evidence.HANDLED, Evidence.KEPT])
@pytest.mark.parametrize("at", [2.2, 200])
def test_five_slips_of_the_hand_do_not_end_the_filing(evidence, at):
    assert junk_filed(mailbox(5, evidence, at)) > 0.95


def test_only_weak_labels_are_doubted():
    for evidence in Evidence:
        record = mailbox(3, evidence)
        doubted = np.flatnonzero(fitted(record).example_weights(record) == 0).tolist()
        assert doubted == ([] if evidence is Evidence.VERDICT else [600, 601, 602])


def test_each_true_rescue_makes_junkd_more_careful():
    margins = []
    for rescues in (0, 2, 5, 20):
        calibration = fitted(mailbox(rescues, at=1.2))
        margins.append(calibration.log_odds(scoring(1.2)) - calibration.threshold(0.001))
    assert margins == sorted(margins, reverse=True)
    assert margins[0] > 0 > margins[2]


def test_an_emptied_junk_folder_does_not_make_spam_less_likely():
    whole = mailbox()
    few = whole[:310]
    assert fitted(few).log_odds(scoring(1)) == pytest.approx(
        fitted(whole).log_odds(scoring(1)), abs=1
    )


def test_ranking_error_agrees_with_scikit_learn():
    chance = np.random.default_rng(0)
    junk = chance.random(300) < 0.4
    scores = np.round(chance.normal(junk), 1)
    assert ranking_error(scores, junk) == pytest.approx(100 - 100 * roc_auc_score(junk, scores))


def test_junk_missed_at_a_given_loss():
    scores, junk = [1, 2, 3, 5, 2.5, 4, 6, 7], [False] * 4 + [True] * 4
    assert [missed_at(scores, junk, lost) for lost in (0, 0.25, 0.5)] == [0.5, 0.25, 0]
