"""Rows that are copies of one record, as opposed to subjects who happen to be alike."""

import numpy as np
import pandas as pd

from covey.data.checks._distinct_values import Tally
from covey.data.columns._numeric import numeric_blocks

# A row counts as a copy if chance would repeat it less often than this in a table of its size.
_BY_CHANCE = 1e-4
_BY_CHANCE_IF_MANY = 2e-3  # if that makes a tenth of the rows copies


def count_copies(
    X: pd.DataFrame, columns: list[Tally], labels: np.ndarray, groups: np.ndarray | None
) -> int:
    """The rows with the features and label of an earlier one, beyond what chance explains.

    Copies within a group share a fold and do no harm, so they do not count.
    """
    weights = np.random.default_rng(0).integers(2**63, size=len(columns), dtype=np.int64)
    keys = labels + sum(w * column.codes for w, column in zip(weights, columns, strict=True))
    _, first, kinds = np.unique(keys, return_index=True, return_inverse=True)
    rows = np.flatnonzero(first[kinds] != np.arange(len(keys)))
    if groups is not None:
        firsts_in_group = np.unique(kinds * len(keys) + groups, return_index=True)[1]
        rows = np.intersect1d(rows, firsts_in_group)
    if not len(rows):
        return 0

    log_chance = np.full(len(rows), np.log(len(first)))
    for column in columns:
        # How many other records have the cell. If none, a fraction is rarer still than a count.
        n_others = np.bincount(column.codes[first] + 1)[column.codes[rows] + 1] - 1
        unseen = 0.5 if column.is_whole or not column.is_numeric else 0.1
        # Blanks come together, and so do answers on short scales: each says less than it seems.
        weight = (column.codes[rows] >= 0) * (1 if len(column.values) > 15 else 0.4)
        log_chance += weight * np.log((n_others + unseen) / len(first))
    are_many = np.count_nonzero(log_chance < np.log(_BY_CHANCE_IF_MANY)) >= 0.1 * len(keys)
    rows = rows[log_chance < np.log(_BY_CHANCE_IF_MANY if are_many else _BY_CHANCE)]
    is_copy = np.ones(len(rows), bool)
    if len(columns) < X.shape[1] and len(rows):
        for _, values in numeric_blocks(X):
            own, earlier = values[rows], values[first[kinds[rows]]]
            is_copy &= ((own == earlier) | ((own != own) & (earlier != earlier))).all(axis=1)
    return int(is_copy.sum())
