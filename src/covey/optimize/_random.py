"""Random search."""

from dataclasses import dataclass
from typing import ClassVar

from covey._storable import storable
from covey.optimize._base import Iterations, Optimizer, Run


@storable("Random")
@dataclass(frozen=True)
class Random(Optimizer):
    """Independent uniform draws: the baseline that any other optimizer has to beat.

    Parameters
    ----------
    population : int, optional
        The number of draws in an iteration; see `Optimizer`.
    """

    _smallest_population: ClassVar[int] = 1

    def _iterate(self, run: Run) -> Iterations:
        while True:
            yield run.uniform(run.size)
