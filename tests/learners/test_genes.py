import numpy as np
import pytest
from sklearn.feature_selection import SelectKBest, f_classif

from covey.learners import bss_wss, tnom
from covey.learners._genes import rank_columns
from covey.learners._table import Table


def test_bss_wss_is_the_f_statistic_without_its_degrees_of_freedom():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(40, 30)), np.arange(40) % 3
    np.testing.assert_allclose(bss_wss(X + 1e6, y), f_classif(X, y)[0] * 2 / 37, rtol=1e-6)


def test_bss_wss_skips_missing_values_and_ranks_degenerate_columns():
    y = np.array([0, 0, 0, 1, 1, 1])
    X = np.column_stack([[np.nan, 1, 2, 4, 6, np.nan], np.full(6, 0.1), y, np.full(6, np.nan)])
    scores = bss_wss(X, y)
    assert scores[0] == pytest.approx(12.25 / 2.5)
    assert scores[1] == scores[3] == 0
    assert 1e9 < scores[2] < np.inf


@pytest.mark.parametrize("n_classes", [2, 3])
def test_tnom_matches_trying_every_threshold(n_classes):
    rng = np.random.default_rng(n_classes)
    X, y = rng.integers(0, 6, (30, 40)).astype(float), rng.integers(0, n_classes, 30)
    X[rng.random(X.shape) < 0.1] = np.nan

    def errors(column, cut):
        parts = column <= cut, column > cut, np.isnan(column)
        return sum(part.sum() - np.bincount(y[part], minlength=1).max() for part in parts)

    assert (-tnom(X, y)).tolist() == [min(errors(c, cut) for cut in range(6)) for c in X.T]


@pytest.mark.parametrize("score", [bss_wss, tnom])
def test_select_k_best_finds_the_signal(score):
    X, y = np.random.default_rng(1).normal(size=(50, 100)), np.repeat(["a", "b"], 25)
    X[:25, [7, 70]] += 3
    assert SelectKBest(score, k=2).fit(X, y).get_support(indices=True).tolist() == [7, 70]


@pytest.mark.parametrize("score", ["bss_wss", "tnom"])
def test_ranking_reads_only_its_rows_and_treats_nominal_codes_as_names(score):
    rng = np.random.default_rng(2)
    codes = np.arange(60) % 3
    labels = (codes == 1).astype(np.int64)  # the middle code: no trend as a number
    values = np.column_stack([labels + rng.normal(size=60), codes, rng.normal(size=60)])
    values[30:, 2] = 1e6 * labels[30:]
    table = Table(values, np.array([0, 3, 0]), labels, 2)
    assert rank_columns(table, np.arange(30), score).tolist() == [1, 0, 2]
