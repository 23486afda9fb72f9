"""Dealing rows into stratified folds that keep groups whole."""

import numpy as np


def assign_folds(
    labels: np.ndarray, n_folds: int, rng: np.random.Generator, groups: np.ndarray | None = None
) -> np.ndarray:
    """Return each row's fold number. A class may be smaller than `n_folds`.

    No fold is empty unless there are fewer rows, or groups, than folds.
    """
    if groups is not None:
        return _assign_groups(labels, n_folds, rng, np.unique(groups, return_inverse=True)[1])
    shuffled = rng.permutation(len(labels))
    folds = np.empty(len(labels), np.int64)
    folds[shuffled[np.argsort(labels[shuffled], kind="stable")]] = np.arange(len(labels)) % n_folds
    return folds


def _assign_groups(
    labels: np.ndarray, n_folds: int, rng: np.random.Generator, groups: np.ndarray
) -> np.ndarray:
    """Place each group, large ones first, in the fold that holds least of its classes."""
    counts = np.zeros((groups.max() + 1, labels.max() + 1))
    np.add.at(counts, (groups, labels), 1)
    sizes = counts.sum(axis=1)
    shares = counts / np.maximum(counts.sum(axis=0), 1)
    # The small constant sends a group to the smaller of two otherwise equal folds.
    demands = shares + 1e-6 / len(labels) ** 2
    held = np.zeros((n_folds, counts.shape[1]))
    fold_of_group = np.empty(len(counts), np.int64)
    shuffled = rng.permutation(len(counts))
    # In strict order of size, groups that all differ in size would give every repeat the same
    # folds. So a group may pass one that is up to four times as large.
    priorities = sizes[shuffled] * np.geomspace(4, 1, len(counts))
    for group in shuffled[np.argsort(-priorities, kind="stable")]:
        fold = fold_of_group[group] = (held @ demands[group]).argmin()
        held[fold] += counts[group]
    return fold_of_group[groups]
