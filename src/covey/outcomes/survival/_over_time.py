"""What happens over the whole follow-up: curves by risk group, and performance.

Curves are read at round times, as the times of events are patients' own.
"""

from typing import Any

import numpy as np

from covey._privacy import FEWEST_ROWS
from covey.outcomes.survival import _censoring
from covey.outcomes.survival._censoring import EVENT, AtHorizon
from covey.outcomes.survival._link import OTHER_TIMES, RISK, SCORE
from covey.outcomes.survival._metrics import auc_at, scaled_brier_at, share_of_pairs
from covey.outcomes.survival._predictions import SurvivalPredictions
from covey.outcomes.survival._risks import observed_risk, risk_bins
from covey.outcomes.survival._times import lack_of_support, round_ticks
from covey.stats import LOGIT_SCALE, SKILL_SCALE, UNDEFINED, Z

_STEPS_PER_TICK = 12
_EVENTS_FOR_THIRDS = 20


def follow_up(held: SurvivalPredictions) -> dict[str, Any]:
    quartiles = _censoring.follow_up_quartiles(held.labels)
    everyone = np.ones(len(held.labels))
    return {
        "quartiles": [float(f"{time:.4g}") for time in quartiles],
        "total": held.labels[:, 0].sum(),
        "n_followed": held.state.is_followed.sum(),
        "observed": observed_risk(held, everyone),
    }


def risk_groups(held: SurvivalPredictions) -> dict[str, Any]:
    """The observed incidence in thirds, or halves, of the first repeat's held-out risks."""
    labels, outcome = held.labels, held.outcome
    last = max(np.sort(labels[:, 0])[-2 * FEWEST_ROWS :][0], outcome.horizon)
    ticks = round_ticks(last, outcome.unit)
    times = np.arange(0, last * (1 + 1e-9), ticks[1] / _STEPS_PER_TICK)
    n_groups = 3 if np.count_nonzero(labels[:, 1] == EVENT) >= _EVENTS_FOR_THIRDS else 2
    groups = []
    for rows in risk_bins(held, n_groups):
        own = labels[rows]
        shown = times[_censoring.n_at_risk(own, times) >= FEWEST_ROWS]
        risks, variances = _censoring.incidence(own, shown)
        groups.append(
            {
                "n_rows": len(own),
                "n_events": np.count_nonzero(own[:, 1] == EVENT),
                "predicted": held.risks[0, rows].mean(),
                "observed": observed_risk(held, rows),
                "incidence": risks,
                "band": _band(risks, variances) if held.groups is None else None,
                "at_risk": _censoring.n_at_risk(own, ticks),
            }
        )
    return {"times": times, "ticks": ticks, "groups": groups}


def _band(risks: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """The ends of each point's 95% interval, on the logit scale."""
    reach = Z * np.sqrt(variances) / np.maximum(risks * (1 - risks), 1e-9)
    return LOGIT_SCALE.back(LOGIT_SCALE.forth(risks) + np.outer([-1, 1], reach))


def performance(held: SurvivalPredictions) -> list[dict[str, Any]]:
    """The AUC and the scaled Brier score at each time that the follow-up supports."""
    horizon, width = held.outcome.horizon, held.scores.shape[2]
    columns = {1.0: RISK} | {share: at for at, share in enumerate(OTHER_TIMES, SCORE + 1)}
    lines = []
    for share, at in sorted(columns.items()):
        if lack_of_support(held.labels, share * horizon):
            continue
        state, skill = AtHorizon.of(held.labels, share * horizon), UNDEFINED
        if at < width:
            skill = held.figure(scaled_brier_at(held, state, held.column(at)), SKILL_SCALE)
        auc = share_of_pairs(held, auc_at(held, state), state)
        lines.append({"time": share * horizon, "roc_auc": auc, "scaled_brier": skill})
    return lines
