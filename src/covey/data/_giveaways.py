"""Columns that alone tell the class, as a recoded label or a consequence of the outcome does."""

import numpy as np
import pandas as pd

from covey.data._columns import is_numeric, numeric_blocks

# A giveaway leaves at most this share of the errors made by always guessing the largest class.
# The best honest columns of iris and of the congressional votes leave 6% and 11%.
_ERRORS_LEFT = 0.03
# Among many genes one may well separate a few dozen samples, by biology or by chance.
_MANY_COLUMNS = 200
_MIN_ROWS, _MIN_ERRORS = 20, 5


def find_giveaways(X: pd.DataFrame, y: pd.Series) -> list[str]:
    labels = pd.factorize(y)[0]
    baseline = len(labels) - np.bincount(labels).max()
    if len(labels) < _MIN_ROWS or baseline < _MIN_ERRORS:
        return []
    numeric = is_numeric(X)
    is_suspect = ~numeric
    for positions, values in numeric_blocks(X):
        is_wide = numeric.sum() > _MANY_COLUMNS
        is_suspect[positions] = _is_constant_by_class(values, labels) if is_wide else True
    found = []
    for position in np.flatnonzero(is_suspect):
        column = X.iloc[:, position]
        counts = _counts_by_value(column, labels)
        errors = _errors_by_value(counts)
        if numeric[position]:
            errors = min(errors, _errors_by_interval(counts))
        if errors <= _ERRORS_LEFT * baseline:
            found.append(X.columns[position])
    return found


def _is_constant_by_class(values: np.ndarray, labels: np.ndarray) -> np.ndarray:
    first_rows = np.unique(labels, return_index=True)[1]
    return (values == values[first_rows[labels]]).mean(axis=0) >= 0.9


def _counts_by_value(column: pd.Series, labels: np.ndarray) -> np.ndarray:
    """Class counts: first of the missing cells, then of each value in ascending order."""
    codes, values = pd.factorize(column, sort=True)
    counts = np.zeros((len(values) + 1, labels.max() + 1), np.int64)
    np.add.at(counts, (codes + 1, labels), 1)
    return counts


def _errors_by_value(counts: np.ndarray) -> int:
    """The errors of giving each value its commonest class. Rare values earn nothing."""
    if len(counts) > max(counts.sum() / 5, counts.shape[1] + 2):
        return int(counts.sum())  # with so many, rows that are copies would pass for a rule
    hits = counts.max(axis=1)
    return int(counts.sum() - hits[hits > 1].sum())


def _errors_by_interval(counts: np.ndarray) -> int:
    """The errors of the best rule that gives one interval to each class, and missing to any."""
    present = counts[1:]
    mean_rank = np.arange(len(present)) @ present / np.maximum(present.sum(axis=0), 1)
    hits = np.zeros(len(present) + 1, np.int64)  # the most among the lowest i values
    for label in np.argsort(mean_rank):
        below = np.concatenate([[0], present[:, label].cumsum()])
        hits = np.maximum.accumulate(hits - below) + below
    return int(counts.sum() - hits[-1] - counts[0].max())
