"""A decision tree with a single test."""

import numpy as np

from covey._storable import storable
from covey.learners._classic._base import Sample
from covey.learners._classic._cells import count_logs
from covey.learners._classic._tree import AT_MOST, EQUALS, LEAF, Tree
from covey.learners._classic._tree_text import TreeLearner
from covey.runtime import helper, kernel

_ROUNDING = 1e-11  # per row: equally good tests must not be told apart by rounding


@storable("decision_stump")
class DecisionStump(TreeLearner):
    """The one test, with branches for yes, no and missing, that leaves the least entropy.

    A nominal column is compared with one value and a numeric one with a threshold. Print the
    fitted learner to see its test.

    Attributes
    ----------
    n_leaves_, n_nodes_ : int

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": range(30, 70, 2)})
    >>> print(DecisionStump().fit(X, ["well"] * 10 + ["ill"] * 10))
    age <= 49: well (10)
    age > 49: ill (10)
    age is missing: ill (0)
    """

    def _learn(self, sample: Sample) -> Tree:
        counts = np.zeros((4, sample.n_classes))
        table = np.empty((3, sample.n_classes), np.int64)
        logs = count_logs(len(sample).bit_length())
        column, operand = _best_test(
            sample.columns, sample.order, sample.sizes, sample.labels, logs, table, counts
        )
        weights = counts.sum(axis=1)
        # An empty branch answers as the missing one does, and that as the root.
        for node, stand_in in ((3, 0), (1, 3), (2, 3)):
            if not weights[node]:
                counts[node] = counts[stand_in]
        counts /= counts.sum(axis=1, keepdims=True)
        size = 1 if column < 0 else 4
        nodes, operands = np.full((size, 4), LEAF), np.zeros(size)
        if column >= 0:
            nodes[0] = EQUALS if sample.sizes[column] else AT_MOST, column, 1, 3
            operands[0] = operand
        return Tree(nodes, operands, np.arange(size), np.zeros(size), counts[:size], weights[:size])


@helper(_nrt=False)
def _information(yes: np.ndarray, known: np.ndarray, logs: np.ndarray) -> float:
    """Entropy times rows, summed over the `yes` rows and the other `known` ones."""
    terms, n_yes, n_no = 0.0, 0, 0
    for label in range(len(known)):
        no = known[label] - yes[label]
        terms += logs[np.uint64(yes[label])] + logs[np.uint64(no)]
        n_yes += yes[label]
        n_no += no
    return logs[np.uint64(n_yes)] + logs[np.uint64(n_no)] - terms


@kernel(_nrt=False)
def _best_test(
    columns: np.ndarray,
    order: np.ndarray,
    sizes: np.ndarray,
    labels: np.ndarray,
    logs: np.ndarray,
    table: np.ndarray,
    counts: np.ndarray,
) -> tuple[int, float]:
    """Return the column, or -1 if none offers a test, and the value or threshold.

    Leave the class counts of all rows, and of the branches yes, no and missing, in `counts`.
    """
    n_rows, n_classes = len(labels), counts.shape[1]
    known, missing, yes = table[0], table[1], table[2]
    for row in range(n_rows):
        counts[0, labels[row]] += 1
    best, best_column, operand, margin = np.inf, -1, 0.0, _ROUNDING * n_rows
    for column in range(len(columns)):
        cells, rows, n_known = columns[column], order[column], n_rows
        for label in range(n_classes):
            known[label], missing[label], yes[label] = counts[0, label], 0, 0
        while n_known and np.isnan(cells[rows[n_known - 1]]):
            n_known -= 1
            known[labels[rows[n_known]]] -= 1
            missing[labels[rows[n_known]]] += 1
        if_missing = _information(missing, missing, logs)
        position = 0
        for code in range(sizes[column]):
            for label in range(n_classes):
                yes[label] = 0
            while position < n_known and cells[np.uint32(rows[position])] == code:
                yes[np.uint64(labels[np.uint32(rows[position])])] += 1
                position += 1
            information = if_missing + _information(yes, known, logs)
            if information < best - margin:
                best, best_column, operand = information, column, code
        for i in range(0 if sizes[column] else n_known - 1):
            member = np.uint32(rows[i])
            yes[np.uint64(labels[member])] += 1
            low, high = cells[member], cells[np.uint32(rows[i + 1])]
            if low < high:
                information = if_missing + _information(yes, known, logs)
                if information < best - margin:
                    middle = low / 2 + high / 2
                    best, best_column = information, column
                    operand = middle if low <= middle < high else low
    for row in range(n_rows if best_column >= 0 else 0):
        value = columns[best_column, row]
        passes = value == operand if sizes[best_column] else value <= operand
        counts[3 if np.isnan(value) else 2 - passes, labels[row]] += 1
    return best_column, operand
