"""The figures of a baseline, of sites and of subgroups, each from held-out predictions."""

from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any, Self

from covey.evaluation._divisions import Division
from covey.stats import Predictions


class Part(SimpleNamespace):
    """A site's or subgroup's ``n_rows``, ``metrics`` and ``calibration``, and sizes of its own.

    For classes those are ``classes``. A figure that needs more variety than it has is NaN.
    """

    @classmethod
    def of(cls, predictions: Predictions) -> Self:
        outcome, labels = predictions.outcome, predictions.labels[predictions.tested.any(axis=0)]
        return cls(
            n_rows=len(labels),
            **outcome.describe(labels),
            metrics=outcome.assessment.figures(predictions),
            calibration=outcome.assessment.calibration(predictions),
        )


@dataclass(frozen=True)
class Baseline:
    """A rival's discrimination, such as its AUC, as `estimate`; and the model's minus that.

    `verdict` is "better", "worse", "equivalent" (within 0.02) or "inconclusive".
    """

    columns: list[str]
    estimate: float
    auc_interval: tuple[float, float]
    difference: float
    interval: tuple[float, float]
    verdict: str

    @classmethod
    def of(cls, columns: list[str], model: Predictions, rival: Predictions, ratio: float) -> Self:
        assessment = model.outcome.assessment
        metric = assessment.discrimination
        own, added = metric.figure(rival), assessment.difference(metric, model, rival, ratio)
        paired = added.difference, added.interval, added.verdict
        return cls(columns, own.estimate, own.interval, *paired)


@dataclass(frozen=True, eq=False)
class FurtherPredictions:
    """The further held-out predictions of a study, and the columns that they are about."""

    baseline: Predictions | None = None
    baseline_columns: list[str] = field(default_factory=list)
    site: str | None = None
    sites: dict[str, Any] | None = None
    by: Division | None = None


def divided(predictions: Predictions, division: Division) -> dict[str, Predictions]:
    return {name: predictions.subset(rows) for name, rows in division}
