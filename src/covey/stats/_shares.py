"""Metrics that are the share of successes among some rows, and their intervals."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from covey.stats._intervals import (
    SHARE_INFLATION,
    Interval,
    effective_count,
    round_outward,
    share_interval,
    variance_between_folds,
    widened,
)
from covey.stats._predictions import Predictions

# Which tests count and which succeed, as masks of shape (n_classes, n_repeats, n_rows).
Masks = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Share:
    """The mean, over some classes, of the share of `trials` that succeed.

    A share `drifts` if it follows how readily a model calls a class. On a weak signal that
    differs widely from fit to fit, and the final model is one more such fit.
    """

    trials: Callable[[Predictions], Masks]
    drifts: bool = True

    def value(self, predictions: Predictions) -> float:
        counted, success, known = self._defined(predictions)
        if not known:
            return math.nan
        shares = (counted & success).sum(axis=(1, 2)) / counted.sum(axis=(1, 2))
        # Leaving out a class that is never predicted would flatter. Its precision counts as 0.
        return float(np.mean(self._from_share(shares))) * known

    def interval(self, predictions: Predictions, estimate: float) -> Interval:
        counted, success, known = self._defined(predictions)
        weights = (counted / counted.sum(axis=(1, 2), keepdims=True)).sum(axis=0)
        trials = effective_count(weights, predictions.tested, predictions.group_numbers)
        share, inflation = self._to_share(estimate / known), 1.0
        if predictions.cross_validated:
            inflation = SHARE_INFLATION
        ends = share_interval(share, trials / inflation)
        if self.drifts and predictions.cross_validated:
            ends = widened(share, ends, inflation * _drift(predictions, counted, success))
        low, high = map(self._from_share, ends)
        # The share of a class with no trials could be anything.
        return round_outward(low * known, high * known + 1 - known)

    def _defined(self, predictions: Predictions) -> tuple[np.ndarray, np.ndarray, float]:
        """The trials of the classes that have any, and what part of the classes those are."""
        counted, success = self.trials(predictions)
        defined = counted.any(axis=(1, 2))
        return counted[defined], success[defined], float(defined.sum() / max(len(defined), 1))

    def _from_share(self, share: np.ndarray | float) -> np.ndarray | float:
        return share

    def _to_share(self, value: float) -> float:
        return value


class FMeasure(Share):
    """F = 2J/(1 + J), where J = TP/(TP + FP + FN) is a share."""

    def interval(self, predictions: Predictions, estimate: float) -> Interval:
        """Stretched over all of recall's interval, at the observed precision.

        F falls steeply as recall nears 0, which a spread measured around its estimate misses.
        """
        low, high = super().interval(predictions, estimate)
        if not predictions.cross_validated or len(predictions.scored_classes) > 1:
            return low, high
        precision, recall = OF_THOSE_CALLED.value(predictions), OF_THE_CLASS.value(predictions)
        if not (precision > 0 and recall >= 0):
            return low, high
        ends = OF_THE_CLASS.interval(predictions, recall)
        lowest, highest = round_outward(*(2 * precision * end / (precision + end) for end in ends))
        return min(low, lowest), max(high, highest)

    def _from_share(self, share: np.ndarray | float) -> np.ndarray | float:
        return 2 * share / (1 + share)

    def _to_share(self, value: float) -> float:
        return value / (2 - value)


def _drift(predictions: Predictions, counted: np.ndarray, success: np.ndarray) -> float:
    """The variance between the folds' models of the mean share over some classes."""
    cells, groups = predictions.cells, predictions.group_numbers
    units = np.broadcast_to(np.arange(cells.shape[1]) if groups is None else groups, cells.shape)
    variances = [
        variance_between_folds(hits[rows], cells[rows], units[rows])
        for rows, hits in zip(counted, success, strict=True)
    ]
    return sum(variances) / len(variances) ** 2


def _every_row(predictions: Predictions) -> Masks:
    return predictions.tested[None], (predictions.predicted == predictions.labels)[None]


def _every_class(predictions: Predictions) -> Masks:
    """A single class has no balance, and gives no trials."""
    present = predictions.present_classes
    actual = predictions.labels == (present if len(present) > 1 else present[:0])[:, None, None]
    counted = actual & predictions.tested
    return counted, counted & (predictions.predicted == predictions.labels)


def _among(
    rows: Callable[[np.ndarray, np.ndarray], np.ndarray],
) -> Callable[[Predictions], Masks]:
    """Each scored class against the rest. `rows` picks from who is of it and who was called so."""

    def trials(predictions: Predictions) -> Masks:
        classes = predictions.scored_classes[:, None, None]
        actual, called = predictions.labels == classes, predictions.predicted == classes
        return rows(actual, called) & predictions.tested, actual == called

    return trials


HITS = Share(_every_row, drifts=False)
HITS_BY_CLASS = Share(_every_class, drifts=False)
OF_THOSE_CALLED = Share(_among(lambda actual, called: called))
OF_THE_CLASS = Share(_among(lambda actual, called: actual))
OF_THE_REST = Share(_among(lambda actual, called: ~actual))
OVERLAP = FMeasure(_among(np.logical_or))
