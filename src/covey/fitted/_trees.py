"""Binary trees as flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from covey._errors import CoveyError
from covey._storable import storable

_WALKERS = 2**15  # pairs of a row and a tree that descend together, within a core's own cache
_MOST_ROWS = 2**11
_LEVELS_BETWEEN_SWEEPS = 3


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

    def scores(self, x: np.ndarray) -> np.ndarray:
        """The mean of the leaves that each row reaches."""
        return self.total(x) / len(self)

    def total(self, x: np.ndarray) -> np.ndarray:
        """Sum the leaves that each row reaches."""
        x, walker = np.ascontiguousarray(x, np.float64), _Walker(self, x.shape[1])
        totals = np.zeros((len(x), self.leaves.shape[1]))
        n_rows = min(max(len(x), 1), _MOST_ROWS)
        n_trees = _WALKERS // n_rows
        for first_row in range(0, len(x), n_rows):
            rows = slice(first_row, first_row + n_rows)
            for first_tree in range(0, len(self), n_trees):
                trees = slice(first_tree, first_tree + n_trees)
                totals[rows] += walker.leaves(x[rows], trees).sum(axis=0)
        return totals


class _Walker:
    """The trees as nodes in which a leaf leads to itself, so that all rows step alike.

    The splits come first, and then the leaves. A node's number is doubled, which makes it
    the position of its first child.
    """

    def __init__(self, trees: BinaryTrees, n_columns: int) -> None:
        n_splits, n_leaves = len(trees.columns), len(trees.leaves)
        leads_back = (trees.children >= 0) & (trees.children <= np.arange(n_splits)[:, None])
        if leads_back.any() or trees.columns.max(initial=0) >= n_columns:
            raise CoveyError("The model's trees are damaged. Fit the model again.")

        def nodes(links: np.ndarray) -> np.ndarray:
            return 2 * np.where(links < 0, n_splits + ~links, links).astype(np.intp)

        self._first_leaf = 2 * n_splits
        self._roots = nodes(trees.roots)
        self._children = nodes(np.append(trees.children, ~np.arange(n_leaves).repeat(2)))
        self._columns = np.append(trees.columns, np.zeros(n_leaves, np.intp)).repeat(2)
        self._thresholds = np.append(trees.thresholds, np.zeros(n_leaves)).repeat(2)
        self._leaves = trees.leaves.astype(np.float64, copy=False)

    def leaves(self, x: np.ndarray, trees: slice) -> np.ndarray:
        """What each row reaches in each tree, with the shape (n_trees, n_rows, n_scores)."""
        roots, cells = self._roots[trees], x.ravel()
        reached = roots.repeat(len(x))
        walkers = np.flatnonzero(reached < self._first_leaf)
        nodes = reached.take(walkers)
        starts = np.tile(np.arange(0, x.size, x.shape[1]), len(roots)).take(walkers)
        while len(walkers):
            for _ in range(_LEVELS_BETWEEN_SWEEPS):
                tested = cells.take(self._columns.take(nodes) + starts)
                nodes += tested > self._thresholds.take(nodes)
                nodes = self._children.take(nodes)
            reached[walkers] = nodes
            moving = np.flatnonzero(nodes < self._first_leaf)
            walkers, nodes, starts = walkers.take(moving), nodes.take(moving), starts.take(moving)
        leaves = self._leaves.take((reached - self._first_leaf) >> 1, axis=0)
        return leaves.reshape(len(roots), len(x), -1)
