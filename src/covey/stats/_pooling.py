"""One figure from those of several sites, by random effects (Debray et al. 2017)."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from covey.stats._intervals import Figure, Interval, Z
from covey.stats._jackknife import SKILL_SCALE, Scale
from covey.stats._roots import root

# Fewer sites say too little about how sites differ to speak for one that was not seen.
FEWEST_TO_GENERALISE = 5
_GRID = 400


@dataclass(frozen=True)
class Pooled:
    """The average over the `n_sites` sites that have the figure, with its 95% interval.

    From five sites, `interval` is for the average of all sites like these, and `new_site` is the
    range in which one more is expected. With fewer it is for these sites alone, the larger
    counting for more.
    """

    estimate: float
    interval: Interval
    new_site: Interval | None
    n_sites: int


def pooled_figures(
    figures: Sequence[Figure], shared: float = 0.0, scale: Scale = SKILL_SCALE
) -> Pooled | None:
    """Of any figures, on a `scale` on which their intervals are about symmetric."""
    ends = np.array([[own.estimate, *own.interval] for own in figures]).reshape(-1, 3)
    ends = scale.forth(np.minimum(ends[np.isfinite(ends).all(axis=1)], 1 - 1e-4))
    if len(ends) < 2:
        return None
    variances = np.maximum((ends[:, 2] - ends[:, 1]) / (2 * Z), 1e-6) ** 2
    return random_effects(ends[:, 0], variances, shared, scale.back)


def random_effects(
    values: np.ndarray,
    variances: np.ndarray,
    shared: float = 0.0,
    back: Callable[[float], float] = float,
) -> Pooled:
    """Pool independent `values`, and take the results `back` to their own scale.

    `shared` is a variance of the mean that the sites have in common, as a share of their own.
    """
    n_sites, between = len(values), _between_sites(values, variances)
    weights = 1 / (variances + between)
    mean = float(np.average(values, weights=weights))
    variance, common = 1 / weights.sum(), shared / (1 / variances).sum()

    def around(reach: float) -> Interval:
        return float(back(mean - reach)), float(back(mean + reach))

    if n_sites < FEWEST_TO_GENERALISE:
        return Pooled(float(back(mean)), around(Z * math.sqrt(variance + common)), None, n_sites)
    # Hartung and Knapp's (2001) variance, but never less than the usual one.
    variance *= max(weights @ (values - mean) ** 2 / (n_sites - 1), 1)
    interval = around(special.stdtrit(n_sites - 1, 0.975) * math.sqrt(variance + common))
    low, high = map(back, _new_site(values, variances, common))
    new_site = min(float(low), interval[0]), max(float(high), interval[1])
    return Pooled(float(back(mean)), interval, new_site, n_sites)


def _deviance(between: Any, values: np.ndarray, variances: np.ndarray) -> Any:
    """Minus twice the restricted log-likelihood of each variance `between` the sites."""
    weights = 1 / np.add.outer(between, variances)
    total = weights.sum(axis=-1)
    squares = weights @ values**2 - (weights @ values) ** 2 / total
    return squares - np.log(weights).sum(axis=-1) + np.log(total)


def _between_sites(values: np.ndarray, variances: np.ndarray) -> float:
    """The variance of the sites' true values, by restricted maximum likelihood."""
    from scipy.optimize import minimize_scalar  # slow to import

    search = {"bounds": (0, np.ptp(values) ** 2 + 1e-9), "options": {"xatol": 1e-9}}
    return float(minimize_scalar(_deviance, args=(values, variances), **search).x)


def _new_site(values: np.ndarray, variances: np.ndarray, common: float) -> Iterator[float]:
    """The ends of the predictive interval, under a flat prior on the deviation between sites.

    Small sites often estimate that deviation as 0, and an interval that trusts the estimate then
    misses one new site in five. This averages over all that it may be (Higgins et al. 2009).
    """
    tangents = np.tan((np.arange(_GRID) + 0.5) * np.pi / 2 / _GRID)
    between = (values.var() + variances.min()) * tangents**2
    deviance = _deviance(between, values, variances)
    posterior = np.exp((deviance.min() - deviance) / 2) * (1 + tangents**2)
    weights = 1 / np.add.outer(between, variances)
    means = weights @ values / weights.sum(axis=1)
    deviations = np.sqrt(between + 1 / weights.sum(axis=1) + common)

    def excess(end: float, share: float) -> float:
        return np.average(special.ndtr((end - means) / deviations), weights=posterior) - share

    for share in 0.025, 0.975:
        yield root(partial(excess, share=share), -1e4, 1e4)
