"""A look-up table on the few columns that classify best (Kohavi 1995)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from covey._storable import storable
from covey.learners._classic._base import Sample
from covey.learners._classic._cells import row_keys
from covey.learners._classic._discretise import cuts_of, discretise
from covey.learners._classic._readable import ReadableLearner, bin_names
from covey.learners._option_checks import whole_number
from covey.runtime import helper, kernel

_OPEN_SUBSETS = 5


@storable("decision_table_model")
@dataclass(frozen=True)
class DecisionTableModel:
    """`cells` lists the combinations of bins seen, sorted; bin 0 is missing.

    `scores` has a row for each of them, and a last one for every other combination.
    """

    columns: list[int]
    nominal: np.ndarray
    cuts: list[np.ndarray]
    cells: np.ndarray
    scores: np.ndarray

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        chosen = values[:, self.columns]
        bins = np.where(chosen == chosen, chosen + 1, 0)
        for position in (~self.nominal).nonzero()[0]:
            cells = chosen[:, position]
            bins[:, position] = (self.cuts[position].searchsorted(cells) + 1) * (cells == cells)
        known, wanted = _keys(self.cells), _keys(bins)
        found = known.searchsorted(wanted).clip(max=len(known) - 1)
        scores = self.scores[np.where(known[found] == wanted, found, -1)]
        return scores / scores.sum(axis=1, keepdims=True)


@storable("decision_table")
class DecisionTable(ReadableLearner):
    """A table of class counts for each combination of values in a few selected columns.

    Numeric columns are cut into intervals by entropy. A best-first search then selects the
    columns by leave-one-out accuracy. Print the fitted learner to see its table.

    Parameters
    ----------
    patience : int, default=5
        The search ends after this many steps in a row without a better table.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": range(30, 70, 2)})
    >>> print(DecisionTable().fit(X, ["well"] * 10 + ["ill"] * 10))
    age <= 49: well
    age > 49: ill
    otherwise: ill
    """

    def __init__(self, patience: int = 5) -> None:
        self.patience = patience

    def _learn(self, sample: Sample) -> DecisionTableModel:
        patience = whole_number(self, "patience")
        bins, labels, n_classes = discretise(sample), sample.labels, sample.n_classes
        columns = select_columns(bins, labels, n_classes, patience)
        chosen = bins[columns].T
        _, first_rows, cells = np.unique(_keys(chosen), return_index=True, return_inverse=True)
        n_cells = len(first_rows)
        scores = 1 + np.bincount(cells * n_classes + labels, minlength=(n_cells + 1) * n_classes)
        scores = scores.reshape(-1, n_classes)
        scores[np.arange(n_cells), labels[first_rows]] -= 1  # as in WEKA
        scores[-1] += np.bincount(labels, minlength=n_classes)
        cuts = [cuts_of(sample, bins, column) for column in columns]
        return DecisionTableModel(
            columns, sample.sizes[columns] > 0, cuts, chosen[first_rows], scores
        )

    def to_text(self) -> str:
        """Return the table, a line for each combination, with the names used in training."""
        model, names = self._fitted()
        tests = [
            bin_names(names, column, cuts, upper_closed=True)
            for column, cuts in zip(model.columns, model.cuts, strict=True)
        ]
        conditions = [
            " and ".join(test[number - 1] for test, number in zip(tests, cell, strict=True))
            for cell in model.cells
        ]
        labels = names.winners(model.scores)
        if not model.columns:
            return f"always: {labels[0]}"
        lines = zip([*conditions, "otherwise"], labels, strict=True)
        return "\n".join(f"{condition}: {label}" for condition, label in lines)


def _keys(bins: np.ndarray) -> np.ndarray:
    """One byte string per row, which sorts as the row does."""
    digits = np.zeros((len(bins), max(bins.shape[1], 1)), ">u4")
    digits[:, : bins.shape[1]] = bins
    return row_keys(digits)


class _Cells(NamedTuple):
    """Rows in order of their cell, and in training order within it."""

    rows: np.ndarray
    numbers: np.ndarray

    def split_by(self, bins: np.ndarray, n_bins: int) -> "_Cells":
        n_rows = len(self.rows)
        keys = (self.numbers * n_bins + bins[self.rows]) * n_rows + self.rows
        keys.sort()
        cells = keys // n_rows
        numbers = np.zeros(n_rows, np.int64)
        np.cumsum(cells[1:] != cells[:-1], out=numbers[1:])
        return _Cells(keys - cells * n_rows, numbers)


def select_columns(
    bins: np.ndarray, labels: np.ndarray, n_classes: int, patience: int
) -> list[int]:
    """Search best-first for the subset of `bins` with most rows right under leave-one-out."""
    n_columns, n_rows = bins.shape
    n_bins = int(bins.max()) + 1
    fallback = _majority_without_one(np.bincount(labels, minlength=n_classes))

    def count_correct(cells: _Cells, columns: np.ndarray) -> np.ndarray:
        return _correct_by_column(columns, n_bins, labels, fallback, *cells)

    whole = _Cells(np.arange(n_rows, dtype=np.int64), np.zeros(n_rows, np.int64))
    best: frozenset[int] = frozenset()
    most_correct = count_correct(whole, np.zeros((1, n_rows), np.int32))[0]
    # An open subset is held as its merit, its parent and the column that it adds.
    open_list: list[tuple[int, frozenset[int], int]] = []
    expanded = {best: (whole, count_correct(whole, bins))}
    subset, n_stale = best, 0
    while True:
        merits = expanded[subset][1]
        merits[list(subset)] = -1
        leaders = np.argsort(-merits, kind="stable")[: min(_OPEN_SUBSETS, n_columns - len(subset))]
        children = [(merits[column], subset, column) for column in leaders.tolist()]
        n_stale += 1
        if children and children[0][0] > most_correct:
            best, most_correct, n_stale = subset | {children[0][2]}, children[0][0], 0
        open_list = sorted(open_list + children, key=lambda entry: -entry[0])[:_OPEN_SUBSETS]
        if n_stale >= patience or not open_list:
            return sorted(best)
        _, parent, column = open_list.pop(0)
        subset = parent | {column}
        if subset not in expanded:
            cells = expanded[parent][0].split_by(bins[column], n_bins)
            expanded[subset] = cells, count_correct(cells, bins)


def _majority_without_one(counts: np.ndarray) -> np.ndarray:
    """For each class, 1 if it is the commonest even without one of its rows, else 0."""
    remaining = counts - np.eye(len(counts), dtype=np.int64)
    return (remaining.argmax(axis=1) == np.arange(len(counts))).astype(np.int64)


@kernel
def _correct_by_column(
    bins: np.ndarray,
    n_bins: int,
    labels: np.ndarray,
    fallback: np.ndarray,
    rows: np.ndarray,
    numbers: np.ndarray,
) -> np.ndarray:
    """For each column, the leave-one-out hits if it were to split the given cells further."""
    correct = np.zeros(len(bins), np.int64)
    # A cell's first row is not counted, as in WEKA. `first` is its class plus 1, or 0 if empty.
    counts, first = np.zeros((n_bins, len(fallback)), np.int64), np.zeros(n_bins, np.int64)
    used = np.zeros(n_bins, np.int64)
    start = 0
    while start < len(rows):
        end = start + 1
        while end < len(rows) and numbers[end] == numbers[start]:
            end += 1
        for column in range(len(bins)):
            if end == start + 1:
                correct[column] += fallback[labels[rows[start]]]
                continue
            n_used = 0
            for position in range(start, end):
                row = np.uint64(rows[position])
                code, label = np.uint64(bins[column, row]), labels[row]
                if first[code]:
                    counts[code, np.uint64(label)] += 1
                else:
                    first[code], used[n_used] = label + 1, code
                    n_used += 1
            for slot in range(n_used):
                correct[column] += _take_hits(counts, used[slot], first[used[slot]] - 1, fallback)
                first[used[slot]] = 0
        start = end
    return correct


@helper(inline="always")
def _take_hits(counts: np.ndarray, cell: int, first_label: int, fallback: np.ndarray) -> int:
    """The rows of one cell that are classified correctly when left out. Clears its counts."""
    top, top_count, second, second_count = 0, 0, 0, 0
    for label in range(len(fallback)):
        count = counts[cell, label]
        counts[cell, label] = 0
        if count > top_count:
            top, top_count, second, second_count = label, count, top, top_count
        elif count > second_count:
            second, second_count = label, count
    if top_count == 0:
        return fallback[first_label]
    # Leaving out a row of another class leaves the top class on top, so only its rows can hit.
    n_top = top_count + (top == first_label)
    if top_count == 1 and second_count == 0:
        return n_top * fallback[top]
    return n_top if top_count - 1 + (top < second) > second_count else 0
