"""A grid search gives GridSearchCV's results, or refuses clearly, on searches drawn at random."""

import os
import warnings
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification
from sklearn.decomposition import TruncatedSVD
from sklearn.dummy import DummyClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import accuracy_score, f1_score, make_scorer
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    LeaveOneGroupOut,
    PredefinedSplit,
    ShuffleSplit,
    TimeSeriesSplit,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import Normalizer, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from covey import CoveyError, CoveySearchCV

N_ROWS = 72
# More draws find rarer faults: COVEY_DRAWS=1000 pytest tests/models/test_contract.py
N_DRAWS = int(os.environ.get("COVEY_DRAWS", 20))
YEARS = np.tile([2021, 2019, 2020], N_ROWS // 3)


class ShiftByYear(TransformerMixin, BaseEstimator):
    """Depends on the groups' own values, and not only on which are equal."""

    def fit(self, X, y, groups=None):
        self.column_ = 0 if groups is None else int(np.max(np.asarray(groups))) % 4
        return self

    def transform(self, X):
        return (X if sparse.issparse(X) else np.asarray(X))[:, self.column_ :]


class LastYearOut(LeaveOneGroupOut):
    def split(self, X, y=None, groups=None):
        is_last = np.asarray(groups) == 2021
        yield np.flatnonzero(~is_last), np.flatnonzero(is_last)

    def get_n_splits(self, X=None, y=None, groups=None):
        return 1


def worst_year(y_true, y_pred, groups=None):
    right = np.asarray(y_true) == y_pred
    years = np.zeros(len(right)) if groups is None else np.asarray(groups)
    return min(right[years == year].mean() for year in set(years[years != 2020]) or {2020})


def own_accuracy(estimator, X, y):
    return accuracy_score(y, estimator.predict(X))


CONTAINERS = {
    "array": lambda X: X,
    "float32": lambda X: np.asfortranarray(X, np.float32),
    "list": np.ndarray.tolist,
    "sparse": sparse.csc_array,
    "pandas": lambda X: pd.DataFrame(X, index=np.arange(len(X))[::-1]).add_prefix("x"),
    "polars": lambda X: pl.DataFrame(X, orient="row"),
    "arrow": lambda X: pa.table({f"x{at}": column for at, column in enumerate(X.T)}),
}
COLUMNS = {
    "array": np.asarray,
    "tuple": lambda values: tuple(values.tolist()),
    "pandas": lambda values: pd.Series(values, index=np.arange(len(values))[::-1]),
    "polars": pl.Series,
    "arrow": lambda values: pa.chunked_array([values]),
}


class Drawn(NamedTuple):
    estimator: Any
    grid: Any
    options: dict[str, Any]
    data: tuple[Any, Any]
    params: dict[str, Any]


class Drawer:
    def __init__(self, seed, routing):
        self.rng, self.routing = np.random.default_rng(seed), routing
        self.weighted, self.grouped = self.rng.random(2) < 0.6
        self.weights_name = self.pick("sample_weight", "w") if routing else "sample_weight"

    def pick(self, *options):
        return options[self.rng.integers(len(options))]

    def asking(self, part, method, name):
        """Under routing, `part` asks for the metadata or declines it."""
        if not self.routing:
            return part
        is_weights = name == "sample_weight"
        wish = self.pick(False, True, True) and (self.weights_name if is_weights else True)
        return getattr(part, f"set_{method}_request")(**{name: wish})

    def weighable(self, model):
        return self.asking(self.asking(model, "fit", "sample_weight"), "score", "sample_weight")

    def model(self):
        # At the usual tolerance two solvers may put a row near the boundary on different sides.
        svc, tree = SVC(tol=1e-6), DecisionTreeClassifier(random_state=0)
        return self.pick(
            (self.weighable(svc), {"C": [0.3, 4], "gamma": ["scale", 0.4]}),
            (self.weighable(svc), {"class_weight": ["balanced", None], "C": [0.05, 1]}),
            (self.weighable(svc), [{"kernel": ["linear"]}, {"C": [-1, 2], "degree": [2]}]),
            (self.weighable(tree), {"max_features": [1, 1.0], "max_depth": [30, None]}),
            (self.weighable(LogisticRegression()), {"C": [20, 0.02, 1.0]}),
            (self.weighable(RidgeClassifier()), {"alpha": [0.1, 50]}),
            (
                self.asking(KNeighborsClassifier(), "score", "sample_weight"),
                {"n_neighbors": (1, 7)},
            ),
            (self.weighable(DummyClassifier()), {"strategy": ["most_frequent"]}),
            (
                self.asking(
                    CalibratedClassifierCV(self.weighable(RidgeClassifier()), cv=2),
                    "score",
                    "sample_weight",
                ),
                {"estimator__alpha": [0.1, 50]},
            ),
        )

    def estimator(self):
        model, grid = self.model()
        steps = [
            (self.asking(StandardScaler(with_mean=False), "fit", "sample_weight"), {}),
            (SelectKBest(), {"step__k": [2, 4]}),
            (Normalizer(), {"step__norm": ["l2", "max"]}),
            (TruncatedSVD(3, random_state=0), {"step": [SelectKBest(k=2), "passthrough"]}),
        ]
        if self.routing:  # without it, covey alone would hand this step the groups
            steps.append((self.asking(ShiftByYear(), "fit", "groups"), {}))
        if self.rng.random() < 0.4:
            return model, grid
        step, own = self.pick(*steps)
        branches = grid if isinstance(grid, list) else [grid]
        grid = [own | {f"model__{name}": v for name, v in one.items()} for one in branches]
        return Pipeline([("step", step), ("model", model)]), grid

    def scoring(self):
        weighted = self.asking(make_scorer(f1_score, average="macro"), "score", "sample_weight")
        by_year = self.asking(make_scorer(worst_year), "score", "groups")
        named = self.pick("accuracy", "balanced_accuracy", "f1_macro", "roc_auc", "neg_log_loss")
        # Under routing a named scorer has not said whether it wants weights, which is an error.
        named = weighted if self.routing and self.weighted and self.rng.random() < 0.9 else named
        scoring = self.pick(None, named, named, weighted, by_year, own_accuracy, "several")
        if scoring != "several":
            return {"scoring": scoring, "refit": self.pick(True, True, False)}
        return {"scoring": {"a": named, "b": by_year, "c": weighted}, "refit": self.pick("a", "b")}

    def cv(self):
        if self.grouped and self.rng.random() < 0.8:
            return self.pick(GroupKFold(2), LeaveOneGroupOut(), LastYearOut())
        rows = np.arange(N_ROWS)
        return self.pick(
            3,
            KFold(2, shuffle=True, random_state=1),
            ShuffleSplit(2, test_size=0.4, random_state=0),
            TimeSeriesSplit(2),
            PredefinedSplit(rows % 3 - 1),
            [(rows[:50], rows[40:]), (rows % 2 == 0, rows % 2 == 1)],
        )

    def search(self):
        n_classes, seed = self.pick(2, 2, 3), self.rng.integers(100)
        X, y = make_classification(
            N_ROWS, 6, n_informative=4, n_classes=n_classes, random_state=seed
        )
        y = self.pick(y, 5 - 2 * y, np.array(["well", "ill", "unsure"])[y])
        estimator, grid = self.estimator()
        container = self.pick(*CONTAINERS.values())
        if type(estimator) is SVC and isinstance(grid, dict) and self.rng.random() < 0.3:
            estimator.set_params(kernel="precomputed")
            X, container = X @ X.T, np.asarray
        params = {}
        if self.weighted:
            is_step = isinstance(estimator, Pipeline) and not self.routing
            name = "model__sample_weight" if is_step else self.weights_name
            params[name] = self.pick(*COLUMNS.values())(self.rng.lognormal(size=N_ROWS))
        if self.grouped:
            params["groups"] = self.pick(*COLUMNS.values())(YEARS)
        options = {"cv": self.cv(), "return_train_score": self.pick(False, True), **self.scoring()}
        return Drawn(
            estimator, grid, options, (container(X), self.pick(*COLUMNS.values())(y)), params
        )


def outcome(search, drawn):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return search.fit(*drawn.data, **drawn.params)
        except Exception as error:
            return error


@pytest.mark.parametrize("routing", [False, True], ids=["plain", "routing"])
@pytest.mark.parametrize("seed", range(N_DRAWS))
def test_a_grid_search_gives_grid_searchs_results_or_refuses(seed, routing):
    with sklearn.config_context(enable_metadata_routing=routing):
        drawn = Drawer([seed, routing], routing).search()
        estimator, grid, options, data, params = drawn
        if "groups" in params and options["cv"] == 3 and not routing:
            options["cv"] = GroupKFold(3)  # a number of folds keeps groups together, by design
        theirs = outcome(GridSearchCV(clone(estimator), grid, **options), drawn)
        ours = outcome(CoveySearchCV(clone(estimator), grid, optimizer="grid", **options), drawn)
        if isinstance(theirs, Exception):
            # covey also takes groups that nobody asked for, and containers that scikit-learn can't.
            assert isinstance(ours, Exception) or "groups" in params or "pyarrow" in str(drawn)
            return
        if isinstance(ours, CoveyError) and "has a group in both" in str(ours):
            assert not isinstance(options["cv"], GroupKFold | LeaveOneGroupOut)
            return
        searched = f"mean_test_{options['refit'] if theirs.multimetric_ else 'score'}"
        if np.isnan(theirs.cv_results_[searched]).all():
            # It names a winner all the same. covey refuses, unless it can score what that cannot.
            assert "settings failed" in str(ours) or np.isfinite(ours.best_score_)
            return
        if isinstance(ours, Exception):
            raise ours
        assert_same(ours, theirs, data)


def assert_same(ours, theirs, data):
    # covey's solver and LIBSVM may put a row that lies on the boundary on different sides.
    tolerance = 1e-12 if ours.path_ == "general" else 0.01
    assert list(ours.cv_results_) == list(theirs.cv_results_)
    assert repr(ours.cv_results_["params"]) == repr(theirs.cv_results_["params"])
    for name, scores in ours.cv_results_.items():
        if name.startswith(("split", "mean_test", "mean_train")):
            expected = theirs.cv_results_[name]
            np.testing.assert_allclose(scores, expected, atol=tolerance, err_msg=name)
    assert ours.best_score_ == pytest.approx(theirs.best_score_, abs=tolerance)
    if ours.path_ == "general" or ours.best_score_ == theirs.best_score_:
        assert ours.best_index_ == theirs.best_index_
        if ours.refit:
            np.testing.assert_array_equal(ours.predict(data[0]), theirs.predict(data[0]))
