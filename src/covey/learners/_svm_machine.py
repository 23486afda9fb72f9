"""A fitted SVM as plain arrays, and the ways to read its pairwise decisions."""

import math
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from covey._storable import storable

_BLOCK_ROWS = 1024


@storable("svm_machine")
@dataclass(frozen=True)
class Machine:
    """Support vectors, with one column of coefficients for each pair of classes."""

    kernel: str
    gamma: float
    degree: int
    coef0: float
    centre: np.ndarray
    support: np.ndarray
    vectors: np.ndarray
    coefficients: np.ndarray
    intercepts: np.ndarray

    def decisions(self, x: np.ndarray) -> np.ndarray:
        """Pairwise decision values of shape (n_rows, n_pairs); positive favours the first."""
        vectors = self.vectors - self.centre
        decisions = np.empty((len(x), len(self.intercepts)))
        for start in range(0, len(x), _BLOCK_ROWS):
            block = slice(start, start + _BLOCK_ROWS)
            values = base_matrix(self.kernel, x[block] - self.centre, vectors)
            if self.kernel == "poly":
                values = (self.gamma * values + self.coef0) ** self.degree
            elif self.kernel != "linear":
                values = np.exp(-self.gamma * values)
            decisions[block] = values @ self.coefficients + self.intercepts
        return decisions

    def scores(self, x: np.ndarray) -> np.ndarray:
        """One score per row and class, for calibration."""
        n_classes = math.isqrt(2 * len(self.intercepts)) + 1
        return class_scores(self.decisions(x), n_classes)


def base_matrix(kernel: str, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The part of a kernel that does not depend on γ: distances, or else products."""
    products = left @ right.T
    if kernel != "rbf":
        return products
    products *= -2.0
    products += np.einsum("ij,ij->i", left, left)[:, None]
    products += np.einsum("ij,ij->i", right, right)
    return np.maximum(products, 0.0, out=products)


@cache
def pair_signs(n_classes: int) -> np.ndarray:
    """For each pair (rows), +1 at its first class and −1 at its second (columns)."""
    signs = np.zeros((n_classes * (n_classes - 1) // 2, n_classes))
    for row, (first, second) in enumerate(combinations(range(n_classes), 2)):
        signs[row, first], signs[row, second] = 1.0, -1.0
    return signs


def votes(decisions: np.ndarray, n_classes: int) -> np.ndarray:
    """The pairs that each class wins. Its argmax is LIBSVM's prediction, ties included."""
    signs = pair_signs(n_classes)
    return (decisions > 0) @ signs + (signs < 0).sum(axis=0)


def margins(decisions: np.ndarray, n_classes: int) -> np.ndarray:
    """Each class's sum of pairwise decision values."""
    return decisions @ pair_signs(n_classes)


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
