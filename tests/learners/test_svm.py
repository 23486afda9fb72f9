import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_iris, load_wine, make_classification
from sklearn.preprocessing import scale
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from covey import CoveyError
from covey.learners import SVM, _svm_ladder, _svm_solver
from covey.learners._svm_ladder import SVMFold, SVMSetting


def halves(loader):
    X, y = loader(return_X_y=True)
    X = scale(X)
    return X[::2], y[::2], X[1::2]


@parametrize_with_checks([SVM()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("loader", [load_breast_cancer, load_wine, load_iris])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"C": 0.01},
        {"C": 300.0, "gamma": 0.002},
        {"C": 2.0**10, "gamma": 2.0},
        {"C": 3.0, "kernel": "linear"},
        {"kernel": "poly", "degree": 2, "coef0": 1.0, "gamma": "auto"},
        {"class_weight": "balanced"},
        {"C": 5.0, "class_weight": {0: 0.2, 1: 3.0}},
    ],
    ids=str,
)
def test_decision_values_match_libsvm(loader, options):
    X, y, X_new = halves(loader)
    ours = SVM(tol=1e-6, **options).fit(X, y)
    libsvm = SVC(tol=1e-6, break_ties=True, **options).fit(X, y)
    np.testing.assert_allclose(
        ours.decision_function(X_new), libsvm.decision_function(X_new), atol=3e-3
    )
    np.testing.assert_array_equal(ours.predict(X_new), libsvm.predict(X_new))


@pytest.mark.parametrize("seed", range(12))
def test_solutions_satisfy_the_optimality_conditions(seed):
    """Duplicates, label noise and extreme settings make the free variables' system singular."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 4, (150, rng.integers(1, 6))).astype(float)
    y = (X[:, 0] + rng.normal(size=150) > 1.5).astype(int)
    C, gamma = 2.0 ** rng.uniform(-7, 15), 2.0 ** rng.uniform(-15, 3)
    model = SVM(C=C, gamma=gamma).fit(X, y)
    alpha = np.zeros(len(y))
    alpha[model.support_] = np.abs(model.machine_.coefficients[:, 0])
    margin = model.decision_function(X) * (2 * y - 1)
    slack = 2e-3 + 3e-6 * C  # the kernel is held in float32
    assert abs(model.machine_.coefficients.sum()) < 1e-8 * C * len(y)
    assert alpha.max() <= C
    assert (margin[alpha < C] > 1 - slack).all()
    assert (margin[alpha > 0] < 1 + slack).all()


@pytest.mark.parametrize("shift", [0.0, 1.0])
def test_the_vectorised_exponential_is_accurate(shift):
    """Two rows at their bounds of 1, the second infinitely far, decide by the first's kernel."""
    distances = np.geomspace(1e-9, 70, 300, dtype=np.float32)
    cells = np.full((2, 302), 1e9, np.float32)
    cells[0, 2:], cells[0, 0], cells[1, 1] = distances, 0, 0
    cells[1, 2:] = 1e9 * (1 - shift)
    source = _svm_solver.Kernel(_svm_solver.Base(cells), 1.0, shift)
    ladder = _svm_ladder.Ladder(_svm_ladder.pair_table([1, 1]), np.ones(2), 1.0)
    solved = ladder.solve(source, [(1.0, 1e-9)], 300)[0]
    expected = (np.expm1 if shift else np.exp)(-distances.astype(float))
    np.testing.assert_allclose(solved.decisions[0, 0], expected, rtol=3e-7, atol=1e-34)


@pytest.mark.parametrize("k", [2, 3])
@pytest.mark.parametrize(("kept_bytes", "fewest_rows"), [(0, 0), (2**30, 10**6)])
def test_a_setting_does_not_depend_on_what_was_asked_before(
    monkeypatch, kept_bytes, fewest_rows, k
):
    monkeypatch.setattr(_svm_ladder, "_KEPT_BYTES", kept_bytes)
    monkeypatch.setattr(_svm_ladder, "_FEWEST_ROWS_ON_DEMAND", fewest_rows)
    X, y = make_classification(120, n_informative=4, n_classes=k, flip_y=0.2, random_state=0)
    data = X[:90], y[:90], k, X[90:]
    costs = [0.001, 0.02, 2.0**-5, 0.3, 1.0, 10.0, 64.0, 1000.0, 2.0**15]
    settings = [SVMSetting(C, gamma) for C in costs for gamma in (1e-4, 0.05)]
    together = SVMFold(*data).decisions(settings)
    fold = SVMFold(*data)
    for index in np.random.default_rng(0).permutation(len(settings)):
        np.testing.assert_array_equal(fold.decisions([settings[index]])[0], together[index])
        alone = SVMFold(*data[:3], None).machine(settings[index]).decisions(X[90:])
        np.testing.assert_allclose(alone, together[index], atol=5e-3)


@pytest.mark.parametrize("fewest_rows", [0, 10**6], ids=["on demand", "whole"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_every_ladder_matches_libsvm_on_numbers_and_indicators(monkeypatch, fewest_rows, n_classes):
    monkeypatch.setattr(_svm_ladder, "_FEWEST_ROWS_ON_DEMAND", fewest_rows)
    X, y = make_classification(130, 7, n_informative=4, n_classes=n_classes, random_state=0)
    X = np.column_stack([X + 1000, X[:, :3] > 1, X[:, 3] > -1])
    settings = [SVMSetting(C, 0.1, tol=1e-5) for C in (0.01, 0.25, 3.0, 64.0, 5000.0)]
    found = SVMFold(X[:99], y[:99], n_classes, X[99:]).decisions(settings)
    for setting, decisions in zip(settings, found, strict=True):
        svc = SVC(C=setting.C, gamma=0.1, tol=1e-5, decision_function_shape="ovo")
        expected = svc.fit(X[:99], y[:99]).decision_function(X[99:]).reshape(31, -1)
        np.testing.assert_allclose(decisions, -expected if n_classes == 2 else expected, atol=2e-4)


def test_a_class_without_rows_loses_every_pair():
    X, y, X_new = halves(load_iris)
    decisions = SVMFold(X[y != 1], y[y != 1], 3, X_new).decisions([SVMSetting(1.0, 0.25)])[0]
    assert (decisions[:, 0] == 1).all()
    assert (decisions[:, 2] == -1).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"C": 0}, "C must be"),
        ({"gamma": "big"}, "gamma must be"),
        ({"kernel": "sigmoid"}, "kernel must be"),
        ({"class_weight": {"x": 2}}, "class_weight must be"),
        ({"kernel": "poly", "degree": 200, "gamma": 10}, "overflowed"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(CoveyError, match=message):
        SVM(**options).fit(*halves(load_iris)[:2])


def test_too_many_rows_are_refused_before_the_kernel_is_allocated():
    n_rows = _svm_ladder.MAX_ROWS + 1
    with pytest.raises(CoveyError, match="at most 15,000"):
        SVM().fit(np.zeros((n_rows, 1)), np.arange(n_rows) % 2)


@pytest.mark.parametrize("seed", range(5))
def test_with_every_variable_at_its_bound_the_bias_is_the_middle_of_its_range(seed):
    X, y = make_classification(83, weights=[0.7], random_state=seed)
    model = SVM(C=0.03, gamma=1e-3, class_weight="balanced").fit(X, y)
    values = model.decision_function(X)
    assert values[y == 1].max() == pytest.approx(-values[y == 0].min(), abs=1e-5)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(40))
def test_near_twins_do_not_make_the_solver_cycle(seed):
    rng = np.random.default_rng(seed)
    twins = rng.integers(30, size=200)
    X = rng.normal(size=(30, 6))[twins] + rng.normal(size=(200, 6)) * 10 ** rng.uniform(-8, -2)
    ours, libsvm = (kind(kernel="linear").fit(X, twins % 2) for kind in (SVM, SVC))
    np.testing.assert_allclose(ours.decision_function(X), libsvm.decision_function(X), atol=0.03)
