"""A fitted SVM as plain arrays, and the ways to read its pairwise decisions."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np

from covey._storable import storable
from covey.fitted._radial_basis import KernelExpansion, base_blocks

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
        return _class_scores_by(self.decisions, len(self.intercepts), x)


@storable("pairwise")
@dataclass(frozen=True)
class Pairwise:
    """An SVM without its support vectors: an `expansion` with a score for each pair of classes."""

    expansion: KernelExpansion

    def scores(self, x: np.ndarray) -> np.ndarray:
        return _class_scores_by(self.expansion.scores, len(self.expansion.intercepts), x)


def _class_scores_by(
    decisions: Callable[[np.ndarray], np.ndarray], n_pairs: int, x: np.ndarray
) -> np.ndarray:
    parts = np.array_split(x, len(x) * n_pairs // _MOST_DECISIONS + 1)
    n_classes = math.isqrt(2 * n_pairs) + 1
    return np.concatenate([class_scores(decisions(part), n_classes) for part in parts])


@cache
def pair_classes(n_classes: int) -> np.ndarray:
    """The first and the second class of each pair, with shape (2, n_pairs)."""
    return np.array(np.triu_indices(n_classes, 1))


def votes(decisions: np.ndarray, n_classes: int) -> np.ndarray:
    """The pairs that each class wins. Its argmax is LIBSVM's prediction, ties included."""
    # Class c is the second of c pairs, which it wins unless their decision is positive.
    return margins(decisions > 0, n_classes) + np.arange(n_classes)


def margins(decisions: np.ndarray, n_classes: int) -> np.ndarray:
    """Each class's sum of pairwise decision values."""
    first, second = pair_classes(n_classes)
    if n_classes <= _MOST_CLASSES_DENSE:
        return decisions @ (np.eye(n_classes)[first] - np.eye(n_classes)[second])
    # The pairs are in order of their first class, so each class's wins are one stretch of them.
    sums = np.zeros((*decisions.shape[:-1], n_classes))
    starts = first.searchsorted(np.arange(n_classes))
    for label, (start, end) in enumerate(pairwise(starts.tolist())):
        sums[..., label] += decisions[..., start:end].sum(axis=-1)
        sums[..., label + 1 :] -= decisions[..., start:end]
    return sums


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
