"""Rank-coded columns, flat binary trees and their walker."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numba.cpython.unsafe import numbers

from covey._errors import CoveyError
from covey._storable import storable
from covey.runtime import kernel

trailing_zeros: Any = numbers.trailing_zeros  # one machine instruction, for kernels only

MAX_RANKS = 1024
# Rows times trees in one call of the walker, so that it soon returns to Python.
_WALKS_PER_CALL = 2_000_000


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

    def trees(self, n_splits: int, n_leaves: int) -> "BinaryTrees":
        """Copy out the part that was filled."""
        splits = (part[:n_splits].copy() for part in (self.columns, self.thresholds, self.children))
        columns, thresholds, children = splits
        return BinaryTrees(self.roots, columns, thresholds, children, self.leaves[:n_leaves].copy())


@storable("binary_trees")
@dataclass(frozen=True)
class BinaryTrees:
    """Trees whose leaves hold vectors. Only splits are nodes, and leaves may be shared.

    A link, in `roots` or `children`, is the number of a later split or, if negative, ``~row`` for a
    row of `leaves`. A value above the threshold follows the second child.
    """

    roots: np.ndarray
    columns: np.ndarray
    thresholds: np.ndarray
    children: np.ndarray
    leaves: np.ndarray

    def __len__(self) -> int:
        return len(self.roots)

    @classmethod
    def join(cls, parts: Sequence["BinaryTrees"]) -> Self:
        roots: list[np.ndarray] = []
        children: list[np.ndarray] = []
        n_splits = n_leaves = 0
        for part in parts:
            for joined, links in ((roots, part.roots), (children, part.children)):
                joined.append(np.where(links < 0, links - n_leaves, links + n_splits))
            n_splits += len(part.columns)
            n_leaves += len(part.leaves)
        return cls(
            np.concatenate(roots),
            np.concatenate([part.columns for part in parts]),
            np.concatenate([part.thresholds for part in parts]),
            np.concatenate(children),
            np.concatenate([part.leaves for part in parts]),
        )

    def total(self, x: np.ndarray, skipped: np.ndarray | None = None) -> np.ndarray:
        """Sum the leaves that each row reaches, except where ``skipped[tree, row]`` is true."""
        x = np.require(x, np.float64, ["C", "W", "E"])
        totals = np.zeros((len(x), self.leaves.shape[1]))
        arrays = (self.roots, self.columns, self.thresholds, self.children, self.leaves)
        trees = Room(*(np.require(array, requirements=["C", "W"]) for array in arrays))
        step = max(1, min(512, _WALKS_PER_CALL // max(1, len(self))))
        scratch = np.empty((3, step), np.int32)
        for start in range(0, len(x), step):
            rows = slice(start, start + step)
            left_out = np.empty((0, 0), bool) if skipped is None else skipped[:, rows].copy()
            if not _add_leaves(trees, x[rows], left_out, totals[rows], scratch):
                raise CoveyError("The model's trees are damaged. Fit the model again.")
        return totals


@kernel(boundscheck=True, _nrt=False)
def _add_leaves(
    trees: Room, x: np.ndarray, skipped: np.ndarray, totals: np.ndarray, scratch: np.ndarray
) -> bool:
    """Add to `totals`. Return False at a link that leads backwards, and so perhaps in a circle.

    All rows descend together, a level at a time, so that no jump depends on a row's path.
    """
    roots, columns, thresholds, children, leaves = trees
    links, moving, walkers = scratch[0], scratch[1], scratch[2]
    for tree in range(len(roots)):
        n_walkers = 0
        for row in range(len(x)):
            links[row] = roots[tree]
            walkers[n_walkers] = moving[n_walkers] = row
            n_walkers += len(skipped) == 0 or not skipped[tree, row]
        n_moving = n_walkers if roots[tree] >= 0 else 0
        while n_moving:
            still_moving = 0
            for i in range(n_moving):
                walker = np.uint32(moving[i])
                split = np.uint32(links[walker])
                above = x[walker, np.uint32(columns[split])] > thresholds[split]
                link = links[walker] = children[split, np.uint32(above)]
                if np.uint32(link) <= split:
                    return False
                moving[np.uint32(still_moving)] = walker
                still_moving += link >= 0
            n_moving = still_moving
        for i in range(n_walkers):
            walker = np.uint32(walkers[i])
            leaf = np.uint32(~links[walker])
            for output in range(totals.shape[1]):
                totals[walker, output] += leaves[leaf, output]
    return True
