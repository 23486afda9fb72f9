"""What is measured, against slow and obvious references."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import make_classification
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import covey
from covey import CoveyError, CoveyWarning
from covey.comparison import _surface
from covey.folds._features import Prepared
from covey.folds._splits import make_splits
from covey.folds._store import Memo
from covey.learners._mlp_training import MLPFold, MLPSetting
from covey.outcomes.classes._families._mlp import MLPVotes


def table(n_classes=2, n_rows=60, n_columns=6, seed=0):
    return make_classification(
        n_rows, n_columns, n_informative=4, n_classes=n_classes, flip_y=0.1, random_state=seed
    )


def svc_error(X, y, train, test, setting):
    model = make_pipeline(StandardScaler(), SVC(C=setting["C"], gamma=setting["gamma"]))
    return 1 - model.fit(X[train], y[train]).score(X[test], y[test])


def grid_of(result, figure):
    records = result._document["datasets"][0]["results"]["svm:grid"]
    return np.array([record["grid"][figure] for record in records])


@pytest.fixture
def fits(monkeypatch):
    """Each setting that is fitted on a set of inner folds."""
    fitted, measure = [], _surface.Surface._measure

    def counting(self, settings):
        fitted.extend(settings)
        return measure(self, settings)

    monkeypatch.setattr(_surface.Surface, "_measure", counting)
    return fitted


@pytest.mark.parametrize(
    ("model", "data", "groups"),
    [
        ("svm", table(3), None),
        ("svm", table(n_rows=40, n_columns=300), np.arange(40) // 2),
        ("logistic", table(), None),
        ("mlp", table(n_rows=30), None),
        ("j48", table(), None),
    ],
)
def test_a_name_measures_what_fit_ships(model, data, groups):
    classifier = covey.CoveyClassifier(model, n_trials=8)
    expected = covey.evaluate(classifier, *data, groups=groups, cv=3, n_repeats=1)
    result = covey.compare(model, (*data, groups), cv=3, n_trials=8)
    rows = expected.predictions
    errors = (rows.label != rows.prediction).groupby(rows.fold).mean()
    assert result.folds.test_error.tolist() == pytest.approx(errors.tolist())
    # A shipped SVM is solved more tightly than one that is compared, so near ties may swap.
    auc = expected.metrics["roc_auc"].estimate
    assert result.table.auc[0] == pytest.approx(auc, abs=1e-3 if model == "svm" else None)
    assert result.folds.chosen.tolist() == [own["chosen"] for own in expected._run.records]


def test_estimators_agree_with_scikit_learn():
    X, y = table()
    folds = StratifiedKFold(4, shuffle=True, random_state=1)
    tuned = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 3, 9]}, cv=2)
    result = covey.compare([SVC(), SVC(C=9), tuned], (X, y), cv=folds, positive=1)
    assert result.models == ["SVC", "SVC 2", "GridSearchCV"]
    for row, model in zip(result.table.itertuples(), [SVC(), SVC(C=9), tuned], strict=True):
        scores = cross_validate(model, X, y, cv=folds, scoring=["accuracy", "roc_auc"])
        assert row.test_error == pytest.approx(1 - scores["test_accuracy"].mean())
        assert row.test_sd == pytest.approx(scores["test_accuracy"].std(ddof=1))
        assert row.auc == pytest.approx(scores["test_roc_auc"].mean())
    assert result.table.n_settings[2] == 3
    assert result.table.validation_error.notna().tolist() == [False, False, True]


@pytest.mark.parametrize("n_classes", [2, 3])
def test_published_errors_are_libsvms(n_classes):
    X, y = table(n_classes)
    result = covey.compare("svm:grid", (X, y), published=True, cv=3, variant="4/1")
    for row, (train, test) in zip(
        result.folds.itertuples(), make_splits(3, y, None, 0), strict=True
    ):
        inner = make_splits(4, y[train], None, 0)
        validation = [svc_error(X[train], y[train], *split, row.chosen) for split in inner]
        assert row.validation_error == pytest.approx(np.mean(validation))
        assert row.test_error == pytest.approx(svc_error(X, y, train, test, row.chosen))
    lowest = grid_of(result, "validation_error").min(axis=1)
    assert result.folds.validation_error.tolist() == pytest.approx(lowest)


def test_a_networks_score_is_its_mean_error():
    X, y = table(3)
    setting = {"hidden_units": 2, "learning_rate": 0.9}
    solver = MLPVotes(Prepared(None, X[:40], y[:40], 3, X[40:], None), 0)
    shares = solver.held_out([setting | {"n_repeats": 7}])[0]
    trainings = MLPFold(X[:40], y[:40], 3, X[40:]).probabilities(MLPSetting(**setting), 7)
    errors = (trainings.argmax(axis=2) != y[40:]).mean(axis=1)
    assert np.ptp(errors) > 0
    assert _surface.row_errors(y[40:], shares).mean() == pytest.approx(errors.mean(), abs=1e-6)


def test_protocol_b_chooses_by_the_mean_of_all_folds():
    options = {"published": True, "cv": 3, "variant": "3/1"}
    nested, pooled = (covey.compare("svm:grid", table(), protocol=p, **options) for p in "CB")
    best = grid_of(nested, "validation_error").mean(axis=0).round(6).argmin()
    assert pooled.folds.test_error.tolist() == pytest.approx(grid_of(nested, "test_error")[:, best])
    assert len({str(setting) for setting in pooled.folds.chosen}) == 1


def test_protocol_a_rotates_a_validation_and_a_test_fold():
    X, y = table()
    result = covey.compare("svm:pso", (X, y), protocol="A", published=True, max_iter=2)
    parts = [split.test for split in make_splits(5, y, None, 0)]
    setting = result.folds.chosen[0]
    assert 2**-2 <= setting["C"] <= 2**12 and np.log2(setting["C"]) % 1
    for at, row in enumerate(result.folds.itertuples()):
        test, validation, *rest = parts[at:] + parts[:at]
        train = np.concatenate(rest)
        assert row.test_error == pytest.approx(svc_error(X, y, train, test, setting))
        assert row.validation_error == pytest.approx(svc_error(X, y, train, validation, setting))


@pytest.mark.parametrize("published", [False, True])
def test_under_protocol_c_no_test_row_affects_the_choice(published):
    X, y = table(n_rows=40, n_columns=300)
    splits = make_splits(2, y, None, 0)
    other_X, other_y, test = X.copy(), y.copy(), splits[0].test
    other_X[test], other_y[test] = 9 * X[test], 1 - y[test]
    options = {"cv": splits, "published": published, "n_trials": 20}
    first, second = (
        covey.compare("svm", data, **options).folds.iloc[0] for data in [(X, y), (other_X, other_y)]
    )
    assert (first.chosen, first.validation_error) == (second.chosen, second.validation_error)


@pytest.mark.parametrize("protocol", "ABC")
def test_groups_are_never_divided(protocol):
    """Copies of a row share a random label, so a divided group would be predicted perfectly."""
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 4)
    data = rng.normal(size=(40, 8))[groups], np.tile([0, 1], 20)[groups], groups
    models = ["svm:random", KNeighborsClassifier(1)]
    result = covey.compare(models, data, protocol=protocol, cv=4, n_trials=20, variant="3/1")
    assert result.table.test_error.min() > 0.2 and result.table.validation_error[0] > 0.2


def test_budgets_are_equal_and_runs_share_fits(fits):
    models = ["svm:pso", "svm:ga", "svm:random", "svm:default"]
    result = covey.compare(models, table(), cv=2, n_runs=3, n_trials=50, variant="2/1")
    assert result.table.n_settings.tolist() == [50, 50, 50, 1]
    assert result.folds.groupby("model", sort=False).size().tolist() == [6, 6, 6, 2]
    assert len(fits) <= 2 * 400
    alone = covey.compare("svm:ga", table(), cv=2, n_runs=3, n_trials=50, variant="2/1").folds
    together = result.folds[result.folds.model == "svm:ga"]
    assert alone.chosen.tolist() == together.chosen.tolist()
    assert len({str(setting) for setting in alone.chosen[:3]}) > 1


@pytest.mark.parametrize(("models", "budget"), [(["mlp"], 30), (["mlp", "svm"], 50)])
def test_families_share_the_largest_budget(models, budget):
    result = covey.compare(models, table(n_rows=20), cv=2, variant="1/1")
    assert set(result.table.n_settings) == {budget}


def test_one_inner_fold_doubles_the_published_population():
    results = [
        covey.compare("svm:random", table(), cv=2, published=True, max_iter=1, variant=variant)
        for variant in ("10/10", "1/1")
    ]
    assert [result.folds.n_settings.max() for result in results] == [5, 10]
    assert results[1].folds.validation_error.mul(3).round(6).mod(1).eq(0).all()  # of three rows


def test_the_store_and_workers_change_nothing(tmp_path, fits):
    models, options = ["svm:pso", "svm:grid", SVC()], {"cv": 2, "variant": "2/1", "n_runs": 2}
    store = tmp_path / "results.sqlite"
    covey.compare("svm:grid", table(), store=store, cv=2, variant="2/1")
    fits.clear()
    extended = covey.compare(models, table(), store=store, **options)
    assert not fits
    assert covey.compare(models, table(), store=store, **options)._json() == extended._json()
    for other, is_same in [({"n_jobs": 2}, True), ({"store": store, "random_state": 1}, False)]:
        found = covey.compare(models, table(), **options, **other).folds.drop(columns="seconds")
        assert found.equals(extended.folds.drop(columns="seconds")) == is_same


def test_folds_and_data_sets_keep_their_own_fits_in_any_store(tmp_path):
    def measured(store):
        result = covey.compare(
            "svm:grid", [table(), table(seed=1)], cv=3, variant="2/1", published=True, store=store
        )
        return result.folds.drop(columns="seconds")

    expected = measured(None)
    assert measured(Memo()).equals(expected)
    assert measured(tmp_path / "results.sqlite").equals(expected)


@pytest.mark.parametrize("published", [False, True])
def test_a_class_may_be_absent_from_training(published):
    X, y = table()
    y = np.array(["b", "c"])[y]
    y[0] = "a"
    with pytest.warns(CoveyWarning, match="data 1: All rows of"):
        result = covey.compare(["svm:default", SVC()], (X, y), cv=3, published=published)
    assert result.table.test_error.max() < 0.45 and result.table.auc.min() > 0.6


def test_every_form_of_data_set(tmp_path):
    X, y = table()
    paths = [tmp_path / "one" / "same.csv", tmp_path / "same.csv"]
    paths[0].parent.mkdir()
    for path in paths:
        pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(path, index=False)
    with pytest.warns(CoveyWarning, match="hold the same data"):
        result = covey.compare("smo", [*paths, covey.read(paths[0]), (X.tolist(), y)], cv=3)
    assert result.datasets == [*map(str, paths), "data 3", "data 4"]
    assert result.table.test_error.nunique() == 1
    assert covey.compare({"mine": "smo"}, paths[0], cv=3).datasets == ["same"]


class NeverFitted(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        raise AssertionError("fitted before the design was checked")

    def predict(self, X):
        raise AssertionError


WORDS = pd.DataFrame({"colour": ["red", "blue"] * 30}), table()[1]
GAPS = np.where(np.eye(60, 6), np.nan, table()[0]), table()[1]


@pytest.mark.parametrize(
    ("model", "data", "options", "message"),
    [
        ("svn", table(), {}, "no model 'svn'"),
        ("svm:pos", table(), {}, "no optimizer 'pos'"),
        ("j48:pso", table(), {}, "Write j48"),
        (SVC, table(), {}, "not a classifier"),
        (LinearRegression(), table(), {}, "not a classifier"),
        (LogisticRegression(), WORDS, {}, "data 2: .* not numbers"),
        (SVC(), GAPS, {}, "data 2: .* missing values"),
        ("svm", (np.full((60, 2), np.inf), table()[1]), {}, "data 2: .*infinity"),
        ("svm", (table()[0], np.zeros(60, int)), {}, "data 2: .* one class"),
        ("svm", (*table(), np.arange(60) % 2), {"cv": 2}, "two groups"),
        ("svm", (sparse.csr_array(table()[0]), table()[1]), {}, "data 2: .*sparse"),
        ("svm", "absent.csv", {}, "absent"),
        ("svm", table()[0], {}, "type ndarray"),
        ("svm", table(), {"protocol": "D"}, "no protocol"),
        ("svm", table(), {"protocol": "A", "cv": 2}, "at least 3"),
        ("svm", table(), {"variant": "0/1"}, "no variant"),
        ("svm", table(), {"n_runs": 0}, "n_runs"),
        ("svm", table(), {"max_iter": 5}, "published"),
        ("svm", table(), {"cv": [(np.arange(40), np.arange(40, 60))]}, "one split"),
        ("logistic", table(), {"published": True}, "not logistic"),
    ],
)
def test_the_design_is_checked_before_the_first_fit(model, data, options, message):
    with pytest.raises(CoveyError, match=message):
        covey.compare([NeverFitted(), model], [table(seed=1), data], **options)


def test_a_failure_names_the_model_and_the_data():
    with pytest.raises(CoveyError, match="small: the model 'far' failed"):
        covey.compare({"far": KNeighborsClassifier(500)}, {"small": table()})


def test_a_search_treats_counts_as_coveyclassifier_does():
    rng, y = np.random.default_rng(0), np.arange(48) % 2
    logs = rng.normal(3, 2, 300) + rng.normal(size=(48, 300)) + np.outer(y, np.arange(300) < 15)
    counts = pd.DataFrame(rng.poisson(np.exp(logs))).add_prefix("gene")
    models = ["logistic", ("own", covey.CoveyClassifier("logistic"))]
    searched, own = covey.compare(models, (counts, y), cv=3).table["auc"]
    assert searched == pytest.approx(own)
