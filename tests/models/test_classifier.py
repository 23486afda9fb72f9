import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_wine, make_classification
from sklearn.metrics import f1_score, log_loss, recall_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from covey import CoveyClassifier, CoveyError, CoveyWarning
from covey._choices import all_models
from covey.models import _family
from covey.outcomes.classes._families._logistic import LogisticSolver


def messy_table(n_rows=120, seed=0):
    """The class follows `colour`, unless `dose` is high."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "dose": rng.lognormal(size=n_rows) * 1000,
            "colour": rng.choice(["red", "green", "blue"], n_rows),
            "smoker": rng.random(n_rows) < 0.5,
            "empty": np.nan,
        }
    )
    y = np.where((X.colour == "red") | (X.dose > 4000), "ill", "well")
    X.loc[rng.random(n_rows) < 0.05, "dose"] = np.nan
    return X, pd.Series(pd.Categorical(y, ["well", "unused", "ill"]))


@parametrize_with_checks(
    [CoveyClassifier(n_trials=2, cv=2), CoveyClassifier("svm", n_trials=4), CoveyClassifier("j48")]
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", all_models())
def test_every_model_learns_a_raw_table(name):
    model = CoveyClassifier(name, n_trials=8, random_state=0).fit(*messy_table())
    X, y = messy_table(seed=1)
    probabilities = model.predict_proba(X)
    assert model.classes_.tolist() == ["ill", "well"]
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(model.predict(X), model.classes_[probabilities.argmax(axis=1)])
    assert model.score(X, np.asarray(y)) > 0.85


def test_the_default_comes_first_and_the_budget_is_exact():
    model = CoveyClassifier("svm", n_trials=17, random_state=0).fit(*load_wine(return_X_y=True))
    search = model.fitted_.searches["svm"]
    assert search["settings"][0] == {"C": 1.0, "gamma": 1 / 13}
    assert len({tuple(sorted(setting.items())) for setting in search["settings"]}) == 17
    assert model.best_params_ == search["settings"][np.argmin(search["losses"])]


def test_a_grid_tries_the_published_399_settings_and_the_default():
    X, y = make_classification(40, 5, random_state=0)
    model = CoveyClassifier("svm", optimizer="grid", cv=2).fit(X, y)
    assert len(model.fitted_.searches["svm"]["settings"]) == 400


@pytest.mark.parametrize("selection", ["auto", "tnom"])
def test_wide_tables_tune_the_number_of_genes(selection):
    X, y = np.random.default_rng(0).normal(size=(50, 1500)), np.arange(50) % 2
    X[:, 100:110] += 2 * y[:, None]
    model = CoveyClassifier("svm", n_trials=40, selection=selection, random_state=0).fit(X, y)
    assert len(model.used_features_) == model.best_params_["n_genes"] <= 100
    assert set(range(100, 110)) <= set(model.used_features_)


def test_probabilities_are_calibrated():
    X, y = make_classification(4200, 8, flip_y=0.3, weights=[0.7], random_state=0)
    model = CoveyClassifier(random_state=0).fit(X[:1200], y[:1200])
    probabilities = model.predict_proba(X[1200:])[:, 1]
    for part in np.array_split(np.argsort(probabilities), 3):
        assert probabilities[part].mean() == pytest.approx(y[1200:][part].mean(), abs=0.07)
    assert log_loss(y[1200:], probabilities) < 0.56
    assert sum(model.weights_.values()) == pytest.approx(1)
    assert min(model.weights_.values()) >= 300 / (300 + 1200) / 4 - 1e-12


@pytest.mark.parametrize("name", ["logistic", "naive_bayes"])
def test_each_metric_gets_its_decision_rule(name):
    rng = np.random.default_rng(0)
    y = (rng.random(4000) < 0.1).astype(int)
    X = rng.normal(size=(4000, 3)) + 0.6 * y[:, None]
    predicted = {
        metric: CoveyClassifier(name, metric=metric, random_state=0)
        .fit(X[:800], y[:800])
        .predict(X[800:])
        for metric in ("accuracy", "balanced_accuracy", "f1")
    }
    assert recall_score(y[800:], predicted["accuracy"]) < 0.2
    assert recall_score(y[800:], predicted["balanced_accuracy"]) > 0.55
    assert f1_score(y[800:], predicted["f1"]) > f1_score(y[800:], predicted["accuracy"]) + 0.1


def test_groups_reach_the_inner_folds():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(50), 3)
    X, y = rng.normal(size=(50, 10))[groups], groups % 2
    assert CoveyClassifier(random_state=0).fit(X, y).fitted_.inner["score"] > 0.9
    assert CoveyClassifier(random_state=0).fit(X, y, groups).fitted_.inner["score"] < 0.72


def test_threads_do_not_change_the_answer():
    X, y = load_breast_cancer(return_X_y=True)
    one, two = (
        CoveyClassifier(n_trials=10, n_jobs=n_jobs, random_state=0).fit(X[:150], y[:150])
        for n_jobs in (1, 2)
    )
    np.testing.assert_array_equal(one.predict_proba(X), two.predict_proba(X))


def test_a_class_of_one_row_does_not_crash():
    X, y = load_wine(return_X_y=True)
    y[0] = 7
    assert CoveyClassifier(random_state=0).fit(X, y).score(X, y) > 0.97


def test_a_family_that_fails_is_dropped_with_a_warning(monkeypatch):
    def fail(*_):
        raise np.linalg.LinAlgError("no convergence")

    monkeypatch.setattr(LogisticSolver, "model", fail)
    with pytest.warns(CoveyWarning, match="logistic family failed.*no convergence"):
        model = CoveyClassifier(n_trials=2).fit(*messy_table())
    assert list(model.weights_) == ["svm", "forest", "extra_trees"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "svn"}, "no model 'svn'. Choose from auto, regression, svm"),
        ({"metric": "auc"}, "no metric 'auc'"),
        ({"optimizer": "tpe"}, "no optimizer 'tpe'"),
        ({"selection": "pca"}, "no selection 'pca'"),
        ({"positive": "sick"}, "'sick' is not among"),
        ({"n_trials": 0}, "n_trials"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(CoveyError, match=message):
        CoveyClassifier(**options).fit(*messy_table())


def test_no_family_sees_more_cells_than_memory_allows(monkeypatch):
    monkeypatch.setattr(_family, "_MAX_VIEW_CELLS", 40 * 1100)
    X, y = np.random.default_rng(0).normal(size=(40, 5000)), np.arange(40) % 2
    model = CoveyClassifier(n_trials=3, cv=2, random_state=0).fit(X, y)
    assert {model.best_params_[f"{name}__n_genes"] for name in ("forest", "logistic")} == {1100}
    assert len(model.used_features_) == 1100


def test_threads_that_share_a_prediction_do_not_change_it():
    X = np.random.default_rng(0).normal(size=(1100, 4))
    model = CoveyClassifier(random_state=0).fit(X[:60], X[:60, 0] > X[:60, 1])
    by_hand = [
        np.mean([member.outputs(X) for member in members], axis=0)
        for members in model.fitted_.predictor.families.values()
    ]
    threaded = model.set_params(n_jobs=2).predict_proba(X)
    np.testing.assert_array_equal(threaded, model.set_params(n_jobs=1).predict_proba(X))
    np.testing.assert_allclose(
        threaded, model.fitted_.predictor.weighting.combine(np.array(by_hand))
    )
