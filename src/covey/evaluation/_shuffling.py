"""Shuffling labels for a permutation test, without breaking what groups have in common."""

from collections import defaultdict

import numpy as np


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
