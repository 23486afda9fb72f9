"""Links between rows, as an array of shape (2, n_links), and the groups that they make."""

import numpy as np


def linked(n_rows: int, pairs: np.ndarray) -> np.ndarray:
    """For each row, the earliest that a chain of links joins it to."""
    roots = np.arange(n_rows)
    while np.ptp(ends := roots[pairs], axis=0).any():
        np.minimum.at(roots, ends.max(axis=0), ends.min(axis=0))
        while (roots != roots[roots]).any():
            roots = roots[roots]
    return roots


def links_of(groups: np.ndarray) -> np.ndarray:
    """Each row's link to the first of its group."""
    _, firsts, codes = np.unique(groups, return_index=True, return_inverse=True)
    return np.array([firsts[codes], np.arange(len(groups))])


def discord(targets: np.ndarray, pairs: np.ndarray) -> float:
    """How much linked rows differ in their outcome: 0 if not at all, and 1 if as any two do."""
    gaps = ((targets[pairs[0]] - targets[pairs[1]]) ** 2).sum(axis=1).mean()
    return float(gaps / max(2 * targets.var(axis=0).sum(), 1e-300))
