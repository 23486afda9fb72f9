"""A decision tree pruned on held-out rows: reduced-error pruning (Quinlan, 1987)."""

import numpy as np

from covey._storable import storable
from covey.learners._classic._base import Sample
from covey.learners._classic._java_random import java_draws
from covey.learners._classic._tree import LEAF, Tree, reachable_tree
from covey.learners._classic._tree_growth import REDUCED_ERROR, Settings, grow, layout
from covey.learners._classic._tree_text import TreeLearner
from covey.learners._option_checks import switch, whole_number
from covey.runtime import kernel

_ROUNDING = 1e-9


@storable("rep_tree")
class REPTree(TreeLearner):
    """A decision tree grown by information gain and pruned on rows that were held out.

    A row whose value is missing goes down every branch in part. Print the fitted learner to see
    its tree.

    Parameters
    ----------
    max_depth : int, optional
        The most tests on the way to a leaf. There is no limit by default.
    min_leaf_weight : int, default=2
        How many rows at least two branches of a split must hold.
    prune : bool, default=True
        Without pruning, all rows grow the tree.
    n_folds : int, default=3
        One row in this many is held out for pruning.
    seed : int, default=1
        Chooses the rows that are held out.

    Attributes
    ----------
    n_leaves_, n_nodes_ : int

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": range(30, 70, 2)})
    >>> print(REPTree(prune=False).fit(X, ["well"] * 10 + ["ill"] * 10))
    age < 49: well (10)
    age >= 49: ill (10)
    """

    def __init__(
        self,
        max_depth: int | None = None,
        *,
        min_leaf_weight: int = 2,
        prune: bool = True,
        n_folds: int = 3,
        seed: int = 1,
    ) -> None:
        self.max_depth = max_depth
        self.min_leaf_weight = min_leaf_weight
        self.prune = prune
        self.n_folds = n_folds
        self.seed = seed

    def _learn(self, sample: Sample) -> Tree:
        depth = len(sample) if self.max_depth is None else whole_number(self, "max_depth", 0)
        settings = Settings(REDUCED_ERROR, float(whole_number(self, "min_leaf_weight")), depth)
        n_folds, seed = whole_number(self, "n_folds", 2), whole_number(self, "seed", 0)
        weights = np.ones(len(sample))
        held_out = None
        if switch(self, "prune"):
            held_out = stratified_order(sample.labels, seed)[::n_folds]
            weights[held_out] = 0.0
        records, counts = grow(sample, settings, weights)
        nodes, operands, shares = (
            layout(records),
            records["operand"].copy(),
            records["share"].copy(),
        )
        if held_out is not None:
            grown = Tree(nodes, operands, np.arange(len(nodes)), shares, counts, records["weight"])
            arrivals = grown.arrivals(sample.values.take(held_out, axis=0), sample.labels[held_out])
            _prune(nodes, counts, arrivals, np.empty(len(nodes), np.int64), np.empty(len(nodes)))
            counts += arrivals
        return reachable_tree(nodes, operands, shares, counts)


def stratified_order(labels: np.ndarray, seed: int) -> np.ndarray:
    """The rows shuffled and then grouped by class, as WEKA orders them before dealing folds."""
    rows = np.arange(len(labels))
    _shuffle_and_group(rows, labels, java_draws(seed, rows[:0:-1] + 1))
    return rows


@kernel(_nrt=False)
def _shuffle_and_group(rows: np.ndarray, labels: np.ndarray, draws: np.ndarray) -> None:
    for i in range(len(draws)):
        last = len(rows) - 1 - i
        rows[last], rows[draws[i]] = rows[draws[i]], rows[last]
    end = 0
    while end < len(rows):
        label = labels[rows[end]]
        for i in range(end, len(rows)):
            if labels[rows[i]] == label:
                rows[end], rows[i] = rows[i], rows[end]
                end += 1


@kernel(_nrt=False)
def _prune(
    nodes: np.ndarray,
    counts: np.ndarray,
    held_out: np.ndarray,
    majority: np.ndarray,
    errors: np.ndarray,
) -> None:
    """Make a leaf of each node whose subtree is no better on the `held_out` counts."""
    majority[0] = 0
    for node in range(len(nodes)):
        most = 0.0
        for label in range(counts.shape[1]):
            if counts[node, label] > most + _ROUNDING:
                most, majority[node] = counts[node, label], label
        errors[node] = 0.0
        for label in range(counts.shape[1]):
            errors[node] += 0.0 if label == majority[node] else held_out[node, label]
        if nodes[node, 0] != LEAF:
            for branch in range(nodes[node, 3]):
                majority[nodes[node, 2] + branch] = majority[node]  # stands if the child is empty
    for node in range(len(nodes) - 1, -1, -1):
        if nodes[node, 0] != LEAF:
            below = 0.0
            for branch in range(nodes[node, 3]):
                below += errors[nodes[node, 2] + branch]
            if errors[node] <= below + _ROUNDING:
                nodes[node, 0] = LEAF
            else:
                errors[node] = below
