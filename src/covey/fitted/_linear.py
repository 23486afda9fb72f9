"""A linear model of prepared inputs."""

from dataclasses import dataclass

import numpy as np

from covey._storable import storable


@storable("linear_scores")
@dataclass(frozen=True)
class Linear:
    """`weights` has the shape (n_inputs, n_scores)."""

    weights: np.ndarray
    intercepts: np.ndarray

    def scores(self, x: np.ndarray) -> np.ndarray:
        return x @ self.weights + self.intercepts
