"""A new metric is one entry of the registry."""

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier

import covey
from covey.outcomes.classes.report._account import ClassAccount
from covey.stats import ACCURACY, METRICS, ClassMetric

ERROR_RATE = ClassMetric(
    "error_rate",
    "share of mistakes",
    value=lambda predictions: 1 - ACCURACY.value(predictions),
    interval=lambda predictions, value: (value - 0.05, value + 0.05),
    chance=lambda shares, positive: 1 - shares.max(),
    higher_is_better=False,
    rule=ACCURACY.rule,
)


@pytest.fixture
def table(monkeypatch):
    monkeypatch.setitem(METRICS, ERROR_RATE.name, ERROR_RATE)
    monkeypatch.setitem(ClassAccount.metric_names, ERROR_RATE.name, ERROR_RATE.words)
    y = np.arange(80) % 2
    return np.random.default_rng(0).normal(size=(80, 2)) + 2.5 * y[:, None], y


def test_a_metric_where_lower_is_better_can_be_the_headline(table):
    # So many neighbours are all the training rows, which makes the default a guess.
    search = GridSearchCV(KNeighborsClassifier(60), {"n_neighbors": [5]}, cv=2)
    result = covey.evaluate(
        search, *table, metric="error_rate", cv=4, n_repeats=1, n_permutations=4
    )
    assert result.estimate == pytest.approx(1 - result.metrics["accuracy"].estimate)
    assert result.tuning.verdict == "better"
    assert result.tuning.difference < -0.3
    assert result.permutations.p_value == 1 / 5
    assert f"share of mistakes {result.estimate:.3f}" in str(result)
    page = result._repr_html_()
    assert f"Share of mistakes {result.estimate:.3f}" in page
    assert "is not shown to beat" not in page


def test_a_model_can_aim_at_it(table):
    model = covey.CoveyClassifier("logistic", metric="error_rate", n_trials=2).fit(*table)
    assert model.fitted_.inner["score"] < 0.15
