"""What the ten learners share: their training sample and their scikit-learn shell."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags

from covey.learners._base import TableClassifier
from covey.learners._classic._sorting import sorted_rows
from covey.learners._table import Table


@dataclass(frozen=True)
class Sample(Table):
    """Training rows whose labels number the declared classes, in their declared order.

    Every learner fitted on one sample shares its sorted columns.
    """

    @cached_property
    def columns(self) -> np.ndarray:
        """The values with shape (n_columns, n_rows)."""
        return self.values.T.copy()

    @cached_property
    def order(self) -> np.ndarray:
        """For each column, its rows by ascending value, missing last: (n_columns, n_rows)."""
        return sorted_rows(self.columns, self.sizes)


class Model(Protocol):
    """A fitted learner: a storable, frozen dataclass of arrays."""

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        """One row per encoded row and one column per declared class."""


class ClassicLearner(TableClassifier):
    """A learner that sees classes in their declared order, which settles its ties."""

    _stored = (*TableClassifier._stored, "declared_", "model_")
    _has_fences = False  # trees and rules only order the cells

    def _learn(self, sample: Sample) -> Model:
        """Check the options and fit, leaving `self` unchanged. Ensembles call this directly."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any) -> Self:
        """Fit to the rows of `X`. Categorical and text columns are nominal; NaN is missing."""
        table = self._read_training(X, y)
        sample, self.declared_ = declared_sample(table, y, self.classes_)
        self.model_ = self._learn(sample)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each row's class probabilities, in the order of ``classes_``."""
        values = self._read_rows(X)
        return in_class_order(self.model_.probabilities(values), self.declared_)

    def predict(self, X: Any) -> np.ndarray:
        """Return the most probable class of each row. A tie goes to the class declared first."""
        values = self._read_rows(X)
        return self.classes_[winners(self.model_.probabilities(values), self.declared_)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        # These look at a single column, which cannot separate scikit-learn's three test blobs.
        tags.classifier_tags.poor_score = type(self).__name__ in ("OneR", "DecisionStump")
        return tags


def declared_sample(table: Table, y: Any, classes: np.ndarray) -> tuple[Sample, np.ndarray]:
    """Renumber the labels as `y` declares them. Also return the new number of each class."""
    dtype = getattr(y, "dtype", None)
    if isinstance(dtype, pd.CategoricalDtype):
        number_of = {label: number for number, label in enumerate(dtype.categories.tolist())}
        declared = np.array([number_of[label] for label in classes.tolist()])
        n_declared = len(number_of)
    else:
        declared, n_declared = np.arange(len(classes)), len(classes)
    declared = declared.astype(np.int64)
    return Sample(table.values, table.sizes, declared[table.labels], n_declared), declared


def winners(probabilities: np.ndarray, declared: np.ndarray) -> np.ndarray:
    """The position in ``classes_`` of each row's most probable class."""
    by_declaration = declared.argsort()
    return by_declaration[probabilities[:, declared[by_declaration]].argmax(axis=1)]


def in_class_order(probabilities: np.ndarray, declared: np.ndarray) -> np.ndarray:
    """Drop the classes without rows and sort the rest as ``classes_``, keeping each winner.

    A tie goes to the class declared first. It gets one more unit in the last place, so that
    the largest probability names it in any column order.
    """
    rows, chosen = np.arange(len(probabilities)), winners(probabilities, declared)
    kept = probabilities[:, declared]
    kept[kept.sum(axis=1) == 0] = 1.0
    kept /= kept.sum(axis=1, keepdims=True)
    best = kept[rows, chosen]
    tied = (kept == best[:, None]).sum(axis=1) > 1
    kept[rows[tied], chosen[tied]] = np.nextafter(best[tied], 1.0)
    return kept
