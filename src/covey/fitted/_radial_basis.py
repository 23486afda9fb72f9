"""Sums of radial basis functions."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from covey._storable import storable

_BLOCK_CELLS = 2**16  # fits a core's own cache


@storable("kernel_expansion")
@dataclass(frozen=True)
class KernelExpansion:
    """``exp(-gamma * |x - centres|²) @ weights + intercepts``.

    `weights` has the shape (n_centres, n_scores). The inputs should be roughly centred, or the
    distances lose digits.
    """

    gamma: float
    centres: np.ndarray
    weights: np.ndarray
    intercepts: np.ndarray

    def scores(self, x: np.ndarray) -> np.ndarray:
        sums = np.empty((len(x), self.weights.shape[1]))
        for block, values in radial_basis(self.gamma, x, self.centres):
            sums[block] = values @ self.weights
        return sums + self.intercepts


def radial_basis(
    gamma: float, left: np.ndarray, right: np.ndarray
) -> Iterator[tuple[slice, np.ndarray]]:
    """The kernel between each row of `left` and each of `right`, by blocks of `left`'s rows."""
    for block, values in base_blocks("rbf", left, right):
        values *= -gamma
        yield block, np.exp(values, out=values)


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
