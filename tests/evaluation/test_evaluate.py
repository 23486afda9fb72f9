import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_wine, make_classification, make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    LeaveOneOut,
    RepeatedStratifiedKFold,
    StratifiedKFold,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from covey import CoveyClassifier, CoveyError, CoveySearchCV, CoveyWarning, evaluate

SMALL = {"cv": 5, "n_repeats": 1}


def near_duplicates():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(60), 3)
    X = rng.normal(size=(60, 10))[groups] + rng.normal(scale=0.01, size=(180, 10))
    return X, rng.permutation(np.arange(60) % 2)[groups], groups


@pytest.mark.parametrize("model", ["svm", "auto"])
def test_sixty_rows_of_noise_in_2000_columns_come_out_at_chance(model):
    estimates = []
    for seed in range(3):
        X, y = np.random.default_rng(seed).normal(size=(60, 2000)), np.arange(60) % 2
        result = evaluate(CoveyClassifier(model, n_trials=15, cv=4), X, y, **SMALL)
        assert result.interval[0] < 0.5 < result.interval[1]
        assert not result.better_than_chance
        estimates.append(result.estimate)
    assert np.mean(estimates) == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("model", ["svm", "auto"])
def test_near_duplicates_come_out_at_chance_once_their_groups_are_named(model):
    X, y, groups = near_duplicates()
    classifier = CoveyClassifier(model, n_trials=15, cv=4)
    assert evaluate(classifier, X, y, groups="none", **SMALL).estimate > 0.9
    grouped = evaluate(classifier, X, y, groups=groups, **SMALL)
    assert grouped.estimate < 0.65
    assert not grouped.better_than_chance


@pytest.mark.parametrize("model", ["svm", "auto", "bagging"])
def test_a_test_folds_labels_change_nothing_fitted_in_that_fold(model):
    X, y = make_classification(60, 8 if model == "bagging" else 250, random_state=0)
    splits = list(StratifiedKFold(3).split(X, y))
    changed = y.copy()
    changed[splits[0][1]] ^= 1
    classifier = CoveyClassifier(model, metric="f1", positive=1, n_trials=8, cv=2)
    before, after = (evaluate(classifier, X, labels, cv=splits) for labels in (y, changed))
    outputs = [result.predictions.drop(columns="label") for result in (before, after)]
    pd.testing.assert_frame_equal(*(o[o.fold == 0] for o in outputs), check_exact=True)
    assert not outputs[0].equals(outputs[1])
    assert before._run.records[0]["searches"] == after._run.records[0]["searches"]


def test_one_and_two_workers_agree_exactly():
    X, y = load_wine(return_X_y=True, as_frame=True)
    one, two = (evaluate(CoveyClassifier(n_trials=8), X, y, n_jobs=n, **SMALL) for n in (1, 2))
    pd.testing.assert_frame_equal(one.predictions, two.predictions, check_exact=True)
    assert one.summary() == two.summary()


@pytest.mark.parametrize("estimator", [LogisticRegression(), SVC()], ids=["probability", "score"])
def test_figures_equal_scikit_learns_on_the_same_folds(estimator):
    X, y = make_classification(100, flip_y=0.2, random_state=0)
    cv = RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0)
    result = evaluate(estimator, X, y, cv=cv, positive=1)
    expected = cross_validate(estimator, X, y, cv=cv, scoring=["accuracy", "roc_auc"])
    for name in ("accuracy", "roc_auc"):
        assert result.metrics[name].estimate == pytest.approx(expected[f"test_{name}"].mean())
    assert len(result.predictions) == 200
    assert result.predictions.columns[-1] == (
        "score_1" if type(estimator) is SVC else "probability_1"
    )
    assert result.tuning is None


def test_defaults_follow_the_rows():
    X, y = make_classification(1001, weights=[0.2], flip_y=0, random_state=0)
    names = np.array(["rare", "common"])[y]
    results = [evaluate(GaussianNB(), X[:n], names[:n], cv=2) for n in (500, 501, 1000, 1001)]
    assert [len(result.predictions) for result in results] == [1500, 1002, 2000, 1001]
    small, *_, large = results
    assert small.positive == "rare"
    assert large.chance == pytest.approx(np.mean(y))
    assert "The positive class is rare" in str(small)


def test_tuning_is_judged_against_the_default():
    X, y = make_moons(300, noise=0.1, random_state=0)
    search = CoveySearchCV(SVC(gamma=1e-3), {"gamma": [1e-3, 1.0]}, cv=3)
    assert evaluate(search, X, y, **SMALL).tuning.verdict == "better"


class GroupSpy(ClassifierMixin, BaseEstimator):
    """Predicts class 1 if and only if it was given groups that match its rows."""

    def fit(self, X, y, groups=None):
        self.classes_ = np.unique(y)
        self.told_ = groups is not None and len(set(zip(X[:, 0], groups, strict=True))) == len(
            set(groups)
        )
        return self

    def predict(self, X):
        return np.full(len(X), int(self.told_))


def test_groups_reach_the_end_of_a_pipeline():
    groups = np.repeat(np.arange(20), 3)
    pipeline = make_pipeline(StandardScaler(), make_pipeline(GroupSpy()))
    result = evaluate(pipeline, groups[:, None], groups % 2, groups=groups.astype(str), **SMALL)
    assert (result.predictions.prediction == 1).all()


def test_splits_that_groups_cannot_reach_get_a_warning():
    X, y, groups = near_duplicates()
    grid = {"C": [1, 2]}
    for deaf in (CalibratedClassifierCV(SVC(), cv=2), GridSearchCV(SVC(), grid, cv=2)):
        with pytest.warns(CoveyWarning, match=f"{type(deaf).__name__} makes its own splits"):
            evaluate(deaf, X, y, groups=groups, **SMALL)
    for heeding in (GridSearchCV(SVC(), grid, cv=GroupKFold(2)), CoveySearchCV(SVC(), grid, cv=2)):
        assert not evaluate(heeding, X, y, groups=groups, **SMALL).warnings


def test_a_class_absent_from_training_gets_probability_zero():
    X, y = load_wine(return_X_y=True)
    y[0] = -1
    with pytest.warns(CoveyWarning, match=r"All rows of \[-1\]"):
        result = evaluate(CoveyClassifier("logistic"), X, y, keep=["y"], **SMALL)
    assert result.predictions.loc[0, "probability_-1"] == 0
    assert result.estimate > 0.9


def test_leave_one_out_pools_its_auc_and_says_so():
    X, y = make_classification(20, random_state=0)
    result = evaluate(GaussianNB(), X, y, cv=LeaveOneOut(), positive=1)
    held_out = result.predictions
    pooled = roc_auc_score(held_out["label"], held_out["probability_1"])
    assert result.metrics["roc_auc"].estimate == pytest.approx(pooled)
    assert f"AUC of the pooled folds {pooled:.3f}" in str(result)
    assert "pooling tends to understate it" in result._repr_html_()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"y": np.zeros(180)}, "one class"),
        ({"y": np.arange(179) % 2}, "180 rows but y has 179"),
        ({"groups": np.arange(5)}, "one group per row"),
        ({"groups": np.zeros(180)}, "in one group"),
        ({"groups": near_duplicates()[1]}, "cannot be both learned and tested"),
        ({"cv": 1}, "at least 2 folds"),
        ({"metric": "error"}, "no metric"),
    ],
)
def test_bad_designs_are_refused(options, message):
    X, y, _ = near_duplicates()
    with pytest.raises(CoveyError, match=message):
        evaluate(GaussianNB(), **{"X": X, "y": y, **options})
