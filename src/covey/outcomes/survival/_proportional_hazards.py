"""Whether hazard ratios stay the same over time: that of the model's score, and each column's."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from covey._privacy import FEWEST_ROWS
from covey.outcomes.survival._censoring import EVENT, Estimate
from covey.outcomes.survival._cox import RiskSets
from covey.outcomes.survival._predictions import SurvivalPredictions
from covey.stats import UNDEFINED, Figure, mean_over_tests

_FEWEST_EVENTS, _EVENTS_PER_TERM = 10, 5


def proportional_hazards(
    held: SurvivalPredictions, features: pd.DataFrame | None
) -> dict[str, Any] | None:
    tested = held.tested
    scores = mean_over_tests(held.hazards, tested)
    times, is_event = held.labels[:, 0], held.labels[:, 1] == EVENT
    if is_event.sum() < _FEWEST_EVENTS or not tested.any(axis=0).all() or scores.std() < 1e-9:
        return None
    x, sets = ((scores - scores.mean()) / scores.std())[:, None], RiskSets.of(times, is_event)
    middle = float(f"{np.median(times[is_event]):.2g}")
    return {
        "p_value": _p_value(*sets.drift(x, x @ sets.fit(x))),
        "middle": middle,
        "early": _hazard_ratio(held, x, is_event & (times <= middle)),
        "late": _hazard_ratio(held, x, is_event & (times > middle)),
        "columns": {} if features is None else of_columns(sets, features),
    }


def of_columns(sets: RiskSets, features: pd.DataFrame) -> dict[str, float]:
    """Each one's p-value in a Cox model of all, if the events are enough for that.

    A column whose effect reverses may have none on average, and so be no part of the score.
    """
    terms = {str(name): own for name, column in features.items() if (own := _terms(column)).size}
    owners = np.repeat(np.arange(len(terms)), [own.shape[1] for own in terms.values()])
    if not 0 < len(owners) <= len(sets.rows) / _EVENTS_PER_TERM:
        return {}
    x = np.hstack(list(terms.values()))
    drifts, covariance = sets.drift(x, x @ sets.fit(x))
    return {
        name: _p_value(drifts[owners == at], covariance[np.ix_(owners == at, owners == at)])
        for at, name in enumerate(terms)
    }


def _terms(column: pd.Series) -> np.ndarray:
    """A number as a z-score, or the indicators of a category's common values but one."""
    if column.dtype.kind in "fiub":
        cells = column.astype(float)
        scores = ((cells - cells.mean()) / cells.std()).fillna(0).to_numpy()
        return scores[:, None][:, : int(scores.any())]
    codes = pd.factorize(column, use_na_sentinel=False)[0]
    counts = np.bincount(codes)
    others = np.argsort(-counts, kind="stable")[1:]
    return 1.0 * (codes[:, None] == others[counts[others] >= FEWEST_ROWS][:60])


def _p_value(drifts: np.ndarray, covariance: np.ndarray) -> float:
    variances, axes = np.linalg.eigh(covariance)
    is_known = variances > 1e-6
    size = np.sum((drifts @ axes[:, is_known]) ** 2 / variances[is_known])
    return float(special.chdtrc(is_known.sum(), size)) if is_known.any() else np.nan


def _hazard_ratio(held: SurvivalPredictions, x: np.ndarray, is_event: np.ndarray) -> Figure:
    sets = RiskSets.of(held.labels[:, 0], is_event)
    fitted = sets.fit(x)
    information = sets.derivatives(x, x @ fitted).hessian.item()
    if information < 1e-3:
        return UNDEFINED
    logs = held.fixed_figure(Estimate(fitted, -sets.row_gradients(x, x @ fitted).T / information))
    estimate, low, high = np.exp(np.minimum([logs.estimate, *logs.interval], 50)).tolist()
    return Figure(estimate, (low, high))
