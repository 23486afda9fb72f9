import numpy as np
import pytest
from sklearn.naive_bayes import GaussianNB

from covey import evaluate


def result_of(n_rows, *, one_in=2, signal=1.0, **options):
    y = np.arange(n_rows) % one_in == 0
    X = np.random.default_rng(0).normal(size=(n_rows, 2)) + signal * y[:, None]
    return evaluate(GaussianNB(), X, np.where(y, "ill", "well"), cv=5, **options)


def words(result):
    return " ".join(str(result).split())


def test_the_rows_named_bring_the_interval_to_about_the_goal():
    small = result_of(100)
    needed = small.summary()["rows_needed"]
    assert (needed["metric"], needed["rare_class"], needed["groups"]) == ("accuracy", None, None)
    sentence = f"By extrapolation, roughly {needed['rows']:,} rows in all would narrow"
    assert sentence in words(small)
    assert sentence in small._repr_html_()
    assert np.ptp(result_of(needed["rows"]).interval) / 2 == pytest.approx(0.05, abs=0.01)


def test_a_narrow_interval_asks_for_nothing():
    large = result_of(1200)
    assert large.summary()["rows_needed"] is None
    assert "extrapolation" not in words(large)


def test_an_open_verdict_is_about_the_auc_and_names_the_rare_class():
    result = result_of(400, one_in=20, signal=0)
    needed = result.summary()["rows_needed"]
    assert needed["metric"] == "roc_auc"
    assert needed["rare_rows"] == pytest.approx(needed["rows"] / 20, rel=0.1)
    assert "The rare class “ill” is what limits it" in words(result)
    assert "and has 20." in words(result)


def test_groups_grow_with_the_rows():
    needed = result_of(120, groups=np.arange(120) // 3).summary()["rows_needed"]
    assert needed["groups"] == pytest.approx(needed["rows"] / 3, rel=0.1)
