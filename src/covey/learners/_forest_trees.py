"""Rank-coded columns, and room for the trees that are grown on them."""

from typing import Any, NamedTuple, Self

import numpy as np
from numba.cpython.unsafe import numbers

from covey.fitted import BinaryTrees

trailing_zeros: Any = numbers.trailing_zeros  # one machine instruction, for kernels only

MAX_RANKS = 1024


class Ranks(NamedTuple):
    """Columns as ranks. Neighbouring values share one if there are over `MAX_RANKS` of them."""

    codes: np.ndarray  # (n_columns, n_rows)
    counts: np.ndarray  # the number of ranks in each column
    lowest: np.ndarray  # (n_columns, most ranks): the smallest value that has each rank
    highest: np.ndarray


def rank_columns(columns: np.ndarray) -> Ranks:
    """Rank-code finite values of shape (n_columns, n_rows)."""
    n_columns, n_rows = columns.shape
    order = np.argsort(columns, axis=1)
    order += np.arange(n_columns)[:, None] * n_rows
    ordered = columns.take(order)
    opens = np.ones(columns.shape, bool)
    opens[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    for column in np.flatnonzero(opens.sum(axis=1) > MAX_RANKS):
        starts = np.flatnonzero(opens[column])
        # The middle of a run of equal values places it, so a common value keeps its own rank.
        quantile = (starts + np.append(starts[1:], n_rows)) * MAX_RANKS // (2 * n_rows)
        opens[column, starts[1:]] = quantile[1:] != quantile[:-1]
    counts = opens.sum(axis=1, dtype=np.int64)
    codes = np.empty(columns.shape, np.uint16)
    codes.ravel()[order] = opens.cumsum(axis=1, dtype=np.uint16) - 1
    used = np.arange(counts.max(initial=1)) < counts[:, None]
    lowest, highest = np.zeros(used.shape), np.zeros(used.shape)
    lowest[used] = ordered[opens]
    highest[used] = ordered[np.roll(opens, -1, axis=1)]
    return Ranks(codes, counts, lowest, highest)


def extreme_ranks(columns: np.ndarray) -> Ranks:
    """All that random thresholds need: which columns have just two values, and what those are."""
    ends = np.column_stack([columns.min(axis=1), columns.max(axis=1)])
    has_more = ((columns > ends[:, :1]) & (columns < ends[:, 1:])).any(axis=1)
    counts = np.add(has_more, ends[:, 0] < ends[:, 1], dtype=np.int64) + 1
    return Ranks(np.empty((len(columns), 0), np.uint16), counts, ends, ends)


class Room(NamedTuple):
    """The arrays of :class:`BinaryTrees`, with room for a kernel to grow trees in."""

    roots: np.ndarray
    columns: np.ndarray
    thresholds: np.ndarray
    children: np.ndarray
    leaves: np.ndarray

    @classmethod
    def reserve(cls, n_trees: int, n_leaves: int, n_outputs: int) -> Self:
        return cls(
            np.empty(n_trees, np.int32),
            np.empty(n_leaves, np.int32),
            np.empty(n_leaves),
            np.empty((n_leaves, 2), np.int32),
            np.empty((n_leaves, n_outputs), np.float32),
        )

    def trees(self, n_splits: int, n_leaves: int) -> BinaryTrees:
        """Copy out the part that was filled."""
        splits = (part[:n_splits].copy() for part in (self.columns, self.thresholds, self.children))
        columns, thresholds, children = splits
        return BinaryTrees(self.roots, columns, thresholds, children, self.leaves[:n_leaves].copy())
