"""What the risks of a positive class would be worth at each cut-off."""

from dataclasses import replace
from typing import Any

import numpy as np

from covey.stats import (
    DECISION_THRESHOLDS,
    NPV,
    PRECISION,
    RECALL,
    SPECIFICITY,
    ClassPredictions,
    Figure,
    benefit_lines,
    cut_off_lines,
    decide_at,
)

# What a cut-off decides.
_AT_A_CUT_OFF = RECALL, SPECIFICITY, PRECISION, NPV


def threshold_of(risks: ClassPredictions) -> float | None:
    """An estimator may keep its rule to itself, but plainly have used the usual one."""
    is_called = (risks.predicted == risks.positive)[risks.tested]
    margins = (risks.positive_scores()[1] - 0.5) * np.where(is_called, 1, -1)
    return 0.5 if (margins >= 0).all() else None


def at_cut_off(predictions: ClassPredictions, threshold: float) -> ClassPredictions:
    """The same risks of two classes, with each row called positive from `threshold` up."""
    assert predictions.positive is not None
    predicted = decide_at(predictions.scores, predictions.positive, threshold)
    return replace(predictions, predicted=predicted)


def cut_offs(predictions: ClassPredictions) -> list[dict[str, Any]]:
    def figures_at(threshold: float) -> dict[str, Figure]:
        decided = at_cut_off(predictions, threshold)
        return {metric.name: metric.figure(decided) for metric in _AT_A_CUT_OFF}

    return cut_off_lines(predictions.positive_scores()[1], figures_at)


def net_benefit(
    predictions: ClassPredictions, thresholds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """That of treating from each threshold up, and that of treating all (Vickers and Elkin 2006).

    It is the share of true positives, less that of false ones times the threshold's odds.
    """
    is_positive, risks = predictions.positive_scores()
    hits, alarms = (
        (np.count_nonzero(rows) - np.searchsorted(np.sort(risks[rows]), thresholds)) / len(risks)
        for rows in (is_positive, ~is_positive)
    )
    odds, share = thresholds / (1 - thresholds), is_positive.mean()
    return hits - alarms * odds, share - (1 - share) * odds


def net_benefit_lines(model: ClassPredictions, baseline: Any) -> list[dict[str, float]]:
    own, of_all = net_benefit(model, DECISION_THRESHOLDS)
    benefits = {"model": own, "treat_all": of_all}
    if baseline is not None and baseline.has_probabilities:
        benefits["baseline"] = net_benefit(baseline, DECISION_THRESHOLDS)[0]
    return benefit_lines(benefits)
