"""Whether a tuned model beat the default one, on the same outer folds."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from covey.stats._intervals import Z, effective_count, group_numbers

_NEGLIGIBLE = 0.02


@dataclass(frozen=True)
class Tuning:
    """The mean gain from tuning, its 95% interval, and what follows from them.

    `verdict` is "better", "worse", "equivalent" (within 0.02) or "inconclusive".
    """

    verdict: str
    difference: float
    interval: tuple[float, float]


def effective_rows(metric: str, labels: np.ndarray, groups: np.ndarray | None = None) -> float:
    """The number of independent rows behind a metric. All but accuracy weigh classes alike."""
    weights = np.ones(len(labels)) if metric == "accuracy" else 1 / np.bincount(labels)[labels]
    return effective_count(weights[None], np.ones((1, len(labels)), bool), group_numbers(groups))


def tuning_verdict(
    differences: np.ndarray, *, test_share_ratio: float, n_effective: float
) -> Tuning:
    """Judge per-fold scores of the tuned model minus those of the default.

    Parameters
    ----------
    differences : array of any shape
        Folds where it is NaN are left out.
    test_share_ratio : float
        Test rows divided by training rows: 1/9 for ten folds.
    n_effective : float
        From :func:`effective_rows`.
    """
    differences = np.asarray(differences, float)
    differences = differences[~np.isnan(differences)]
    n_folds = len(differences)
    mean = float(differences.mean()) if n_folds else math.nan
    if n_folds < 2:
        return Tuning("inconclusive", mean, (-1.0, 1.0))
    variance = differences.var(ddof=1) * (1 / n_folds + test_share_ratio)
    # Folds that agree prove no equivalence finer than a few rows' worth.
    resolution = 2 * Z / n_effective
    radius = math.sqrt(special.stdtrit(n_folds - 1, 0.975) ** 2 * variance + resolution**2)
    low, high = max(mean - radius, -1.0), min(mean + radius, 1.0)
    if low > 0:
        verdict = "better"
    elif high < 0:
        verdict = "worse"
    elif max(-low, high) <= _NEGLIGIBLE:
        verdict = "equivalent"
    else:
        verdict = "inconclusive"
    return Tuning(verdict, mean, (low, high))
