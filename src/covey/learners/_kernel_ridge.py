"""Kernel ridge regression with a radial basis, for every penalty from one decomposition.

The kernel is spanned by a sample of the rows (Williams and Seeger 2001), so time and memory grow
only in step with the table. On a small table the sample is all rows, and the fit is the exact one.
"""

import math

import numpy as np

from covey.fitted import KernelExpansion, radial_basis

_FEWEST_CENTRES, _MOST_CENTRES = 96, 400
# Lets the centres' kernel be factorised although some of them coincide.
_JITTER = 1e-9
_BLOCK_ROWS = 4096


class KernelRidge:
    """Fits of `numbers` with an unpenalised intercept. `penalties` are arrays, one for each fit."""

    def __init__(self, x: np.ndarray, numbers: np.ndarray, gamma: float, seed: int) -> None:
        n_rows, n_columns = x.shape
        wanted = max(_FEWEST_CENTRES, 5 * math.isqrt(n_rows), 2 * n_columns)
        sample = np.random.default_rng(seed).permutation(n_rows)[: min(wanted, _MOST_CENTRES)]
        self._gamma, self._centres = gamma, x[sample]
        self._numbers, self._mean = numbers, numbers.mean()

        # In these coordinates the penalty is a plain sum of squares.
        features = self._kernel(x)
        root = np.linalg.cholesky(features[sample] + _JITTER * np.eye(len(sample)))
        whitening = np.linalg.inv(root).T
        self._offsets = features.mean(axis=0)
        features -= self._offsets
        _multiply_in_place(features, whitening)
        variances, axes = np.linalg.eigh(features.T @ features)
        _multiply_in_place(features, axes)
        self._features, self._variances = features, np.maximum(variances, 0)[:, None]
        self._projection = whitening @ axes
        self._products = ((numbers - self._mean) @ features)[:, None]

    def left_out(self, penalties: np.ndarray) -> np.ndarray:
        """Each row's prediction by the fit on all others, of shape (n_rows, n_penalties)."""
        shrinkage = 1 / (self._variances + penalties)
        fitted = self._mean + self._features @ (self._products * shrinkage)
        blocks = np.split(self._features, range(_BLOCK_ROWS, len(fitted), _BLOCK_ROWS))
        leverage = 1 / len(fitted) + np.vstack([np.square(block) @ shrinkage for block in blocks])
        numbers = self._numbers[:, None]
        return numbers - (numbers - fitted) / np.maximum(1 - leverage, _JITTER)

    def model(self, penalties: np.ndarray) -> KernelExpansion:
        """It has a score for each penalty."""
        weights = self._projection @ (self._products / (self._variances + penalties))
        intercepts = self._mean - self._offsets @ weights
        return KernelExpansion(self._gamma, self._centres, weights, intercepts)

    def _kernel(self, x: np.ndarray) -> np.ndarray:
        values = np.empty((len(x), len(self._centres)))
        for rows, block in radial_basis(self._gamma, x, self._centres):
            values[rows] = block
        return values


def _multiply_in_place(tall: np.ndarray, square: np.ndarray) -> None:
    for start in range(0, len(tall), _BLOCK_ROWS):
        tall[start : start + _BLOCK_ROWS] = tall[start : start + _BLOCK_ROWS] @ square
