"""Models on few columns: the limit, the covariates, and the choice of a method."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

import covey
from covey import CoveyClassifier
from covey.learners import Table, best_columns
from covey.outcomes.classes._families import _svm


def study(n_rows=90, n_genes=40, seed=0):
    """Genes 0 to 2 and the tissue matter. The age and the sex do not."""
    rng = np.random.default_rng(seed)
    y = np.arange(n_rows) % 2
    X = pd.DataFrame(rng.normal(size=(n_rows, n_genes))).add_prefix("g")
    X[["g0", "g1", "g2"]] += np.outer(y, [3.0, -1.6, 1.4])
    X["tissue"] = np.array(["a", "b", "c", "d"])[
        rng.integers(2, size=n_rows) + 2 * y * (rng.random(n_rows) < 0.8)
    ]
    X["age"], X["sex"] = rng.normal(60, 9, n_rows), rng.choice(["f", "m"], n_rows)
    return X, y


@pytest.mark.parametrize("model", ["auto", "svm", "logistic", "lasso", "forest", "naive_bayes"])
def test_a_model_reads_only_its_panel(model, tmp_path):
    X, y = study()
    options = {"max_features": 4, "covariates": ["age", "sex"], "n_trials": 12, "random_state": 0}
    covey.save(CoveyClassifier(model, metric="f1", **options).fit(X, y), tmp_path / "model.covey")
    fitted = covey.load(tmp_path / "model.covey")
    assert fitted.signature_[0] == "g0"
    assert {"g0", "tissue"} <= set(fitted.signature_) <= {"g0", "g1", "g2", "tissue"}
    assert set(fitted.used_features_) == {*fitted.signature_, "age", "sex"}
    expected = fitted.predict_proba(X)
    scrambled = study(seed=1)[0].assign(**X[fitted.used_features_])
    np.testing.assert_array_equal(fitted.predict_proba(scrambled), expected)
    np.testing.assert_array_equal(fitted.predict_proba(X[fitted.used_features_[::-1]]), expected)


@pytest.mark.parametrize("model", ["lasso", "naive_bayes"])
def test_an_array_takes_covariates_by_position(model):
    X, y = study()
    x = X.iloc[:, :40].to_numpy()
    fitted = CoveyClassifier(model, max_features=1, covariates=[7], random_state=0).fit(x, y)
    assert (fitted.signature_, fitted.used_features_) == ([0], [0, 7])
    assert fitted.score(x.tolist(), y) > 0.85


def test_a_family_fitted_on_a_sample_reads_the_same_columns(monkeypatch):
    monkeypatch.setattr(_svm, "_MAX_BLENDED_ROWS", 20)
    fitted = CoveyClassifier(max_features=8, n_trials=2, random_state=0).fit(*study())
    assert len(fitted.fitted_.predictor.used_columns) == 8


@pytest.mark.parametrize("model", ["lasso", "logistic"])
@pytest.mark.parametrize("max_features", [None, 8])
def test_covariates_are_not_shrunk(model, max_features):
    """Among many columns of noise the penalty is strong, yet the odds ratio is the plain one."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(150, 90))).add_prefix("g").assign(age=rng.normal(60, 9, 150))
    y = rng.random(150) < expit((X["age"] - 60) / 9)
    plain = LogisticRegression(C=1e9).fit(X[["age"]], y).coef_[0, 0]
    options = {"covariates": "age", "max_features": max_features, "random_state": 0}
    fitted = CoveyClassifier(model, **options).fit(X, y)
    tables = X.assign(age=X["age"] + 1), X
    older, usual = (logit(fitted.predict_proba(own)[:, 1]) for own in tables)
    assert np.mean(older - usual) == pytest.approx(plain, rel=0.07)


@pytest.mark.parametrize("model", ["logistic", "lasso", "naive_bayes"])
def test_noise_comes_out_at_chance(model):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(80, 1500)), np.arange(80) % 2
    result = covey.evaluate(CoveyClassifier(model, max_features=10, cv=3), x, y, cv=5, n_repeats=1)
    assert not result.better_than_chance
    assert result.estimate < 0.63


def test_inner_folds_choose_their_own_columns():
    """Columns chosen on all rows would give noise an inner accuracy near 0.9."""
    x, y = np.random.default_rng(0).normal(size=(80, 1500)), np.arange(80) % 2
    assert (
        CoveyClassifier("logistic", max_features=10, random_state=0)
        .fit(x, y)
        .fitted_.inner["score"]
        < 0.7
    )


def test_a_clearly_better_method_takes_over(monkeypatch):
    def blind(table, rows, method, count, covariates):
        ranked = best_columns(table, rows, method, len(table.sizes))
        return (ranked[::-1] if method != "bss_wss" else ranked)[:count]

    monkeypatch.setattr("covey.outcomes.classes._learning.best_columns", blind)
    fitted = CoveyClassifier("logistic", max_features=2, random_state=0).fit(*study())
    assert (fitted.fitted_.inner["selection"], fitted.signature_[0]) == ("bss_wss", "g0")


def as_table(x, labels):
    return Table(x, np.zeros(x.shape[1], int), labels, labels.max() + 1)


@pytest.mark.parametrize("method", ["forward", "lasso"])
def test_every_class_gets_a_marker(method):
    """Twenty columns mark the first class, and only one tells the other two apart."""
    rng, labels = np.random.default_rng(0), np.arange(90) % 3
    x = rng.normal(size=(90, 60))
    x[:, :20] += 6 * (labels == 0)[:, None]
    x[:, 20] += 2.5 * (labels == 1)
    table, rows = as_table(x, labels), np.arange(90)
    assert 20 not in best_columns(table, rows, "bss_wss", 12)
    assert 20 in best_columns(table, rows, method, 2 if method == "forward" else 12)


@pytest.mark.parametrize("method", ["forward", "lasso"])
def test_a_column_that_repeats_a_covariate_or_a_column_is_passed_over(method):
    rng, labels = np.random.default_rng(0), np.arange(600) % 2
    x = rng.normal(size=(600, 6)) + np.outer(labels, [2, 0, 0, 1, 0, 0])
    x[:, 1], x[:, 2] = x[:, 0], x[:, 0] + 0.2 * x[:, 2]
    rows = np.arange(600)
    assert best_columns(as_table(x, labels), rows, method, 1, [0]).tolist() == [3]
    assert not {0, 1} <= set(best_columns(as_table(x, labels), rows, method, 3))


@pytest.mark.parametrize("method", ["forward", "lasso", "bss_wss", "tnom"])
def test_a_longer_list_begins_with_the_shorter(method):
    rng, labels = np.random.default_rng(0), np.arange(30) % 3
    x = rng.normal(size=(30, 150))
    x[:, 5], x[:, 6], x[rng.random(x.shape) < 0.05] = 1.0, labels, np.nan
    table, rows = as_table(x, labels), np.arange(25)
    whole = best_columns(table, rows, method, 500, [9])
    assert sorted(whole) == [*range(9), *range(10, 150)]
    for count in (1, 7, 120):
        np.testing.assert_array_equal(best_columns(table, rows, method, count, [9]), whole[:count])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"max_features": 0}, "max_features"),
        ({"max_features": 2.5}, "max_features"),
        ({"max_features": 3, "selection": "none"}, "selection is 'none'"),
        ({"covariates": ["weight"]}, "covariate .weight. is not among"),
    ],
)
def test_a_bad_option_is_explained(options, words):
    with pytest.raises(covey.CoveyError, match=words):
        CoveyClassifier("lasso", **options).fit(*study())
