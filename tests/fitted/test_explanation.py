import math
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.datasets import load_iris

import covey
from covey.fitted import contributions, typical_row
from tests.fitted.studies import MEASURED, OUTCOMES, table_for

SCALES = {
    "classes": lambda table: special.logit(table["probability_yes"]),
    "numeric": lambda table: table["prediction"],
    "survival": lambda table: table["score"],
}


def new_rows(outcome):
    return table_for(outcome, seed=1)[["id", *MEASURED, "job"]][8:28]


@pytest.mark.parametrize("outcome", OUTCOMES)
@pytest.mark.parametrize("model", ["auto", "lasso", "regression"])
def test_contributions_add_up_to_the_prediction(studied, outcome, model):
    study, rows = studied(outcome, model), new_rows(outcome)
    table, plain = study.predict(rows, explain=True), study.predict(rows)
    pd.testing.assert_frame_equal(table[plain.columns], plain)
    parts = table.filter(like="contribution_")
    assert {"contribution_(typical)", "contribution_age"} <= set(parts)
    np.testing.assert_allclose(parts.sum(axis=1, skipna=False), SCALES[outcome](plain), atol=1e-9)


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_a_formulas_contribution_is_its_coefficient_times_the_distance_from_the_mean(
    studied, outcome
):
    study, rows = studied(outcome, "lasso"), new_rows(outcome)
    age = study.tables["formula"].set_index("column").loc["age"]
    expected = age["coefficient"] * (rows["age"] - table_for(outcome)["age"].mean())
    np.testing.assert_allclose(study.predict(rows, explain=True)["contribution_age"], expected)


def test_a_blends_contributions_are_its_shapley_values(studied):
    model = studied("numeric", "auto").model.fitted_
    values, typical = (
        model.encode_as_fitted(model.laid_out(new_rows("numeric")))[:1],
        typical_row(model),
    )
    expected = np.zeros(4)
    for order in permutations(range(4)):
        rows = np.tile(typical, (5, 1))
        for step, column in enumerate(order, 1):
            rows[step:, column] = values[0, column]
        expected[list(order)] += np.diff(model.outputs(rows)[:, 0]) / math.factorial(4)
    np.testing.assert_allclose(contributions(model, values).iloc[0, 2:], expected, atol=1e-9)


@pytest.mark.parametrize("n_columns", [12, 300])
def test_many_columns_of_a_linear_model_get_their_own_terms(n_columns):
    rng, y = np.random.default_rng(0), np.arange(40) % 2
    X = pd.DataFrame(rng.normal(size=(40, n_columns)) + y[:, None] / 2).add_prefix("gene ")
    model = covey.CoveyClassifier("logistic", n_trials=1, selection="none").fit(X, y).fitted_
    values, typical = X.to_numpy()[:3], typical_row(model)
    alone = np.where(np.eye(n_columns, dtype=bool), values[0], typical)
    odds = special.logit(model.outputs(np.vstack([typical, alone]))[:, 1])
    np.testing.assert_allclose(
        contributions(model, values).iloc[0, 2:], odds[1:] - odds[0], atol=1e-9
    )


@pytest.mark.parametrize("name", ["lasso", "naive_bayes"])
def test_of_several_classes_the_predicted_one_is_explained(name):
    X, y = load_iris(return_X_y=True, as_frame=True)
    model = covey.CoveyClassifier(name).fit(X, y).fitted_
    values = model.encode_as_fitted(model.laid_out(X[::30]))
    found, logs = contributions(model, values), np.log(model.outputs(values).clip(1e-308))
    np.testing.assert_allclose(
        found.iloc[:, 1:].sum(axis=1), logs.max(axis=1) - logs.mean(axis=1), rtol=1e-2
    )
    # A row's explanation does not depend on the others in the file.
    np.testing.assert_allclose(contributions(replace(model), values[2:3]), found[2:3])


def test_a_refused_row_gets_no_risk_by_any_time(studied):
    study, rows = studied("survival", "regression"), new_rows("survival")[:4].assign(age=60.0)
    rows.loc[rows.index[0], "age"] = 6000
    with pytest.warns(covey.CoveyWarning, match="No prediction for 1 row"):
        risks = study.model.predict_risk(rows, [100, 500])
    assert np.isnan(risks).tolist() == [[True, True], *[[False, False]] * 3]
    np.testing.assert_allclose(risks[:, 1], study.predict(rows)["risk"])
