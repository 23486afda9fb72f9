"""The fast path against the general one, which a subclass of the same classifier takes."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.feature_selection import SelectKBest
from sklearn.metrics import cohen_kappa_score, make_scorer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from covey import CoveyError, CoveySearchCV
from covey.learners import SVM

pytestmark = pytest.mark.filterwarnings("ignore:The best setting is at the edge")

# At a smaller C every α may be at its bound, and the intercept is then not unique.
GRID = {"select__k": [3, 6], "last__C": [3.0, 20], "last__gamma": ["scale", "auto", 0.04]}


class GeneralSVC(SVC):
    pass


class GeneralSVM(SVM):
    pass


def table(n_classes):
    weights = np.arange(2, n_classes + 2) / np.arange(2, n_classes + 2).sum()
    X, y = make_classification(
        120, 8, n_informative=5, n_classes=n_classes, weights=weights.tolist(), random_state=1
    )
    return pd.DataFrame(X).add_prefix("x"), np.array(list("dbca"))[y]


def searched(last, data, grid=GRID, **options):
    steps = [("scale", StandardScaler()), ("select", SelectKBest(k=5)), ("last", last)]
    return CoveySearchCV(Pipeline(steps), grid, **{"cv": 2, "refit": False} | options).fit(*data)


def assert_same_scores(kinds, parameters, data, path="fast", **options):
    fast, general = (searched(kind(tol=1e-6, **parameters), data, **options) for kind in kinds)
    assert (fast.path_, general.path_) == (path, "general")
    for name, scores in general.cv_results_.items():
        if name.startswith("split"):
            np.testing.assert_allclose(fast.cv_results_[name], scores, atol=1e-3, err_msg=name)


def mean_decision(estimator, X, y):
    return np.mean(estimator.decision_function(X)[..., -1])


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"break_ties": True},
        {"decision_function_shape": "ovo"},
        {"class_weight": "balanced"},
        {"class_weight": {"b": 3}},
        {"kernel": "linear"},
        {"kernel": "poly", "degree": 2, "coef0": 1},
    ],
    ids=str,
)
def test_options_of_svc(parameters, n_classes):
    scoring = {"accuracy": "accuracy", "decision": mean_decision}
    assert_same_scores((SVC, GeneralSVC), parameters, table(n_classes), scoring=scoring)


@pytest.mark.parametrize("kinds", [(SVC, GeneralSVC), (SVM, GeneralSVM)])
@pytest.mark.parametrize(
    ("n_classes", "scoring"),
    [
        (4, None),
        (4, ["balanced_accuracy", "f1_macro"]),
        (2, ["roc_auc", "accuracy"]),
        (4, make_scorer(cohen_kappa_score)),
    ],
    ids=str,
)
def test_metrics(kinds, n_classes, scoring):
    assert_same_scores(kinds, {}, table(n_classes), scoring=scoring, return_train_score=True)


@pytest.mark.filterwarnings("ignore:The least populated", "ignore:y_pred contains")
def test_a_class_missing_from_training_or_test_rows():
    X, y = table(2)
    y[0] = "a"
    assert_same_scores((SVC, GeneralSVC), {}, (X, y), scoring=["balanced_accuracy", "f1_macro"])


@pytest.mark.parametrize(
    "scorer",
    [lambda model, X, y: model[-1].n_support_.sum(), lambda model, X, y: model.score(X[:9], y[:9])],
)
def test_a_scorer_that_needs_the_real_estimator_gets_it(scorer):
    assert_same_scores((SVC, GeneralSVC), {}, table(2), path="general", scoring=scorer)


@pytest.mark.filterwarnings("ignore:Solver terminated")
@pytest.mark.parametrize("parameters", [{"kernel": "sigmoid"}, {"max_iter": 5}, {"tol": 0.5}])
def test_other_options_take_the_general_path(parameters):
    assert searched(SVC(**parameters), table(2), {"last__C": [1]}).path_ == "general"


def test_one_search_may_take_both_paths():
    assert searched(SVC(), table(2), {"last__gamma": [0.0, 0.1]}).path_ == "mixed"


@pytest.mark.parametrize(
    "parameters",
    [{"kernel": "laplacian"}, {"cache_size": -1}, {"class_weight": {"z": 2}}, {"degree": -1}],
)
def test_what_svc_refuses_is_refused(parameters):
    with pytest.raises(CoveyError, match="All 1 settings failed"):
        searched(SVC(**parameters), table(2), {"last__C": [1]})


def test_the_order_of_trials_changes_no_score():
    grid = {"last__C": 3.0 ** np.arange(-3, 7), "last__gamma": [0.01, 0.1, 1]}
    whole = searched(SVC(), table(4), grid, scoring=mean_decision).cv_results_
    part = searched(
        SVC(), table(4), grid, scoring=mean_decision, n_trials=20, random_state=0
    ).cv_results_
    rows = [whole["params"].index(setting) for setting in part["params"]]
    assert part["mean_test_score"].tolist() == whole["mean_test_score"][rows].tolist()


def test_balanced_weights_and_a_small_cost_score_as_the_real_svc_does():
    X, y = make_classification(70, 6, weights=[0.7], random_state=0)
    grid, options = {"C": [0.001, 0.01, 10]}, {"scoring": "balanced_accuracy", "optimizer": "grid"}
    ours, real = (
        CoveySearchCV(kind(class_weight="balanced"), grid, **options).fit(X, y)
        for kind in (SVC, GeneralSVC)
    )
    assert ours.path_ == "mixed"
    np.testing.assert_allclose(*(own.cv_results_["mean_test_score"] for own in (ours, real)))
