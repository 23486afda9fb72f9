"""What all ten classic learners promise."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from covey import CoveyError
from covey.learners import SMO, DecisionTable, IBk, NaiveBayes, OneR, RBFNetwork
from covey.models.estimators._pool import named_pool
from tests.mixed_tables import mixed_table

TEN = named_pool(None)
each = pytest.mark.parametrize("learner", [clone(one) for one in TEN.values()], ids=list(TEN))


@parametrize_with_checks(list(TEN.values()))
def test_estimator_checks(estimator, check):
    check(estimator)


@each
def test_probabilities_follow_sorted_classes_and_name_the_prediction(learner):
    (X, y), (new, truth) = mixed_table(0), mixed_table(1)
    probabilities = learner.fit(X, y).predict_proba(new)
    assert learner.classes_.tolist() == ["grade 1", "grade 2", "grade 3"]
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    assert (learner.classes_[probabilities.argmax(axis=1)] == learner.predict(new)).all()
    assert learner.score(new, truth) > 0.5


@each
def test_a_row_does_not_depend_on_those_predicted_with_it(learner):
    (X, y), new = mixed_table(0), mixed_table(1, n_rows=12)[0]
    new.loc[:1, "dose"] = 1000.0, 1e200
    together = learner.fit(X, y).predict_proba(new)
    assert np.isfinite(together).all()
    alone = [learner.predict_proba(new[row : row + 1])[0] for row in range(len(new))]
    np.testing.assert_allclose(alone, together, atol=1e-8)


AWKWARD = {
    "one row": lambda X, y: (X[:1], y[:1]),
    "one class": lambda X, y: (X[y == "grade 2"], y[y == "grade 2"]),
    "all missing": lambda X, y: (X.mask(np.ones(X.shape, bool)), y),
    "all equal": lambda X, y: (X.iloc[[0] * len(X)], y),
    "only nominal": lambda X, y: (X[["site", "smoker"]], y),
    "identifiers": lambda X, y: (X.assign(site=[f"row {row}" for row in X.index]), y),
    "no categories": lambda X, y: (X.assign(site=pd.Categorical([None] * len(X))), y),
    "huge and tiny": lambda X, y: (X.assign(dose=X.dose * 1e100, age=X.age * 1e-100), y),
    "last bits": lambda X, y: (X.assign(dose=1 + y.cat.codes * np.finfo(float).eps), y),
}


@each
@pytest.mark.parametrize("case", AWKWARD)
@pytest.mark.filterwarnings("error")
def test_awkward_tables_give_probabilities(learner, case):
    X, y = AWKWARD[case](*mixed_table())
    new = mixed_table(1)[0][X.columns] if case in ("one row", "all missing", "all equal") else X
    probabilities = learner.fit(X, y).predict_proba(new)
    assert probabilities.shape == (len(new), y.nunique())
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


@pytest.mark.parametrize(
    ("learner", "option"),
    [
        (NaiveBayes(alpha=0), "alpha"),
        (RBFNetwork(n_clusters=0), "n_clusters"),
        (RBFNetwork(ridge=np.nan), "ridge"),
        (RBFNetwork(min_std="wide"), "min_std"),
        (SMO(C=-1), "C"),
        (SMO(tol=None), "tol"),
        (IBk(n_neighbors=1.5), "n_neighbors"),
        (OneR(min_bucket_size=0), "min_bucket_size"),
        (DecisionTable(patience=True), "patience"),
    ],
)
def test_a_bad_option_is_named(learner, option):
    with pytest.raises(CoveyError, match=f"{type(learner).__name__}'s {option} must be"):
        learner.fit(*mixed_table())


def test_one_r_prints_its_rule():
    X = pd.DataFrame({"noise": 0.0, "dose": [*range(18), np.nan]})
    y = ["low"] * 6 + ["fine"] * 6 + ["high"] * 6 + ["low"]
    model = OneR()
    assert str(model) == "OneR()"
    assert str(model.fit(X, y)).splitlines() == [
        "dose < 5.5: low",
        "5.5 <= dose < 11.5: fine",
        "dose >= 11.5: high",
        "dose is missing: low",
    ]
    assert model.predict(X[:2].assign(dose=[5.5, 11.5])).tolist() == ["fine", "high"]


def test_one_r_prints_a_column_without_values():
    X = pd.DataFrame({"site": pd.Categorical([None] * 3)})
    assert str(OneR().fit(X, ["a", "b", "b"])) == "site is known: a\nsite is missing: b"


def test_decision_table_prints_its_cells():
    X = pd.DataFrame({"dose": [1.0, 1.0, 2.0, 2.0] * 8, "site": ["east", None] * 16})
    model = DecisionTable().fit(X, ["a", "b", "c", "c"] * 8)
    assert model.to_text().splitlines() == [
        "dose <= 1.5 and site is missing: b",
        "dose <= 1.5 and site = east: a",
        "dose > 1.5 and site is missing: c",
        "dose > 1.5 and site = east: c",
        "otherwise: c",
    ]
    assert model.predict(X[:2].assign(dose=[1.5, np.nan])).tolist() == ["a", "c"]
    assert str(DecisionTable().fit(np.zeros((5, 1)), [0, 1, 1, 1, 1])) == "always: 1"
