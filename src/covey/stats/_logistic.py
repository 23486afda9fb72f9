"""The small logistic regressions by which risks are calibrated and judged."""

import numpy as np
from scipy import special

from covey.stats._likelihood import LogisticLikelihood, newton

# A risk of exactly 0 or 1 has no logit. Its row must still count, most of all when it is wrong.
_SUREST = 1e-6
RIDGE = 1e-8


def logit(risks: np.ndarray) -> np.ndarray:
    return special.logit(np.clip(np.asarray(risks, float), _SUREST, 1 - _SUREST))


def fit_logistic(
    design: np.ndarray,
    outcome: np.ndarray,
    offset: np.ndarray | float = 0.0,
    weights: np.ndarray | float = 1.0,
) -> np.ndarray:
    """The coefficients of a logistic regression.

    `design` has shape (n_rows, n_terms), and holds its own column of ones. A ridge too slight to
    move an ordinary fit keeps the answer finite where the classes are separated.
    """
    start, ridges = np.zeros(design.shape[1]), np.full(design.shape[1], RIDGE)
    return newton(LogisticLikelihood(outcome, weights), design, start, ridges, offset)[0]


def spline_terms(x: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """The terms of a natural cubic spline (Hastie et al. 2009, 5.2.1); a line below three knots."""
    terms = [np.ones(len(x)), x]
    if len(knots) > 2:
        cubes = np.maximum(x - knots[:, None], 0) ** 3
        steps = (cubes[:-1] - cubes[-1]) / (knots[-1] - knots[:-1, None])
        terms += list((steps[:-1] - steps[-1]) / np.ptp(knots))
    return np.column_stack(terms)
