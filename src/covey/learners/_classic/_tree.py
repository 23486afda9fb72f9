"""The flat tree of J48, PART, REPTree and DecisionStump, and its walker."""

from dataclasses import dataclass

import numpy as np

from covey._errors import CoveyError
from covey._storable import storable
from covey.runtime import kernel

# The tests. EACH_VALUE has a branch per declared value. The others have a branch for yes, one for
# no, and perhaps a third for missing.
LEAF, EACH_VALUE, EQUALS, AT_MOST, ABOVE, BELOW = range(6)

_NO_LABELS = np.empty(0, np.int64)


@storable("tree")
@dataclass(frozen=True)
class Tree:
    """Nodes whose branches lead to later nodes. In a rule list, many lead to the same one.

    Attributes
    ----------
    nodes : int64 array of shape (n_nodes, 4)
        Each node's test, column, first branch and number of branches. The root comes first.
    operands : array of shape (n_nodes,)
        The threshold or value number that a test compares with.
    targets, shares : arrays of shape (n_branches,)
        Where each branch leads, and the part of a row that takes it if the value is missing.
    frequencies : array of shape (n_nodes, n_classes)
        What each leaf predicts.
    weights : array of shape (n_nodes,)
        The weight of the training rows in each leaf.
    """

    nodes: np.ndarray
    operands: np.ndarray
    targets: np.ndarray
    shares: np.ndarray
    frequencies: np.ndarray
    weights: np.ndarray

    @property
    def n_leaves(self) -> int:
        return int(np.count_nonzero(self.nodes[:, 0] == LEAF))

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        return self._send(values, _NO_LABELS, len(values))

    def arrivals(self, values: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """The class counts of the rows that reach each node."""
        return self._send(values, labels, len(self.nodes))

    def _send(self, values: np.ndarray, labels: np.ndarray, n_totals: int) -> np.ndarray:
        totals = np.zeros((n_totals, self.frequencies.shape[1]))
        arrays = self.nodes, self.operands, self.targets, self.shares, self.frequencies
        if not _walk(*arrays, values, labels, np.zeros(len(self.nodes)), totals):
            raise CoveyError("The model's tree is damaged. Fit the model again.")
        return totals


@kernel(boundscheck=True, _nrt=False)
def _walk(
    nodes: np.ndarray,
    operands: np.ndarray,
    targets: np.ndarray,
    shares: np.ndarray,
    frequencies: np.ndarray,
    values: np.ndarray,
    labels: np.ndarray,
    waiting: np.ndarray,
    totals: np.ndarray,
) -> bool:
    """Add to `totals` each row's probabilities or, given labels, its part in each node's counts.

    The parts of a row with missing values wait at their nodes, which are visited in order, once
    each. Return False at a branch that leads backwards.
    """
    for row in range(len(values)):
        node = furthest = 0
        waiting[0] = 1.0
        while node <= furthest:
            part = waiting[node]
            if part == 0:
                node += 1
                continue
            waiting[node] = 0.0
            test, first, width = nodes[node, 0], nodes[node, 2], nodes[node, 3]
            following = node + 1
            if len(labels):
                totals[node, labels[row]] += part
            if test != LEAF:
                value, operand = values[row, nodes[node, 1]], operands[node]
                spread = value != value and (test == EACH_VALUE or width == 2)
                if value != value:
                    branch = 0 if spread else 2
                elif test == EACH_VALUE:
                    branch = int(value)
                elif test == EQUALS:
                    branch = int(value != operand)
                elif test == BELOW:
                    branch = int(value >= operand)
                else:
                    branch = int((value > operand) == (test == AT_MOST))
                for taken in range(first + branch, first + (width if spread else branch + 1)):
                    target = targets[taken]
                    if target <= node:
                        return False
                    waiting[target] += part * shares[taken] if spread else part
                    if node == furthest and not spread:
                        following = target
                    if target > furthest:
                        furthest = target
            elif len(labels) == 0:
                for label in range(totals.shape[1]):
                    totals[row, label] += part * frequencies[node, label]
            node = following
    return True


def reachable_tree(
    nodes: np.ndarray, operands: np.ndarray, shares: np.ndarray, counts: np.ndarray
) -> Tree:
    """Make a tree of the nodes that pruning left. An empty node predicts as its parent does.

    Here a node's branches are consecutive nodes: `nodes` names the first, and `shares` and the
    class `counts` have a row per node.
    """
    kept, frequencies = np.zeros(len(nodes), np.int64), np.empty(counts.shape)
    weights, renumbered = counts.sum(axis=1), nodes.copy()
    kept = kept[: _gather(renumbered, counts, weights, kept, frequencies)]
    return Tree(
        renumbered.take(kept, axis=0),
        operands[kept],
        np.arange(len(kept)),
        shares[kept],
        frequencies.take(kept, axis=0),
        weights[kept],
    )


@kernel(_nrt=False)
def _gather(
    nodes: np.ndarray,
    counts: np.ndarray,
    weights: np.ndarray,
    kept: np.ndarray,
    frequencies: np.ndarray,
) -> int:
    """List the reachable nodes in `kept`, breadth first, and point `nodes` at their new places."""
    for label in range(counts.shape[1]):
        frequencies[0, label] = counts[0, label] / weights[0]
    position, n_kept = 0, 1
    while position < n_kept:
        node = kept[position]
        position += 1
        first = nodes[node, 2]
        if nodes[node, 0] == LEAF:
            nodes[node, 1] = nodes[node, 2] = nodes[node, 3] = 0
            continue
        nodes[node, 2] = n_kept
        for child in range(first, first + nodes[node, 3]):
            kept[n_kept] = child
            n_kept += 1
            for label in range(counts.shape[1]):
                own, inherited = counts[child, label] / weights[child], frequencies[node, label]
                frequencies[child, label] = own if weights[child] > 0 else inherited
    return n_kept
