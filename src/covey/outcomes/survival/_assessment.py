"""How predictions of a time to an event are judged."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from covey.evaluation import Assessment
from covey.outcomes.survival import _metrics, _over_time, _risks
from covey.outcomes.survival._censoring import AtHorizon, Estimate
from covey.outcomes.survival._link import RISK, SCORE
from covey.outcomes.survival._predictions import SurvivalPredictions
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
    def figure(held: Any) -> Figure:
        return _risks.decision_figures(held, held.predicted > 0)[name]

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

    def predictions(self, predictions: Predictions, estimator: Any) -> SurvivalPredictions:
        return SurvivalPredictions.of(predictions)

    def figures(self, predictions: Any) -> dict[str, Figure]:
        names = _metrics.METRICS if predictions.has_risks else self.headlines
        figures = {name: self.metrics[name].figure(predictions) for name in names}
        if predictions.predicted is not None:
            figures |= _risks.decision_figures(predictions, predictions.predicted > 0)
        return figures

    def calibration(self, predictions: Any) -> dict[str, Figure] | None:
        return _risks.calibration(predictions) if predictions.has_risks else None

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

    def difference(self, metric: Metric, model: Any, rival: Any, test_share_ratio: float) -> Tuning:
        """Models that rank the rows at hand alike may still differ by an event's worth."""
        own, other = map(_metrics.METRICS[metric.name].estimate, (model, rival))
        gap = model.figure(Estimate(own.value - other.value, own.influence - other.influence))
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
        outcome, held = self.outcome, evaluation.held_out
        models = {"Model": held, "Baseline": evaluation.held_out_baseline}
        summary: dict[str, Any] = {
            "horizon": outcome.horizon,
            "is_horizon_chosen": outcome.is_horizon_chosen,
            "time": list(outcome.columns),
            "unit": outcome.unit,
            "event": list(outcome.coding.event),
            "competing": list(outcome.coding.competing),
            "follow_up": _over_time.follow_up(held),
            "risk_groups": _over_time.risk_groups(held),
            "roc_curves": {name: _risks.roc_curve(own) for name, own in models.items() if own},
            "over_time": _over_time.performance(held),
            "proportional_hazards": proportional_hazards(held, evaluation.feature_table),
        }
        return summary | (self._of_risks(evaluation) if held.has_risks else {})

    def _of_risks(self, evaluation: Any) -> dict[str, Any]:
        held, baseline = evaluation.held_out, evaluation.held_out_baseline
        return {
            "mean_risk": {
                "observed": float(held.state.observed().value),
                "predicted": float(_risks.mean_risk(held).value.mean()),
            },
            "calibration_curve": _risks.calibration_curve(held),
            "cut_offs": _risks.cut_offs(held),
            "net_benefit": _risks.net_benefit(held, baseline),
        }
