"""A search's ``scoring``: scikit-learn's scorers, and the common ones for many settings at once."""

import inspect
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.metrics import check_scoring

from covey._errors import CoveyWarning
from covey.models.estimators._groups import is_routing

_FROM_ARRAYS = (None, "accuracy", "balanced_accuracy", "f1_macro", "roc_auc")


class Scoring:
    """Any ``scoring`` that GridSearchCV takes.

    Attributes
    ----------
    scorer : callable
        Gives all the metrics in one call, and knows what metadata they ask for.
    metrics : dict
        What was asked for under each name. A single metric is named "score".
    reads_predictions_only : bool
        Whether the last step and its input can take the place of a pipeline and its input.
    """

    def __init__(self, estimator: Any, scoring: Any, *, raise_errors: bool) -> None:
        self.is_several = isinstance(scoring, list | tuple | set | dict)
        self.scorer = check_scoring(estimator, scoring, raise_exc=raise_errors)
        if isinstance(scoring, dict) or not self.is_several:
            self.metrics = scoring if self.is_several else {"score": scoring}
        else:
            names = sorted(scoring) if isinstance(scoring, set) else scoring
            self.metrics = {name: name for name in names}
        self.scorers = {name: check_scoring(estimator, m) for name, m in self.metrics.items()}
        own = [s for s in self.scorers.values() if not type(s).__module__.startswith("sklearn.")]
        self.reads_predictions_only = not own
        self._unweighted = [
            name for name, metric in self.metrics.items() if not _takes_weights(estimator, metric)
        ]

    def weights_argument(self, weights: Any) -> dict[str, Any]:
        """The keywords for :meth:`score` without metadata routing, as GridSearchCV chooses them."""
        if weights is None:
            return {}
        for name in self._unweighted:
            warnings.warn(
                f"The scoring {self.metrics[name] or name} takes no sample_weight, so the fits are "
                "weighted but this score is not.",
                CoveyWarning,
                stacklevel=4,
            )
        return {} if len(self._unweighted) == len(self.metrics) else {"sample_weight": weights}

    def score(self, estimator: Any, X: Any, y: Any, keywords: Any) -> Mapping[str, float | str]:
        """Each metric's value, or its traceback where one of several metrics failed."""
        if keywords and self._unweighted and not is_routing():
            return {
                name: scorer(estimator, X, y, **({} if name in self._unweighted else keywords))
                for name, scorer in self.scorers.items()
            }
        scores = self.scorer(estimator, X, y, **keywords)
        return scores if isinstance(scores, Mapping) else {"score": float(scores)}

    def score_many(
        self, y: Any, classes: np.ndarray, predicted: np.ndarray, decisions: np.ndarray
    ) -> dict[str, np.ndarray] | None:
        """The metrics of each row of class numbers in `predicted`; None if a scorer is needed."""
        if not all(metric in _FROM_ARRAYS for metric in self.metrics.values()):
            return None
        truth = np.asarray(y)[:, None] == classes
        if not truth.any(axis=1).all():  # a class that the training rows lack
            return None
        if "roc_auc" in self.metrics.values() and truth.any(axis=0).tolist() != [True, True]:
            return None
        return {
            name: _auc(truth[:, 1], -decisions[..., 0])
            if metric == "roc_auc"
            else _from_predictions(metric, truth, predicted)
            for name, metric in self.metrics.items()
        }


def _takes_weights(estimator: Any, metric: Any) -> bool:
    scorer = estimator.score if metric is None else check_scoring(estimator, metric)
    # A scorer's own signature takes any keyword, and no public name leads to its metric.
    return "sample_weight" in inspect.signature(getattr(scorer, "_score_func", scorer)).parameters


def _from_predictions(metric: str | None, truth: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    right = predicted == truth.argmax(axis=1)
    if metric in (None, "accuracy"):
        return right.mean(axis=1)
    hits, actual = right @ truth.astype(float), truth.sum(axis=0)
    if metric == "balanced_accuracy":
        return (hits[:, actual > 0] / actual[actual > 0]).mean(axis=1)
    both = actual + (predicted[..., None] == np.arange(len(actual))).sum(axis=1)
    # F = 2 TP / (actual + predicted), over the classes that occur in either, as in scikit-learn.
    return (2 * hits / np.maximum(both, 1)).sum(axis=1) / np.count_nonzero(both, axis=1)


def _auc(positive: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The Mann–Whitney U of each row of `scores`, over the number of pairs."""
    n = positive.sum()
    rank_sums = rankdata(scores, axis=1)[:, positive].sum(axis=1)
    return (rank_sums - n * (n + 1) / 2) / (n * (len(positive) - n))
