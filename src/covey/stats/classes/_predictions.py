"""Held-out predictions of classes."""

import math
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from covey.stats._predictions import Predictions

# With fewer rows of a class than this, a fold's AUC is mostly noise.
_FEWEST_IN_A_FOLD = 3
_MOST_RELATED_PAIRS = 0.1


@dataclass(frozen=True, eq=False)
class ClassPredictions(Predictions):
    """The labels and `predicted` are class numbers, and `scores` has a column for each class.

    Attributes
    ----------
    positive : int or None
        The class of interest, or None to average each class against the rest.
    has_probabilities : bool
        Whether `scores` are probabilities, and do not merely rise with them.
    has_thin_folds : bool
        Set by :meth:`subset` where it leaves folds too small to be ranked singly.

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
    has_thin_folds: bool = False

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

    @cached_property
    def pools_ranks(self) -> bool:
        """Whether each repeat's folds are ranked together."""
        return self.lacks_pairs or self._pairs_related_rows

    @property
    def _pairs_related_rows(self) -> bool:
        """Whether many of a fold's pairs of unlike rows lie within one group.

        What the two rows share then cancels, which flatters the AUC of unrelated rows.
        """
        if self.group_numbers is None or self.n_folds < 2:
            return False
        cells, rows = self.cells[self.tested], np.nonzero(self.tested)[1]

        def unlike_pairs(sets: np.ndarray) -> int:
            sides = sets * self.n_classes + self.labels[rows]
            pairs = [
                np.square(np.unique(own, return_counts=True)[1]).sum() for own in (sets, sides)
            ]
            return int(pairs[0] - pairs[1])

        within = unlike_pairs(cells * len(self.labels) + self.group_numbers[rows])
        return within > _MOST_RELATED_PAIRS * unlike_pairs(cells)

    @cached_property
    def lacks_pairs(self) -> bool:
        """Whether most rows of every class meet no other in their fold, as in leave-one-out."""
        if self.has_thin_folds or self.has_thin_batches:
            return True
        cells, labels = self.cells[self.tested], self.labels[np.nonzero(self.tested)[1]]
        entries = cells * self.n_classes + labels
        is_alone = np.bincount(entries)[entries] == np.bincount(cells)[cells]
        excess = np.bincount(labels, is_alone - 0.5, self.n_classes)
        return bool((excess[self.present_classes] > 0).all())

    @cached_property
    def ranked_cells(self) -> np.ndarray:
        """For each test of a row, the number of the set within which its score is ranked."""
        repeats = np.indices(self.folds.shape)[0]
        return self.within_batches(repeats if self.pools_ranks else self.cells)[self.tested]

    def cell_weights(self, n_positive: np.ndarray, n_negative: np.ndarray) -> np.ndarray:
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
        return replace(self, positive=int(label))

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

    def subset(self, rows: Any) -> Self:
        """The predictions of some rows, such as a subgroup or a site, by mask or by position.

        Where that leaves a fold with too few rows of a class, each repeat's folds are ranked
        together. That mixes the scales of different models, which lowers an AUC a little.
        """
        part = super().subset(rows)
        entries = (part.cells * part.n_classes + part.labels)[part.tested]
        counts = np.bincount(entries, minlength=part.n_repeats * part.n_folds * part.n_classes)
        counts = counts.reshape(-1, part.n_classes)[:, part.present_classes]
        is_thin = bool((counts[counts.any(axis=1)] < _FEWEST_IN_A_FOLD).any())
        return replace(part, has_thin_folds=is_thin and self.n_folds > 1)
