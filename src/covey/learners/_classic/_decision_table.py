"""A look-up table on the few columns that classify best."""

from dataclasses import dataclass

import numpy as np

from covey._storable import storable
from covey.learners._classic._base import Sample
from covey.learners._classic._bins import bin_names
from covey.learners._classic._cells import row_keys
from covey.learners._classic._discretise import cuts_of, discretise
from covey.learners._classic._options import whole_number
from covey.learners._classic._readable import ReadableLearner
from covey.learners._classic._table_search import select_columns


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
    """

    def __init__(self, patience: int = 5) -> None:
        self.patience = patience

    def _learn(self, sample: Sample) -> DecisionTableModel:
        patience, labels, n_classes = (
            whole_number(self, "patience"),
            sample.labels,
            sample.n_classes,
        )
        bins = discretise(sample)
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
