"""What happens over the whole follow-up: curves by risk group, performance, and hazard ratios.

Curves are read at round times, as the times of events are patients' own.
"""

from typing import Any

import numpy as np

from covey._privacy import FEWEST_ROWS
from covey.outcomes.survival import _censoring
from covey.outcomes.survival._censoring import EVENT, AtHorizon, Estimate
from covey.outcomes.survival._cox import RiskSets
from covey.outcomes.survival._held_out import HeldOut
from covey.outcomes.survival._link import OTHER_TIMES, RISK, SCORE
from covey.outcomes.survival._metrics import as_share, auc_at, scaled_brier_at
from covey.outcomes.survival._risks import observed_risk, risk_bins
from covey.outcomes.survival._times import lack_of_support, round_ticks
from covey.stats import LOGIT_SCALE, SKILL_SCALE, UNDEFINED, Figure

_STEPS_PER_TICK = 12
_EVENTS_FOR_THIRDS, _EVENTS_FOR_A_TREND = 20, 10


def follow_up(held: HeldOut) -> dict[str, Any]:
    quartiles = _censoring.follow_up_quartiles(held.labels)
    everyone = np.ones(len(held.labels))
    return {
        "quartiles": [float(f"{time:.3g}") for time in quartiles],
        "total": held.labels[:, 0].sum(),
        "n_followed": held.state.is_followed.sum(),
        "observed": observed_risk(held, everyone),
    }


def risk_groups(held: HeldOut) -> dict[str, Any]:
    """The observed incidence in thirds, or halves, of the first repeat's held-out risks."""
    labels, outcome = held.labels, held.predictions.outcome
    last = max(np.sort(labels[:, 0])[-2 * FEWEST_ROWS :][0], outcome.horizon)
    ticks = round_ticks(last, outcome.unit)
    times = np.arange(0, last * (1 + 1e-9), ticks[1] / _STEPS_PER_TICK)
    n_groups = 3 if np.count_nonzero(labels[:, 1] == EVENT) >= _EVENTS_FOR_THIRDS else 2
    groups = []
    for rows in risk_bins(held, n_groups):
        own = labels[rows]
        shown = times[_censoring.n_at_risk(own, times) >= FEWEST_ROWS]
        groups.append(
            {
                "n_rows": len(own),
                "n_events": np.count_nonzero(own[:, 1] == EVENT),
                "predicted": held.risks[0, rows].mean(),
                "observed": observed_risk(held, rows),
                "incidence": _censoring.incidence(own, shown),
                "at_risk": _censoring.n_at_risk(own, ticks),
            }
        )
    return {"times": times, "ticks": ticks, "groups": groups}


def performance(held: HeldOut) -> list[dict[str, Any]]:
    """The AUC and the scaled Brier score at each time that the follow-up supports."""
    horizon, width = held.predictions.outcome.horizon, held.predictions.scores.shape[2]
    columns = {1.0: RISK} | {share: at for at, share in enumerate(OTHER_TIMES, SCORE + 1)}
    lines = []
    for share, at in sorted(columns.items()):
        if lack_of_support(held.labels, share * horizon):
            continue
        state, skill = AtHorizon.of(held.labels, share * horizon), UNDEFINED
        if at < width:
            skill = held.figure(scaled_brier_at(held, state, held.column(at)), SKILL_SCALE)
        auc = as_share(held.figure(auc_at(held, state), LOGIT_SCALE), state.is_case.sum())
        lines.append({"time": share * horizon, "roc_auc": auc, "scaled_brier": skill})
    return lines


def proportional_hazards(held: HeldOut) -> dict[str, Any] | None:
    """Whether the score's hazard ratio, per standard deviation, stays the same over time."""
    tested = held.predictions.tested
    scores = (held.hazards * tested).sum(axis=0) / np.maximum(tested.sum(axis=0), 1)
    times, is_event = held.labels[:, 0], held.labels[:, 1] == EVENT
    if is_event.sum() < _EVENTS_FOR_A_TREND or not tested.any(axis=0).all() or scores.std() < 1e-9:
        return None
    x, sets = ((scores - scores.mean()) / scores.std())[:, None], RiskSets.of(times, is_event)
    middle = float(f"{np.median(times[is_event]):.2g}")
    return {
        "p_value": sets.drift_tests(x, x @ sets.fit(x))[0],
        "middle": middle,
        "early": _hazard_ratio(held, x, is_event & (times <= middle)),
        "late": _hazard_ratio(held, x, is_event & (times > middle)),
    }


def _hazard_ratio(held: HeldOut, x: np.ndarray, is_event: np.ndarray) -> Figure:
    sets = RiskSets.of(held.labels[:, 0], is_event)
    fitted = sets.fit(x)
    information = sets.derivatives(x, x @ fitted).hessian.item()
    if information < 1e-3:
        return UNDEFINED
    logs = held.fixed_figure(Estimate(fitted, -sets.row_gradients(x, x @ fitted).T / information))
    estimate, low, high = np.exp(np.minimum([logs.estimate, *logs.interval], 50)).tolist()
    return Figure(estimate, (low, high))
