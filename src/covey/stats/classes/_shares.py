"""Metrics that are the share of successes among some rows, and their intervals."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from covey.stats._intervals import Interval, effective_count, score_interval, widened
from covey.stats.classes._dependence import Allowance, design_effect, doubt, stability
from covey.stats.classes._predictions import ClassPredictions

# Which tests count and which succeed, as masks of shape (n_classes, n_repeats, n_rows).
Masks = tuple[np.ndarray, np.ndarray]

SHARE_ALLOWANCE = Allowance(worse=(1.35, 0.5), better=(1.45, 0.0, 7.0))


@dataclass(frozen=True)
class Share:
    """The mean, over some classes, of the share of `trials` that succeed.

    On a weak signal one fit may call half the rows positive and the next none, and the final model
    is one more such fit. `drift` is how strongly this share follows that.
    """

    trials: Callable[[ClassPredictions], Masks]
    drift: float = 0.0

    def value(self, predictions: ClassPredictions, weights: np.ndarray | int = 1) -> float:
        counted, success, known = self.defined_trials(predictions)
        if not known:
            return math.nan
        trials = counted * weights
        shares = (trials * success).sum(axis=(1, 2)) / trials.sum(axis=(1, 2))
        # Leaving out a class that is never predicted would flatter. Its precision counts as 0.
        return float(np.mean(self.from_share(shares))) * known

    def of_confusion(self, counts: np.ndarray, positive: int | None) -> float:
        """From counts of each true class (row) and predicted class, which need not be whole."""
        labels, called = np.nonzero(counts)
        scores = np.eye(len(counts))[called]
        cells = ClassPredictions.of_one_model(labels, called, scores, positive=positive)
        return self.value(cells, counts[labels, called])

    def interval(self, predictions: ClassPredictions, estimate: float) -> Interval:
        counted, success, known = self.defined_trials(predictions)
        weights = counted / counted.sum(axis=(1, 2), keepdims=True)
        errors = weights * (success - (weights * success).sum(axis=(1, 2), keepdims=True))
        trials = effective_count(weights.sum(axis=0), predictions.tested, None)
        trials /= design_effect(predictions, errors.sum(axis=(0, 1)), weights.sum(axis=(0, 1)))
        share = self.to_share(estimate / known)
        worse, better = SHARE_ALLOWANCE.factors(predictions)
        ends = score_interval(share, trials / worse, trials / better)
        if predictions.cross_validated and predictions.lacks_pairs:
            # A model that lacks only the tested row leans away from its class, and so may do far
            # worse than guessing. The final model does not.
            counts = predictions.confusion()
            guessed = np.outer(counts.sum(axis=1), counts.sum(axis=0))
            guess = self.to_share(self.of_confusion(guessed, predictions.positive) / known)
            ends = ends[0], score_interval(max(share, guess), trials, trials / better)[1]
        # In a mean over classes, what one gains by being called more readily the others lose.
        if self.drift and predictions.cross_validated and len(counted) == 1:
            ends = widened(share, ends, self._drift_variance(predictions, weights[0], success[0]))
        low, high = map(self.from_share, ends)
        # The share of a class with no trials could be anything.
        return low * known, high * known + 1 - known

    def defined_trials(self, predictions: ClassPredictions) -> tuple[np.ndarray, np.ndarray, float]:
        """The trials of the classes that have any, and what part of the classes those are."""
        counted, success = self.trials(predictions)
        defined = counted.any(axis=(1, 2))
        return counted[defined], success[defined], float(defined.sum() / max(len(counted), 1))

    def from_share(self, share: Any) -> Any:
        return share

    def to_share(self, value: float) -> float:
        return value

    def _drift_variance(
        self, predictions: ClassPredictions, weights: np.ndarray, success: np.ndarray
    ) -> float:
        instability, _, evidence, is_measured = stability(predictions)
        if is_measured:
            changes = success.var(axis=0, ddof=1)
        else:
            # A row's decision varies by about √instability of its class's variance.
            labels, tested = predictions.labels, predictions.tested
            tests = np.maximum(np.bincount(labels, tested.sum(axis=0)), 1)
            shares = np.bincount(labels, (success & tested).sum(axis=0)) / tests
            changes = instability**0.5 * (shares * (1 - shares))[labels]
        net = self._net(predictions, weights.sum(axis=0) * changes)
        # Decisions that change at random cancel. They change together where rankings do too.
        variance = (self.drift * (1 + 2 * instability) * net) ** 2
        if predictions.lacks_pairs:
            return variance
        if is_measured:
            # But no more than the changes that rows of one fold are seen to share.
            seen, error = fold_drift(predictions, *_changes(predictions, weights > 0, success))
            return min(variance, (max(seen, 0) + error) * len(success) / (len(success) - 1))
        # The folds' differences show the drift too, but are mostly noise in a small table.
        seen, error = fold_drift(predictions, weights > 0, success)
        least = variance * max(doubt(evidence), 0.25)
        return max(min(2 * seen, variance), least, 2 * (seen - 4 * error))

    def _net(self, predictions: ClassPredictions, changes: np.ndarray) -> float:
        return changes.sum()


class Hits(Share):
    """A share of all rows, which drifts only as far as the classes' gains and losses differ."""

    def _net(self, predictions: ClassPredictions, changes: np.ndarray) -> float:
        return np.ptp(np.bincount(predictions.labels, changes)[predictions.present_classes])


class FMeasure(Share):
    """F = 2J/(1 + J), where J = TP/(TP + FP + FN) is a share."""

    def from_share(self, share: Any) -> Any:
        return 2 * share / (1 + share)

    def to_share(self, value: float) -> float:
        return value / (2 - value)


def _changes(
    predictions: ClassPredictions, counted: np.ndarray, success: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that ever count, and how far each test of them moves the share from its usual value.

    A decision can change which rows count, as for F, and that moves the share too.
    """
    may_count = counted.any(axis=0) & predictions.tested
    parts = counted * (success - success[counted].mean()) * may_count.sum() / counted.sum()
    return may_count, parts - parts.mean(axis=0)


def fold_drift(
    predictions: ClassPredictions, counted: np.ndarray, success: np.ndarray
) -> tuple[float, float]:
    """How much the folds' true shares vary, and the standard error of that if they do not.

    It is the covariance of two trials that share a fold, and so a model, but not a group.
    """
    groups, cells, hits = predictions.group_numbers, predictions.cells[counted], success[counted]
    units = np.broadcast_to(
        np.arange(counted.shape[1]) if groups is None else groups, counted.shape
    )
    in_fold = np.unique(cells * (units.max() + 1) + units[counted], return_inverse=True)[1]

    def over_pairs(values: np.ndarray) -> float:
        return float(
            np.sum(np.bincount(cells, values) ** 2) - np.sum(np.bincount(in_fold, values) ** 2)
        )

    n_pairs = max(over_pairs(np.ones(len(hits))), 1.0)
    centred = hits - hits.mean()
    variance = float(np.square(np.bincount(in_fold, centred)).sum() / len(hits))
    return over_pairs(centred) / n_pairs, variance * math.sqrt(2 / n_pairs)


def _every_row(predictions: ClassPredictions) -> Masks:
    return predictions.tested[None], (predictions.predicted == predictions.labels)[None]


def _every_class(predictions: ClassPredictions) -> Masks:
    """A single class has no balance, and gives no trials."""
    present = predictions.present_classes
    actual = predictions.labels == (present if len(present) > 1 else present[:0])[:, None, None]
    counted = actual & predictions.tested
    return counted, counted & (predictions.predicted == predictions.labels)


def _among(
    rows: Callable[[np.ndarray, np.ndarray], np.ndarray],
) -> Callable[[ClassPredictions], Masks]:
    """Each scored class against the rest. `rows` picks from who is of it and who was called so."""

    def trials(predictions: ClassPredictions) -> Masks:
        classes = predictions.scored_classes[:, None, None]
        actual, called = predictions.labels == classes, predictions.predicted == classes
        return rows(actual, called) & predictions.tested, actual == called

    return trials


HITS = Hits(_every_row, drift=0.7)
HITS_BY_CLASS = Share(_every_class)
OF_THE_CLASS = Share(_among(lambda actual, called: actual), drift=0.85)
OF_THE_REST = Share(_among(lambda actual, called: ~actual), drift=0.85)
OF_THOSE_CALLED = Share(_among(lambda actual, called: called), drift=0.2)
OF_THOSE_NOT_CALLED = Share(_among(lambda actual, called: ~called), drift=0.2)
OVERLAP = FMeasure(_among(np.logical_or), drift=0.45)
