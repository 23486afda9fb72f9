"""Score intervals for shares and for AUC, and how many independent rows stand behind them."""

import math

import numpy as np
from scipy import special

from covey._errors import CoveyError

Z = 1.96
_HUNDREDTHS = np.arange(101) / 100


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
    """
    if not 0 <= successes <= trials < math.inf:
        raise CoveyError(f"successes must lie between 0 and trials={trials}, not {successes}.")
    if not 0 < confidence < 1:
        raise CoveyError(f"confidence must lie between 0 and 1, as 0.95 does, not {confidence}.")
    if trials == 0:
        return 0.0, 1.0
    return share_interval(successes / trials, trials, float(special.ndtri((1 + confidence) / 2)))


def share_interval(share: float, trials: float, z: float = Z) -> tuple[float, float]:
    """Wilson's interval around an observed share."""
    pull = z * z / trials
    centre = (share + pull / 2) / (1 + pull)
    radius = math.sqrt(max(pull * share * (1 - share), 0) + pull * pull / 4) / (1 + pull)
    return (
        float(centre - radius) if share > 0 else 0.0,
        float(centre + radius) if share < 1 else 1.0,
    )


def variance_between_folds(hits: np.ndarray, folds: np.ndarray, groups: np.ndarray) -> float:
    """How much the folds' true shares of hits vary. Each argument has a value for each trial.

    That is the covariance of two trials that share a fold, and so a model, but not a group.
    """
    in_fold = np.unique(folds * (groups.max() + 1) + groups, return_inverse=True)[1]

    def over_pairs(values: np.ndarray) -> float:
        return float(
            np.sum(np.bincount(folds, values) ** 2) - np.sum(np.bincount(in_fold, values) ** 2)
        )

    return max(over_pairs(hits - hits.mean()), 0.0) / max(over_pairs(np.ones(len(hits))), 1.0)


def widened(share: float, ends: tuple[float, float], variance: float) -> tuple[float, float]:
    """Add an independent variance to each side of an interval, in squares."""
    below, above = (math.sqrt((end - share) ** 2 + Z * Z * variance) for end in ends)
    return max(share - below, 0.0), min(share + above, 1.0)


def auc_interval(
    area: float, sizes: list[tuple[float, float]], inflation: float
) -> tuple[float, float]:
    """The AUCs within 1.96 of their own deviations of `area`, rounded outward to 0.01.

    `sizes` has the numbers of positive and negative rows of each AUC that `area` averages.
    """
    t = _HUNDREDTHS
    shape = (1 - t) / (2 - t) + t / (1 + t)
    # Newcombe's (2006) form of the Hanley-McNeil variance.
    variance = t * (1 - t) * sum((1 + max((a + b) / 2 - 1, 0) * shape) / (a * b) for a, b in sizes)
    if len(sizes) > 1:
        # A misordered pair of rows lowers the AUC of two classes, so they are not independent.
        variance = variance * 2 / len(sizes) ** 2
    excluded = t[(area - t) ** 2 >= inflation * Z * Z * variance]
    return (
        float(excluded[excluded < area - 1e-9].max(initial=0)),
        float(excluded[excluded > area + 1e-9].min(initial=1)),
    )


def round_outward(low: float, high: float) -> tuple[float, float]:
    # The margin keeps an end that is a hundredth but for floating-point error.
    return math.floor(low * 100 + 1e-9) / 100, math.ceil(high * 100 - 1e-9) / 100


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
