"""The area under the ROC curve, and its interval."""

import math

import numpy as np

from covey.stats._intervals import AUC_INFLATION, Interval, Z, effective_count
from covey.stats._predictions import Predictions

_HUNDREDTHS = np.arange(101) / 100


def auc(is_positive: np.ndarray, scores: np.ndarray) -> float:
    """The chance that a positive row outscores a negative one, a tie counting half.

    Both arrays have shape (n_rows,). NaN if either kind of row is lacking.
    """
    one_cell = np.zeros(len(scores), np.int64)
    return float(_cell_aucs(np.asarray(is_positive, bool), np.asarray(scores), one_cell, 1)[0])


def mean_auc(predictions: Predictions) -> float:
    """The mean over the scored classes of the mean AUC of the folds that define it.

    Pooling the folds would mix the scales of different models, and bias it down.
    """
    means = [np.nanmean(areas) for areas in _defined_areas(predictions).values()]
    return float(np.mean(means)) if means else math.nan


def auc_interval(predictions: Predictions, area: float) -> Interval:
    """The AUCs within 1.96 of their own deviations of `area`, rounded outward to 0.01."""
    sizes = [
        _effective_sizes(predictions, label, ~np.isnan(areas))
        for label, areas in _defined_areas(predictions).items()
    ]
    t = _HUNDREDTHS
    shape = (1 - t) / (2 - t) + t / (1 + t)
    # Newcombe's (2006) form of the Hanley-McNeil variance.
    variance = t * (1 - t) * sum((1 + max((a + b) / 2 - 1, 0) * shape) / (a * b) for a, b in sizes)
    if len(sizes) > 1:
        # A misordered pair of rows lowers the AUC of two classes, so they are not independent.
        variance = variance * 2 / len(sizes) ** 2
    inflation = AUC_INFLATION if predictions.cross_validated else 1
    excluded = t[(area - t) ** 2 >= inflation * Z * Z * variance]
    return (
        float(excluded[excluded < area - 1e-9].max(initial=0)),
        float(excluded[excluded > area + 1e-9].min(initial=1)),
    )


def _defined_areas(predictions: Predictions) -> dict[int, np.ndarray]:
    """The AUC in each cell, for each scored class that has one somewhere."""
    cells, n_cells = (
        predictions.cells[predictions.tested],
        predictions.n_repeats * predictions.n_folds,
    )
    areas = {
        label: _cell_aucs(*predictions.against_rest(label).positive_scores(), cells, n_cells)
        for label in predictions.scored_classes
    }
    return {label: own for label, own in areas.items() if not np.isnan(own).all()}


def _effective_sizes(
    predictions: Predictions, label: int, defined: np.ndarray
) -> tuple[float, float]:
    """The effective numbers of positive and negative rows in the cells that define an AUC."""
    cells, groups = predictions.cells, predictions.group_numbers

    def count(weights: np.ndarray) -> float:
        return effective_count(weights, predictions.tested, groups)

    used, is_positive = predictions.tested & defined[cells], predictions.labels == label
    sides = [used & is_positive, used & ~is_positive]
    if groups is None:
        return count(sides[0]), count(sides[1])
    # Folds weigh alike, and groups make them unequal: a row of a small fold weighs more.
    for position, rows in enumerate(sides):
        sides[position] = np.zeros(rows.shape)
        sides[position][rows] = 1 / np.bincount(cells[rows])[cells[rows]]
    positives, negatives = count(sides[0]), count(sides[1])
    # A group with rows on both sides has been counted twice. Otherwise this factor is 1.
    once = count(sides[0] + sides[1]) * (1 / positives + 1 / negatives) / 4
    return positives * once, negatives * once


def _cell_aucs(
    is_positive: np.ndarray, values: np.ndarray, cells: np.ndarray, n_cells: int
) -> np.ndarray:
    """Mann and Whitney's rank sum in every cell, from one sort."""
    order = np.lexsort((values, cells))
    is_positive, values, cells = is_positive[order], values[order], cells[order]
    starts_tie = np.ones(len(values), bool)
    starts_tie[1:] = (values[1:] != values[:-1]) | (cells[1:] != cells[:-1])
    tie = starts_tie.cumsum() - 1
    sizes = np.bincount(cells, minlength=n_cells)
    ranks = (np.flatnonzero(starts_tie) + (np.bincount(tie) + 1) / 2)[tie]
    ranks -= (sizes.cumsum() - sizes)[cells]
    ranks[np.isnan(values)] = np.nan
    positives = np.bincount(cells, is_positive, n_cells)
    wins = np.bincount(cells, ranks * is_positive, n_cells) - positives * (positives + 1) / 2
    pairs = positives * (sizes - positives)
    return np.divide(wins, pairs, out=np.full(n_cells, np.nan), where=pairs > 0)
