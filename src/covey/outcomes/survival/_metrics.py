"""The metrics of a time to an event. Each allows for censoring."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from covey.outcomes.survival import _pairs
from covey.outcomes.survival._censoring import AtHorizon, Estimate
from covey.outcomes.survival._predictions import SurvivalPredictions
from covey.stats import (
    LOG_SCALE,
    LOGIT_SCALE,
    RANGE,
    SKILL_SCALE,
    Figure,
    Metric,
    Scale,
    wilson_interval,
)


@dataclass(frozen=True, kw_only=True)
class CensoredMetric(Metric):
    """Its value and its interval both follow from one `estimate`."""

    estimate: Callable[[SurvivalPredictions], Estimate]
    scale: Scale

    def figure(self, held: Any) -> Figure:
        if self.scale is LOGIT_SCALE:
            return share_of_pairs(held, self.estimate(held), held.state)
        return held.figure(self.estimate(held), self.scale)


def share_of_pairs(held: SurvivalPredictions, estimate: Estimate, state: AtHorizon) -> Figure:
    """Pairs that are all in order prove no more than the rarer kind of row among them can."""
    kinds = state.is_case, ~state.is_case & ~state.is_lost
    n_rows = min(int(np.sum(own & held.is_ranked)) for own in kinds)
    return as_share(held.figure(estimate, LOGIT_SCALE), n_rows)


def as_share(figure: Figure, n_rows: float) -> Figure:
    """A share of 0 or 1 does not vary in the rows at hand, so its interval is Wilson's."""
    if figure.estimate < 1e-9 or figure.estimate > 1 - 1e-9:
        share = round(figure.estimate)
        return Figure(float(share), wilson_interval(share * n_rows, n_rows))
    return figure


def auc_at(held: SurvivalPredictions, state: AtHorizon) -> Estimate:
    return _where_reached(held.ranked(partial(_pairs.auc, state, held.hazards)), state)


def scaled_brier_at(held: SurvivalPredictions, state: AtHorizon, risks: np.ndarray) -> Estimate:
    """One minus the Brier score over that of giving every row the observed risk."""
    tested = held.tested
    errors, plain = (tested * (state.is_case - own) ** 2 for own in (risks, state.observed().value))
    ratio, influence = _where_reached(state.ratio(errors, plain), state)
    return Estimate(1 - ratio, -influence)


def _brier(held: SurvivalPredictions) -> Estimate:
    state, tested = held.state, held.tested
    return _where_reached(state.ratio(tested * (state.is_case - held.risks) ** 2, tested), state)


def _where_reached(estimate: Estimate, state: AtHorizon) -> Estimate:
    """A subgroup's follow-up may end before the horizon."""
    return estimate if state.is_reached else estimate._replace(value=estimate.value * np.nan)


def _chance_brier(held: SurvivalPredictions) -> float:
    risk = held.state.observed().value
    return float(risk * (1 - risk))


def _metric(
    name: str,
    words: str,
    estimate: Callable[[SurvivalPredictions], Estimate],
    scale: Scale,
    **rest: Any,
) -> CensoredMetric:
    rest.setdefault("chance", lambda own: 0.5)
    metric: CensoredMetric = CensoredMetric(
        name,
        words,
        value=lambda own: metric.figure(own).estimate,
        interval=lambda own, _: metric.figure(own).interval,
        estimate=estimate,
        scale=scale,
        **rest,
    )
    return metric


CONCORDANCE = _metric(
    "concordance",
    "Harrell C-index",
    lambda held: held.concordance,
    LOGIT_SCALE,
    meaning="This is how often, of two rows, the one that had the event sooner was given the "
    "higher risk. " + RANGE,
)
UNO_CONCORDANCE = _metric(
    "uno_concordance",
    "Uno C-index",
    lambda held: held.ranked(partial(_pairs.uno, held.state, held.labels, held.hazards)),
    LOGIT_SCALE,
    meaning="This is how often, of two rows, the one that had the event sooner, and by the "
    "horizon, was given the higher risk. " + RANGE,
)
AUC = _metric(
    "roc_auc",
    "AUC",
    lambda held: auc_at(held, held.state),
    LOGIT_SCALE,
    meaning="This is how often a row with the event by the horizon was given a higher risk than "
    "one without. " + RANGE,
)
BRIER = _metric(
    "brier", "Brier score", _brier, LOG_SCALE, chance=_chance_brier, higher_is_better=False
)
SCALED_BRIER = _metric(
    "scaled_brier",
    "scaled Brier score",
    lambda held: scaled_brier_at(held, held.state, held.risks),
    SKILL_SCALE,
    chance=lambda own: 0.0,
)
METRICS = {own.name: own for own in (CONCORDANCE, UNO_CONCORDANCE, AUC, BRIER, SCALED_BRIER)}
