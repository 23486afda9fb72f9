"""Held-out predictions: the one record from which every figure, curve and table follows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from covey.stats._intervals import group_numbers

# With fewer rows of a class than this, a fold's AUC is mostly noise.
_FEWEST_IN_A_FOLD = 3
_MOST_RELATED_PAIRS = 0.1


@dataclass(frozen=True, eq=False)
class Predictions:
    """What models said about rows that they had never seen.

    Attributes
    ----------
    labels : array of shape (n_rows,)
        Class numbers.
    predicted, folds : arrays of shape (n_repeats, n_rows)
        The class predicted for each row, and the number of its test fold, or -1 where that repeat
        did not test it.
    scores : array of shape (n_repeats, n_rows, n_classes)
        Probabilities, or else any scores that rise with them.
    positive : int or None
        The class of interest, or None to average each class against the rest.
    groups : array of shape (n_rows,) or None
        Rows with the same value, of any kind, are related.
    cross_validated : bool
        False if one finished model predicted new rows, whose results are then independent.
    has_probabilities : bool
        Whether `scores` are probabilities.
    has_thin_folds : bool
        Set by :meth:`subset` where it leaves folds too small to be ranked singly.

    Examples
    --------
    >>> risks = np.array([0.1, 0.6, 0.4, 0.9])
    >>> new = Predictions.of_one_model(
    ...     [0, 0, 1, 1], risks > 0.5, np.column_stack([1 - risks, risks]), positive=1
    ... )
    >>> new.subset([1, 2, 3]).confusion()
    array([[0., 1.],
           [1., 1.]])
    """

    labels: np.ndarray
    predicted: np.ndarray
    scores: np.ndarray
    folds: np.ndarray
    positive: int | None = None
    groups: np.ndarray | None = None
    cross_validated: bool = True
    has_probabilities: bool = True
    has_thin_folds: bool = False

    @classmethod
    def of_one_model(cls, labels: Any, predicted: Any, scores: Any, **options: Any) -> Self:
        """One model's predictions of new rows. The arrays have no axis of repeats."""
        labels, decisions = np.asarray(labels, int), np.asarray(predicted, int)[None]
        folds = np.zeros_like(decisions)
        return cls(
            labels, decisions, np.asarray(scores)[None], folds, cross_validated=False, **options
        )

    @property
    def n_classes(self) -> int:
        return self.scores.shape[2]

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
        if self.has_thin_folds:
            return True
        cells, labels = self.cells[self.tested], self.labels[np.nonzero(self.tested)[1]]
        entries = cells * self.n_classes + labels
        is_alone = np.bincount(entries)[entries] == np.bincount(cells)[cells]
        excess = np.bincount(labels, is_alone - 0.5, self.n_classes)
        return bool((excess[self.present_classes] > 0).all())

    @cached_property
    def ranked_cells(self) -> np.ndarray:
        """For each test of a row, the number of the set within which its score is ranked."""
        return np.nonzero(self.tested)[0] if self.pools_ranks else self.cells[self.tested]

    @cached_property
    def group_numbers(self) -> np.ndarray | None:
        return group_numbers(self.groups)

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
        part = self._take(slice(None), np.arange(len(self.labels))[rows])
        entries = (part.cells * part.n_classes + part.labels)[part.tested]
        counts = np.bincount(entries, minlength=part.n_repeats * part.n_folds * part.n_classes)
        counts = counts.reshape(-1, part.n_classes)[:, part.present_classes]
        is_thin = bool((counts[counts.any(axis=1)] < _FEWEST_IN_A_FOLD).any())
        return replace(part, has_thin_folds=is_thin and self.n_folds > 1)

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
            predicted=self.predicted[repeats, rows],
            scores=self.scores[repeats, rows],
            folds=self.folds[repeats, rows],
            groups=None if self.groups is None else np.asarray(self.groups)[rows],
        )
