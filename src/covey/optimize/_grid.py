"""Grid search."""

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
    """

    _smallest_population: ClassVar[int] = 1

    def _iterate(self, run: Run) -> Iterations:
        dimensions = len(run.low)
        coarsest = max(int((run.budget or 1) ** (1 / dimensions) + 1e-9), 2)
        cell_centres = (
            [(index // side**axis % side + 0.5) / side for axis in range(dimensions)]
            for side in count(coarsest)
            for index in spread_order(side**dimensions)
        )
        while True:
            yield run.low + run.width * np.array(list(islice(cell_centres, run.size)))


def spread_order(size: int) -> Iterator[int]:
    """Each index below `size` once, in golden-ratio strides, so that any start covers the range."""
    stride = (math.isqrt(5 * size**2) - size) // 2
    while math.gcd(stride, size) != 1:
        stride += 1
    return (index * stride % size for index in range(size))
