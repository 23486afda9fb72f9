"""The figures of a baseline, of sites and of subgroups, each from held-out predictions."""

from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any, Self

from covey.evaluation._divisions import Division
from covey.results import Baseline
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


def set_against(
    model: Predictions, rival: Predictions, columns: list[str], test_share_ratio: float
) -> Baseline:
    """The discrimination of a `rival` that reads these `columns`, and the model's minus that."""
    assessment = model.outcome.assessment
    own = assessment.discrimination.figure(rival)
    added = assessment.difference(assessment.discrimination, model, rival, test_share_ratio)
    return Baseline(
        columns=columns,
        estimate=own.estimate,
        auc_interval=own.interval,
        difference=added.difference,
        interval=added.interval,
        verdict=added.verdict,
    )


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
