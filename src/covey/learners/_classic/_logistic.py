"""Multinomial logistic regression with a tiny ridge, for collinear and separable features."""

from functools import cache

import numpy as np
from scipy.linalg.lapack import dposv

_MAX_STEPS = 200
_TOLERANCE = 1e-7
# Above this many weights a Newton step costs more than hundreds of gradient steps.
_MOST_NEWTON_WEIGHTS = 1000


def fit_logistic(
    features: np.ndarray, labels: np.ndarray, n_classes: int, penalty: np.ndarray
) -> np.ndarray:
    """Minimise the negative log-likelihood plus ``trace(W.T @ penalty @ W)``.

    `features` is (n_features, n_rows) and starts with a row of ones, whose weights are not
    penalised. The weights W are (n_classes - 1, n_features): the last class scores 0.
    """
    problem = _Problem(features, labels, n_classes, penalty)
    weights = np.zeros((n_classes - 1, len(features)))
    if weights.size > _MOST_NEWTON_WEIGHTS:
        return _quasi_newton(problem, weights)
    return _newton(problem, weights) if weights.size else weights


class _Problem:
    def __init__(
        self, features: np.ndarray, labels: np.ndarray, n_classes: int, penalty: np.ndarray
    ) -> None:
        self.features, self.penalty = features, penalty
        self.targets = (labels == np.arange(n_classes)[:, None]).astype(np.float64)
        self.penalised = np.ones(len(features))
        self.penalised[0] = 0.0
        self._scores = np.zeros(self.targets.shape)

    def evaluate(self, weights: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The loss, its gradient, and the probabilities of all classes but the last."""
        np.matmul(weights, self.features, out=self._scores[:-1])
        # The floor keeps products of probabilities clear of slow subnormal numbers.
        scores = self._scores - self._scores.max(axis=0)
        shares = np.exp(np.maximum(scores, -100.0))
        totals = shares.sum(axis=0)
        shares = shares[:-1] / totals
        pull = self.penalty @ (weights * self.penalised)
        loss = np.log(totals).sum() - np.vdot(scores, self.targets) + np.vdot(pull, weights)
        return loss, (shares - self.targets[:-1]) @ self.features.T + 2 * pull, shares


class _Curvature:
    """The Hessian as one matrix product: pairs of classes by pairs of features."""

    def __init__(self, problem: _Problem) -> None:
        n_free, n_features = len(problem.penalty), len(problem.features)
        self.first, self.second, class_pair = _pairs(n_free)
        left, right, feature_pair = _pairs(n_features)
        self.products = (problem.features[left] * problem.features[right]).T
        self.same = (self.first == self.second)[:, None].astype(np.float64)
        ridge = 2 * problem.penalty[self.first, self.second]
        self.ridge = ridge[:, None] * ((left == right) * problem.penalised[left])
        layout = class_pair[:, None, :, None] * len(left) + feature_pair[None, :, None, :]
        self.layout = layout.reshape(n_free * n_features, -1)

    def at(self, shares: np.ndarray) -> np.ndarray:
        # The multinomial covariance, diag(p) − ppᵀ, for each row.
        covariances = shares[self.first] * (self.same - shares[self.second])
        return (covariances @ self.products + self.ridge).take(self.layout)


@cache
def _pairs(count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The members of each unordered pair, and the number of the pair at each [i, j]."""
    first, second = np.triu_indices(count)
    numbers = np.empty((count, count), np.intp)
    numbers[first, second] = numbers[second, first] = np.arange(len(first))
    return first, second, numbers


def _newton(problem: _Problem, weights: np.ndarray) -> np.ndarray:
    curvature = _Curvature(problem)
    loss, gradient, shares = problem.evaluate(weights)
    for _ in range(_MAX_STEPS):
        step = _solve(curvature.at(shares), gradient.ravel()).reshape(weights.shape)
        promised = np.vdot(step, gradient)
        if not promised > _TOLERANCE * loss:
            break
        length, trial = 1.0, problem.evaluate(weights - step)
        # Armijo's rule (Nocedal and Wright 2006, algorithm 3.1).
        while not trial[0] <= loss - 1e-4 * length * promised:
            length /= 4
            if length < 1e-12:
                return weights
            trial = problem.evaluate(weights - length * step)
        # On separable rows a full step gains more than it promised, and a longer one more still.
        while length >= 1 and loss - trial[0] > 0.55 * promised:
            longer = problem.evaluate(weights - 2 * length * step)
            if not longer[0] < trial[0]:
                break
            length, trial = 2 * length, longer
        weights = weights - length * step
        loss, gradient, shares = trial
    return weights


def _solve(hessian: np.ndarray, gradient: np.ndarray) -> np.ndarray:
    """The Newton step, damped as far as rounding errors demand."""
    for damping in (1e-10, 1e-7, 1e-4, 1e-1):
        _, step, failed = dposv(hessian, gradient)
        if not failed:
            return step
        hessian = hessian + damping * np.eye(len(hessian))
    return gradient


def _quasi_newton(problem: _Problem, weights: np.ndarray) -> np.ndarray:
    from scipy.optimize import minimize

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        loss, gradient, _ = problem.evaluate(flat.reshape(weights.shape))
        return loss, gradient.ravel()

    found = minimize(
        objective, weights.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": 500}
    )
    return found.x.reshape(weights.shape)
