"""Multinomial logistic regression with an L2 penalty, along one ladder of costs."""

from copy import copy
from functools import reduce
from typing import Self

import numpy as np

from covey.fitted import Linear
from covey.learners._softmax_solvers import FEATURES_PER_PASS, MEMORY, fit_regression

# C as in scikit-learn's multinomial form. Each fit starts from the one before it on this ladder.
COSTS = tuple(4.0**k for k in range(-6, 5))

_MAX_ITERATIONS = 100
_SLICE_PRODUCTS = 3e9
_OPPOSITE = np.array([[1.0], [-1.0]])


class LogisticPath:
    """The fits for each of `COSTS` on one set of rows, computed as far as they are asked for.

    The problem is solved in principal components, where a diagonal preconditioner works well and
    a wide table has no more columns than rows. The penalty is the same in any rotation.
    """

    def __init__(
        self, x: np.ndarray, labels: np.ndarray, n_classes: int, x_test: np.ndarray | None = None
    ) -> None:
        self._centre = x.mean(axis=0)
        centred, tested = x - self._centre, (x[:0] if x_test is None else x_test) - self._centre
        wide = x.shape[1] > len(x)
        squares, axes = np.linalg.eigh(centred @ centred.T if wide else centred.T @ centred)
        kept = squares > 1e-10 * squares[-1]
        squares, axes = squares[kept], axes[:, kept]
        # A wide table's axes stay a product of two factors, as multiplying it out would be dear.
        self._axes = [centred.T, axes / np.sqrt(squares)] if wide else [axes]
        self._tested = reduce(np.matmul, self._axes, tested)
        # The intercept's feature comes last, after zeros that fill the solver's last pass.
        self._n_axes = len(squares)
        width = (self._n_axes // FEATURES_PER_PASS + 1) * FEATURES_PER_PASS
        self._features = np.zeros((width, len(x)), np.float32)
        self._features[: self._n_axes] = (axes * np.sqrt(squares) if wide else centred @ axes).T
        self._features[-1] = 1
        self._targets = (labels == np.arange(n_classes)[:, None]).astype(np.float32)
        # The Hessian's diagonal without the penalty, with a typical p(1 − p) for every row.
        self._curvatures = np.zeros((1 if n_classes == 2 else n_classes, width))
        self._curvatures[:, : self._n_axes], self._curvatures[:, -1] = squares, len(x)
        self._curvatures *= 0.1 / n_classes
        self._solutions: list[np.ndarray] = []

    def divided(self, train: np.ndarray, test: np.ndarray) -> Self:
        """The path of a fold of its rows. The axes span those too, so they are not found again."""
        part = copy(self)
        part._features, part._targets = self._features.take(train, 1), self._targets.take(train, 1)
        part._tested = self._features[: self._n_axes].T[test].astype(float)
        part._curvatures = self._curvatures * (len(train) / self._targets.shape[1])
        part._solutions = []
        return part

    def model(self, cost: float) -> Linear:
        on_axes, intercepts = self._fitted(cost)
        weights = reduce(lambda right, left: left @ right, self._axes[::-1], on_axes)
        return Linear(weights, intercepts - self._centre @ weights)

    def held_out(self, cost: float) -> np.ndarray:
        """The model's scores for `x_test`."""
        on_axes, intercepts = self._fitted(cost)
        return self._tested @ on_axes + intercepts

    def _fitted(self, cost: float) -> tuple[np.ndarray, np.ndarray]:
        while len(self._solutions) <= COSTS.index(cost):
            self._solutions.append(self._solve(COSTS[len(self._solutions)]))
        solution = self._solutions[COSTS.index(cost)]
        if len(solution) < len(self._targets):
            solution = solution * _OPPOSITE
        return solution[:, : self._n_axes].T, solution[:, -1]

    def _solve(self, cost: float) -> np.ndarray:
        shape = self._curvatures.shape
        # The path is nearly straight in log C, so go on as far again as the last step went.
        before, last = [np.zeros(shape), np.zeros(shape), *self._solutions][-2:]
        solution = 2 * last - before if len(self._solutions) > 1 else last.copy()
        uses = len(self._targets) / len(solution)
        penalties = np.full(shape, uses / cost)
        penalties[:, -1] = uses * 1e-3  # keeps finite the intercept of a class without rows
        scales = 1 / (penalties + uses * self._curvatures)
        flat = penalties.ravel(), scales.ravel(), solution.ravel()
        work = self._features.size * len(solution)
        per_slice = int(min(max(_SLICE_PRODUCTS / work, MEMORY), _MAX_ITERATIONS))
        for _ in range(0, _MAX_ITERATIONS, per_slice):
            if fit_regression(self._features, self._targets, *flat, per_slice):
                break
        return solution
