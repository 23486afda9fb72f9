"""How well scores rank rows and how far probabilities can be believed, for the positive class."""

from collections.abc import Callable
from typing import Any

import numpy as np

from covey.stats.classes._predictions import ClassPredictions


def roc_curve(predictions: ClassPredictions) -> tuple[np.ndarray, np.ndarray]:
    """The mean of the folds' curves, whose area is the AUC."""
    sets = predictions.ranked_sets[predictions.tested]
    return mean_roc_curve(*predictions.positive_scores(), sets, predictions.set_weights)


def mean_roc_curve(
    is_positive: np.ndarray,
    scores: np.ndarray,
    sets: np.ndarray,
    weigh: Callable[[Any, Any], Any] = np.multiply,
    counts: np.ndarray | float = 1.0,
) -> tuple[np.ndarray, np.ndarray]:
    """False and true positive rates, averaged over the `sets` of rows; empty if none has any.

    A row counts `counts` times, and a set as `weigh` says of its positive and negative rows.
    """
    positives, negatives = is_positive * counts, ~is_positive * counts
    curves, weights = [], []
    for own in np.unique(sets):
        rows = sets == own
        hits, alarms = _counts_above(positives[rows], negatives[rows], scores[rows])
        if hits[-1] and alarms[-1] and not np.isnan(scores[rows]).any():
            curves.append((np.append(0, alarms / alarms[-1]), np.append(0, hits / hits[-1])))
            weights.append(weigh(hits[-1], alarms[-1]))
    if not curves:
        return np.empty(0), np.empty(0)
    knots = np.unique(np.concatenate([x for x, _ in curves]))
    # At a vertical step np.interp takes the last point, so the mirrored curve gives the first.
    feet = np.average([np.interp(-knots, -x[::-1], y[::-1]) for x, y in curves], 0, weights)
    tops = np.average([np.interp(knots, x, y) for x, y in curves], 0, weights)
    return np.repeat(knots, 2), np.column_stack([feet, tops]).ravel()


def precision_recall_curve(predictions: ClassPredictions) -> tuple[np.ndarray, np.ndarray]:
    """Recall and precision as the threshold falls, over all folds; empty with no positive row."""
    is_positive, values = predictions.positive_scores()
    if not is_positive.any():
        return np.empty(0), np.empty(0)
    hits, alarms = _counts_above(is_positive, ~is_positive, values)
    return hits / hits[-1], hits / (hits + alarms)


def calibration_curve(predictions: ClassPredictions) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Mean probability, share of rows with the outcome, and rows per repeat, in bins of like size.

    The outcome is the positive class or, without one, that the most probable class is right. There
    are 3 to 10 bins of at least 20 rows, where the rows allow it.
    """
    if predictions.positive is None:
        scores, tested = predictions.scores, predictions.tested
        happened = (scores.argmax(axis=2) == predictions.labels)[tested]
        values = scores.max(axis=2)[tested]
    else:
        happened, values = predictions.positive_scores()
    n_bins = min(max(len(values) // predictions.n_repeats // 20, 3), 10)
    bins = np.searchsorted(np.quantile(values, np.arange(1, n_bins) / n_bins), values)
    bins = np.unique(bins, return_inverse=True)[1]  # Tied probabilities leave bins empty.
    sizes = np.bincount(bins)
    return (
        np.bincount(bins, values) / sizes,
        np.bincount(bins, happened) / sizes,
        sizes / predictions.n_repeats,
    )


def _counts_above(
    positives: np.ndarray, negatives: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How many positive and negative rows reach each distinct score, from the highest down."""
    level = np.unique(-values, return_inverse=True)[1]
    return np.bincount(level, positives).cumsum(), np.bincount(level, negatives).cumsum()
