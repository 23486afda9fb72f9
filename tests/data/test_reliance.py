import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import covey

pytestmark = pytest.mark.filterwarnings("ignore::covey.CoveyWarning")


def table(rng, effects, n=240, n_classes=2):
    y = np.arange(n) % n_classes
    return pd.DataFrame(rng.normal(np.outer(y, effects))).add_prefix("v"), y


def evaluated(X, y, model=None):
    return covey.evaluate(model or covey.CoveyClassifier("logistic", cv=3), X, y, cv=4, n_repeats=1)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("width", [2, 12, 400])
def test_the_column_that_carries_a_result_is_named_beside_it(rng, width, n_classes):
    effects = np.r_[0.4, np.zeros(width - 1)]
    effects[width // 2] = 2.2
    result = evaluated(*table(rng, effects, n_classes=n_classes))
    assert result.summary()["rests_on"] == {"column": f"v{width // 2}", "blank": False}
    words = " ".join(str(result).split())
    assert f"rests mostly on one column, 'v{width // 2}'. Is it known at the time" in words
    assert "rests mostly on one column" in result._repr_html_() if width == 2 else True


def test_so_is_a_category_and_a_column_with_a_twin(rng):
    X, y = table(rng, [0.3, 2, 0])
    assert evaluated(X.assign(inches=X.v1 / 2.54), y).summary()["rests_on"]["column"] in (
        "v1",
        "inches",
    )
    X["v1"] = np.where(X.v1 > 1, "drug", "none")
    assert evaluated(X, y).summary()["rests_on"]["column"] == "v1"


def test_so_is_whether_a_panel_of_tests_was_done(rng):
    X, y = table(rng, [0.3, 0, 0, 0])
    X.loc[rng.random(len(y)) < 0.1 + 0.75 * y, ["v2", "v3"]] = np.nan
    result = evaluated(X, y, covey.CoveyClassifier("forest"))
    assert result.summary()["rests_on"] in [
        {"column": name, "blank": True} for name in ("v2", "v3")
    ]
    assert "is blank" in " ".join(str(result).split())


@pytest.mark.parametrize("effects", [[0] * 5, [0.7] * 6, [2, 2, 2], [1.5] * 30 + [0] * 300])
def test_noise_and_a_shared_signal_name_nothing(rng, effects):
    result = evaluated(*table(rng, effects))
    assert result.summary()["rests_on"] is None and "rests" not in str(result)


def test_a_column_that_the_model_never_sees_is_not_named(rng):
    X, y = table(rng, [2.5, 0.4, 0.4, 0.4])
    blind = make_column_transformer(("drop", ["v0"]), remainder="passthrough")
    assert evaluated(X, y, make_pipeline(blind, LogisticRegression())).summary()["rests_on"] is None
