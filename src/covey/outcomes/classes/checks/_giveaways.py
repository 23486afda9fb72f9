"""Columns that tell the class too well: a recoded label, its source, or a consequence of it."""

from collections.abc import Iterator
from itertools import pairwise
from math import lgamma

import numpy as np

from covey._findings import Finding, note
from covey.data import Examination, Tally, afterwards, listing

# A giveaway leaves at most this share of the errors made by always guessing the largest class.
# The best honest columns of iris and of the congressional votes leave 6% and 11%.
_ERRORS_LEFT, _ERRORS_LEFT_BY_A_COPY = 0.03, 0.08
_MIN_ROWS, _MIN_ERRORS = 20, 5
_MIN_ROWS_TO_BE_SURE, _MIN_ERRORS_TO_BE_SURE = 30, 8
# Among many genes one may well separate a few dozen samples, by biology or by chance.
_MIN_ERRORS_AMONG_GENES = 25
_MOST_SOURCES = 2  # if more numbers each separate the classes, these simply lie far apart
_GIVES_AWAY = "alone gives away the target"
_SOURCE = "is the number from which the classes were cut"


def find_giveaways(table: Examination, positive: int | None) -> Iterator[Finding]:
    labels = table.labels
    baseline = len(labels) - np.bincount(labels).max()
    if len(labels) < _MIN_ROWS or baseline < _MIN_ERRORS:
        return
    can_be_sure = len(labels) >= _MIN_ROWS_TO_BE_SURE and baseline >= _MIN_ERRORS_TO_BE_SURE
    separating = []
    for column in table.columns:
        name, counts = column.name, column.by_class(labels)
        # A protein that only one class has in detectable amounts is the best kind of marker.
        is_gene = table.is_wide and column.is_numeric
        if is_gene and len(column.values) > counts.shape[1]:
            has_zeros = len(column.values) > 10 and column.values[0] == 0 and counts[1].sum() > 4
            if counts[0].any() or has_zeros:
                continue
        errors = _errors_by_value(counts)
        # An error adds at most two changes of class along the values, which rules most columns out.
        n_changes = np.count_nonzero(np.diff(counts[1:].argmax(axis=1)))
        if column.is_numeric and n_changes <= 2 * (_ERRORS_LEFT * baseline + counts.shape[1]):
            errors = min(errors, _errors_by_interval(counts))
        is_recoded = len(column.values) <= counts.shape[1] or not column.is_numeric
        if counts[0].any() and _errors_by_value(_by_blankness(counts)) == 0:
            yield afterwards(name, "is blank in exactly one class", certain=can_be_sure)
        elif errors == 0 and is_recoded:
            is_copy = len(column.values) <= 4 * counts.shape[1]
            yield afterwards(name, _GIVES_AWAY, certain=can_be_sure and is_copy)
        elif n_changes == 2 and not is_gene and can_be_sure and _is_band(column, counts):
            yield afterwards(name, _GIVES_AWAY)
        elif errors > (_ERRORS_LEFT_BY_A_COPY if is_recoded else _ERRORS_LEFT) * baseline:
            if positive is not None and not is_gene and (reason := _one_sided(counts, positive)):
                yield afterwards(name, reason)
        elif is_recoded:
            yield afterwards(name, _GIVES_AWAY)
        else:
            separating.append((column, counts))

    if len(separating) > _MOST_SOURCES:
        if not table.is_wide:
            names = [column.name for column, _ in separating]
            yield note("far-apart", f"Each of these separates the classes: {listing(names)}.")
        return
    for column, counts in separating:
        is_cut = can_be_sure and _is_cut(column, counts)
        if is_cut and not table.is_wide:
            yield afterwards(column.name, _SOURCE, certain=True)
        elif not table.is_wide or (is_cut and baseline >= _MIN_ERRORS_AMONG_GENES):
            yield afterwards(column.name, _GIVES_AWAY)


def _by_blankness(counts: np.ndarray) -> np.ndarray:
    return np.array([counts[0], counts[1:].sum(axis=0)])


def _is_band(column: Tally, counts: np.ndarray) -> bool:
    """Given two changes of class along the values: whether one class is a range, like "normal"."""
    is_pure = (counts[1:] > 0).sum(axis=1).max() == 1
    is_complete = counts[0].sum() <= 0.2 * counts.sum()
    return bool(column.is_numeric and counts.shape[1] == 2 and is_pure and is_complete)


def _errors_by_value(counts: np.ndarray) -> int:
    """The errors of giving each value its commonest class. Rare values earn nothing."""
    if len(counts) > max(counts.sum() / 5, counts.shape[1] + 2):
        return int(counts.sum())  # with so many, rows that are copies would pass for a rule
    hits = counts.max(axis=1)
    return int(counts.sum() - hits[hits > 1].sum() - min(np.count_nonzero(hits == 1), 1))


def _errors_by_interval(counts: np.ndarray) -> int:
    """The errors of the best rule that gives one interval to each class, and missing to any.

    A label that was cut before its number was rounded has both classes at one value. So that
    value, and only that, may be in two intervals, unless it is a common one.
    """
    present = counts[1:]
    is_shareable = (present.sum(axis=1) <= 0.1 * present.sum()) & (len(present) >= 25)
    hits = np.zeros(len(present) + 1, np.int64)  # the most among the lowest i values
    for label in _in_order(present):
        below = np.concatenate([[0], present[:, label].cumsum()])
        shared = np.concatenate([[0], present[:, label] * is_shareable])
        hits = np.maximum.accumulate(hits + shared * (hits > 0) - below) + below
    # Where few cells are blank, the label may have been cut from numbers that were lost since.
    blanks = counts[0].sum() if counts[0].sum() <= 0.2 * counts.sum() else counts[0].max()
    return int(counts.sum() - hits[-1] - blanks)


def _in_order(present: np.ndarray) -> np.ndarray:
    """The classes, by the mean rank of their values."""
    return np.argsort(np.arange(len(present)) @ present / np.maximum(present.sum(axis=0), 1))


def _is_cut(column: Tally, counts: np.ndarray) -> bool:
    """Whether the classes meet without overlap, and without a valley between them.

    A cut runs through a crowd of values. Under a marker that is merely very strong, each class
    thins out towards the other. Skew can hide that, so the logarithms must agree.
    """
    present = counts[1:]
    if _errors_by_interval(counts) > 0.002 * counts.sum() or (present.sum(axis=0) < 4).any():
        return False
    if column.is_whole and np.ptp(column.values) < len(column.values) <= 12:
        return True  # a short scale, with no step missing
    # How much sparser than inside the classes the values between them may be. Few rows can
    # hide a valley, and to leave out a true marker is the worse error.
    allowed = min(0.75 + present.sum() / 150, 1.5)
    scales = [column.values, *([np.log(column.values)] if column.values[0] > 0 else [])]
    for values in scales:
        step = np.median(np.diff(values)) if len(values) < present.sum() / 2 else 0
        classes = [values.repeat(present[:, label]) for label in _in_order(present)]
        for lower, upper in pairwise(classes):
            near = max(min(len(lower), len(upper)) // 4, 2)
            between = (upper[near - 1] - lower[-near] + step) / (2 * near)
            within = max(
                (own[3 * len(own) // 4] - own[len(own) // 4] + step) / (len(own) / 2)
                for own in (lower, upper)
            )
            if between > allowed * within:
                return False
    return True


def _one_sided(counts: np.ndarray, positive: int) -> str:
    """In words, any way in which only rows of the positive class stand out.

    So it is with a treatment, a grade or a cause of death, which only the ill can have. A sign
    that only some of them show may be an honest one, so it must be common among them.
    """
    ill, well = counts[:, positive], counts[:, 1 - positive]
    n_ill, n_well, usual = ill.sum(), well.sum(), int(well.argmax())

    def chance(marked_ill: int, marked_well: int) -> float:
        """That so many of the marked rows would be positive, by Fisher's exact test."""
        n_marked = marked_ill + marked_well
        ills = range(marked_ill, min(n_marked, n_ill) + 1)[:200]
        ways = np.array([_log_choose(n_ill, k) + _log_choose(n_well, n_marked - k) for k in ills])
        return float(np.exp(ways - _log_choose(n_ill + n_well, n_marked)).sum())

    if ill[0] >= 0.4 * n_ill and not well[0] and chance(ill[0], 0) < 1e-5:
        return "is blank only in the positive class"
    marked = n_ill - ill[usual], n_well - well[usual]
    if usual == 0:
        is_rare = sum(marked) <= 0.1 * counts.sum() and marked[0] / n_ill >= 3 * marked[1] / n_well
        is_sided = (is_rare or marked[1] <= 0.1 * marked[0]) and chance(*marked) < 2e-3
        return "is filled in far more often in the positive class" if is_sided else ""
    is_sided = marked[0] >= 0.4 * n_ill and marked[1] <= 0.02 * marked[0]
    is_sided = is_sided and marked[1] <= 0.03 * n_well and chance(*marked) < 1e-5
    return "has values that hardly occur outside the positive class" if is_sided else ""


def _log_choose(n: int, k: int) -> float:
    return lgamma(n + 1) - lgamma(k + 1) - lgamma(n - k + 1)
