"""Bayesian optimization: a model of the losses so far screens many cheap proposals."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from covey._storable import storable
from covey.optimize._base import Iterations, Optimizer, Run
from covey.optimize._surrogate import Forecast, Surrogate

_N_STARTS = 8
_N_PROPOSALS = 256
# The model sees at most so many trials, so that a batch costs the same however many went before.
_MOST_MODELLED = 128
# Where evaluations share a ladder, the cost of setting out and of climbing all of it, beside the
# cost of 1 that any trial has.
_SETTING_OUT, _CLIMBING = 0.5, 1.5
# Exploring pays less as the budget runs out, so a share of trials, rising to this, goes to the
# lowest expected loss. Without them a long search never homes in on a continuous minimum.
_POLISHING = 0.6


@storable("GP")
@dataclass(frozen=True)
class GP(Optimizer):
    """A Gaussian process picks the proposals of highest expected improvement (Jones et al. 1998).

    It takes a fraction of a millisecond for each point, which pays where an evaluation is a fit.
    Only the order of the losses matters.

    Parameters
    ----------
    population : int, optional
        The number of points in a batch. By default it is half the square root of the budget, up
        to 30, or 5 when there is no budget. The first batch has at least 8.

    Examples
    --------
    >>> from covey.optimize import GP, minimize, sphere
    >>> minimize(sphere, [(-5, 5)] * 2, optimizer=GP(), max_evals=50, random_state=0).fun < 0.01
    True
    """

    _smallest_population: ClassVar[int] = 1
    _converges: ClassVar[bool] = False

    def _size(self, budget: int | None) -> int:
        return self.population or min(max(round(math.sqrt(budget or 100) / 2), 1), 30)

    def _iterate(self, run: Run) -> Iterations:
        dimensions = len(run.low)
        model, salt = Surrogate(dimensions), run.rng.random(dimensions)
        points, losses = np.empty((0, dimensions)), np.empty(0)
        batch = run.snap(_latin_hypercube(max(_N_STARTS, run.size), dimensions, run.rng))
        while True:
            told = yield run.confine(run.low + run.width * batch)
            points, losses = np.vstack([points, batch]), np.append(losses, told)
            modelled = _thinned(losses.argsort(kind="stable"))
            model.fit(points[modelled], losses[modelled])
            candidates = _untried(run.snap(_proposals(points[modelled], run)), points, salt)
            costs = _Costs(candidates, points, run.ladders, salt)
            batch = candidates[_choose(model.forecast(candidates), costs, run)]


class _Costs:
    """What each candidate would cost, reckoned from how high its ladder has been climbed."""

    def __init__(
        self, candidates: np.ndarray, tried: np.ndarray, ladders: list[int], salt: np.ndarray
    ) -> None:
        points, salt, n = np.vstack([candidates, tried]), salt.copy(), len(candidates)
        salt[ladders] = 0
        ladder = np.unique(_keys(points, salt), return_inverse=True)[1]
        # The ladders of other branches than a point's own stand at 0.5.
        heights = (points[:, ladders] - 0.5).sum(axis=1) + (0.5 if ladders else 0.0)
        self._tops, self._under_way = np.zeros(len(points)), np.zeros(len(points), bool)
        np.maximum.at(self._tops, ladder[n:], heights[n:])
        self._ladder, self._heights = ladder[:n], heights[:n]

    def reckon(self) -> np.ndarray:
        tops = self._tops[self._ladder]
        # Squares, because the higher rungs take longer.
        climbs = _CLIMBING * (self._heights**2 - tops**2)
        return 1 + (self._heights > tops) * (climbs + _SETTING_OUT * ~self._under_way[self._ladder])

    def assume(self, at: int) -> None:
        ladder = self._ladder[at]
        if self._heights[at] > self._tops[ladder]:
            self._tops[ladder], self._under_way[ladder] = self._heights[at], True


def _choose(forecast: Forecast, costs: _Costs, run: Run) -> list[int]:
    """One by one, the candidates that promise most for their cost."""
    # On a lattice many gains are equal. The seed decides among them, and not a BLAS's rounding.
    weights = 1 + 1e-4 * run.rng.random(len(forecast.means))
    chosen: list[int] = []
    for _ in range(min(run.size, len(weights))):
        if chosen:
            forecast.assume(chosen[-1])
            costs.assume(chosen[-1])
        if run.rng.random() < _POLISHING * run.progress:
            gains = weights * np.exp(-forecast.means)
        else:
            gains = weights * forecast.improvements() / costs.reckon()
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
    return chosen


def _latin_hypercube(count: int, dimensions: int, rng: np.random.Generator) -> np.ndarray:
    strata = rng.random((count, dimensions)).argsort(axis=0)
    return (strata + rng.random(strata.shape)) / count


def _thinned(ranking: np.ndarray) -> np.ndarray:
    """The best trials, and as many spread evenly over the ranks of the rest."""
    if len(ranking) <= _MOST_MODELLED:
        return ranking
    half = _MOST_MODELLED // 2
    return ranking[np.r_[:half, np.linspace(half, len(ranking) - 1, half).astype(int)]]


def _proposals(ranked: np.ndarray, run: Run) -> np.ndarray:
    """Half are anywhere. The rest are the best points, with some coordinates moved or redrawn."""
    rng, count = run.rng, max(_N_PROPOSALS, 8 * run.size) // 2
    parents = ranked[rng.exponential(2, count).astype(int) % len(ranked)]
    anywhere, redrawn, draws = rng.random((3, *parents.shape))
    changes = draws <= np.maximum(rng.random(count), draws.min(axis=1))[:, None]
    # Steps of many sizes, down to the distance between the leaders as they close in.
    shortest = np.clip(np.ptp(ranked[:5], axis=0).max() / 4, 1e-6, 0.02)
    steps = shortest * (0.4 / shortest) ** rng.random((count, 1))
    moved = (parents + steps * rng.standard_normal(parents.shape)).clip(0, 1)
    moved[: count // 4] = redrawn[: count // 4]
    return np.vstack([anywhere, np.where(changes, moved, parents)])


def _untried(proposals: np.ndarray, tried: np.ndarray, salt: np.ndarray) -> np.ndarray:
    """The distinct new ones; or all, if a space is so nearly exhausted that none is new."""
    keys = _keys(np.vstack([tried, proposals]), salt)
    firsts = np.unique(keys, return_index=True)[1] - len(tried)
    return proposals[firsts[firsts >= 0]] if firsts.max() >= 0 else proposals


def _keys(points: np.ndarray, salt: np.ndarray) -> np.ndarray:
    """A number that only equal points share. A matrix product might round equal rows unequally."""
    return (points * salt).sum(axis=1)
