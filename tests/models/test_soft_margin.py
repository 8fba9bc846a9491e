"""The soft-margin SVM trained in one go."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.svm import SVC

from junkd.models import (
    SVM,
    ConvergenceError,
    Gaussian,
    InvalidInputError,
    Linear,
    PointKind,
    Polynomial,
)
from junkd.models.svm import solver, training
from tests.models.samples import blobs, documents

KERNELS = [
    (Linear(), {"kernel": "linear"}),
    (Polynomial(1, 0.2, 3), {"kernel": "poly", "coef0": 1, "gamma": 0.2, "degree": 3}),
    (Gaussian(0.5), {"kernel": "rbf", "gamma": 0.5}),
]


def true_leave_one_out(model, X, y):
    rows = np.arange(len(y))
    return np.array(
        [model.fit(X[rows != at], y[rows != at]).decision_function(X[[at]])[0] for at in rows]
    )


@pytest.mark.parametrize(("kernel", "parameters"), KERNELS)
@pytest.mark.parametrize("count", [80, 600])
def test_agrees_with_scikit_learn(kernel, parameters, count):
    X, y = blobs(count)
    weights = np.random.default_rng(0).choice([0.1, 1], count)
    ours = SVM(kernel, C=2, tolerance=1e-5).fit(X, y, weights)
    theirs = SVC(C=2, tol=1e-7, **parameters).fit(X, y, weights)
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-3)
    assert sorted(ours.support_keys_) == sorted(theirs.support_)


def test_cvxopt_alone_solves_a_small_problem(monkeypatch):
    monkeypatch.setattr(training, "optimise_pairs", lambda dual, _: dual.update_intercept())
    report = SVM(Gaussian(0.5), C=2).fit(*blobs(100)).diagnostics()
    assert report.kkt_violation < 1e-3
    assert set(report.kinds) == set(PointKind)


def test_pairwise_steps_take_over_if_cvxopt_fails(monkeypatch):
    monkeypatch.setattr(solver, "solve_box", lambda *_: None)
    assert SVM(Gaussian(0.5)).fit(*blobs(100)).diagnostics().kkt_violation < 1e-3


def test_the_solver_says_when_it_gives_up(monkeypatch):
    monkeypatch.setattr(solver, "_GIVE_UP_AFTER", 3)
    with pytest.raises(ConvergenceError, match="lower C"):
        SVM(Gaussian(0.5)).fit(*blobs(400))


@pytest.mark.parametrize("seed", range(2))
def test_a_reserve_does_not_change_the_optimum_of_fit(seed):
    X, y = documents(2000, seed)
    order = np.argsort(y)
    X, y = X[order], y[order]
    ours = SVM(Gaussian(0.3), C=10, reserve=10).fit(X, y)
    gram = Gaussian(0.3)(X, X)
    theirs = SVC(kernel="precomputed", C=10, tol=1e-5).fit(gram, y)
    assert_allclose(ours.decision_function(X), theirs.decision_function(gram), atol=5e-3)
    assert len(ours.keys_) == len(ours.support_keys_) + 10


def test_diagnostics_follow_their_definitions():
    X, y = blobs(120)
    model = SVM(C=0.5, tolerance=1e-7).fit(X, y)
    report, margins = model.diagnostics(), y * model.decision_function(X)
    weights = model.dual_coef_ @ model.support_vectors_
    assert_allclose(report.functional_margins, margins, atol=1e-9)
    assert_allclose(report.geometric_margins, margins / np.linalg.norm(weights), atol=1e-9)
    assert_allclose(margins[report.kinds == PointKind.FREE], 1, atol=1e-6)
    assert (margins[report.kinds == PointKind.NOT_SUPPORT] > 1).all()
    assert_array_equal(report.slack > 1e-6, report.kinds == PointKind.BOUNDED)
    assert abs(report.duality_gap) < 1e-5


def test_diagnostics_show_an_unfinished_solution():
    X, y = blobs(40)
    model = SVM(max_steps=1).fit(X[:20], y[:20]).partial_fit(X[20:], -y[20:])
    assert model.diagnostics().kkt_violation > 0.1
    assert model.diagnostics().duality_gap > 0.1


@pytest.mark.parametrize("kernel", [Linear(), Gaussian(0.5)])
def test_true_leave_one_out_error_is_under_the_bound(kernel):
    X, y = blobs(40, distance=2.5)
    bound = SVM(kernel, C=5).fit(X, y).diagnostics().leave_one_out_bound
    assert 0 < np.mean(y * true_leave_one_out(SVM(kernel, C=5), X, y) <= 0) <= bound < 1


@pytest.mark.parametrize("C", [1, 100])
def test_estimated_leave_one_out_scores_are_near_the_true_ones(C):
    X, y = documents(50)
    model = SVM(Gaussian(0.5), C, reserve=0)
    estimated, in_sample = model.fit_leave_one_out(X, y), model.decision_function(X)
    truth = true_leave_one_out(model, X, y)
    assert np.abs(estimated - truth).mean() < 0.1 * np.abs(in_sample - truth).mean()


def test_one_row_scores_as_in_a_matrix_and_splits_over_support_vectors():
    X, y = documents(100)
    model = SVM(Gaussian(0.5), C=10).fit(X[:80], y[:80]).partial_fit(X[80:90], y[80:90])
    row = X[[95]]
    kernel_values = model.kernel_row(row.indices[::-1], row.data[::-1])
    assert_allclose(kernel_values, Gaussian(0.5)(row, X[model.support_keys_])[0], atol=1e-5)
    score = model.score_row(row.indices, row.data)
    assert_allclose(score, kernel_values @ model.dual_coef_ + model.intercept_)
    assert_allclose(score, model.decision_function(X)[95], atol=1e-4)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_a_callers_own_kernel_gets_the_callers_kind_of_matrix(form):
    def dot(A, B):
        assert sparse.issparse(A) == sparse.issparse(B) == (form is not np.array)
        return A @ B.T

    X, y = blobs(50)
    own = SVM(dot, tolerance=1e-6).fit(form(X[:45]), y[:45]).partial_fit(form(X[45:]), y[45:])
    expected = SVM(Linear(), tolerance=1e-6).fit(X, y).decision_function(X)
    assert_allclose(own.decision_function(X), expected, atol=1e-4)
    assert_allclose(own.score_row([0, 1, 2], X[0]), expected[0], atol=1e-4)


@pytest.mark.parametrize("label", [1, -1])
@pytest.mark.parametrize("count", [1, 300])
def test_one_class_scores_its_label_everywhere(label, count):
    X, _ = blobs(count)
    model = SVM(Gaussian(1), reserve=5)
    assert (model.fit_leave_one_out(X, np.full(count, label)) == label).all()
    assert (model.decision_function(X + 1) == label).all()
    assert model.diagnostics().margin == np.inf


def test_no_examples_score_zero():
    assert SVM().decision_function([[1, 2]]) == SVM().score_row([0], [1.0]) == 0
    assert SVM().fit(np.zeros((0, 2)), []).decision_function([[1, 2]]) == 0


def test_duplicates_with_opposite_labels_are_both_bounded():
    model = SVM(Gaussian(1), C=3).fit([[0], [0], [4], [-4]], [1, -1, 1, -1])
    assert model.diagnostics().kinds.tolist() == [PointKind.BOUNDED] * 2 + [PointKind.FREE] * 2
    assert_allclose(model.decision_function([[0], [4], [-4]]), [0, 1, -1], atol=1e-3)


def test_without_a_free_vector_the_intercept_is_the_middle_of_its_interval():
    model = SVM(C=0.01).fit([[1], [3]], [-1, 1])
    assert_array_equal(model.dual_coef_, [-0.01, 0.01])
    # w = 0.02, and both margins stay under 1 for any b from -1.02 to 0.94.
    assert_allclose(model.intercept_, -0.04)


def test_an_empty_row_is_the_origin():
    model = SVM(C=10).fit(sparse.csr_array([[0.0, 0], [2, 0]]), [-1, 1])
    assert_allclose(model.score_row([], []), -1, atol=1e-6)
    assert SVM().fit(sparse.csr_array((60, 5)), np.resize([1, -1], 60)).score_row([], []) == 0


def test_scoring_a_restored_machine_does_not_load_cvxopt(tmp_path):
    np.savez(tmp_path / "svm.npz", **SVM().fit(*blobs(20)).to_arrays())
    script = (
        "import sys, numpy, junkd.models as models\n"
        "models.SVM.from_arrays(numpy.load(sys.argv[1])).score_row([0], [1.0])\n"
        "assert 'cvxopt' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path / "svm.npz"], check=True)


@pytest.mark.parametrize(
    "setting",
    [
        {"C": 0},
        {"C": np.inf},
        {"tolerance": -1},
        {"max_vectors": 1},
        {"reserve": 0.5},
        {"max_steps": 0},
        {"cache_mib": 0},
    ],
)
def test_bad_settings_are_named(setting):
    with pytest.raises(InvalidInputError, match=next(iter(setting))):
        SVM(**setting)
