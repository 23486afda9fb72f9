"""The likelihoods of plain regressions, and Newton's method, which fits any of them."""

from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np
from scipy.special import expit


class Likelihood(Protocol):
    """`design` has shape (n_rows, n_terms), and `linear` is its product with the coefficients.

    Attributes
    ----------
    has_intercept : bool
    has_scale : bool
        Whether it is least squares, with a variance that is estimated from the residuals.
    effect : str
        What a coefficient is reported as: "odds ratio", "hazard ratio" or "slope".
    """

    has_intercept: ClassVar[bool]
    has_scale: ClassVar[bool]
    effect: ClassVar[str]

    def loss(self, linear: np.ndarray) -> float:
        """Minus the log-likelihood."""

    def gradients(self, design: np.ndarray, linear: np.ndarray) -> np.ndarray:
        """Each row's part in the gradient of the log-likelihood, shaped like `design`."""

    def information(self, design: np.ndarray, linear: np.ndarray) -> np.ndarray:
        """The second derivatives of the loss, of shape (n_terms, n_terms)."""


@dataclass(frozen=True)
class LogisticLikelihood:
    is_event: np.ndarray
    weights: np.ndarray | float = 1.0

    has_intercept: ClassVar = True
    has_scale: ClassVar = False
    effect: ClassVar = "odds ratio"

    def loss(self, linear: np.ndarray) -> float:
        return float(np.sum(self.weights * (np.logaddexp(0, linear) - self.is_event * linear)))

    def gradients(self, design: np.ndarray, linear: np.ndarray) -> np.ndarray:
        return design * (self.weights * (self.is_event - expit(linear)))[:, None]

    def information(self, design: np.ndarray, linear: np.ndarray) -> np.ndarray:
        return (design.T * (self.weights * expit(linear) * expit(-linear))) @ design


@dataclass(frozen=True)
class LeastSquares:
    values: np.ndarray

    has_intercept: ClassVar = True
    has_scale: ClassVar = True
    effect: ClassVar = "slope"

    def loss(self, linear: np.ndarray) -> float:
        return float(np.square(self.values - linear).sum() / 2)

    def gradients(self, design: np.ndarray, linear: np.ndarray) -> np.ndarray:
        return design * (self.values - linear)[:, None]

    def information(self, design: np.ndarray, linear: np.ndarray) -> np.ndarray:
        return design.T @ design


def newton(
    likelihood: Likelihood,
    design: np.ndarray,
    point: np.ndarray,
    ridges: np.ndarray,
    offset: np.ndarray | float = 0.0,
) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients and their information, by Newton's method with halved steps."""

    def loss(point: np.ndarray) -> float:
        return likelihood.loss(design @ point + offset) + ridges @ point**2 / 2

    current = loss(point)
    for _ in range(60):
        linear = design @ point + offset
        information = likelihood.information(design, linear)
        gradient = likelihood.gradients(design, linear).sum(axis=0) - ridges * point
        step = np.linalg.solve(information + np.diag(ridges), gradient)
        if likelihood.has_scale or gradient @ step < 1e-9:  # least squares needs one step
            return point + step, information
        while not (found := loss(point + step)) <= current and np.abs(step).max() > 1e-12:
            step /= 2
        point, current = point + step, found
    return point, information
