"""Particle swarm optimization."""

from dataclasses import dataclass

import numpy as np

from covey._storable import storable
from covey.optimize._base import Iterations, Optimizer, Run


@storable("PSO")
@dataclass(frozen=True)
class PSO(Optimizer):
    """Global-best particle swarm with an inertia weight (Shi and Eberhart 1998).

    Each particle is pulled towards the best point that it has visited and the best that any has.

    Parameters
    ----------
    population : int, optional
        The number of particles; see `Optimizer`.
    inertia : float, default=0.729
        w, the share of its velocity that a particle keeps.
    cognitive, social : float, default=1.494
        φ1 and φ2, the pulls of the particle's own best point and of the swarm's.
    max_velocity : float, default=0.7
        The longest step in any coordinate.
    relative_velocity : bool, default=True
        Whether `max_velocity` is a share of half the coordinate's range, or in its own units.

    Examples
    --------
    >>> from covey.optimize import PSO, minimize, sphere
    >>> result = minimize(sphere, [(-5, 5)] * 2, optimizer=PSO(population=20), random_state=0)
    >>> result.fun < 1e-6
    True
    """

    inertia: float = 0.729
    cognitive: float = 1.494
    social: float = 1.494
    max_velocity: float = 0.7
    relative_velocity: bool = True

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in ("inertia", "cognitive", "social"):
            self._check(name, 0)
        self._check("max_velocity", 0, above=True)

    def _iterate(self, run: Run) -> Iterations:
        limit = self.max_velocity * (run.width / 2 if self.relative_velocity else 1.0)
        positions = run.uniform(run.size)
        velocities = limit * run.rng.uniform(-1, 1, positions.shape)
        own_best = positions.copy()
        own_best_losses = yield positions
        while True:
            swarm_best = own_best[own_best_losses.argmin()]
            r1, r2 = run.rng.random((2, *positions.shape))
            # Shi and Eberhart: v ← w·v + φ1·r1·(own best − x) + φ2·r2·(swarm best − x).
            velocities *= self.inertia
            velocities += self.cognitive * r1 * (own_best - positions)
            velocities += self.social * r2 * (swarm_best - positions)
            velocities = np.minimum(np.maximum(velocities, -limit), limit)
            unconfined = positions + velocities
            positions = run.confine(unconfined.copy())
            # Bouncing back keeps the swarm from sticking to a wall.
            velocities[positions != unconfined] *= -0.5

            losses = yield positions
            improved = losses < own_best_losses
            own_best[improved] = positions[improved]
            own_best_losses = np.minimum(losses, own_best_losses)
