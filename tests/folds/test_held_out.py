import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from covey.folds._held_out import HeldOut
from covey.folds._splits import make_splits
from covey.folds._store import Memo
from covey.learners._table import Table
from covey.outcomes.classes import Classes
from covey.outcomes.classes._families._forest import ForestSolver
from covey.outcomes.classes._families._logistic import LogisticSolver
from covey.outcomes.classes._families._svm import SVMSolver
from covey.stats import auc


def held_out(X, y, groups=None, **more):
    splits = make_splits(4, y, groups, 0)
    table = Table(X, np.zeros(X.shape[1], np.int64), y, 2)
    options = {"gene_score": "bss_wss", "seed": 0, "memo": Memo(), "identity": "", **more}
    return HeldOut(
        table, Classes(np.arange(table.n_classes), None), groups, splits, **options
    ), splits


def test_shared_work_equals_a_plain_pipeline():
    X, y = make_classification(60, 300, random_state=0)
    fast, splits = held_out(X, y)
    settings = [{"C": C, "gamma": 0.02, "n_genes": k} for C in (0.5, 8.0) for k in (10, 50)]
    for setting, scores in zip(settings, fast.scores(SVMSolver, settings), strict=True):
        plain = make_pipeline(
            SelectKBest(f_classif, k=setting["n_genes"]),
            StandardScaler(),
            SVC(C=setting["C"], gamma=0.02),
        )
        expected = cross_val_predict(plain, X, y, cv=splits, method="decision_function")
        # Settings are solved to a tolerance of 0.1 while they are compared.
        np.testing.assert_allclose(scores[:, 1], expected[fast.rows], atol=0.1)
        assert np.abs(scores[:, 1] - expected[fast.rows]).mean() < 0.025


@pytest.mark.parametrize("leak", ["groups", "genes"])
def test_forests_do_not_use_out_of_bag_rows_where_those_would_leak(leak):
    rng = np.random.default_rng(0)
    setting, groups = {"n_trees": 60, "random_thresholds": False}, None
    if leak == "groups":
        groups = np.repeat(np.arange(60), 3)
        X, y = rng.normal(size=(60, 5))[groups], groups % 2
    else:
        X, y = rng.normal(size=(60, 3000)), np.arange(60) % 2
        setting["n_genes"] = 30
    folds, _ = held_out(X, y, groups)
    assert auc(folds.labels == 1, folds.scores(ForestSolver, [setting])[0][:, 1]) < 0.72


def test_the_commonest_classes_are_scored_as_a_table_of_their_own():
    y = np.repeat(np.arange(5), [8, 20, 8, 16, 12])
    X = np.random.default_rng(0).normal(size=(len(y), 3)) + y[:, None]
    splits, sizes = make_splits(4, y, None, 0), np.zeros(3, np.int64)
    options = {"gene_score": None, "seed": 0, "memo": Memo()}
    every = HeldOut(Table(X, sizes, y, 5), Classes(np.arange(5), None), None, splits, **options)
    setting = {"C": 4.0, "gamma": 0.3}
    every.scores(SVMSolver, [setting])  # which the memo must keep apart
    some, is_kept = every.among_commonest(2), np.isin(y, [1, 3])
    assert sorted(some.rows) == np.flatnonzero(is_kept).tolist()
    assert some.labels.tolist() == (y[some.rows] == 3).tolist()
    expected = [
        make_pipeline(StandardScaler(), SVC(**setting))
        .fit(X[train[is_kept[train]]], y[train[is_kept[train]]])
        .decision_function(X[test[is_kept[test]]])
        for train, test in splits
    ]
    [scores] = some.scores(SVMSolver, [setting])
    np.testing.assert_allclose(scores[:, 1], np.concatenate(expected), atol=0.1)


@pytest.mark.parametrize("n_columns", [8, 300])
@pytest.mark.parametrize(
    ("kind", "setting", "plain", "factor"),
    [
        (SVMSolver, {"C": 4.0, "gamma": 0.003}, SVC(C=4.0, gamma=0.003), 1),
        # With two classes scikit-learn penalises one vector, the difference of our two.
        (LogisticSolver, {"C": 0.0625}, LogisticRegression(C=0.125, tol=1e-9), 2),
    ],
)
def test_folds_that_share_their_scaling_are_plain_fits_on_scaled_rows(
    n_columns, kind, setting, plain, factor
):
    X, y = make_classification(80, n_columns, random_state=0)
    folds, splits = held_out(X, y, shares_scaling=True)
    scaled = StandardScaler().fit_transform(X)
    expected = cross_val_predict(plain, scaled, y, cv=splits, method="decision_function")
    [scores] = folds.scores(kind, [setting])
    np.testing.assert_allclose(factor * scores[:, 1], expected[folds.rows], atol=0.1)


@pytest.mark.parametrize("view", [{}, {"n_genes": 10}])
def test_folds_that_share_their_scaling_never_read_their_own_labels(view):
    X, y = make_classification(60, 300, random_state=0)
    splits, sizes = make_splits(4, y, None, 0), np.zeros(300, np.int64)
    flipped = y.copy()
    flipped[splits[0].test] ^= 1
    options = {"gene_score": "bss_wss", "seed": 0, "shares_scaling": True}
    outcome, setting = Classes(np.arange(2), None), {"C": 1.0, **view}
    first, second = (
        HeldOut(Table(X, sizes, labels, 2), outcome, None, splits, memo=Memo(), **options).scores(
            LogisticSolver, [setting]
        )[0][: len(splits[0].test)]
        for labels in (y, flipped)
    )
    np.testing.assert_array_equal(first, second)


def test_the_first_folds_give_the_scores_that_they_give_among_all():
    X, y = make_classification(80, 6, random_state=0)
    folds, _ = held_out(X, y)
    setting = {"C": 4.0, "gamma": 0.1}
    first = folds.first_folds(21)
    [some], [every] = (own.scores(SVMSolver, [setting]) for own in (first, folds))
    assert first.rows.tolist() == folds.rows[:40].tolist()
    np.testing.assert_array_equal(some, every[:40])
    assert folds.first_folds(61) is folds.first_folds(None) is folds
