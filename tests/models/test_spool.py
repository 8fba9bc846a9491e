"""A build reads its examples back from a spool, which must change nothing."""

import numpy as np
from numpy.testing import assert_array_equal

from junkd.models import SVM, Gaussian, spool
from junkd.models.filter import SpamFilter
from junkd.models.inputs import as_rows
from junkd.models.mail import dictionary
from tests.models.synthetic_mail import Language


def test_a_machine_fitted_from_a_spool_is_the_one_fitted_from_memory():
    random = np.random.default_rng(0)
    X = (random.normal(size=(700, 30)) * (random.random((700, 30)) < 0.1)).astype(np.float32)
    y, weights = np.where(X.sum(axis=1) > 0, 1, -1), random.choice([0, 0.5, 1], 700)
    rows = spool.SpooledRows(30)
    for row in as_rows(X):
        rows.append_row(*row)
    spooled, held = (
        SVM(Gaussian(0.2), reserve=20).fit_leave_one_out(each, y, weights) for each in (rows, X)
    )
    rows.close()
    assert_array_equal(spooled, held)


def test_a_build_that_spills_to_disk_scores_alike_and_leaves_no_file(tmp_path, monkeypatch):
    examples = Language().examples(250)
    expected = SpamFilter.build(examples.copy).held_out_scores()
    monkeypatch.setattr(spool, "_BYTES_IN_MEMORY", 1000)
    monkeypatch.setattr(dictionary, "_COUNTED_AT_ONCE", 1000)
    assert SpamFilter.build(examples.copy, scratch=tmp_path).held_out_scores() == expected
    assert not list(tmp_path.iterdir())
