"""The optimizers that never look at a loss: grid search and random search."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, islice
from typing import ClassVar

import numpy as np

from covey._storable import storable
from covey.optimize._base import Iterations, Optimizer, Run


@storable("Grid")
@dataclass(frozen=True)
class Grid(Optimizer):
    """Every setting of a finite space, or a regular lattice over a continuous one.

    The lattice is the finest that fits the budget; what remains goes to the next finer one.

    Parameters
    ----------
    population : int, optional
        The number of points in an iteration; see `Optimizer`.

    Examples
    --------
    >>> from covey.optimize import Grid
    >>> sorted(Grid(population=4).start([(0, 8)], budget=4).ask().ravel().tolist())
    [1.0, 3.0, 5.0, 7.0]
    """

    _smallest_population: ClassVar[int] = 1
    _converges: ClassVar[bool] = False

    def _iterate(self, run: Run) -> Iterations:
        dimensions = len(run.low)
        # The root of a perfect power may come out just below the whole number.
        coarsest = max(int((run.budget or 1) ** (1 / dimensions) + 1e-9), 2)
        cell_centres = (
            [(index // side**axis % side + 0.5) / side for axis in range(dimensions)]
            for side in count(coarsest)
            for index in spread_order(side**dimensions)
        )
        while True:
            yield run.low + run.width * np.array(list(islice(cell_centres, run.size)))


@storable("Random")
@dataclass(frozen=True)
class Random(Optimizer):
    """Independent uniform draws: the baseline that any other optimizer has to beat.

    Parameters
    ----------
    population : int, optional
        The number of draws in an iteration; see `Optimizer`.

    Examples
    --------
    >>> from covey.optimize import Random
    >>> Random(population=4).start([(0, 1)] * 3, random_state=0).ask().shape
    (4, 3)
    """

    _smallest_population: ClassVar[int] = 1

    def _iterate(self, run: Run) -> Iterations:
        while True:
            yield run.uniform(run.size)


def spread_order(size: int) -> Iterator[int]:
    """Each index below `size` once, in golden-ratio strides, so that any start covers the range."""
    # size × (√5 − 1)/2, in whole numbers. A stride coprime to size reaches every index.
    stride = (math.isqrt(5 * size**2) - size) // 2
    while math.gcd(stride, size) != 1:
        stride += 1
    return (index * stride % size for index in range(size))
