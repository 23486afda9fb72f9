"""Scores of how well each single column separates the classes. Larger is better."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy import uint64

from covey.data import encode_labels
from covey.learners._preprocess import MAX_LEVELS
from covey.learners._table import Table
from covey.runtime import kernel

_BLOCK_CELLS = 1_000_000


def bss_wss(X: Any, y: Any) -> np.ndarray:
    """Between-class over within-class sum of squares of each column (Dudoit et al. 2002).

    For ``SelectKBest``. Missing values are skipped, and a constant column scores 0.

    Examples
    --------
    >>> bss_wss([[1, 1], [2, 5], [5, 2], [6, 6]], ["a", "a", "b", "b"]).round(2).tolist()
    [16.0, 0.06]
    """
    return _score_columns(_bss_wss, X, y)


def tnom(X: Any, y: Any) -> np.ndarray:
    """Minus the fewest errors that one threshold on each column makes (Ben-Dor et al. 2000).

    For ``SelectKBest``, which keeps the largest scores: hence the sign. Each side of the threshold
    predicts its commonest class, and so do the rows where the column is missing.

    Examples
    --------
    >>> tnom([[1, 1], [2, 5], [5, 2], [6, 6]], ["a", "a", "b", "b"]).tolist()
    [0.0, -1.0]
    """
    return _score_columns(_tnom, X, y)


def rank_columns(table: Table, rows: np.ndarray, score: str) -> np.ndarray:
    """All columns, best first, judged on `rows` alone. BSS/WSS settles TNoM's many ties."""
    scorers = [_bss_wss, _tnom] if score == "tnom" else [_bss_wss]
    return np.lexsort([-_mixed_scores(scorer, table, rows) for scorer in scorers])


def rank_markers(table: Table, rows: np.ndarray) -> np.ndarray:
    """All columns, as each class in turn picks its best by BSS/WSS against the other classes."""
    scores = [
        _mixed_scores(
            _bss_wss, Table(table.values, table.sizes, (table.labels == own) * 1, 2), rows
        )
        for own in range(1 if table.n_classes == 2 else table.n_classes)
    ]
    orders = np.argsort(-np.array(scores), axis=1, kind="stable")
    return pd.unique(orders.T.ravel())


def _score_columns(scorer: Callable[..., np.ndarray], X: Any, y: Any) -> np.ndarray:
    from sklearn.utils import check_array

    values = check_array(
        X, dtype=np.float64, order="C", ensure_all_finite="allow-nan", force_writeable=True
    )
    classes, labels = encode_labels(y, len(values))
    return scorer(values, np.arange(len(values)), labels, len(classes))


def _mixed_scores(scorer: Callable[..., np.ndarray], table: Table, rows: np.ndarray) -> np.ndarray:
    """A nominal column scores as the indicator of its most telling value."""
    scores = scorer(table.values, rows, table.labels, table.n_classes)
    scores[table.sizes > 0] = -np.inf
    for level in range(min(table.sizes.max(), MAX_LEVELS)):
        columns = np.flatnonzero(table.sizes > level)
        indicators = (table.values.take(columns, axis=1) == level).astype(np.float64)
        own = scorer(indicators, rows, table.labels, table.n_classes)
        scores[columns] = np.maximum(scores[columns], own)
    return scores


def _bss_wss(
    values: np.ndarray, rows: np.ndarray, labels: np.ndarray, n_classes: int
) -> np.ndarray:
    counts, sums, squares = np.zeros((3, n_classes, values.shape[1]))
    _class_moments(values, rows, labels, np.full(values.shape[1], np.nan), counts, sums, squares)
    means = sums / np.maximum(counts, 1)
    overall = sums.sum(axis=0) / np.maximum(counts.sum(axis=0), 1)
    between = (counts * (means - overall) ** 2).sum(axis=0)
    within = (squares - sums * means).sum(axis=0)
    # The floor keeps a perfect column finite, and above all the others.
    return between / np.maximum(within, 1e-12 * between + np.finfo(float).tiny)


@kernel
def _class_moments(
    values: np.ndarray,
    rows: np.ndarray,
    labels: np.ndarray,
    origins: np.ndarray,
    counts: np.ndarray,
    sums: np.ndarray,
    squares: np.ndarray,
) -> None:
    """Add up each class's known values, measured from the column's first so as not to cancel."""
    for row in rows:
        label = labels[row]
        for column in range(uint64(values.shape[1])):
            value, origin = values[row, column], origins[column]
            origin = origins[column] = origin if origin == origin else value
            known = value == value
            offset = value - origin if known else 0.0
            counts[label, column] += known
            sums[label, column] += offset
            squares[label, column] += offset * offset


def _tnom(values: np.ndarray, rows: np.ndarray, labels: np.ndarray, n_classes: int) -> np.ndarray:
    correct = np.empty(values.shape[1])
    width = max(_BLOCK_CELLS // len(rows), 1)
    for start in range(0, values.shape[1], width):
        block = np.ascontiguousarray(values[rows, start : start + width].T)
        order = np.argsort(block, axis=1)
        _most_correct(block, order, labels[rows], n_classes, correct[start : start + width])
    return correct - len(rows)


@kernel
def _most_correct(
    columns: np.ndarray, order: np.ndarray, labels: np.ndarray, n_classes: int, out: np.ndarray
) -> None:
    counts = np.empty((3, n_classes), np.int64)
    below, above, missing = counts[0], counts[1], counts[2]
    for column in range(len(columns)):
        for label in range(n_classes):
            below[label] = above[label] = missing[label] = 0
        for row in range(len(labels)):
            counts[2 if np.isnan(columns[column, row]) else 1, labels[row]] += 1
        best, previous, most_below = 0, -np.inf, 0
        for row in order[column]:
            value = columns[column, row]
            if value > previous:
                best = max(best, most_below + above.max())
            if value == value:
                below[labels[row]] += 1
                above[labels[row]] -= 1
                previous, most_below = value, max(most_below, below[labels[row]])
        out[column] = best + missing.max()
