"""The prediction methods of a search, which are those of its refitted winner."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted


def _winner_has(name: str) -> Callable[["ActsAsWinner"], bool]:
    def check(search: "ActsAsWinner") -> bool:
        if not search.refit:
            raise AttributeError(
                f"With refit=False there is no best_estimator_, and so no {name}. "
                "Set refit=True, or fit an estimator with best_params_."
            )
        getattr(getattr(search, "best_estimator_", search.estimator), name)
        return True

    return check


class ActsAsWinner(MetaEstimatorMixin, BaseEstimator):
    """Has just the methods and tags that ``best_estimator_`` has, or ``estimator`` before a fit."""

    estimator: Any
    refit: Any
    best_estimator_: Any

    @available_if(_winner_has("predict"))
    def predict(self, X: Any) -> np.ndarray:
        """Call ``predict`` on ``best_estimator_``."""
        return self._winner().predict(X)

    @available_if(_winner_has("predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        """Call ``predict_proba`` on ``best_estimator_``."""
        return self._winner().predict_proba(X)

    @available_if(_winner_has("predict_log_proba"))
    def predict_log_proba(self, X: Any) -> np.ndarray:
        """Call ``predict_log_proba`` on ``best_estimator_``."""
        return self._winner().predict_log_proba(X)

    @available_if(_winner_has("decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        """Call ``decision_function`` on ``best_estimator_``."""
        return self._winner().decision_function(X)

    @available_if(_winner_has("score_samples"))
    def score_samples(self, X: Any) -> np.ndarray:
        """Call ``score_samples`` on ``best_estimator_``."""
        return self._winner().score_samples(X)

    @available_if(_winner_has("transform"))
    def transform(self, X: Any) -> Any:
        """Call ``transform`` on ``best_estimator_``."""
        return self._winner().transform(X)

    @available_if(_winner_has("inverse_transform"))
    def inverse_transform(self, X: Any) -> Any:
        """Call ``inverse_transform`` on ``best_estimator_``."""
        return self._winner().inverse_transform(X)

    @property
    def classes_(self) -> np.ndarray:
        """The classes of ``best_estimator_``."""
        return self._winner().classes_

    @property
    def n_features_in_(self) -> int:
        """The number of columns that ``best_estimator_`` was fitted on."""
        return self._winner().n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The names of those columns, if they had any."""
        return self._winner().feature_names_in_

    def _winner(self) -> Any:
        _winner_has("fit")(self)
        check_is_fitted(self)  # its error is an AttributeError too, as properties need
        return self.best_estimator_

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), deepcopy(get_tags(self.estimator))
        for name in ("estimator_type", "classifier_tags", "regressor_tags"):
            setattr(tags, name, getattr(inner, name))
        tags.input_tags, tags.target_tags = inner.input_tags, inner.target_tags
        return tags
