"""The figures that answer a study's further questions, each from held-out predictions."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from covey.evaluation._questions import Division
from covey.stats import (
    AUC,
    DECISION_THRESHOLDS,
    NPV,
    PRECISION,
    RECALL,
    SPECIFICITY,
    ClassPredictions,
    Figure,
    added_value,
    at_cut_off,
    calibration_figures,
    net_benefit,
    summarise,
)

# What a cut-off decides.
AT_A_CUT_OFF = RECALL, SPECIFICITY, PRECISION, NPV
_ROUND_RISKS = np.array([1, 2, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90]) / 100


@dataclass(frozen=True)
class Part:
    """The figures of one site or subgroup. Those that need two classes may be NaN."""

    n_rows: int
    classes: dict[str, int]
    metrics: dict[str, Figure]
    calibration: dict[str, Figure] | None

    @classmethod
    def of(cls, predictions: ClassPredictions, classes: np.ndarray) -> Self:
        sizes = dict(zip(map(str, classes), predictions.class_sizes.tolist(), strict=True))
        figures = summarise(predictions), calibration_figures(predictions)
        return cls(sum(sizes.values()), sizes, *figures)


@dataclass(frozen=True)
class Baseline:
    """The baseline's AUC as `estimate`, and the model's minus that, with its interval and verdict.

    `verdict` is "better", "worse", "equivalent" (within 0.02) or "inconclusive".
    """

    columns: list[str]
    estimate: float
    auc_interval: tuple[float, float]
    difference: float
    interval: tuple[float, float]
    verdict: str

    @classmethod
    def of(
        cls, columns: list[str], model: ClassPredictions, own: ClassPredictions, ratio: float
    ) -> Self:
        auc, added = AUC.figure(own), added_value(model, own, ratio)
        paired = added.difference, added.interval, added.verdict
        return cls(columns, auc.estimate, auc.interval, *paired)


@dataclass(frozen=True, eq=False)
class Answers:
    """The further held-out predictions of a study, and the columns that they are about."""

    baseline: ClassPredictions | None = None
    baseline_columns: list[str] = field(default_factory=list)
    site: str | None = None
    sites: dict[str, ClassPredictions] | None = None
    by: Division | None = None


def divided(predictions: ClassPredictions, division: Division) -> dict[str, ClassPredictions]:
    return {name: predictions.subset(rows) for name, rows in division}


def net_benefit_lines(
    model: ClassPredictions, baseline: ClassPredictions | None
) -> list[dict[str, float]]:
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
