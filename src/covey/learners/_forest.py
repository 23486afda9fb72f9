"""Random forests (Breiman, 2001) and extra trees (Geurts, Ernst and Wehenkel, 2006)."""

from dataclasses import dataclass

import numpy as np

from covey._storable import storable
from covey.learners._forest_kernel import Work, grow_trees
from covey.learners._forest_trees import BinaryTrees, Room, rank_columns

# Limits on one call of the kernel: rows × trees for its memory, and × columns tried for its time.
_ROWS_PER_CALL = 250_000
_CELLS_PER_CALL = 4_000_000


@storable("forest")
@dataclass(frozen=True)
class Forest:
    """Trees whose leaves hold class shares."""

    trees: BinaryTrees

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        """The mean class shares of each row, with shape (n_rows, n_classes)."""
        totals = self.trees.total(x)
        return totals / totals.sum(axis=1, keepdims=True)


def grow_forest(
    x: np.ndarray,
    labels: np.ndarray,
    n_classes: int,
    *,
    n_trees: int,
    randomised: bool,
    max_features: int,
    min_leaf: int = 1,
    count_constant: bool = False,
    bootstrap: bool,
    seed: int,
) -> tuple[Forest, np.ndarray | None]:
    """Grow unpruned trees by Gini impurity. Each depends only on the data, `seed` and its number.

    Parameters
    ----------
    x : finite array of shape (n_rows, n_columns)
    labels : array of class numbers below `n_classes`
    randomised : bool
        Whether a column offers a uniform random threshold (extra trees) or its best one.
    max_features : int
        The columns tried at a node, and more if none of them can split it.
    min_leaf : int
        The fewest rows in a leaf. A row counts as often as the bootstrap drew it.
    count_constant : bool
        Whether a column that is constant in a node counts towards `max_features`, as it does in
        scikit-learn. On one-hot columns that makes the trees more random, and cheaper.

    Returns
    -------
    forest : Forest
    out_of_bag : array of shape (n_rows, n_classes), or None without `bootstrap`
        Each row's probabilities from the trees that never saw it, or else the class shares.
    """
    x = np.require(x, np.float64, ["C", "W", "E"])
    labels = np.array(labels, np.int64)
    n_rows, n_columns = x.shape
    values = x.T.copy()
    ranks = rank_columns(values)
    by_class = np.argsort(labels, kind="stable").astype(np.uint32)
    seeds = np.random.SeedSequence(seed).generate_state(n_trees, np.uint64)
    work = Work.reserve(n_rows, n_columns, n_classes)
    options = bool(randomised), int(max_features), max(1, int(min_leaf)), bool(count_constant)
    step = max(1, min(_ROWS_PER_CALL, _CELLS_PER_CALL // max(1, max_features)) // n_rows)

    parts = []
    votes = np.zeros((n_rows, n_classes))
    for start in range(0, n_trees, step):
        batch = seeds[start : start + step]
        room = Room.reserve(len(batch), len(batch) * n_rows + n_classes, n_classes)
        room.leaves[:n_classes] = np.eye(n_classes)
        in_bag = np.zeros((len(batch) if bootstrap else 0, n_rows), bool)
        used = grow_trees(values, ranks, labels, by_class, *options, batch, in_bag, room, work)
        parts.append(room.trees(*used))
        if bootstrap:
            votes += parts[-1].total(x, skipped=in_bag)
    forest = Forest(BinaryTrees.join(parts))
    if not bootstrap:
        return forest, None
    votes[~votes.any(axis=1)] = np.bincount(labels, minlength=n_classes)
    return forest, votes / votes.sum(axis=1, keepdims=True)
