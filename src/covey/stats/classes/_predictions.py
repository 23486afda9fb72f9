"""Held-out predictions of classes."""

import math
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from covey.stats._predictions import Predictions


@dataclass(frozen=True, eq=False)
class ClassPredictions(Predictions):
    """The labels and `predicted` are class numbers, and `scores` has a column for each class.

    Attributes
    ----------
    positive : int or None
        The class of interest, or None to average each class against the rest.
    has_probabilities : bool
        Whether `scores` are probabilities, and do not merely rise with them.

    Examples
    --------
    >>> risks = np.array([0.1, 0.6, 0.4, 0.9])
    >>> new = ClassPredictions.of_one_model(
    ...     [0, 0, 1, 1], risks > 0.5, np.column_stack([1 - risks, risks]), positive=1
    ... )
    >>> new.subset([1, 2, 3]).confusion()
    array([[0., 1.],
           [1., 1.]])
    """

    predicted: np.ndarray
    positive: int | None = None
    _: KW_ONLY
    has_probabilities: bool = True

    @classmethod
    def of_one_model(cls, labels: Any, predicted: Any, scores: Any, **options: Any) -> Self:
        numbers = np.asarray(labels, int), np.asarray(predicted, int)
        return super().of_one_model(*numbers, scores, **options)

    @property
    def n_classes(self) -> int:
        return self.scores.shape[2]

    @property
    def weights_by_class(self) -> np.ndarray:
        return 1 / np.bincount(self.labels)[self.labels]

    @property
    def sides(self) -> np.ndarray:
        return self.labels

    def set_weights(self, n_positive: np.ndarray, n_negative: np.ndarray) -> np.ndarray:
        """Folds weigh alike, but a batch by its pairs for each row (van Elteren 1960)."""
        n_pairs = n_positive * n_negative
        return (
            1.0 * (n_pairs > 0)
            if self.batches is None
            else n_pairs / np.maximum(n_positive + n_negative, 1)
        )

    @cached_property
    def class_sizes(self) -> np.ndarray:
        """The rows of each class that were tested."""
        return np.bincount(self.labels[self.tested.any(axis=0)], minlength=self.n_classes)

    @property
    def present_classes(self) -> np.ndarray:
        return np.flatnonzero(self.class_sizes)

    @property
    def scored_classes(self) -> np.ndarray:
        """Those that are set against the rest: the positive one, or else each that has rows."""
        return self.present_classes if self.positive is None else np.array([self.positive])

    def against_rest(self, label: int) -> Self:
        """The same predictions, with `label` as the class of interest."""
        return self if label == self.positive else replace(self, positive=int(label))

    def each_class(self) -> Iterator[Self]:
        """Each of the scored classes against the rest."""
        return map(self.against_rest, self.scored_classes)

    def positive_scores(self) -> tuple[np.ndarray, np.ndarray]:
        """For each test of a row: whether it is of the positive class, and its score for that."""
        repeats, rows = np.nonzero(self.tested)
        return self.labels[rows] == self.positive, self.scores[repeats, rows, self.positive]

    def confusion(self) -> np.ndarray:
        """The mean count per repeat of each true class (row) and predicted class (column)."""
        shape = self.n_classes, self.n_classes
        entries = (self.labels * self.n_classes + self.predicted)[self.tested]
        return np.bincount(entries, minlength=math.prod(shape)).reshape(shape) / self.n_repeats
