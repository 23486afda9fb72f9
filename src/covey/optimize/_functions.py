"""Test functions with minimum 0. Each takes one point, or an array with a point in each row."""

import numpy as np
from numpy.typing import ArrayLike


def sphere(x: ArrayLike) -> np.ndarray:
    """The sum of squares: one smooth bowl. Usually searched in [-100, 100].

    >>> sphere([[0, 0], [3, 4]]).tolist()
    [0.0, 25.0]
    """
    x = np.asarray(x, dtype=float)
    return np.einsum("...i,...i->...", x, x)


def rosenbrock(x: ArrayLike) -> np.ndarray:
    """A narrow curved valley, lowest where all coordinates are 1. Usually searched in [-30, 30].

    >>> rosenbrock([[1, 1], [0, 0]]).tolist()
    [0.0, 1.0]
    """
    x = np.asarray(x, dtype=float)
    return 100 * sphere(x[..., 1:] - x[..., :-1] ** 2) + sphere(x[..., :-1] - 1)


def rastrigin(x: ArrayLike) -> np.ndarray:
    """A bowl with a local minimum near every whole point. Usually searched in [-5.12, 5.12].

    >>> rastrigin([[0, 0], [1, 2]]).tolist()
    [0.0, 5.0]
    """
    x = np.asarray(x, dtype=float)
    return sphere(x) + 10 * _ripples(x)


def ackley(x: ArrayLike) -> np.ndarray:
    """A rippled plain with one deep funnel. Usually searched in [-32, 32].

    >>> ackley([[0, 0], [30, 30]]).round(2).tolist()
    [0.0, 19.95]
    """
    x = np.asarray(x, dtype=float)
    n = x.shape[-1]
    # 20 + e − 20·exp(−0.2·√(Σx²/n)) − exp(Σcos(2πx)/n), without its cancellation near 0.
    return -20 * np.expm1(-0.2 * np.sqrt(sphere(x) / n)) - np.e * np.expm1(-_ripples(x) / n)


def schaffer_f6(x: ArrayLike) -> np.ndarray:
    """Rings of local minima around the origin. Usually searched in [-100, 100]².

    >>> schaffer_f6([[0, 0], [3.14, 0]]).round(4).tolist()
    [0.0, 0.0097]
    """
    squared_radius = sphere(x)
    return 0.5 + (np.sin(np.sqrt(squared_radius)) ** 2 - 0.5) / (1 + 0.001 * squared_radius) ** 2


def _ripples(x: np.ndarray) -> np.ndarray:
    """The sum of 1 - cos(2πx), in a form that does not cancel near the minimum."""
    return 2 * sphere(np.sin(np.pi * (x - np.rint(x))))
