import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from covey import CoveyError
from covey.fitted import Schema
from covey.learners._preprocess import MAX_LEVELS, fit_preprocessor
from covey.learners._table import Table


def table(values, sizes=None):
    values = np.asarray(values, float)
    sizes = np.zeros(values.shape[1], int) if sizes is None else np.array(sizes)
    return Table(values, sizes, np.zeros(len(values), int), 1)


@pytest.mark.parametrize(
    ("name", "scaler"), [("standard", StandardScaler), ("range", MinMaxScaler)]
)
def test_scaling_matches_scikit_learn_and_missing_becomes_the_mean(name, scaler):
    train, new = np.random.default_rng(0).lognormal(size=(2, 30, 4))
    train[3, 1] = new[5, 2] = np.nan
    expected = scaler().fit(train).transform(np.where(np.isnan(new), np.nanmean(train, 0), new))
    np.testing.assert_allclose(
        fit_preprocessor(table(train), name).transform(new), expected, atol=1e-12
    )


def test_ranks_become_normal_scores_and_outliers_are_bounded():
    values = np.random.default_rng(0).lognormal(sigma=2, size=(500, 1)).round(1)
    ranks = fit_preprocessor(table(values), "rank")
    expected = stats.norm.ppf((stats.rankdata(values[:, 0]) - 0.5) / 500)
    assert np.corrcoef(ranks.transform(values)[:, 0], expected)[0, 1] > 0.995
    assert ranks.transform(np.array([[1e12]])) == ranks.transform(values).max()


def test_nominal_columns_become_indicators_and_constants_go():
    train = table([[5, 0, 1], [5, 2, 1], [5, np.nan, 1]], [0, 3, 2])
    new = np.array([[9, 0, 0], [9, 1, 0], [9, np.nan, 0]])
    assert fit_preprocessor(train).transform(new).tolist() == [[0, 1, 0], [0, 0, 0], [1, 0, 0]]


def test_an_identifier_keeps_few_indicators():
    ids = table(np.arange(500)[:, None], [500])
    assert fit_preprocessor(ids).transform(ids.values).shape == (500, MAX_LEVELS)


def test_the_schema_matches_categories_by_value():
    train = pd.DataFrame(
        {"a": pd.Categorical(["z", "y"], ["z", "y"]), "b": ["q", None], "c": [True, False]}
    )
    new = pd.DataFrame(
        {"a": ["y", "new"], "b": pd.Categorical([None, "q"]), "c": pd.array([1, None], "Int64")}
    )
    np.testing.assert_array_equal(
        Schema.infer(train).encode(new), [[1, np.nan, 1], [np.nan, 0, np.nan]]
    )


@pytest.mark.parametrize(("cell", "message"), [("high", "held numbers"), (np.inf, "infinity")])
def test_the_schema_names_a_bad_column(cell, message):
    schema = Schema.infer(pd.DataFrame({"dose": [1.0]}))
    with pytest.raises(CoveyError, match=f"'dose'.*{message}"):
        schema.encode(pd.DataFrame({"dose": [cell]}))
