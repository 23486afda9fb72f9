"""A real-coded genetic algorithm."""

from dataclasses import dataclass

import numpy as np

from covey._storable import storable
from covey.optimize._base import Iterations, Optimizer, Run, check_count


@storable("GA")
@dataclass(frozen=True)
class GA(Optimizer):
    """A generational GA with tournaments, blend crossover and non-uniform mutation; no elitism.

    Parameters
    ----------
    population : int, optional
        The number of individuals; see `Optimizer`.
    tournament : int, default=3
        Each parent is the best of this many individuals, drawn with replacement.
    crossover_rate : float, default=0.7
        The probability that two parents are blended rather than copied.
    alpha : float, default=0.5
        BLX-α draws a child's gene from its parents' interval, widened at each end by α times its
        length.
    mutation_rate : float, default=0.05
        The probability that a gene mutates.
    mutation_decay : float, default=5
        b, how fast mutations shrink as the budget is spent.

    Examples
    --------
    >>> from covey.optimize import GA, minimize, sphere
    >>> result = minimize(sphere, [(-5, 5)] * 2, optimizer=GA(tournament=2), random_state=0)
    >>> result.fun < 1e-4
    True
    """

    tournament: int = 3
    crossover_rate: float = 0.7
    alpha: float = 0.5
    mutation_rate: float = 0.05
    mutation_decay: float = 5.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("tournament", 1)
        check_count("tournament", self.tournament)
        self._check("crossover_rate", 0, 1)
        self._check("mutation_rate", 0, 1)
        self._check("alpha", 0)
        self._check("mutation_decay", 0)

    def _iterate(self, run: Run) -> Iterations:
        n_pairs = (run.size + 1) // 2
        individuals = run.uniform(run.size)
        while True:
            losses = yield individuals
            # The best of a tournament is its entrant of lowest rank.
            entrants = run.rng.random((self.tournament, 2, n_pairs))
            ranks = (entrants.min(axis=0) * run.size).astype(int)
            parents = individuals[losses.argsort(kind="stable")[ranks]]
            individuals = run.confine(self._blend(parents, run)[: run.size])
            self._mutate(individuals, run)

    def _blend(self, parents: np.ndarray, run: Run) -> np.ndarray:
        """Two children of each pair, from parents of shape (2, pairs, genes)."""
        crosses = run.rng.random((parents.shape[1], 1)) < self.crossover_rate
        # BLX-α: a share in [−α, 1 + α] of the way from one parent to the other.
        shares = run.rng.random(parents.shape) * (1 + 2 * self.alpha) - self.alpha
        children = parents + shares * (crosses * (parents[::-1] - parents))
        return children.reshape(-1, parents.shape[2])

    def _mutate(self, individuals: np.ndarray, run: Run) -> None:
        chosen = np.flatnonzero(run.rng.random(individuals.size) < self.mutation_rate)
        rows, genes = np.divmod(chosen, individuals.shape[1])
        coins, r = run.rng.random((2, len(chosen)))
        bounds = np.where(coins < 0.5, run.low[genes], run.high[genes])
        # Non-uniform mutation, as in Rossi (2009): 1 − r^((1 − t/T)^b) of the way to a bound.
        shares = 1 - r ** ((1 - run.progress) ** self.mutation_decay)
        individuals[rows, genes] += shares * (bounds - individuals[rows, genes])
