"""Held-out predictions: the one record from which every figure, curve and table follows."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from covey.stats._intervals import group_numbers
from covey.stats._jackknife import Jackknife

# Shares of the rows that keep a partner within their fold, and of the pairs that lie in one group.
_FEWEST_PARTNERED, _MOST_RELATED_PAIRS = 0.5, 0.1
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

    @classmethod
    def of(cls, plain: "Predictions", **more: Any) -> Self:
        """An outcome's own kind of record, from the `plain` one and its further fields."""
        return cls(**{own.name: getattr(plain, own.name) for own in fields(plain)}, **more)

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
    def group_numbers(self) -> np.ndarray | None:
        return group_numbers(self.groups)

    @cached_property
    def jackknife(self) -> Jackknife:
        return Jackknife.of(self.tested, self.group_numbers, cross_validated=self.cross_validated)

    @property
    def sides(self) -> np.ndarray:
        """A code from 0 for each row. A ranking is judged on pairs of rows from different sides."""
        raise NotImplementedError

    def comparable_sets(self, *, pooled: bool) -> np.ndarray:
        """Like `cells`, but divided by any batches, and -1 where a row was not tested.

        If `pooled`, each repeat's folds are one set.
        """
        sets = np.indices(self.folds.shape)[0] if pooled else self.cells
        if self.batches is not None:
            sets = sets * (self.batches.max(initial=0) + 1) + self.batches
        return np.where(self.tested, sets, -1)

    @cached_property
    def ranked_sets(self) -> np.ndarray:
        """The set within which each test of a row is ranked."""
        return self.comparable_sets(pooled=self.pools_folds)

    @cached_property
    def pools_folds(self) -> bool:
        """A last resort: it mixes the scales of different models, which biases a ranking down."""
        return self.n_folds > 1 and (self.lacks_pairs or self._pairs_related_rows())

    @cached_property
    def lacks_pairs(self) -> bool:
        """Whether the folds part most rows of each side from all partners, as in leave-one-out."""
        if self.n_folds < 2:
            return False
        sides = self.sides[np.nonzero(self.tested)[1]]
        in_folds, in_all = (
            np.bincount(sides, self._n_partners(self.comparable_sets(pooled=pooled)) > 0)
            for pooled in (False, True)
        )
        return bool(in_all.any() and (in_folds < _FEWEST_PARTNERED * in_all)[in_all > 0].all())

    @cached_property
    def is_ranked(self) -> np.ndarray:
        """A mask of the rows that have a partner in some repeat."""
        rows = np.nonzero(self.tested)[1]
        return np.bincount(rows, self._n_partners(self.ranked_sets), len(self.labels)) > 0

    def _pairs_related_rows(self) -> bool:
        """Whether many of a fold's pairs lie within one group.

        What the two rows share then cancels, which flatters the ranking of unrelated rows.
        """
        if self.group_numbers is None:
            return False
        sets = self.comparable_sets(pooled=False)
        related = self._n_partners(sets * len(self.labels) + self.group_numbers)
        return bool(related.sum() > _MOST_RELATED_PAIRS * self._n_partners(sets).sum())

    def _n_partners(self, sets: np.ndarray) -> np.ndarray:
        """For each test of a row, how many rows in its set are of another side."""
        by_side = sets * (self.sides.max(initial=0) + 1) + self.sides
        return _n_equal(sets[self.tested]) - _n_equal(by_side[self.tested])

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


def mean_over_tests(values: np.ndarray, tested: np.ndarray) -> np.ndarray:
    """Each row's mean over the repeats that tested it, or 0. `values` may have a third axis."""
    tested = tested[..., None] if values.ndim > 2 else tested
    return values.sum(axis=0, where=tested, dtype=float) / np.maximum(tested.sum(axis=0), 1)


def _n_equal(values: np.ndarray) -> np.ndarray:
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return counts[places]
