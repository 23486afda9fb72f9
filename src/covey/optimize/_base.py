"""The ask/tell interface: an optimizer is a frozen configuration, and a run holds its state."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from covey._errors import CoveyError

# Yields one iteration's points, a row each, and is sent their losses.
Iterations = Generator[np.ndarray, np.ndarray, None]


@dataclass(frozen=True)
class Optimizer(ABC):
    """What all optimizers share. An instance holds settings only; `start` begins a run.

    Parameters
    ----------
    population : int, optional
        The number of individuals. By default it is the square root of the budget, kept between
        5 and 60, or the published size for tuning when there is no budget.

    Examples
    --------
    >>> from covey.optimize import PSO, sphere
    >>> run = PSO().start([(-5, 5)] * 2, budget=400, random_state=0)
    >>> while run.progress < 1:
    ...     points = run.ask()
    ...     run.tell(sphere(points))
    """

    population: int | None = None

    _published_population: ClassVar[int] = 30
    _smallest_population: ClassVar[int] = 2
    # Whether the points gather in one place for good, so that only a restart finds anything new.
    _converges: ClassVar[bool] = True

    def __post_init__(self) -> None:
        check_count("population", self.population, self._smallest_population)

    def start(
        self, bounds: ArrayLike, *, budget: int | None = None, random_state: Any = None
    ) -> "Run":
        """Begin a run.

        Parameters
        ----------
        bounds : array-like of shape (dimensions, 2)
            The lowest and highest value of each coordinate.
        budget : int, optional
            The number of evaluations planned. It sizes the population and paces schedules.
        random_state : int, Generator or RandomState, optional

        Returns
        -------
        run
            ``run.ask()`` gives points, a row each, and ``run.tell(losses)`` takes their losses.
        """
        return Run(self, bounds, budget, as_generator(random_state))

    def _size(self, budget: int | None) -> int:
        if self.population is not None:
            return self.population
        if budget is None:
            return self._published_population
        # The root gives as many iterations as individuals. 5 and 60 are the published extremes.
        return min(max(round(math.sqrt(budget)), 5), 60)

    def _check(self, name: str, low: float, high: float = math.inf, *, above: bool = False) -> None:
        value = getattr(self, name)
        in_range = isinstance(value, Real) and low <= float(value) <= high
        if not in_range or (above and value == low):
            allowed = f"above {low}" if above else f"of at least {low}"
            allowed += f" and at most {high}" if high < math.inf else ""
            raise CoveyError(
                f"{type(self).__name__}'s {name} must be a number {allowed}, not {value!r}."
            )

    @abstractmethod
    def _iterate(self, run: "Run") -> Iterations:
        """The algorithm. It never ends, and never alters an array that it has yielded."""


class Run:
    """One minimisation in progress.

    Attributes
    ----------
    progress : float
        The share of the budget spent, which schedules read. `tell` advances it if there is a
        budget; a caller who counts otherwise may set it before `ask`.
    snap : callable
        Moves points of the unit cube so that those which stand for one setting become equal.
    ladders : list of int
        The coordinates along which evaluations share work: a point includes all those below it.
        A search sets this and `snap`, and only an optimizer with a model reads them.
    """

    def __init__(
        self, optimizer: Optimizer, bounds: ArrayLike, budget: int | None, rng: np.random.Generator
    ) -> None:
        check_count("budget", budget)
        self.low, self.high = _read_bounds(bounds)
        self.width = self.high - self.low
        self.budget = budget
        self.size = optimizer._size(budget)
        self.rng = rng
        self.progress = 0.0
        self.snap: Callable[[np.ndarray], np.ndarray] = np.asarray
        self.ladders: list[int] = []
        self._optimizer = optimizer
        self._told = 0
        self.restart()

    def restart(self) -> None:
        """Forget the population, so that the next `ask` draws a new one."""
        self._iterations = self._optimizer._iterate(self)
        self._points: np.ndarray | None = None
        self._losses: Any = None

    def ask(self) -> np.ndarray:
        """The points to evaluate, read-only; the same ones until `tell` is called."""
        if self._points is None:
            self._points = self._iterations.send(self._losses)
            self._points.flags.writeable = False
        return self._points

    def tell(self, losses: ArrayLike) -> None:
        """Give the loss of each point asked for. NaN counts as the worst."""
        if self._points is None:
            raise CoveyError("There are no points to tell the losses of. Call ask() first.")
        losses = np.fmin(losses, np.inf)  # a copy, with infinity for NaN
        if losses.shape != (len(self._points),):
            raise CoveyError(
                f"Give one loss for each of the {len(self._points)} points, "
                f"not an array of shape {losses.shape}."
            )
        self._points, self._losses = None, losses
        self._told += len(losses)
        if self.budget is not None:
            self.progress = min(self._told / self.budget, 1.0)

    def uniform(self, count: int) -> np.ndarray:
        """Points drawn uniformly from the box."""
        return self.low + self.width * self.rng.random((count, len(self.low)))

    def confine(self, points: np.ndarray) -> np.ndarray:
        """Move, in place, the points that left the box to its nearest wall."""
        return np.minimum(np.maximum(points, self.low, out=points), self.high, out=points)


def check_count(name: str, value: Any, least: int = 1) -> None:
    """Refuse anything but None or a whole number of at least `least`."""
    if value is not None and not (isinstance(value, Integral) and int(value) >= least):
        raise CoveyError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def as_generator(random_state: Any) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31 - 1)
    return np.random.default_rng(random_state)


def _read_bounds(bounds: Any) -> tuple[np.ndarray, np.ndarray]:
    if hasattr(bounds, "lb"):  # scipy.optimize.Bounds
        bounds = np.column_stack([bounds.lb, bounds.ub])
    advice = "bounds must hold a finite (low, high) pair per coordinate, such as [(-5, 5), (0, 1)]"
    try:
        low, high = np.array(bounds, dtype=float).reshape(len(bounds), 2).T.copy()
    except (TypeError, ValueError):
        raise CoveyError(f"{advice}, not {bounds!r}.") from None
    if not (len(low) and np.isfinite([low, high]).all() and (low <= high).all()):
        raise CoveyError(f"{advice}, not {bounds!r}.")
    return low, high
