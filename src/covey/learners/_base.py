"""The base of covey's classifiers: input is validated and encoded here, once."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from covey.data import as_pandas, encode_labels, fenced, recipe_of, tamed
from covey.fitted import Schema
from covey.learners._table import Table


class TableClassifier(ClassifierMixin, BaseEstimator):
    """A classifier of tables with numeric columns, nominal columns and missing values.

    ``fit`` starts with :meth:`_read_training` and predictions with :meth:`_read_rows`.
    """

    # The fitted attributes that a model file keeps. Subclasses extend it.
    _stored: ClassVar[tuple[str, ...]] = (
        "classes_",
        "n_features_in_",
        "feature_names_in_",
        "schema_",
        "fences_",
        "recipe_",
    )
    # Whether wild cells are bounded, which every model needs that scales or averages columns.
    _has_fences: ClassVar[bool] = True

    def predict(self, X: Any) -> np.ndarray:
        """Return the most probable class of each row."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def _read_training(self, X: Any, y: Any) -> Table:
        """Learn the columns and the classes, and return the rows as numbers."""
        X = self._validated(X, reset=True)
        self.classes_, labels = encode_labels(y, len(X))
        self.schema_ = Schema.infer(X)
        self.__dict__.pop("recipe_", None)
        if recipe := recipe_of(X):
            self.recipe_ = recipe
        values, sizes = self.schema_.encode(X), self.schema_.sizes
        if self._has_fences:
            is_own = isinstance(X, pd.DataFrame)  # an array may still be the caller's
            values, self.fences_ = fenced(values, sizes == 0, in_place=is_own)
        return Table(values, sizes, labels, len(self.classes_))

    def _read_rows(self, X: Any) -> np.ndarray:
        """Return new rows as numbers, encoded as the training rows were."""
        if not hasattr(self, "schema_"):
            check_is_fitted(self)
        values = self.schema_.encode(self._validated(X, reset=False))
        return tamed(values, self.fences_) if hasattr(self, "fences_") else values

    def _validated(self, X: Any, *, reset: bool) -> pd.DataFrame | np.ndarray:
        X = as_pandas(X)
        if not isinstance(X, pd.DataFrame) or 0 in X.shape:
            return validate_data(
                self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan"
            )
        # scikit-learn's check of the names takes longer than a small fit, so plain ones skip it.
        names = X.columns.tolist()
        if reset and set(map(type, names)) == {str} and len(set(names)) == len(names):
            self.feature_names_in_ = np.array(names, dtype=object)
            self.n_features_in_ = len(names)
        elif reset or names != (own := list(getattr(self, "feature_names_in_", ()))):
            if not reset and own and X.columns.is_unique and set(own) <= set(names):
                return X[own]
            validate_data(self, X, reset=reset, skip_check_array=True)
        return X

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
