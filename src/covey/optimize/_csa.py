"""The clonal selection algorithm."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from covey._storable import storable
from covey.optimize._base import Iterations, Optimizer, Run


@storable("CSA")
@dataclass(frozen=True)
class CSA(Optimizer):
    """CLONALG (de Castro and Von Zuben 2002) with ageing in place of random replacement.

    Every antibody is cloned. Better ones get more clones and smaller mutations, and the best
    clone replaces its parent if it improves on it.

    Parameters
    ----------
    population : int, optional
        The number of antibodies; see `Optimizer`.
    lifetime : int, default=6
        An antibody that has not improved for this many iterations gives way to a random one.
    mutation_rate : float, default=0.5
        The probability that a clone's coordinate mutates. At least one always does.
    clone_factor : float, default=0.67
        The antibody of rank r = 1, 2, … gets ``clone_factor * population / r`` clones, and at
        least one.
    step : float, default=0.3
        The deviation of the worst antibody's mutations, as a share of each coordinate's range.
    decay : float, default=10
        A clone's deviation is ``step * exp(-decay * affinity * u)``, where affinity falls with rank
        from 1 to 0 and u is uniform, so that good antibodies try steps of many sizes.

    Examples
    --------
    >>> from covey.optimize import CSA, minimize, sphere
    >>> result = minimize(sphere, [(-5, 5)] * 2, optimizer=CSA(lifetime=10), random_state=0)
    >>> result.fun < 1e-6
    True
    """

    lifetime: int = 6
    mutation_rate: float = 0.5
    clone_factor: float = 0.67
    step: float = 0.3
    decay: float = 10.0

    _published_population: ClassVar[int] = 40

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("lifetime", 1)
        self._check("mutation_rate", 0, 1)
        self._check("clone_factor", 0, above=True)
        self._check("step", 0, above=True)
        self._check("decay", 0)

    def _iterate(self, run: Run) -> Iterations:
        ranks = np.arange(run.size)
        # CLONALG gives rank r round(β·N/r) clones. β = 0.67 matches Rossi's 7,000 evaluations.
        counts = np.maximum(np.rint(self.clone_factor * run.size / (ranks + 1)), 1).astype(int)
        parents = np.repeat(ranks, counts)
        first_clones = np.cumsum(counts) - counts
        # By rank, so that the scale of the losses does not matter.
        affinities = 1 - parents / (run.size - 1)

        antibodies = run.uniform(run.size)
        losses = yield antibodies
        ages = np.zeros(run.size, dtype=int)
        while True:
            order = losses.argsort(kind="stable")
            antibodies, losses, ages = antibodies[order], losses[order], ages[order]
            clones = self._hypermutate(antibodies[parents], affinities, run)
            # A dead antibody's first clone is the newcomer that takes its place.
            dead = np.flatnonzero(ages >= self.lifetime)
            clones[first_clones[dead]] = run.uniform(len(dead))

            clone_losses = yield clones
            heirs = np.lexsort((clone_losses, parents))[first_clones]
            heirs[dead] = first_clones[dead]
            replaced = clone_losses[heirs] < losses
            replaced[dead] = True
            heirs = heirs[replaced]
            antibodies[replaced], losses[replaced] = clones[heirs], clone_losses[heirs]
            ages += 1
            ages[replaced] = 0

    def _hypermutate(self, clones: np.ndarray, affinities: np.ndarray, run: Run) -> np.ndarray:
        draws = run.rng.random(clones.shape)
        mutates = draws < self.mutation_rate
        mutates[np.arange(len(clones)), draws.argmin(axis=1)] = True
        steps = np.zeros(clones.size)
        places = np.flatnonzero(mutates)
        steps[places] = run.rng.standard_normal(len(places))
        # CLONALG's exp(−ρ·affinity). The uniform factor is ours: it spreads the sizes of steps.
        deviations = self.step * np.exp(-self.decay * affinities * run.rng.random(len(clones)))
        clones += steps.reshape(clones.shape) * deviations[:, None] * run.width
        return run.confine(clones)
