"""Shuffling labels for a permutation test, without breaking what groups have in common."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from covey.stats import AUC, ClassPredictions, Metric, permutation_p_value


class Permutations(NamedTuple):
    """The test's p-value, and the headline's estimate under each shuffle of the labels."""

    p_value: float
    estimates: list[float]


def shuffle_test(
    metric: Metric, real: ClassPredictions, shuffled: list[ClassPredictions]
) -> tuple[Permutations | None, list[float] | None]:
    """The test, and the shuffles' AUCs if it compared those and not the headline.

    Groups of unequal size change the classes' sizes when they swap labels, and with them what a
    guess scores. The AUC of a guess stays ½, and its spread is brought to that of the real sizes.
    """
    if not shuffled:
        return None, None
    estimates = [metric.value(own) for own in shuffled]
    if all(np.array_equal(own.class_sizes, real.class_sizes) for own in shuffled):
        gains = metric.as_gain(metric.value(real)), metric.as_gain(np.array(estimates))
        return Permutations(permutation_p_value(*gains), estimates), None
    aucs = [0.5 + (AUC.value(own) - 0.5) * _spread(real) / _spread(own) for own in shuffled]
    return Permutations(permutation_p_value(AUC.value(real), aucs), estimates), aucs


def _spread(predictions: ClassPredictions) -> float:
    """The deviation of a guess's AUC, but for a constant: 1/√(n₁n₀) with two classes."""
    sizes = np.bincount(predictions.labels)
    return float(np.mean(1 / (sizes * (sizes.sum() - sizes))) ** 0.5)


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
