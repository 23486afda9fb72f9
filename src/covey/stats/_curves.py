"""How well scores rank rows and how far probabilities can be believed.

`labels` has shape (n_rows,), `folds` (n_repeats, n_rows) and `scores` (n_repeats, n_rows,
n_classes). A fold number of -1 marks a row that the repeat did not test. `positive` is the class
that is set against the rest.
"""

import numpy as np


def auc(is_positive: np.ndarray, scores: np.ndarray) -> float:
    """The chance that a positive row outscores a negative one, a tie counting half.

    Both arrays have shape (n_rows,). NaN if either kind of row is lacking.
    """
    one_cell = np.zeros(len(scores), np.int64)
    return float(_cell_aucs(np.asarray(is_positive, bool), np.asarray(scores), one_cell, 1)[0])


def log_loss(labels: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """The mean of −log(probability of the true class), for each (n_rows, n_classes) block."""
    of_truth = np.asarray(probabilities, float)[..., np.arange(len(labels)), labels]
    return -np.log(np.maximum(of_truth, np.finfo(float).eps)).mean(axis=-1)


def fold_cells(folds: np.ndarray) -> tuple[np.ndarray, int]:
    """Number each pair of repeat and fold. Returns each row's number, and the folds per repeat."""
    n_folds = int(folds.max()) + 1
    return folds + n_folds * np.arange(len(folds))[:, None], n_folds


def fold_aucs(
    labels: np.ndarray, scores: np.ndarray, folds: np.ndarray, positive: int
) -> np.ndarray:
    """The AUC of each fold, of shape (n_repeats, n_folds). NaN where it is undefined."""
    cells, n_folds = fold_cells(folds)
    is_positive, values = _tested_rows(labels, scores, folds, positive)
    areas = _cell_aucs(is_positive, values, cells[folds >= 0], len(folds) * n_folds)
    return areas.reshape(len(folds), n_folds)


def roc_curve(
    labels: np.ndarray, scores: np.ndarray, folds: np.ndarray, positive: int
) -> tuple[np.ndarray, np.ndarray]:
    """False and true positive rates of the folds' mean ROC curve; empty if no fold has one.

    Its area is the mean of the folds' AUCs. Pooling would mix the scales of different models.
    """
    cells = fold_cells(folds)[0][folds >= 0]
    is_positive, values = _tested_rows(labels, scores, folds, positive)
    curves = []
    for cell in np.flatnonzero(~np.isnan(fold_aucs(labels, scores, folds, positive))):
        hits, alarms = _counts_above(is_positive[cells == cell], values[cells == cell])
        curves.append((np.append(0, alarms / alarms[-1]), np.append(0, hits / hits[-1])))
    if not curves:
        return np.empty(0), np.empty(0)
    knots = np.unique(np.concatenate([x for x, _ in curves]))
    # At a vertical step np.interp takes the last point, so the mirrored curve gives the first.
    feet = np.mean([np.interp(-knots, -x[::-1], y[::-1]) for x, y in curves], axis=0)
    tops = np.mean([np.interp(knots, x, y) for x, y in curves], axis=0)
    return np.repeat(knots, 2), np.column_stack([feet, tops]).ravel()


def precision_recall_curve(
    labels: np.ndarray, scores: np.ndarray, folds: np.ndarray, positive: int
) -> tuple[np.ndarray, np.ndarray]:
    """Recall and precision as the threshold falls, over all folds; empty with no positive row."""
    is_positive, values = _tested_rows(labels, scores, folds, positive)
    if not is_positive.any():
        return np.empty(0), np.empty(0)
    hits, alarms = _counts_above(is_positive, values)
    return hits / hits[-1], hits / (hits + alarms)


def calibration_curve(
    labels: np.ndarray, scores: np.ndarray, folds: np.ndarray, positive: int, n_bins: int = 0
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Mean probability, share of positive rows, and rows per repeat, in bins of like size.

    By default there are 3 to 10 bins of at least 20 rows, where the rows allow it.
    """
    is_positive, values = _tested_rows(labels, scores, folds, positive)
    n_bins = n_bins or min(max(len(values) // len(folds) // 20, 3), 10)
    bins = np.searchsorted(np.quantile(values, np.arange(1, n_bins) / n_bins), values)
    bins = np.unique(bins, return_inverse=True)[1]  # Tied probabilities leave bins empty.
    sizes = np.bincount(bins)
    return (
        np.bincount(bins, values) / sizes,
        np.bincount(bins, is_positive) / sizes,
        sizes / len(folds),
    )


def _tested_rows(
    labels: np.ndarray, scores: np.ndarray, folds: np.ndarray, positive: int
) -> tuple[np.ndarray, np.ndarray]:
    repeats, rows = np.nonzero(folds >= 0)
    return labels[rows] == positive, scores[repeats, rows, positive]


def _counts_above(is_positive: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many positive and negative rows reach each distinct score, from the highest down."""
    level = np.unique(-values, return_inverse=True)[1]
    return np.bincount(level, is_positive).cumsum(), np.bincount(level, ~is_positive).cumsum()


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
