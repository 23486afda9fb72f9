"""Whether a model beat a rival, such as its own default setting, on the same outer folds."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from covey.stats._intervals import Z, effective_count
from covey.stats._metric import Metric
from covey.stats._predictions import Predictions

NEGLIGIBLE = 0.02


@dataclass(frozen=True)
class Tuning:
    """The mean change from tuning, its 95% interval, and what follows from them.

    `verdict` is "better", "worse", "equivalent" (within 0.02) or "inconclusive".
    """

    verdict: str
    difference: float
    interval: tuple[float, float]


def paired_verdict(
    metric: Metric, predictions: Predictions, rival: Predictions, *, test_share_ratio: float
) -> Tuning:
    """Judge the metric of `predictions` minus that of `rival`, which has the same folds."""
    return tuning_verdict(
        metric.by_fold(predictions) - metric.by_fold(rival),
        test_share_ratio=test_share_ratio,
        n_effective=effective_rows(metric, predictions),
        higher_is_better=metric.higher_is_better,
    )


def effective_rows(metric: Metric, predictions: Predictions) -> float:
    """The number of independent rows behind a metric."""
    everyone = np.ones((1, len(predictions.labels)), bool)
    weights = predictions.weights_by_class if metric.weighs_classes else 1.0 * everyone[0]
    return effective_count(weights[None], everyone, predictions.group_numbers)


def tuning_verdict(
    differences: np.ndarray,
    *,
    test_share_ratio: float,
    n_effective: float,
    higher_is_better: bool = True,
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
    # Nadeau and Bengio's (2003) correction for folds that share training rows.
    variance = differences.var(ddof=1) * (1 / n_folds + test_share_ratio)
    # Folds that agree prove no equivalence finer than a few rows' worth.
    resolution = 2 * Z / n_effective
    radius = math.sqrt(special.stdtrit(n_folds - 1, 0.975) ** 2 * variance + resolution**2)
    limit = 1.0 if np.abs(differences).max() <= 1 else math.inf  # a loss may have no bound
    return judged(mean, radius, limit=limit, higher_is_better=higher_is_better)


def judged(mean: float, radius: float, *, limit: float, higher_is_better: bool = True) -> Tuning:
    """The verdict on a difference whose interval reaches `radius` each way, within ±`limit`."""
    low, high = max(mean - radius, -limit), min(mean + radius, limit)
    if low > 0 or high < 0:
        verdict = "better" if (mean > 0) == higher_is_better else "worse"
    elif max(-low, high) <= NEGLIGIBLE:
        verdict = "equivalent"
    else:
        verdict = "inconclusive"
    return Tuning(verdict, mean, (low, high))
