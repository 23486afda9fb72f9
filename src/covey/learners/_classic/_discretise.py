"""Fayyad and Irani's (1993) discretisation by minimum description length."""

import math

import numpy as np

from covey.learners._classic._base import Sample
from covey.learners._classic._cells import count_logs, midpoints
from covey.runtime import helper, kernel

# Running sums drift by less than this, so that equal entropies still tie.
_DRIFT = 1e-8


def discretise(sample: Sample) -> np.ndarray:
    """Each cell's bin, with shape (n_columns, n_rows). Missing is bin 0."""
    bins = np.zeros(sample.columns.shape, np.int32)
    _fill_bins(
        sample.columns, sample.order, sample.sizes, sample.labels, sample.n_classes,
        count_logs(len(sample).bit_length()), bins,
    )  # fmt: skip
    return bins


def cuts_of(sample: Sample, bins: np.ndarray, column: int) -> np.ndarray:
    """The cuts between a column's bins. A value on a cut belongs to the lower bin."""
    if sample.sizes[column]:
        return np.empty(0)
    order, cells = sample.order[column], sample.columns[column]
    ordered = bins[column, order]
    last = (ordered[1:] > ordered[:-1]).nonzero()[0]
    return midpoints(cells[order[last]], cells[order[last + 1]])


@kernel
def _fill_bins(
    columns: np.ndarray,
    order: np.ndarray,
    sizes: np.ndarray,
    labels: np.ndarray,
    n_classes: int,
    n_log_n: np.ndarray,
    bins: np.ndarray,
) -> None:
    n_rows = len(labels)
    values, classes = np.empty(n_rows), np.empty(n_rows, np.int64)
    ends = np.empty(n_rows + 1, np.int64)
    for column in range(len(columns)):
        if sizes[column]:
            for row in range(n_rows):
                code = columns[column, row]
                bins[column, row] = code + 1 if code == code else 0.0
            continue
        n_known = 0
        for position in range(n_rows):
            row = order[column, position]
            values[position], classes[position] = columns[column, row], labels[row]
            n_known += values[position] == values[position]
        # Segments are finished from the left, so the stack needs only their ends.
        ends[0], depth, start, number = n_known, 1, 0, 1
        while depth:
            end = ends[depth - 1]
            cut = _accepted_cut(values[start:end], classes[start:end], n_classes, n_log_n)
            if cut:
                ends[depth] = start + cut
                depth += 1
            else:
                for position in range(start, end):
                    bins[column, order[column, position]] = number
                depth, start, number = depth - 1, end, number + 1


@helper
def _accepted_cut(
    values: np.ndarray, classes: np.ndarray, n_classes: int, n_log_n: np.ndarray
) -> int:
    """The number of rows below the best cut, or 0 if that does not pay for its description."""
    n_rows = len(values)
    left, right = np.zeros(n_classes, np.int64), np.zeros(n_classes, np.int64)
    whole, n_present = _information(classes, right, n_log_n)
    cut, n_midpoints, least = 0, 0, whole
    # The sum of n log n over the class counts of both sides.
    class_terms = n_log_n[n_rows] - whole
    for below in range(1, n_rows):
        label = classes[below - 1]
        joined, quitted = left[label], right[label]
        class_terms += (n_log_n[joined + 1] - n_log_n[joined]) + (
            n_log_n[quitted - 1] - n_log_n[quitted]
        )
        left[label], right[label] = joined + 1, quitted - 1
        distinct = values[below] > values[below - 1]
        n_midpoints += distinct
        information = n_log_n[below] + n_log_n[n_rows - below] - class_terms
        if distinct & (information < least - _DRIFT):
            cut, least = below, information
    if cut == 0:
        return 0
    lower, n_lower = _information(classes[:cut], left, n_log_n)
    upper, n_upper = _information(classes[cut:], left, n_log_n)
    # Fayyad and Irani's criterion times the rows, counting only the cuts between distinct values.
    cost = math.log2(n_midpoints * (3.0 ** float(n_present) - 2)) - n_present * whole / n_rows
    cost += n_lower * lower / cut + n_upper * upper / (n_rows - cut)
    return cut if whole - least > cost else 0


@helper
def _information(classes: np.ndarray, counts: np.ndarray, n_log_n: np.ndarray) -> tuple[float, int]:
    """Entropy times rows, and the number of classes present. Overwrites `counts` with theirs."""
    for label in range(len(counts)):
        counts[label] = 0
    for label in classes:
        counts[label] += 1
    information, n_present = n_log_n[len(classes)], 0
    for count in counts:
        information -= n_log_n[count]
        n_present += count > 0
    return information, n_present
