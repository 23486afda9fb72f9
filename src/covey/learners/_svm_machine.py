"""A fitted SVM as plain arrays, and the ways to read its pairwise decisions."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from covey._storable import storable

_BLOCK_CELLS = 2**16  # fits a core's own cache
_MOST_DECISIONS = 2**21  # held at once by `scores`
_MOST_CLASSES_DENSE = 16


@storable("svm_machine")
@dataclass(frozen=True)
class Machine:
    """Support vectors, sorted by class, and their coefficients.

    `class_ends` is where each class's vectors end. A vector has one coefficient for each other
    class, as in LIBSVM; or without `class_ends`, as in the first format, one for every pair.
    """

    kernel: str
    gamma: float
    degree: int
    coef0: float
    centre: np.ndarray
    support: np.ndarray
    vectors: np.ndarray
    coefficients: np.ndarray
    intercepts: np.ndarray
    class_ends: np.ndarray | None = None

    def decisions(self, x: np.ndarray) -> np.ndarray:
        """Pairwise decision values of shape (n_rows, n_pairs); positive favours the first."""
        ends = [len(self.vectors)] if self.class_ends is None else self.class_ends.tolist()
        sums = np.empty((len(ends), len(x), self.coefficients.shape[1]))
        for block, values in base_blocks(self.kernel, x - self.centre, self.vectors - self.centre):
            if self.kernel == "poly":
                values = (self.gamma * values + self.coef0) ** self.degree
            elif self.kernel != "linear":
                values *= -self.gamma
                np.exp(values, out=values)
            for label, (start, end) in enumerate(pairwise([0, *ends])):
                sums[label, block] = values[:, start:end] @ self.coefficients[start:end]
        if self.class_ends is None:
            return sums[0] + self.intercepts
        first, second = pair_classes(len(ends))
        return (sums[first, :, second - 1] + sums[second, :, first]).T + self.intercepts

    def scores(self, x: np.ndarray) -> np.ndarray:
        """One score per row and class, for calibration."""
        n_classes = math.isqrt(2 * len(self.intercepts)) + 1
        parts = np.array_split(x, len(x) * len(self.intercepts) // _MOST_DECISIONS + 1)
        return np.concatenate([class_scores(self.decisions(part), n_classes) for part in parts])


def base_blocks(
    kernel: str, left: np.ndarray, right: np.ndarray
) -> Iterator[tuple[slice, np.ndarray]]:
    """What a kernel is before γ enters, distances or else products, by blocks of `left`'s rows."""
    if kernel == "rbf":
        # |a − b|² = (a, |a|², 1)·(−2b, 1, |b|²), so that one product does all.
        squares = [np.einsum("ij,ij->i", side, side) for side in (left, right)]
        left = np.column_stack([left, squares[0], np.ones(len(left))])
        right = np.column_stack([-2 * right, np.ones(len(right)), squares[1]])
    step = max(_BLOCK_CELLS // max(len(right), 1), 64)
    for start in range(0, len(left), step):
        block = slice(start, start + step)
        values = left[block] @ right.T
        # Only cancellation makes a distance negative, and it is then as good as its opposite.
        yield block, np.abs(values, out=values) if kernel == "rbf" else values


@cache
def pair_classes(n_classes: int) -> np.ndarray:
    """The first and the second class of each pair, with shape (2, n_pairs)."""
    return np.array(np.triu_indices(n_classes, 1))


@cache
def _pair_signs(n_classes: int) -> Any:
    """For each pair (rows), +1 at its first class and −1 at its second (columns)."""
    first, second = pair_classes(n_classes)
    signs = np.eye(n_classes)[first] - np.eye(n_classes)[second]
    return signs if n_classes <= _MOST_CLASSES_DENSE else sparse.csr_array(signs)


def votes(decisions: np.ndarray, n_classes: int) -> np.ndarray:
    """The pairs that each class wins. Its argmax is LIBSVM's prediction, ties included."""
    # Class c is the second of c pairs, which it wins unless their decision is positive.
    return margins(decisions > 0, n_classes) + np.arange(n_classes)


def margins(decisions: np.ndarray, n_classes: int) -> np.ndarray:
    """Each class's sum of pairwise decision values."""
    if n_classes > _MOST_CLASSES_DENSE and decisions.ndim > 2:  # a sparse product takes two axes
        return np.array([margins(part, n_classes) for part in decisions])
    return decisions @ _pair_signs(n_classes)


def one_against_rest(decisions: np.ndarray, n_classes: int) -> np.ndarray:
    """Decision values as scikit-learn's SVC shapes them: votes, with margins to break ties."""
    if n_classes == 2:
        return -decisions[..., 0]
    summed = margins(decisions, n_classes)
    # The margins are squeezed below ⅓, so that they cannot outweigh a vote.
    return votes(decisions, n_classes) + summed / (3 * (np.abs(summed) + 1))


def class_scores(decisions: np.ndarray, n_classes: int) -> np.ndarray:
    """Summed margins, limited so that an easy win over a distant class cannot drown the rest."""
    return margins(decisions if n_classes == 2 else np.clip(decisions, -1.0, 1.0), n_classes)
