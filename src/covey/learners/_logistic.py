"""Multinomial logistic regression with an L2 penalty, along one ladder of costs."""

from dataclasses import dataclass

import numpy as np
from numpy import uint64

from covey._jit import REORDER, helper, kernel
from covey._storable import storable

# C as in scikit-learn's multinomial form. Each fit starts from the one before it on this ladder.
COSTS = tuple(4.0**k for k in range(-6, 5))

_MEMORY = 8
_MAX_ITERATIONS = 100
_SLICE_PRODUCTS = 1e9


@storable("linear_scores")
@dataclass(frozen=True)
class Linear:
    weights: np.ndarray
    intercepts: np.ndarray

    def scores(self, x: np.ndarray) -> np.ndarray:
        """The logits, of shape (n_rows, n_classes)."""
        return x @ self.weights + self.intercepts


class LogisticPath:
    """The fits for each of `COSTS` on one set of rows, computed as far as they are asked for.

    The problem is solved in principal components, where a diagonal preconditioner works well and
    a wide table has no more columns than rows. The penalty is the same in any rotation.
    """

    def __init__(self, x: np.ndarray, labels: np.ndarray, n_classes: int) -> None:
        self._centre = x.mean(axis=0)
        centred = x - self._centre
        wide = x.shape[1] > len(x)
        squares, axes = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
        kept = squares > 1e-10 * squares[-1]
        squares, axes = squares[kept], axes[:, kept]
        self._axes = centred.T @ (axes / np.sqrt(squares)) if wide else axes
        self._components = np.ones((len(squares) + 1, len(x)), np.float32)
        self._components[:-1] = (centred @ self._axes).T
        self._squares = np.append(squares, len(x))
        self._labels, self._n_classes = labels, n_classes
        self._solutions: list[np.ndarray] = []

    def model(self, cost: float) -> Linear:
        while len(self._solutions) <= COSTS.index(cost):
            self._solutions.append(self._solve(COSTS[len(self._solutions)]))
        solution = self._solutions[COSTS.index(cost)]
        weights = self._axes @ solution[:, :-1].T
        return Linear(weights, solution[:, -1] - self._centre @ weights)

    def _solve(self, cost: float) -> np.ndarray:
        shape = self._n_classes, len(self._squares)
        solution = self._solutions[-1].copy() if self._solutions else np.zeros(shape)
        penalties = np.full(shape[1], 1 / cost)
        penalties[-1] = 1e-3  # keeps finite the intercept of a class without rows
        # The inverse of the Hessian's diagonal, with a typical p(1 − p) for every row.
        scales = 1 / (penalties + 0.1 / self._n_classes * self._squares)
        work = self._components.size * self._n_classes
        per_slice = int(np.clip(_SLICE_PRODUCTS / work, _MEMORY, _MAX_ITERATIONS))
        for _ in range(0, _MAX_ITERATIONS, per_slice):
            if _minimise(self._components, self._labels, penalties, scales, solution, per_slice):
                break
        return solution


@kernel(fastmath=REORDER)
def _minimise(
    components: np.ndarray,
    labels: np.ndarray,
    penalties: np.ndarray,
    scales: np.ndarray,
    solution: np.ndarray,
    n_iterations: int,
) -> bool:
    """Improve `solution` in place by L-BFGS (Nocedal 1980), and say whether it converged."""
    size, width = solution.size, solution.shape[1]
    point, logits = solution.reshape(size), np.empty((len(solution), len(labels)), np.float32)
    vectors = np.empty((2 * _MEMORY + 2, size))
    gradient, direction = vectors[2 * _MEMORY], vectors[2 * _MEMORY + 1]
    numbers = np.empty((2, _MEMORY))
    curvatures, alphas = numbers[0], numbers[1]
    loss, stretch = _loss(components, labels, penalties, point, logits, gradient), 1.0
    for iteration in range(n_iterations):
        oldest = max(iteration - _MEMORY, 0)
        for k in range(size):
            direction[k] = -gradient[k]
        for past in range(iteration - 1, oldest - 1, -1):
            slot = past % _MEMORY
            alphas[slot] = _dot(vectors[slot], direction) / curvatures[slot]
            _add(direction, -alphas[slot], vectors[_MEMORY + slot])
        for k in range(size):
            direction[k] *= stretch * scales[k % width]
        for past in range(oldest, iteration):
            slot = past % _MEMORY
            beta = _dot(vectors[_MEMORY + slot], direction) / curvatures[slot]
            _add(direction, alphas[slot] - beta, vectors[slot])
        slope = _dot(gradient, direction)
        if not -slope > 3e-5 * loss:
            return True
        slot = iteration % _MEMORY
        moved, change = vectors[slot], vectors[_MEMORY + slot]
        for k in range(size):
            change[k] = gradient[k]
        step, before = 1.0, loss
        _add(point, step, direction)
        while True:
            loss = _loss(components, labels, penalties, point, logits, gradient)
            if loss <= before + 1e-4 * step * slope:  # Armijo's rule
                break
            if step < 1e-6:
                return True
            _add(point, -0.75 * step, direction)
            step *= 0.25
        spread = 0.0
        for k in range(size):
            moved[k], change[k] = step * direction[k], gradient[k] - change[k]
            spread += change[k] * change[k] * scales[k % width]
        curvatures[slot] = _dot(moved, change)
        if not curvatures[slot] > 0:
            return True
        stretch = curvatures[slot] / spread  # Nocedal and Wright (2006), equation 7.20
    return False


@helper(fastmath=REORDER)
def _loss(
    components: np.ndarray,
    labels: np.ndarray,
    penalties: np.ndarray,
    point: np.ndarray,
    logits: np.ndarray,
    gradient: np.ndarray,
) -> float:
    """The penalised log-loss at `point`. Fills `gradient`, and uses `logits` as scratch."""
    n_classes, n, width = len(logits), uint64(len(labels)), len(components)
    loss = 0.0
    for c in range(n_classes):
        for i in range(n):
            logits[c, i] = 0.0
        for j in range(width):
            weight = np.float32(point[c * width + j])
            for i in range(n):
                logits[c, i] += weight * components[j, i]
    for i in range(n):
        top, total = logits[0, i], 0.0
        for c in range(1, n_classes):
            top = max(top, logits[c, i])
        loss += top - logits[labels[i], i]
        for c in range(n_classes):
            logits[c, i] = np.exp(max(logits[c, i] - top, np.float32(-30)))
            total += logits[c, i]
        loss += np.log(total)
        for c in range(n_classes):
            logits[c, i] = logits[c, i] / total - (c == labels[i])
    for c in range(n_classes):
        for j in range(width):
            product, weight = np.float32(0), point[c * width + j]
            for i in range(n):
                product += logits[c, i] * components[j, i]
            gradient[c * width + j] = product + penalties[j] * weight
            loss += penalties[j] * weight * weight / 2
    return loss


@helper(fastmath=REORDER)
def _dot(left: np.ndarray, right: np.ndarray) -> float:
    total = 0.0
    for k in range(len(left)):
        total += left[k] * right[k]
    return total


@helper(fastmath=REORDER)
def _add(target: np.ndarray, factor: float, source: np.ndarray) -> None:
    for k in range(len(target)):
        target[k] += factor * source[k]
