"""Shuffling labels for a permutation test, without breaking what groups have in common."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from covey.data import Task, group_codes, take_rows
from covey.stats import Metric, Predictions, permutation_p_value


class Permutations(NamedTuple):
    """The test's p-value, and the headline's estimate under each shuffle of the labels."""

    p_value: float
    estimates: list[float]


def shuffle_test(
    metric: Metric, real: Predictions, shuffled: list[Predictions]
) -> tuple[Permutations | None, list[float] | None]:
    """The test, and the shuffles' discrimination if it compared that and not the headline."""
    if not shuffled:
        return None, None
    assessment, estimates = real.outcome.assessment, [metric.value(own) for own in shuffled]
    others = assessment.comparable_shuffles(real, shuffled)
    tested = metric if others is None else assessment.discrimination
    gains = tested.as_gain(tested.value(real)), tested.as_gain(np.array(others or estimates))
    return Permutations(permutation_p_value(*gains), estimates), others


def shuffle_rows(task: Task, rng: np.random.Generator) -> np.ndarray:
    """For each row, the row whose label it takes. Labels stay in their batch."""
    if task.batches is None:
        return shuffle_labels(task.labels, task.groups, rng)
    sources = np.arange(len(task))
    for batch in np.unique(task.batches):
        rows = np.flatnonzero(task.batches == batch)
        groups = group_codes(take_rows(task.groups, rows), len(rows))
        sources[rows] = rows[shuffle_labels(task.labels[rows], groups, rng)]
    return sources


def shuffle_labels(
    labels: np.ndarray, groups: np.ndarray | None, rng: np.random.Generator
) -> np.ndarray:
    """For each row, the row whose label it takes.

    Where each group has one label, whole groups swap labels. Otherwise groups of equal size swap
    their sets of labels, which are also shuffled inside each group.
    """
    if groups is None:
        return rng.permutation(len(labels))
    first_rows = np.unique(groups, return_index=True)[1]
    if np.array_equal(labels, labels[first_rows][groups]):
        return rng.permutation(first_rows)[groups]
    by_size = defaultdict(list)
    for rows in np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1]):
        by_size[len(rows)].append(rows)
    sources = np.empty(len(labels), np.int64)
    for alike in by_size.values():
        sources[np.array(alike)] = rng.permuted(rng.permutation(np.array(alike)), axis=1)
    return sources
