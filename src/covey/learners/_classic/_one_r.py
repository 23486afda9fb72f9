"""Holte's (1993) 1R: the best rule that looks at a single column."""

from dataclasses import dataclass

import numpy as np

from covey._storable import storable
from covey.learners._classic._base import Sample
from covey.learners._classic._cells import midpoints
from covey.learners._classic._readable import ReadableLearner, bin_names
from covey.learners._option_checks import whole_number
from covey.runtime import helper, kernel

_CLASS_BITS = 2**32 - 1


@storable("one_r_model")
@dataclass(frozen=True)
class OneRModel:
    """`labels` has the class of each value or interval of the column, then that of missing."""

    column: int
    nominal: bool
    cuts: np.ndarray
    labels: np.ndarray
    n_classes: int

    def probabilities(self, values: np.ndarray) -> np.ndarray:
        cells = values[:, self.column]
        bins = cells if self.nominal else self.cuts.searchsorted(cells, side="right")
        bins = np.where(cells == cells, bins, -1).astype(np.intp)
        return np.eye(self.n_classes).take(self.labels[bins], axis=0)


@storable("one_r")
class OneR(ReadableLearner):
    """The one column whose values, or intervals, classify most training rows correctly.

    Missing is a value of its own. Print the fitted learner to see its rule.

    Parameters
    ----------
    min_bucket_size : int, default=6
        How many rows of its own class an interval of a numeric column must hold.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": range(30, 70, 2)})
    >>> print(OneR().fit(X, ["well"] * 10 + ["ill"] * 10))
    age < 49: well
    age >= 49: ill
    age is missing: ill
    """

    def __init__(self, min_bucket_size: int = 6) -> None:
        self.min_bucket_size = min_bucket_size

    def _learn(self, sample: Sample) -> OneRModel:
        least = whole_number(self, "min_bucket_size")
        room = max(len(sample), sample.sizes.max()) + 1
        labels, starts = np.empty((2, room), np.int64)
        column, n_bins = _best_rule(
            sample.columns, sample.order, sample.sizes, sample.labels, sample.n_classes,
            least, labels, starts,
        )  # fmt: skip
        nominal, cuts = bool(sample.sizes[column]), np.empty(0)
        if not nominal:
            cells, order, starts = sample.columns[column], sample.order[column], starts[1:n_bins]
            # A value on a cut belongs to the upper interval.
            cuts = midpoints(cells[order[starts]], cells[order[starts - 1]])
        return OneRModel(column, nominal, cuts, labels[: n_bins + 1].copy(), sample.n_classes)

    def to_text(self) -> str:
        """Return the rule, a line for each value or interval, with the names used in training."""
        model, names = self._fitted()
        tests = bin_names(names, model.column, model.cuts, upper_closed=False)
        labels = names.winners(np.eye(model.n_classes)[model.labels])
        return "\n".join(f"{test}: {label}" for test, label in zip(tests, labels, strict=True))


@kernel
def _best_rule(
    columns: np.ndarray,
    order: np.ndarray,
    sizes: np.ndarray,
    labels: np.ndarray,
    n_classes: int,
    least: int,
    bin_labels: np.ndarray,
    bin_starts: np.ndarray,
) -> tuple[int, int]:
    """Return the best column and its number of bins, and leave its rule in the last two arrays."""
    best_column, most_correct, n_bins = 0, -2, 0
    for turn in range(len(columns) + 1):
        column = turn if turn < len(columns) else best_column
        if sizes[column]:
            n_bins = sizes[column]
            correct = _value_rule(columns[column], labels, n_classes, n_bins, bin_labels)
        else:
            correct, n_bins = _interval_rule(
                columns[column], order[column], labels, n_classes, least, bin_labels, bin_starts
            )
        if correct > most_correct:
            best_column, most_correct = column, correct
    return best_column, n_bins


@helper
def _value_rule(
    cells: np.ndarray, labels: np.ndarray, n_classes: int, size: int, bin_labels: np.ndarray
) -> int:
    counts = np.zeros((size + 1, n_classes), np.int64)
    for row in range(len(cells)):
        counts[int(cells[row]) if cells[row] == cells[row] else size, labels[row]] += 1
    correct = 0
    for code in range(size + 1):
        bin_labels[code] = _majority(counts[code])
        correct += counts[code, bin_labels[code]]
    return correct


@helper
def _interval_rule(
    cells: np.ndarray,
    order: np.ndarray,
    labels: np.ndarray,
    n_classes: int,
    least: int,
    bin_labels: np.ndarray,
    bin_starts: np.ndarray,
) -> tuple[int, int]:
    """Return the rows classified correctly, or -1 if none has a value, and the number of bins.

    A tally is a count with its class in the low bits, reversed, so that the largest tally names
    the majority and settles ties. That leaves the sweep one branch, which is rarely taken.
    """
    counts = np.zeros((4, n_classes), np.int64)
    bucket, run, run_starts, missing = counts[0], counts[1], counts[2], counts[3]
    n_known = len(order)
    while n_known and cells[order[n_known - 1]] != cells[order[n_known - 1]]:
        n_known -= 1
        missing[labels[order[n_known]]] += 1

    # A run is the rows with one value. It joins the bucket at once, and may be taken back.
    correct, n_bins, bucket_start, run_start = 0, 0, 0, 0
    top, run_top, top_before_run = _CLASS_BITS, 0, _CLASS_BITS
    for position in range(n_known + 1):
        if position < n_known:
            row = np.uint32(order[position])
            label = np.uint32(labels[row])
            run[label] = run[label] * (run_starts[label] == run_start) + 1
            run_starts[label] = run_start
            bucket[label] += 1
            run_top = max(run_top, run[label] << 32 | _CLASS_BITS - label)
            top = max(top, bucket[label] << 32 | _CLASS_BITS - label)
            following = np.uint32(order[min(position + 1, n_known - 1)])
            run_ends = (cells[following] != cells[row]) | (following == row)
            differs = (run_top ^ top_before_run) & _CLASS_BITS != 0
            closes = run_ends & differs & (top_before_run >> 32 >= least)
        else:
            run_ends = closes = True
        if closes:
            correct += top_before_run >> 32
            majority = _CLASS_BITS - (top_before_run & _CLASS_BITS)
            if n_bins == 0 or bin_labels[n_bins - 1] != majority:
                bin_labels[n_bins], bin_starts[n_bins] = majority, bucket_start
                n_bins += 1
            top, bucket_start = run_top, run_start
            for other in range(n_classes):
                bucket[other] = run[other] * (run_starts[other] == run_start)
        top_before_run = max(top_before_run * (not run_ends), top * run_ends)
        run_top *= not run_ends
        run_start = max(run_start, (position + 1) * run_ends)

    bin_labels[n_bins] = _majority(missing)
    if n_known == 0:
        return -1, n_bins
    return correct + missing[bin_labels[n_bins]], n_bins


@helper
def _majority(counts: np.ndarray) -> int:
    best = 0
    for label in range(len(counts)):
        if counts[label] > counts[best]:
            best = label
    return best
