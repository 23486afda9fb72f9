"""What every outcome gets from the engine, without code of its own."""

import numpy as np
import pandas as pd
import pytest

import covey
from covey._choices import OUTCOMES
from covey.models import Procedure

QUICK = {"cv": 3, "n_repeats": 1}


def study(name, seed=0, n_rows=180):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=["marker", "age", "noise"])
    signal = 1.5 * X.marker.to_numpy() + rng.normal(size=n_rows)
    times, ends = np.exp(-signal), rng.exponential(5, n_rows)
    followed = np.rec.fromarrays([times < ends, np.minimum(times, ends)], names="event,time")
    estimator, y = {
        "classes": (covey.CoveyClassifier, signal > 0),
        "numeric": (covey.CoveyRegressor, signal),
        "survival": (covey.CoveySurvival, followed),
    }[name]
    return estimator("regression", random_state=0), X, y


@pytest.mark.parametrize("name", OUTCOMES)
def test_baseline_sites_subgroups_and_shuffles(name):
    parts = np.arange(180) % 2
    asked = {"baseline": ["age"], "site": parts, "by": parts, "n_permutations": 3}
    result = covey.evaluate(*study(name), **asked, **QUICK)
    assert result.summary()["outcome"] == name
    assert result.better_than_chance
    assert result.baseline.verdict == "better"
    assert result.permutations.p_value == 1 / 4
    assert [own.n_rows for own in [*result.sites.values(), *result.subgroups.values()]] == [90] * 4
    assert result.pooled_sites.interval[0] > 0.5 * (name != "numeric")
    assert len(result.predictions) == 180


@pytest.mark.parametrize("name", OUTCOMES)
def test_the_store_resumes_only_the_same_labels(name, tmp_path, monkeypatch):
    estimator, X, y = study(name)
    options = {"store": tmp_path / "store", **QUICK}
    first = covey.evaluate(estimator, X, y, **options)
    monkeypatch.setattr(Procedure, "fit_in_unit", lambda *_, **__: 1 / 0)
    assert covey.evaluate(estimator, X, y, **options).estimate == first.estimate
    other = y.copy()
    changed = other.time if name == "survival" else other
    changed[:20] = changed[:20][::-1].copy()
    with pytest.raises(ZeroDivisionError):
        covey.evaluate(estimator, X, other, **options)


@pytest.mark.parametrize("name", OUTCOMES)
def test_a_saved_model_is_validated_and_recalibrated(name, tmp_path):
    estimator, X, y = study(name)
    covey.save(estimator.fit(X, y), tmp_path / "model.covey")
    result = covey.validate(
        covey.load(tmp_path / "model.covey"), *study(name, 1, 400)[1:], recalibrate=True
    )
    assert result.better_than_chance
    assert result.recalibrated.slope == pytest.approx(1, abs=0.35)
