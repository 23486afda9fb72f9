"""What the risks of a positive class would be worth at each cut-off."""

from typing import Any

import numpy as np

from covey.stats import (
    DECISION_THRESHOLDS,
    NPV,
    PRECISION,
    RECALL,
    SPECIFICITY,
    ClassPredictions,
    at_cut_off,
    net_benefit,
)

# What a cut-off decides.
AT_A_CUT_OFF = RECALL, SPECIFICITY, PRECISION, NPV
_ROUND_RISKS = np.array([1, 2, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90]) / 100


def threshold_of(risks: ClassPredictions) -> float | None:
    """An estimator may keep its rule to itself, but plainly have used the usual one."""
    is_called = (risks.predicted == risks.positive)[risks.tested]
    margins = (risks.positive_scores()[1] - 0.5) * np.where(is_called, 1, -1)
    return 0.5 if (margins >= 0).all() else None


def net_benefit_lines(model: ClassPredictions, baseline: Any) -> list[dict[str, float]]:
    columns = {"threshold": DECISION_THRESHOLDS}
    columns["model"], columns["treat_all"] = net_benefit(model, DECISION_THRESHOLDS)
    if baseline is not None and baseline.has_probabilities:
        columns["baseline"] = net_benefit(baseline, DECISION_THRESHOLDS)[0]
    lines = np.column_stack(list(columns.values())).tolist()
    return [dict(zip(columns, line, strict=True)) for line in lines]


def cut_off_lines(predictions: ClassPredictions) -> list[dict[str, Any]]:
    """The figures at those round cut-offs that leave some rows on either side."""
    risks = predictions.positive_scores()[1]
    shares = (risks >= _ROUND_RISKS[:, None]).mean(axis=1)
    lines = []
    for threshold, share in zip(_ROUND_RISKS.tolist(), shares.tolist(), strict=True):
        if 0.01 <= share <= 0.95:
            decided = at_cut_off(predictions, threshold)
            metrics = {metric.name: metric.figure(decided) for metric in AT_A_CUT_OFF}
            lines.append({"threshold": threshold, "share_positive": share, "metrics": metrics})
    return lines
