"""Ant colony optimization for continuous domains."""

from dataclasses import dataclass

import numpy as np

from covey._storable import storable
from covey.optimize._base import Iterations, Optimizer, Run, check_count


@storable("ACO")
@dataclass(frozen=True)
class ACO(Optimizer):
    """ACO_R (Socha and Dorigo 2008): ants sample around an archive of the best solutions.

    Parameters
    ----------
    population : int, optional
        The number of ants; see `Optimizer`.
    archive : int, optional
        k, the number of solutions kept. By default it equals the population.
    xi : float, default=0.7
        ξ, an ant's deviation as a share of the mean distance from its guide to the rest of the
        archive.
    q : float, default=0.1
        How far down the ranking guides are chosen, as a share of the archive. Rossi (2009) prints
        1e-4, with which every ant follows the best solution and the search stagnates.

    Examples
    --------
    >>> from covey.optimize import ACO, minimize, sphere
    >>> result = minimize(sphere, [(-5, 5)] * 2, optimizer=ACO(q=0.5), random_state=0)
    >>> result.fun < 1e-6
    True
    """

    archive: int | None = None
    xi: float = 0.7
    q: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("archive", self.archive, 2)
        self._check("xi", 0, above=True)
        self._check("q", 0, above=True)

    def _iterate(self, run: Run) -> Iterations:
        k = self.archive or run.size
        # Socha and Dorigo's weight of each rank: a normal density of deviation qk, less the
        # constant factor, which cancels.
        weights = np.exp(-(np.arange(k) ** 2) / (2 * self.q**2 * k**2))
        cumulative = np.cumsum(weights)
        cumulative /= cumulative[-1]
        solutions = run.uniform(k)
        losses = yield solutions
        while True:
            kept = losses.argsort(kind="stable")[:k]
            solutions, losses = solutions[kept], losses[kept]
            guides = cumulative.searchsorted(run.rng.random(run.size))
            # Guides come from the top of the ranking, so only those distances are needed.
            differences = solutions[:, None] - solutions[: guides.max() + 1]
            distances = np.abs(differences, out=differences).sum(axis=0)
            # Their σ: ξ times the mean distance from the guide to the other k − 1 solutions.
            deviations = self.xi / (k - 1) * distances[guides]
            ants = solutions[guides] + deviations * run.rng.standard_normal(deviations.shape)

            ant_losses = yield run.confine(ants)
            # Ants go first, so that among equals the archive drifts across a plateau.
            solutions = np.concatenate([ants, solutions])
            losses = np.concatenate([ant_losses, losses])
