"""A figure with its interval, Wilson's interval, and how many independent rows stand behind it."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from covey._errors import CoveyError

Z = 1.96

Interval = tuple[float, float]


@dataclass(frozen=True)
class Figure:
    """An estimate and its 95% interval. All three numbers are NaN where it is undefined."""

    estimate: float
    interval: Interval


UNDEFINED = Figure(math.nan, (math.nan, math.nan))


def wilson_interval(
    successes: float, trials: float, *, confidence: float = 0.95
) -> tuple[float, float]:
    """Wilson's score interval for the share of successes in independent trials.

    Cross-validated predictions are not independent, and this interval is too narrow for them.
    :func:`covey.evaluate` gives one that allows for it.

    Parameters
    ----------
    successes, trials : float
        Counts, which need not be whole. With no trials the interval is (0, 1).
    confidence : float, default=0.95

    Returns
    -------
    low, high : float

    Examples
    --------
    >>> low, high = wilson_interval(81, 263)
    >>> print(f"{low:.4f} to {high:.4f}")
    0.2553 to 0.3662
    """
    if not 0 <= successes <= trials < math.inf:
        raise CoveyError(f"successes must lie between 0 and trials={trials}, not {successes}.")
    if not 0 < confidence < 1:
        raise CoveyError(f"confidence must lie between 0 and 1, as 0.95 does, not {confidence}.")
    if trials == 0:
        return 0.0, 1.0
    return share_interval(successes / trials, trials, float(special.ndtri((1 + confidence) / 2)))


def share_interval(share: float, trials: float, z: float = Z) -> tuple[float, float]:
    """Wilson's (1927) interval: the shares t with (share − t)² ≤ z²·t(1 − t)/trials."""
    pull = z * z / trials
    centre = (share + pull / 2) / (1 + pull)
    radius = math.sqrt(max(pull * share * (1 - share), 0) + pull * pull / 4) / (1 + pull)
    return (
        float(centre - radius) if share > 0 else 0.0,
        float(centre + radius) if share < 1 else 1.0,
    )


def score_interval(share: float, trials_below: float, trials_above: float) -> Interval:
    """Wilson's interval, with its own number of trials for each end.

    After three successes or failures or fewer, Wilson's stops too far short of 0 or 1. That end
    then follows the Poisson distribution (Brown, Cai and DasGupta 2001).
    """

    def reach(rare: float, trials: float) -> float:
        count, end = rare * trials, share_interval(rare, trials)[0]
        return min(end, special.gammaincinv(count, 0.05) / trials) if 0 < count < 3.001 else end

    return float(reach(share, trials_below)), float(1 - reach(1 - share, trials_above))


def widened(share: float, ends: tuple[float, float], variance: float) -> tuple[float, float]:
    """Add an independent variance to each side of an interval, in squares."""
    below, above = (math.sqrt((end - share) ** 2 + Z * Z * variance) for end in ends)
    return max(share - below, 0.0), min(share + above, 1.0)


def group_numbers(groups: np.ndarray | None) -> np.ndarray | None:
    """Number the groups from 0, whatever their names are."""
    if groups is None:
        return None
    groups = np.asarray(groups)
    if groups.dtype != object:
        return np.unique(groups, return_inverse=True)[1]
    seen: dict[object, int] = {}
    return np.array([seen.setdefault(name, len(seen)) for name in groups])


def effective_count(weights: np.ndarray, tested: np.ndarray, groups: np.ndarray | None) -> float:
    """The number of independent rows whose plain mean is as precise as a weighted mean.

    This is Kish's effective number in the worst case: the rows of a group are right or wrong
    together, and testing a row again tells nothing new. With equal weights it is the number of
    rows or of equal groups; with classes weighted equally, K²/Σ(1/nₖ).

    Parameters
    ----------
    weights, tested : arrays of shape (n_repeats, n_rows)
    groups : array of shape (n_rows,) from :func:`group_numbers`, or None
    """
    times = tested.sum(axis=0)
    overlap = (times @ times) / times.sum()
    if groups is not None:
        weights = np.array([np.bincount(groups, repeat) for repeat in weights])
    return float(weights.sum() ** 2 / (overlap * np.square(weights, dtype=float).sum()))
