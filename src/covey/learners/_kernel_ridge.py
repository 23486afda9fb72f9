"""Kernel ridge regression with a radial basis, for every penalty from one decomposition.

The kernel is spanned by a sample of the rows (Williams and Seeger 2001), so time grows only in step
with the table, and memory hardly at all. On a small table the sample is all rows, and the fit is
the exact one.
"""

import math

import numpy as np

from covey.fitted import KernelExpansion, radial_basis

_FEWEST_CENTRES, _MOST_CENTRES = 96, 400
# Lets the centres' kernel be factorised although some of them coincide.
_JITTER = 1e-9


class KernelRidge:
    """Fits of `numbers` with an unpenalised intercept. `penalties` are arrays, one for each fit."""

    def __init__(self, x: np.ndarray, numbers: np.ndarray, gamma: float, seed: int) -> None:
        n_rows, n_columns = x.shape
        wanted = max(_FEWEST_CENTRES, 5 * math.isqrt(n_rows), 2 * n_columns)
        sample = np.random.default_rng(seed).permutation(n_rows)[: min(wanted, _MOST_CENTRES)]
        self._gamma, self._centres, self._x = gamma, x[sample], x
        self._numbers, self._mean = numbers, numbers.mean()

        # In these coordinates the penalty is a plain sum of squares.
        among_centres = np.vstack([own for _, own in radial_basis(gamma, x[sample], x[sample])])
        root = np.linalg.cholesky(among_centres + _JITTER * np.eye(len(sample)))
        whitening = np.linalg.inv(root).T
        products, sums = np.zeros_like(root), np.zeros((2, len(root)))
        for rows, values in radial_basis(gamma, x, self._centres):
            features = values @ whitening
            products += features.T @ features
            sums += [features.sum(axis=0), (numbers[rows] - self._mean) @ features]
        variances, axes = np.linalg.eigh(products - np.outer(sums[0], sums[0] / n_rows))
        self._variances, self._projection = np.maximum(variances, 0)[:, None], whitening @ axes
        self._offsets, self._covariances = sums[0] @ axes / n_rows, (sums[1] @ axes)[:, None]

    def left_out(self, penalties: np.ndarray) -> np.ndarray:
        """Each row's prediction by the fit on all others, of shape (n_rows, n_penalties)."""
        shrinkage, numbers = 1 / (self._variances + penalties), self._numbers[:, None]
        errors = np.empty((len(numbers), len(penalties)))
        for rows, values in radial_basis(self._gamma, self._x, self._centres):
            features = values @ self._projection - self._offsets
            fitted = self._mean + features @ (self._covariances * shrinkage)
            leverage = 1 / len(numbers) + np.square(features) @ shrinkage
            errors[rows] = (numbers[rows] - fitted) / np.maximum(1 - leverage, _JITTER)
        return numbers - errors

    def model(self, penalties: np.ndarray) -> KernelExpansion:
        """It has a score for each penalty."""
        weights = self._covariances / (self._variances + penalties)
        intercepts = self._mean - self._offsets @ weights
        return KernelExpansion(self._gamma, self._centres, self._projection @ weights, intercepts)
