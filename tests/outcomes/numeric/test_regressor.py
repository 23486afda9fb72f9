import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.utils.estimator_checks import check_estimator

import covey
from covey import CoveyRegressor
from tests.outcomes.numeric.tables import lungs, split

pytestmark = pytest.mark.filterwarnings("ignore::covey.CoveyWarning")

X_NEW, Y_NEW = split(lungs(2000, seed=9))


def fitted(table, model="auto", **options):
    return CoveyRegressor(model, random_state=0, **options).fit(*split(table))


@pytest.fixture(scope="module")
def blend():
    return fitted(lungs(400))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_scikit_learns_checks():
    results = check_estimator(CoveyRegressor(n_trials=1, cv=2), on_fail=None)
    assert [
        (own["check_name"], own["exception"]) for own in results if own["status"] == "failed"
    ] == []


def test_intervals_hold_and_are_wider_where_errors_are_larger(blend):
    low, high = blend.predict_interval(X_NEW).T
    assert 0.92 < np.mean((low <= Y_NEW) & (high >= Y_NEW)) < 0.975
    assert (high - low)[X_NEW["age"] > 65].mean() > 2.5 * (high - low)[X_NEW["age"] < 35].mean()


@pytest.mark.parametrize(("unit", "origin"), [(1e-9, 0), (1e6, 5e8)])
def test_the_outcomes_units_do_not_matter(blend, unit, origin):
    table = lungs(400)
    other = fitted(table.assign(fev=table["fev"] * unit + origin))
    np.testing.assert_allclose(
        (other.predict(X_NEW) - origin) / unit, blend.predict(X_NEW), atol=0.05
    )


@pytest.mark.parametrize("model", ["auto", "lasso", "forest"])
def test_wild_cells_do_little_harm(model):
    table, new = lungs(), X_NEW[:200].copy()
    clean = r2_score(Y_NEW[:200], fitted(table, model).predict(new))
    table.loc[3, "age"], table.loc[5, "fev"], new.loc[0, "height"] = 6500, 410, 17_000
    assert r2_score(Y_NEW[:200], fitted(table, model).predict(new)) > clean - 0.15


def test_a_skewed_outcome_is_predicted_in_its_own_units_and_never_below_zero():
    table, observed = lungs(300), np.exp(1.3 * Y_NEW)
    model = fitted(table.assign(fev=np.exp(1.3 * table["fev"])))
    assert model.predict(X_NEW).mean() == pytest.approx(observed.mean(), rel=0.1)
    assert r2_score(observed, model.predict(X_NEW)) > 0.55
    assert model.predict_interval(X_NEW).min() >= 0


def test_a_spectrum_is_read_beneath_its_baseline():
    rng = np.random.default_rng(0)
    amounts, waves = rng.uniform(size=(300, 3)), np.linspace(0, 1, 60)
    peaks = np.exp(-(((waves - np.array([[0.4], [0.5], [0.6]])) / 0.15) ** 2))
    X = 0.1 * amounts @ peaks + rng.normal(size=(300, 1)) + rng.normal(0, 1e-3, (300, 60))
    model = CoveyRegressor(random_state=0).fit(X[:150], amounts[:150, 1])
    assert model.score(X[150:], amounts[150:, 1]) > 0.9


def test_the_lasso_is_its_formula():
    model = fitted(lungs(), "lasso")
    total = np.zeros(len(X_NEW))
    for line in model.formula_.itertuples():
        cells = X_NEW.get(line.column, 1)
        total += line.coefficient * (cells == line.level if isinstance(line.level, str) else cells)
    np.testing.assert_allclose(model.predict(X_NEW), total, atol=1e-9)
    assert model.signature_[0] == "height"


def test_a_signature_reads_only_its_columns_also_for_its_intervals():
    model = fitted(lungs(), max_features=1)
    assert model.used_features_ == ["height"]
    np.testing.assert_array_equal(
        model.predict_interval(X_NEW[["height"]]), model.predict_interval(X_NEW)
    )


def test_copies_in_a_group_do_not_narrow_the_intervals():
    X, y = split(lungs(60).loc[np.arange(60).repeat(4)])
    model = CoveyRegressor(random_state=0).fit(X, y, groups=X.index)
    low, high = model.predict_interval(X_NEW).T
    assert np.mean((low <= Y_NEW) & (high >= Y_NEW)) > 0.85


def test_a_saved_model_predicts_the_same(blend, tmp_path):
    covey.save(blend, tmp_path / "model.covey")
    loaded = covey.load(tmp_path / "model.covey")
    assert isinstance(loaded, CoveyRegressor)
    np.testing.assert_array_equal(loaded.predict_interval(X_NEW), blend.predict_interval(X_NEW))


@pytest.mark.parametrize("optimizer", ["grid", "gp", "pso", "aco", "csa", "ga", "random"])
def test_every_optimizer_searches_any_regressor(optimizer):
    X, y = split(lungs(60).drop(columns="smoker"))
    pipeline, space = make_pipeline(StandardScaler(), SVR()), {"svr__C": np.logspace(-3, 2, 12)}
    options = {"optimizer": optimizer, "n_trials": 8, "cv": 2, "random_state": 0}
    search = covey.CoveySearchCV(pipeline, space, **options).fit(X, y)
    same = GridSearchCV(pipeline, {"svr__C": [search.best_params_["svr__C"]]}, cv=2).fit(X, y)
    assert search.best_score_ == pytest.approx(same.best_score_)
    assert search.best_score_ > 0.4


def test_any_regressor_or_search_is_evaluated_as_a_number_even_on_whole_numbers():
    X, y = split(lungs().drop(columns="smoker"))
    search = covey.CoveySearchCV(Ridge(1e6), {"alpha": [1, 1e6]})
    result = covey.evaluate(search, X, (10 * y).round().astype(int), cv=3, n_repeats=2)
    assert list(result.metrics) == ["r2", "rmse", "mae"]
    assert result.better_than_chance
    assert result.tuning.verdict == "better"
    assert list(result.predictions) == ["repeat", "fold", "observed", "prediction"]
    assert "guessing the mean" in str(result)


def test_a_classifier_refuses_a_measurement_in_whole_numbers():
    X, y = split(lungs())
    with pytest.raises(covey.CoveyError, match="CoveyRegressor"):
        covey.CoveyClassifier().fit(X, (20 * y).round().astype(int))
