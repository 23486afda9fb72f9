"""How predictions of a time to an event are judged."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from covey.evaluation import Assessment
from covey.outcomes.survival import _metrics, _over_time, _risks
from covey.outcomes.survival._censoring import AtHorizon, Estimate
from covey.outcomes.survival._held_out import held_out
from covey.outcomes.survival._link import RISK, SCORE
from covey.outcomes.survival._proportional_hazards import proportional_hazards
from covey.stats import (
    LOGIT_SCALE,
    Figure,
    Metric,
    Pooled,
    Predictions,
    Tuning,
    judged,
    pooled_figures,
)


def _at_the_cut_off(name: str, words: str) -> Metric:
    def figure(predictions: Predictions) -> Figure:
        is_called = np.asarray(predictions.predicted == 1)
        return _risks.decision_figures(held_out(predictions), is_called)[name]

    return Metric(
        name,
        words,
        value=lambda own: figure(own).estimate,
        interval=lambda own, _: figure(own).interval,
        chance=lambda own: math.nan,
    )


_DECIDED = {"recall": "sensitivity", "specificity": "specificity", "precision": "PPV", "npv": "NPV"}


class SurvivalAssessment(Assessment):
    metrics: ClassVar = _metrics.METRICS | {
        name: _at_the_cut_off(name, words) for name, words in _DECIDED.items()
    }
    headlines: ClassVar = ("concordance", "uno_concordance", "roc_auc")
    discrimination: ClassVar = _metrics.CONCORDANCE

    def figures(self, predictions: Predictions) -> dict[str, Figure]:
        held = held_out(predictions)
        names = _metrics.METRICS if held.has_risks else self.headlines
        figures = {name: self.metrics[name].figure(predictions) for name in names}
        if predictions.predicted is not None:
            figures |= _risks.decision_figures(held, predictions.predicted > 0)
        return figures

    def calibration(self, predictions: Predictions) -> dict[str, Figure] | None:
        held = held_out(predictions)
        return _risks.calibration(held) if held.has_risks else None

    def errors(self, scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
        state = AtHorizon.of(labels, self.outcome.horizon)
        return state.weights * (state.is_case - scores[..., RISK]) ** 2

    def columns(self, predictions: Predictions) -> dict[str, np.ndarray]:
        repeats, rows = np.nonzero(predictions.tested)
        times, status = predictions.labels[rows].T
        columns = {
            "time": times,
            "status": np.array(["censored", "event", "competing"])[status.astype(int)],
        }
        scores = predictions.scores[repeats, rows]
        return columns | dict(zip(["risk", "score"], scores.T[: SCORE + 1], strict=False))

    def difference(
        self, metric: Metric, model: Predictions, rival: Predictions, test_share_ratio: float
    ) -> Tuning:
        """Models that rank the rows at hand alike may still differ by an event's worth."""
        held, own = held_out(model), self.metrics[metric.name]
        assert isinstance(own, _metrics.CensoredMetric)
        first, second = own.estimate(held), own.estimate(held_out(rival))
        gap = held.figure(Estimate(first.value - second.value, first.influence - second.influence))
        n_events = max(self.outcome.describe(model.labels)["n_events"], 1)
        reach = math.hypot(gap.interval[1] - gap.estimate, 0.5 / n_events)
        reach = math.inf if math.isnan(reach) else reach
        return judged(gap.estimate, reach, limit=1.0, higher_is_better=metric.higher_is_better)

    def pooled(self, sites: Sequence[Predictions], *, share_training_rows: bool) -> Pooled | None:
        """One model predicted each site, so only their mean needs an allowance for the folds."""
        figures = [self.discrimination.figure(replace(own, cross_validated=False)) for own in sites]
        # A site whose few pairs are all in order has no logit, and would outweigh the rest.
        figures = [own for own in figures if 0 < own.estimate < 1]
        return pooled_figures(figures, float(share_training_rows), LOGIT_SCALE)

    def summary(self, evaluation: Any) -> dict[str, Any]:
        outcome, held = self.outcome, held_out(evaluation.held_out)
        models = {"Model": evaluation.held_out, "Baseline": evaluation.held_out_baseline}
        summary: dict[str, Any] = {
            "horizon": outcome.horizon,
            "is_horizon_chosen": outcome.is_horizon_chosen,
            "time": list(outcome.columns),
            "unit": outcome.unit,
            "event": list(outcome.coding.event),
            "competing": list(outcome.coding.competing),
            "follow_up": _over_time.follow_up(held),
            "risk_groups": _over_time.risk_groups(held),
            "roc_curves": {
                name: _risks.roc_curve(held_out(own)) for name, own in models.items() if own
            },
            "over_time": _over_time.performance(held),
            "proportional_hazards": proportional_hazards(held, evaluation.feature_table),
        }
        return summary | (self._of_risks(evaluation) if held.has_risks else {})

    def _of_risks(self, evaluation: Any) -> dict[str, Any]:
        held, baseline = held_out(evaluation.held_out), evaluation.held_out_baseline
        return {
            "mean_risk": {
                "observed": float(held.state.observed().value),
                "predicted": float(_risks.mean_risk(held).value.mean()),
            },
            "calibration_curve": _risks.calibration_curve(held),
            "cut_offs": _risks.cut_offs(held),
            "net_benefit": _risks.net_benefit(held, baseline and held_out(baseline)),
        }
