import numpy as np
import pytest

import covey
from covey.learners import MLP
from tests.data.studies import cohort

pytestmark = pytest.mark.filterwarnings("ignore::covey.CoveyWarning")
MODELS = ["auto", "svm", "logistic", "lasso", "smo", "ibk", "naive_bayes", "rbf_network"]


@pytest.fixture(scope="module")
def study():
    X = cohort(np.random.default_rng(0), 480, effect=3)
    y = X.pop("outcome").to_numpy()
    return X[:80], y[:80], X[80:], y[80:]


@pytest.mark.parametrize("cells", [[99999], [769], [1e20, -3000], [-999] * 8], ids=str)
@pytest.mark.parametrize("name", [*MODELS, "network"])
def test_wild_cells_do_not_flatten_their_column(study, name, cells):
    X, y, new, truth = study
    model = (
        MLP(random_state=0)
        if name == "network"
        else covey.CoveyClassifier(name, cv=3, random_state=0)
    )
    clean = model.fit(X, y).score(new, truth)
    X = X.assign(marker=np.r_[cells, X.marker[len(cells) :]])
    assert model.fit(X, y).score(new, truth) > clean - 0.06


def test_a_wild_cell_does_not_hide_a_gene():
    rng = np.random.default_rng(0)
    y = np.arange(60) % 2
    X = rng.normal(size=(60, 3000))
    X[:, 7] += 4 * y
    X[0, 7] = 1e6
    assert 7 in covey.CoveyClassifier("logistic", max_features=3, cv=3).fit(X, y).used_features_


def test_at_prediction_a_code_is_missing_and_other_rows_are_unmoved(study, tmp_path):
    X, y, new, _ = study
    covey.save(covey.CoveyClassifier("svm", cv=3).fit(X, y), tmp_path / "model.covey")
    model = covey.load(tmp_path / "model.covey")

    def with_cells(cells):
        return model.predict_proba(new.assign(marker=np.r_[cells, new.marker[len(cells) :]]))

    np.testing.assert_array_equal(with_cells([1e20, -999]), with_cells([np.nan, np.nan]))
    np.testing.assert_array_equal(with_cells([7e13])[1:], with_cells([])[1:])
