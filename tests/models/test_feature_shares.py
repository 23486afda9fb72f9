from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from covey import CoveyClassifier
from covey.data import make_task
from covey.models._feature_shares import with_feature_shares


@pytest.mark.parametrize("telling", ["a", "b", "c"])
def test_a_category_counts_whichever_of_its_values_matters(telling):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(150, 210))).add_prefix("gene")
    X["subtype"] = pd.Categorical(np.resize(["a", "b", "c"], len(X)))
    y = (X["subtype"] == telling) ^ (rng.random(len(X)) < 0.1)
    model = CoveyClassifier(model="logistic").fit(X, y).fitted_
    shares = with_feature_shares(replace(model, importance=None), make_task(X, y)).importance
    assert shares[-1] == pytest.approx(0.8, abs=0.1)
    assert shares.sum() == pytest.approx(1)
