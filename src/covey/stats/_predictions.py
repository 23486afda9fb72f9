"""Held-out predictions: the one record from which every figure, curve and table follows."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from covey.stats._intervals import group_numbers

_FEWEST_COMPARED = 2  # below this, folds are pooled, which biases a ranking down
# Tables up to these sizes are cross-validated three times and twice.
_MOST_ROWS_FOR_THREE, _MOST_ROWS_FOR_TWO = 500, 1000


def default_repeats(n_rows: int) -> int:
    """Repeats steady the estimate and measure instability, which both matter less as rows grow."""
    return 1 + (n_rows <= _MOST_ROWS_FOR_TWO) + (n_rows <= _MOST_ROWS_FOR_THREE)


@dataclass(frozen=True, eq=False)
class Predictions:
    """What models said about rows that they had never seen, for any outcome.

    Attributes
    ----------
    labels : array of shape (n_rows, ...)
    predicted : array of shape (n_repeats, n_rows), or None
        The decision taken for each row, where the outcome has any.
    scores : array of shape (n_repeats, n_rows, k)
        The outcome says what the columns are.
    folds : array of shape (n_repeats, n_rows)
        The number of each row's test fold, or -1 where that repeat did not test it.
    groups : array of shape (n_rows,) or None
        Rows with the same value, of any kind, are related.
    batches : int array of shape (n_rows,) or None
        Only rows of one batch may be compared with each other.
    cross_validated : bool
        False if one finished model predicted new rows, whose results are then independent.
    outcome : Outcome or None
        For the metrics that need more than the labels, such as a horizon.
    """

    labels: np.ndarray
    predicted: np.ndarray | None
    scores: np.ndarray
    folds: np.ndarray
    _: KW_ONLY
    groups: np.ndarray | None = None
    batches: np.ndarray | None = None
    cross_validated: bool = True
    outcome: Any = None

    @classmethod
    def of_one_model(cls, labels: Any, predicted: Any, scores: Any, **options: Any) -> Self:
        """One model's predictions of new rows. The arrays have no axis of repeats."""
        decisions = None if predicted is None else np.asarray(predicted)[None]
        arrays = np.asarray(labels), decisions, np.asarray(scores)[None]
        return cls(*arrays, np.zeros((1, len(labels)), int), cross_validated=False, **options)

    @property
    def n_repeats(self) -> int:
        return len(self.folds)

    @cached_property
    def n_folds(self) -> int:
        return int(self.folds.max(initial=0)) + 1

    @cached_property
    def tested(self) -> np.ndarray:
        return self.folds >= 0

    @cached_property
    def cells(self) -> np.ndarray:
        """Like `folds`, but each pair of repeat and fold, and so each model, has its own number."""
        return self.folds + self.n_folds * np.arange(self.n_repeats)[:, None]

    @cached_property
    def has_thin_batches(self) -> bool:
        """Whether a fold has too few rows of each batch to compare them."""
        if self.batches is None:
            return False
        return len(self.labels) < _FEWEST_COMPARED * self.n_folds * len(np.unique(self.batches))

    def within_batches(self, cells: np.ndarray) -> np.ndarray:
        """`cells`, of shape (n_repeats, n_rows), with each divided by any batches."""
        return cells if self.batches is None else cells * (self.batches.max() + 1) + self.batches

    @cached_property
    def group_numbers(self) -> np.ndarray | None:
        return group_numbers(self.groups)

    @property
    def weights_by_class(self) -> np.ndarray:
        """Each row's weight in a metric for which all classes count alike."""
        return np.ones(len(self.labels))

    def subset(self, rows: Any) -> Self:
        """The predictions of some rows, such as a subgroup or a site, by mask or by position."""
        return self._take(slice(None), np.arange(len(self.labels))[rows])

    def each_fold(self) -> Iterator[tuple[tuple[int, int], Self]]:
        """The repeat and number of each fold that has rows, with its predictions."""
        for repeat, folds in enumerate(self.folds):
            for fold in np.unique(folds[folds >= 0]):
                part = self._take(slice(repeat, repeat + 1), folds == fold)
                yield (repeat, int(fold)), replace(part, folds=np.zeros_like(part.folds))

    def _take(self, repeats: slice, rows: np.ndarray) -> Self:
        return replace(
            self,
            labels=self.labels[rows],
            predicted=None if self.predicted is None else self.predicted[repeats, rows],
            scores=self.scores[repeats, rows],
            folds=self.folds[repeats, rows],
            groups=None if self.groups is None else np.asarray(self.groups)[rows],
            batches=None if self.batches is None else self.batches[rows],
        )
