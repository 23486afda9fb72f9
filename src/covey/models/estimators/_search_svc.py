"""The fast path of a search: covey's solver stands in for an ``SVM`` or an ``SVC``.

Whatever is not supported exactly is declined, and takes the general path.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import combinations
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets

from covey.fitted import one_against_rest, votes
from covey.learners import SVM, SVMFold, SVMSetting, resolve_setting

# Beyond this a whole kernel matrix takes far more memory than LIBSVM's cache would.
MOST_ROWS_FOR_SVC = 10_000
_SOLVER_OPTIONS = ("C", "gamma", "kernel", "degree", "coef0", "tol", "class_weight")


class Unsupported(Exception):
    """The general path has to do this."""


class Variant(NamedTuple):
    """The options of a support vector classifier, and how it reads its pairwise decisions."""

    options: dict[str, Any]
    is_svc: bool
    break_ties: bool
    one_against_one: bool

    def predictions(self, decisions: np.ndarray, n_classes: int) -> np.ndarray:
        """Class numbers from decisions of shape (..., n_rows, n_pairs)."""
        if n_classes == 2:  # LIBSVM gives an exact tie to the second class
            return (decisions[..., 0] <= 0 if self.is_svc else decisions[..., 0] < 0) * 1
        return (one_against_rest if self.break_ties else votes)(decisions, n_classes).argmax(-1)


def read_variant(estimator: Any) -> Variant | None:
    """None unless the fast path gives what `estimator` would. A subclass may do anything."""
    from sklearn.svm import SVC  # which the commands need not wait for

    if type(estimator) is SVM:
        return Variant(estimator.get_params(), False, True, False)
    if type(estimator) is not SVC:
        return None
    options = estimator.get_params()
    one_against_one = options["decision_function_shape"] == "ovo"
    supported = (
        options["kernel"] in ("rbf", "linear", "poly")
        # Stopped early, each solver gives an answer of its own.
        and options["max_iter"] == -1
        and (isinstance(options["tol"], Real) and float(options["tol"]) <= 1e-3)
        and options.get("probability", False) in (False, "deprecated")
        and not options["verbose"]
        # The rest change nothing, but SVC has to refuse them if they are invalid.
        and options["decision_function_shape"] in ("ovr", "ovo")
        and not (options["break_ties"] and one_against_one)
        and all(isinstance(options[name], bool | np.bool_) for name in ("break_ties", "shrinking"))
        and (isinstance(options["cache_size"], Real) and float(options["cache_size"]) > 0)
        and isinstance(options["random_state"], Integral | np.random.RandomState | None)
    )
    if not supported:
        return None
    solver_options = {name: options[name] for name in _SOLVER_OPTIONS}
    return Variant(solver_options, True, bool(options["break_ties"]), one_against_one)


class SharedSolver:
    """One fold's preprocessed rows, and all that the solver has learned about them."""

    def __init__(self, x_train: Any, y_train: Any, scored: Sequence[Any]) -> None:
        y_train = np.asarray(y_train)
        if y_train.ndim != 1:
            raise Unsupported
        check_classification_targets(y_train)
        self.classes, self._labels = np.unique(y_train, return_inverse=True)
        if len(self.classes) < 2:
            raise Unsupported
        self._x = _finite_numbers(x_train)
        parts = [_finite_numbers(x) for x in scored]
        self._ends = np.cumsum([len(part) for part in parts])[:-1]
        self._fold = SVMFold(self._x, self._labels, len(self.classes), np.vstack(parts))

    def decisions(self, variant: Variant, changes: Sequence[Mapping]) -> list[np.ndarray]:
        """For each scored table, decisions of shape (n_changes, n_rows, n_pairs).

        Each of `changes` replaces the variant's C, its gamma, or both.
        """
        decisions = self._fold.decisions(self._settings(variant, changes))
        return np.split(np.array(decisions), self._ends, axis=1)

    def is_unique(self, variant: Variant, changes: Sequence[Mapping]) -> np.ndarray:
        """Whether each change has one best intercept, so that an ``SVC`` must find the same.

        If weights give two classes equal totals, a small C leaves every row inside the margin,
        and a whole range of intercepts is optimal. The rounding of the weights then sends LIBSVM
        to either end, where it predicts one class, and only LIBSVM can say which.
        """
        is_unique = np.ones(len(changes), bool)
        if not variant.is_svc or variant.options["class_weight"] is None:
            return is_unique
        settings = self._settings(variant, changes)
        weights = np.array(settings[0].class_weight)
        totals, decisions = weights * np.bincount(self._labels), None
        for pair, (first, second) in enumerate(combinations(range(len(totals)), 2)):
            if weights[first] != weights[second] and np.isclose(totals[first], totals[second]):
                if decisions is None:
                    decisions = np.array(self._training_fold.decisions(settings))
                for label, sign in (first, 1), (second, -1):
                    margins = sign * decisions[:, self._labels == label, pair]
                    is_unique &= margins.max(axis=1) > 0.998  # 1, less the tolerance
        return is_unique

    @cached_property
    def _training_fold(self) -> SVMFold:
        return SVMFold(self._x, self._labels, len(self.classes), self._x)

    def _settings(self, variant: Variant, changes: Sequence[Mapping]) -> list[SVMSetting]:
        if variant.is_svc and len(self._x) > MOST_ROWS_FOR_SVC:
            raise Unsupported
        by_gamma: dict[Any, SVMSetting] = {}
        settings = []
        for change in changes:
            options = {**variant.options, **change}
            cost, gamma = options["C"], options["gamma"]
            if gamma not in by_gamma or not (isinstance(cost, float | int) and 0 < cost < np.inf):
                by_gamma[gamma] = resolve_setting(options, self._x, self._labels, self.classes)
            settings.append(SVMSetting(float(cost), *by_gamma[gamma][1:]))
        return settings


class StandIn(ClassifierMixin, BaseEstimator):
    """Answers a scorer about one table as the fitted classifier would, from its decisions.

    A scorer that asks for anything else fails here, and then gets the real estimator.
    """

    def __init__(
        self, variant: Variant, classes: np.ndarray, X: Any, decisions: np.ndarray
    ) -> None:
        self._variant, self.classes_, self._X, self._decisions = variant, classes, X, decisions

    def fit(self, X: Any, y: Any) -> None:
        raise Unsupported

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[self._variant.predictions(self._about(X), len(self.classes_))]

    def decision_function(self, X: Any) -> np.ndarray:
        if self._variant.one_against_one and len(self.classes_) > 2:
            return self._about(X)
        return one_against_rest(self._about(X), len(self.classes_))

    def _about(self, X: Any) -> np.ndarray:
        if X is not self._X:
            raise Unsupported
        return self._decisions


def _finite_numbers(x: Any) -> np.ndarray:
    if isinstance(x, pd.DataFrame) and all(dtype.kind in "fiub" for dtype in set(x.dtypes)):
        x = x.to_numpy(np.float64, na_value=np.nan)
    x = np.asarray(x) if isinstance(x, list) else x
    if type(x) not in (np.ndarray, np.memmap) or x.dtype.kind not in "fiub" or x.ndim != 2:
        raise Unsupported
    if not (x.size and np.isfinite(x).all()):
        raise Unsupported
    return np.ascontiguousarray(x, dtype=np.float64)
