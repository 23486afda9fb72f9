"""Random forests (Breiman, 2001) and extra trees (Geurts, Ernst and Wehenkel, 2006)."""

import math
from dataclasses import replace

import numpy as np

from covey.fitted import BinaryTrees, Forest
from covey.learners._forest_kernel import Work, grow_trees
from covey.learners._forest_trees import Room, extreme_ranks, rank_columns

# Limits on one call of the kernel: rows × trees for its memory, and × columns tried for its time.
_ROWS_PER_CALL = 250_000
_CELLS_PER_CALL = 4_000_000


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
    options = bool(randomised), int(max_features), max(1, int(min_leaf)), bool(count_constant)
    n_draws = len(x) if bootstrap else 0
    trees, votes, _ = _grow(x, labels, n_classes, np.empty(0), n_draws, options, n_trees, seed)
    if not bootstrap:
        return Forest(trees), None
    votes[~votes.any(axis=1)] = np.bincount(labels, minlength=n_classes)
    return Forest(trees), votes / votes.sum(axis=1, keepdims=True)


def grow_regression_forest(
    x: np.ndarray,
    numbers: np.ndarray,
    *,
    n_trees: int,
    randomised: bool,
    max_features: int,
    min_leaf: int = 2,
    share: float = 0.75,
    seed: int,
) -> tuple[BinaryTrees, np.ndarray]:
    """Grow trees by squared error, each on about `share` of the rows, which is below 1.

    No row counts twice, so a leaf holds the mean of at least `min_leaf` different rows. The rest is
    as in :func:`grow_forest`.

    Returns
    -------
    trees : BinaryTrees
        Their ``scores`` are the predictions.
    out_of_bag : array of shape (n_rows,)
        Each row's prediction by the trees that never saw it, or else the mean.
    """
    options = bool(randomised), int(max_features), max(1, int(min_leaf)), False
    n_draws = math.ceil(-math.log1p(-share) * len(x))
    # The kernel's leaves have single precision, so it gets z-scores.
    mean, spread = float(np.mean(numbers)), float(np.std(numbers)) or 1.0
    numbers = (np.array(numbers, np.float64) - mean) / spread
    trees, totals, counts = _grow(x, np.zeros(len(x)), 1, numbers, n_draws, options, n_trees, seed)
    trees = replace(trees, leaves=mean + spread * trees.leaves.astype(np.float64))
    return trees, mean + spread * totals[:, 0] / np.maximum(counts, 1)


def _grow(
    x: np.ndarray,
    labels: np.ndarray,
    n_classes: int,
    numbers: np.ndarray,
    n_draws: int,
    options: tuple[bool, int, int, bool],
    n_trees: int,
    seed: int,
) -> tuple[BinaryTrees, np.ndarray, np.ndarray]:
    """The trees, and for each row the total and the number of those that never saw it."""
    x = np.require(x, np.float64, ["C", "W", "E"])
    labels = np.array(labels, np.int64)
    n_rows, n_columns = x.shape
    values = x.T.copy()
    by_class = np.argsort(labels, kind="stable").astype(np.uint32)
    table = (
        values,
        (extreme_ranks if options[0] else rank_columns)(values),
        labels,
        by_class,
        numbers,
    )
    seeds = np.random.SeedSequence(seed).generate_state(n_trees, np.uint64)
    work = Work.reserve(n_rows, n_columns, n_classes)
    step = max(1, min(_ROWS_PER_CALL, _CELLS_PER_CALL // max(1, options[1])) // n_rows)

    parts = []
    out_of_bag = np.zeros((n_rows, n_classes + 1))
    for start in range(0, n_trees, step):
        batch = seeds[start : start + step]
        room = Room.reserve(len(batch), len(batch) * n_rows + n_classes, n_classes)
        room.leaves[:n_classes] = np.eye(n_classes)
        used = grow_trees(*table, n_draws, *options, batch, out_of_bag, room, work)
        parts.append(room.trees(*used))
    return BinaryTrees.join(parts), out_of_bag[:, :-1].copy(), out_of_bag[:, -1]
