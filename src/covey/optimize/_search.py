"""The budgeted loop: an optimizer proposes points, and each distinct setting is evaluated once."""

import math
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from covey._errors import CoveyError
from covey.optimize._base import Optimizer, Run, as_generator, check_count
from covey.optimize._baselines import Grid, Random, spread_order
from covey.optimize._names import AUTO, AUTO_POPULATION, resolve_optimizer
from covey.optimize._parameters import LONGEST_LISTING
from covey.optimize._space import Setting, Space, setting_key

DEFAULT_TRIALS = 100
# A population has converged after so many iterations without a new setting,
PATIENCE = 2
# or once it spans less than this share of every coordinate.
COLLAPSED = 1e-3
# A space that cannot be listed counts as exhausted after so many iterations with nothing new.
EXHAUSTED = 200
# The most settings evaluated between two looks at the clock or calls of the callback.
CHUNK = 32

Evaluate = Callable[[list[Setting]], Sequence[float] | np.ndarray]


@dataclass(frozen=True)
class Trials:
    """Distinct settings and their losses, in the order of evaluation."""

    settings: list[Setting]
    losses: np.ndarray

    @property
    def best(self) -> int:
        """The index of the lowest loss, the earliest among ties. NaN loses to everything."""
        return int(self.losses.argsort(kind="stable")[0])


class Ledger:
    """Queues the settings that are new, up to a limit, and evaluates the queue as one batch."""

    def __init__(
        self, evaluate: Evaluate, timeout: float | None, callback: Callable[[Trials], Any] | None
    ) -> None:
        self.limit = math.inf
        self.stopped = False
        self.settings: list[Setting] = []
        self.losses: list[float] = []
        self._positions: dict[Hashable, int] = {}
        self._evaluate, self._timeout, self._callback = evaluate, timeout, callback
        self._start = time.monotonic()

    @property
    def room(self) -> float:
        """How many more settings may be queued."""
        return 0 if self.stopped else self.limit - len(self.settings)

    def queue(self, settings: Iterable[Setting]) -> list[int]:
        """The position of each setting in the record, as far as there was room."""
        positions = []
        for setting in settings:
            if len(self.settings) >= self.limit:
                break
            position = self._positions.setdefault(setting_key(setting), len(self.settings))
            if position == len(self.settings):
                self.settings.append(setting)
            positions.append(position)
        return positions

    def settle(self) -> None:
        """Evaluate what is queued."""
        while not self.stopped and (done := len(self.losses)) < len(self.settings):
            batch = self.settings[done : done + self._batch_size()]
            losses = np.asarray(self._evaluate(batch), dtype=float).reshape(len(batch))
            self.losses += losses.tolist()
            if self._callback is not None and self._callback(self.trials()):
                self.stopped = True
            if self._timeout is not None and time.monotonic() - self._start >= self._timeout:
                self.stopped = True

    def trials(self) -> Trials:
        return Trials(self.settings[: len(self.losses)], np.array(self.losses))

    def _batch_size(self) -> int:
        if self._timeout is None:
            return len(self.settings) if self._callback is None else CHUNK
        # Aim at half the time that is left, and trust the pace only as far as it was measured.
        elapsed = max(time.monotonic() - self._start, 1e-9)
        affordable = len(self.losses) * (self._timeout - elapsed) / elapsed / 2
        return int(max(min(affordable, len(self.losses), CHUNK), 1))


def search(
    evaluate: Evaluate,
    space: Space,
    *,
    optimizer: str | Optimizer = "auto",
    n_trials: int | None = None,
    max_iter: int | None = None,
    first: Iterable[Setting] = (),
    timeout: float | None = None,
    refine: int = 0,
    callback: Callable[[Trials], Any] | None = None,
    random_state: Any = None,
) -> Trials:
    """Look for the setting of lowest loss.

    Parameters
    ----------
    evaluate : callable
        Takes a list of settings that are new and distinct, and returns their losses.
    n_trials : int, optional
        The number of distinct settings; by default all for a grid, and otherwise 100.
    max_iter : int, optional
        The published stopping rule: so many iterations, without restarts and without `first`.
        A grid has no iterations, and runs to its end.
    first : iterable of dict
        Settings that head the first batch. They count in the budget, and need not be in the space.
    timeout : float, optional
        Seconds after which no batch starts.
    refine : int
        Further trials, in the continuous space between the winner's neighbours.
    callback : callable
        Gets the trials so far after each batch, and stops the search by returning True.

    Examples
    --------
    >>> space = Space({"depth": [1, 2, 3, 4]})
    >>> trials = search(lambda batch: [abs(own["depth"] - 3) for own in batch], space)
    >>> trials.settings[trials.best]
    {'depth': 3}
    """
    optimizer = resolve_optimizer(optimizer, AUTO if max_iter is None else AUTO_POPULATION)
    budget = trial_budget(space, optimizer, n_trials, max_iter)
    check_count("refine", refine, 0)
    if timeout is not None and not (isinstance(timeout, Real) and float(timeout) > 0):
        raise CoveyError(f"timeout must be a positive number of seconds, not {timeout!r}.")
    rng = as_generator(random_state)
    ledger = Ledger(evaluate, timeout, callback)
    ledger.limit = budget

    if max_iter is None:
        ledger.queue(_own_version(setting, space) for setting in first)
    if max_iter is None or isinstance(optimizer, Grid):
        _spend(ledger, space, optimizer, budget, rng)
    else:
        _iterate(ledger, space, optimizer, max_iter, rng)

    trials = ledger.trials()
    if refine and not ledger.stopped and not np.isnan(trials.losses[trials.best]):
        ledger.limit = len(ledger.settings) + refine
        _spend(ledger, space.around(trials.settings[trials.best]), optimizer, refine, rng)
    return ledger.trials()


def trial_budget(
    space: Space, optimizer: Optimizer, n_trials: int | None, max_iter: int | None
) -> float:
    """The most settings to try; infinite where the grid's end or `max_iter` stops the search."""
    check_count("n_trials", n_trials)
    check_count("max_iter", max_iter)
    if n_trials is not None:
        return n_trials
    if not isinstance(optimizer, Grid):
        return DEFAULT_TRIALS if max_iter is None else math.inf
    if space.size == math.inf:
        raise CoveyError(
            "A grid search cannot try every value of a continuous distribution. "
            "Give lists of values, or set n_trials."
        )
    return math.inf


def _own_version(setting: Setting, space: Space) -> Setting:
    """A setting as the space spells it, so that C=1 and C=1.0 are not both tried."""
    own = space.within(setting)
    return own if own is not None and own.keys() == setting.keys() else dict(setting)


def _spend(
    ledger: Ledger, space: Space, optimizer: Optimizer, budget: float, rng: np.random.Generator
) -> None:
    """Try new settings until the ledger is full or the space is exhausted."""
    if isinstance(optimizer, Grid) and space.size == math.inf:
        space = space.lattice(int(budget))
    if space.size <= budget:
        ledger.queue(space)
    elif isinstance(optimizer, Grid):
        ledger.queue(map(space.at, spread_order(space.n_indices)))
    else:
        run = _start(optimizer, space, int(budget), rng)
        if not isinstance(optimizer, Random):
            _evolve(ledger, space, run, budget, restarts=optimizer._converges)
        elif space.size > LONGEST_LISTING or not space.is_uniform:
            _draw(ledger, space, run)
        if ledger.room and space.size <= LONGEST_LISTING:
            ledger.queue(_shuffled(space, rng))
    ledger.settle()


def _start(optimizer: Optimizer, space: Space, budget: int | None, rng: np.random.Generator) -> Run:
    run = optimizer.start([(0, 1)] * space.n_coordinates, budget=budget, random_state=rng)
    run.snap, run.ladders = space.snap, space.ladders
    return run


def _evolve(ledger: Ledger, space: Space, run: Run, budget: float, *, restarts: bool) -> None:
    """Ask and tell, and if `restarts`, start again whenever the population converges."""
    barren = 0
    # In a nearly exhausted space even new populations find nothing; the caller lists the rest.
    give_up = 4 * PATIENCE if space.size <= LONGEST_LISTING else EXHAUSTED
    while ledger.room and barren < give_up:
        run.progress = max(1 - ledger.room / budget, 0)
        points = run.ask()
        barren = 0 if _step(ledger, space, run) else barren + 1
        collapsed = space.size > LONGEST_LISTING and np.ptp(points, axis=0).max() < COLLAPSED
        if restarts and (collapsed or (barren and barren % PATIENCE == 0)):
            run.restart()
    ledger.settle()


def _draw(ledger: Ledger, space: Space, run: Run) -> None:
    """Fill the queue with random draws, which need no losses in between."""
    barren = 0
    while ledger.room and barren < EXHAUSTED:
        room = ledger.room
        ledger.queue(space.decode(_blind_points(run, math.ceil(room / run.size))))
        barren = 0 if ledger.room < room else barren + math.ceil(room / run.size)


def _iterate(
    ledger: Ledger, space: Space, optimizer: Optimizer, max_iter: int, rng: np.random.Generator
) -> None:
    """The published rule: a fixed number of iterations, however few settings they visit."""
    budget = None if ledger.limit == math.inf else int(ledger.limit)
    run = _start(optimizer, space, budget, rng)
    if isinstance(optimizer, Random):
        ledger.queue(space.decode(_blind_points(run, max_iter)))
        ledger.settle()
        return
    for iteration in range(max_iter):
        run.progress = max(iteration / max_iter, len(ledger.settings) / ledger.limit)
        _step(ledger, space, run)
        if not ledger.room:
            break


def _step(ledger: Ledger, space: Space, run: Run) -> bool:
    """One iteration. Returns whether it found a new setting."""
    known = len(ledger.settings)
    positions = ledger.queue(space.decode(run.ask()))
    ledger.settle()
    if ledger.room:
        run.tell([ledger.losses[position] for position in positions])
    return len(ledger.settings) > known


def _blind_points(run: Run, n_iterations: int) -> np.ndarray:
    points = []
    for _ in range(n_iterations):
        points.append(run.ask())
        run.tell(np.zeros(len(points[-1])))
    return np.concatenate(points)


def _shuffled(space: Space, rng: np.random.Generator) -> Iterator[Setting]:
    return map(space.at, rng.permutation(space.n_indices).tolist())
