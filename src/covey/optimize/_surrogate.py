"""A Gaussian process over the unit cube, which says where a lower loss is likely.

The constants were chosen on other tables than those on which benchmarks/regret.py reports.
"""

import math

import numpy as np
from scipy import special
from scipy.linalg import lapack

# Medians of the log-normal priors of a length in the unit square, and of the noise's variance.
_LENGTH, _NOISE = 0.33, 0.005
_LEAST_NOISE = 1e-6  # keeps the covariance positive definite when points coincide
# The score expected far from any trial. Most of a space is poor, and with a mean of 0 the corners,
# which are far from everything, would draw trial after trial.
_UNEXPLORED = 1.0
# Only a score this far below the best counts as a gain, or a search polishes a plateau.
_MARGIN = 0.15


class Surrogate:
    """Regression with a Matérn 3/2 kernel, which has a length for each coordinate, and noise.

    The lengths and the noise are kept from one `fit` to the next, and each `fit` improves them.
    """

    def __init__(self, dimensions: int) -> None:
        # Distances in the cube grow with the root of its dimensions, and so should the lengths.
        self._prior = np.log([*[_LENGTH * math.sqrt(dimensions / 2)] * dimensions, _NOISE])
        self.logs = self._prior.copy()

    def fit(self, points: np.ndarray, losses: np.ndarray) -> None:
        self._points, self._scores = points, normal_scores(losses) - _UNEXPLORED
        self._factor()
        # A step of Newton's method under priors of variance 1. In place of the likelihood's
        # curvature stands a rough rule: each trial tells a little, shared among the lengths.
        slope = self.likelihood_slope() + self._prior - self.logs
        n_points, dimensions = points.shape
        curvature = 1 + n_points * np.append(np.full(dimensions, 0.4 / dimensions), 0.05)
        self.logs += (slope / curvature).clip(-0.4, 0.4)
        self._factor()

    def likelihood_slope(self) -> np.ndarray:
        """The log marginal likelihood's gradient in `logs`: ½·tr((ααᵀ − K⁻¹)·∂K), α = K⁻¹y."""
        alpha = self._whitened @ self._whiten
        pull = np.outer(alpha, alpha / self.variance) - self._whiten.T @ self._whiten
        by_noise = 0.5 * math.exp(self.logs[-1]) * pull.trace()
        # By a log length, ∂K is exp(−r) times the squared scaled difference in that coordinate.
        pull *= np.exp(-self._distances)
        scaled = self._scaled(self._points)
        by_length = pull.sum(axis=1) @ scaled**2 - (scaled * (pull @ scaled)).sum(axis=0)
        return np.append(by_length, by_noise)

    def forecast(self, candidates: np.ndarray) -> "Forecast":
        scaled = self._scaled(candidates)
        explained = self._whiten @ _matern(_apart(self._scaled(self._points), scaled))
        means = self._whitened @ explained
        return Forecast(scaled, means, explained, self.variance, self._noise, self._scores.min())

    def _factor(self) -> None:
        scaled = self._scaled(self._points)
        self._distances = _apart(scaled, scaled)
        self._noise = math.exp(self.logs[-1]) + _LEAST_NOISE
        covariance = _matern(self._distances) + self._noise * np.eye(len(scaled))
        # The inverse of the Cholesky factor, so that all later solves are matrix products.
        self._whiten = lapack.dtrtri(lapack.dpotrf(covariance, lower=True)[0], lower=True)[0]
        self._whitened = self._whiten @ self._scores
        # The likeliest signal variance, as if two more trials had shown a variance of 1.
        self.variance = (self._whitened @ self._whitened + 2) / (len(scaled) + 2)

    def _scaled(self, points: np.ndarray) -> np.ndarray:
        return points * (math.sqrt(3) * np.exp(-self.logs[:-1]))


class Forecast:
    """The model's normal belief about each candidate's score, while a batch is being chosen."""

    def __init__(
        self,
        scaled: np.ndarray,
        means: np.ndarray,
        explained: np.ndarray,
        variance: float,
        noise: float,
        best: float,
    ) -> None:
        self.means, self._scaled, self._explained = means, scaled, explained
        self._variance, self._noise, self._to_beat = variance, noise, best - _MARGIN
        self._unexplained = 1 - np.einsum("ij,ij->j", explained, explained)

    @property
    def deviations(self) -> np.ndarray:
        return np.sqrt(self._variance * np.maximum(self._unexplained, 1e-12))

    def improvements(self) -> np.ndarray:
        """Expected improvement (Jones et al. 1998): σ·(z·Φ(z) + φ(z)), with z = (best − μ)/σ."""
        deviations = self.deviations
        z = np.maximum((self._to_beat - self.means) / deviations, -20)  # further out it underflows
        return deviations * (z * special.ndtr(z) + np.exp(-0.5 * z * z) / math.sqrt(2 * math.pi))

    def assume(self, at: int) -> None:
        """Take it that a candidate scored its mean, so that the rest of the batch looks elsewhere.

        That moves no mean, and adds one row to the Cholesky factor.
        """
        row = _matern(_apart(self._scaled[at : at + 1], self._scaled))[0]
        row -= self._explained[:, at] @ self._explained
        row /= math.sqrt(max(self._unexplained[at], 0) + self._noise)
        self._explained = np.vstack([self._explained, row])
        self._unexplained -= row**2
        self._to_beat = min(self._to_beat, self.means[at])


def normal_scores(losses: np.ndarray) -> np.ndarray:
    """Φ⁻¹((rank − ½)/n), with ties sharing their ranks. A failed trial is then merely the worst."""
    ascending = np.sort(losses)
    twice_the_rank = ascending.searchsorted(losses) + ascending.searchsorted(losses, "right")
    return special.ndtri(twice_the_rank / (2 * len(losses)))


def _apart(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    squares = (-2 * first) @ second.T
    squares += np.einsum("ij,ij->i", first, first)[:, None]
    squares += np.einsum("ij,ij->i", second, second)
    return np.sqrt(np.abs(squares, out=squares), out=squares)


def _matern(distances: np.ndarray) -> np.ndarray:
    """(1 + r)·exp(−r), where r is already √3 times the distance in lengths."""
    return (1 + distances) * np.exp(-distances)
