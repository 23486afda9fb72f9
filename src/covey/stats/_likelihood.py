"""The likelihoods of plain regressions, as functions of each row's linear predictor."""

from dataclasses import dataclass
from typing import ClassVar, Protocol

import numpy as np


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

    has_intercept: ClassVar = True
    has_scale: ClassVar = False
    effect: ClassVar = "odds ratio"

    def loss(self, linear: np.ndarray) -> float:
        return float(np.sum(np.logaddexp(0, linear) - self.is_event * linear))

    def gradients(self, design: np.ndarray, linear: np.ndarray) -> np.ndarray:
        return design * (self.is_event - _risks(linear))[:, None]

    def information(self, design: np.ndarray, linear: np.ndarray) -> np.ndarray:
        return (design.T * (_risks(linear) * _risks(-linear))) @ design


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


def _risks(linear: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -linear))
