"""The base of covey's classifiers: input is validated and encoded here, once."""

from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from covey._errors import CoveyError
from covey.learners._table import Schema, Table, category_list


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
    )

    def predict(self, X: Any) -> np.ndarray:
        """Return the most probable class of each row."""
        winners = self.predict_proba(X).argmax(axis=1)
        return self.classes_[winners]

    def _read_training(self, X: Any, y: Any) -> Table:
        """Learn the columns and the classes, and return the rows as numbers."""
        X = self._validated(X, reset=True)
        self.classes_, labels = encode_labels(y, len(X))
        self.schema_ = Schema.infer(X)
        return Table(self.schema_.encode(X), self.schema_.sizes, labels, len(self.classes_))

    def _read_rows(self, X: Any) -> np.ndarray:
        """Return new rows as numbers, encoded as the training rows were."""
        if not hasattr(self, "schema_"):
            check_is_fitted(self)
        return self.schema_.encode(self._validated(X, reset=False))

    def _validated(self, X: Any, *, reset: bool) -> pd.DataFrame | np.ndarray:
        if not isinstance(X, pd.DataFrame) or 0 in X.shape:
            return validate_data(
                self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan"
            )
        # scikit-learn's check of the names takes longer than a small fit, so plain ones skip it.
        names = X.columns.tolist()
        if reset and set(map(type, names)) == {str} and len(set(names)) == len(names):
            self.feature_names_in_ = np.array(names, dtype=object)
            self.n_features_in_ = len(names)
        elif reset or names != list(getattr(self, "feature_names_in_", ())):
            validate_data(self, X, reset=reset, skip_check_array=True)
        return X

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def encode_labels(y: Any, n_rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Return ``np.unique(y)`` and the position of each label in it."""
    if y is None:
        raise CoveyError("A classifier requires y to be passed, but the target y is None.")
    if isinstance(y, pd.Series | pd.Categorical) and len(y) == n_rows:
        encoded = _encode_text_labels(y.array if isinstance(y, pd.Series) else y)
        if encoded is not None:
            return encoded
    y = np.asarray(y)
    if y.ndim != 1 or y.dtype.kind not in "iubU":
        y = column_or_1d(y, warn=True)
    if len(y) != n_rows:
        raise CoveyError(f"X has {n_rows} rows but y has {len(y)} labels. Give one label per row.")
    unlabelled = pd.isna(y)
    if unlabelled.any():
        raise CoveyError(
            f"y is missing (NaN) in {unlabelled.sum()} of {n_rows} rows. Leave those rows out."
        )
    if y.dtype.kind not in "iubU":
        check_classification_targets(y)
    classes, labels = np.unique(y, return_inverse=True)
    return classes, labels.astype(np.int64, copy=False)


def _encode_text_labels(y: Any) -> tuple[np.ndarray, np.ndarray] | None:
    """Sort only the distinct labels. None unless every label is text."""
    if isinstance(y, pd.Categorical):
        codes, names = y.codes, category_list(y.dtype)
    elif y.dtype.kind == "O":
        codes, distinct = y.factorize()
        names = distinct.tolist()
    else:
        return None
    if set(map(type, names)) != {str} or codes.min(initial=0) < 0:
        return None
    codes = codes.astype(np.intp)
    present = sorted(np.bincount(codes).nonzero()[0].tolist(), key=names.__getitem__)
    positions = np.zeros(len(names), np.int64)
    positions[present] = np.arange(len(present))
    return np.array([names[code] for code in present], dtype=object), positions[codes]
