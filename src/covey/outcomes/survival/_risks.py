"""How far risks at the horizon can be believed, and what acting on them would be worth."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import special

from covey._privacy import FEWEST_ROWS
from covey.outcomes.survival._censoring import Estimate, ratio_of_sums
from covey.outcomes.survival._metrics import as_share
from covey.outcomes.survival._predictions import SurvivalPredictions
from covey.stats import (
    DECISION_THRESHOLDS,
    LOG_SCALE,
    LOGIT_SCALE,
    UNDEFINED,
    Figure,
    LogisticLikelihood,
    benefit_lines,
    cut_off_lines,
    fit_logistic,
    logit,
    mean_roc_curve,
    spline_terms,
)

_MOST_BINS, _ROWS_PER_BIN, _CASES_PER_BIN = 10, 20, 8
_CASES_FOR_A_BEND = 20


def calibration(held: SurvivalPredictions) -> dict[str, Figure]:
    """As for classes, with the event by the horizon as the class, and the rows weighted."""
    state = held.state
    if not (state.is_reached and state.is_case.any() and (state.weights * ~state.is_case).any()):
        return dict.fromkeys(("intercept", "slope", "observed_expected"), UNDEFINED)
    odds, ones = logit(held.risks), np.ones((*held.risks.shape, 1))
    observed, expected = state.observed(), mean_risk(held)
    ratio = observed.value / expected.value
    influence = (observed.influence - ratio[:, None] * expected.influence) / expected.value[:, None]
    slope = _last_coefficient(held, np.dstack([ones, odds - odds.mean()]), 0 * odds)
    return {
        "intercept": held.figure(_last_coefficient(held, ones, odds)),
        "slope": held.figure(slope),
        "observed_expected": held.figure(Estimate(ratio, influence), LOG_SCALE),
    }


def mean_risk(held: SurvivalPredictions) -> Estimate:
    return ratio_of_sums(held.risks, 1.0 * held.tested)


def observed_risk(held: SurvivalPredictions, counts: np.ndarray) -> Figure:
    """That of the rows with these `counts`, if their follow-up reaches the horizon."""
    state = held.state.among(counts)
    if not (counts.any() and state.is_reached):
        return UNDEFINED
    return as_share(held.fixed_figure(state.observed(), LOGIT_SCALE), counts @ ~state.is_lost)


def _last_coefficient(
    held: SurvivalPredictions, designs: np.ndarray, offsets: np.ndarray
) -> Estimate:
    """Of each repeat's logistic regression. NaN where risks are all alike, or never wrong."""
    state, values, influences = held.state, [], []
    for design, offset, tested in zip(designs, offsets, held.tested, strict=True):
        weights = state.weights * tested
        fitted = fit_logistic(design, state.is_case, offset, weights)
        likelihood, linear = LogisticLikelihood(state.is_case, weights), design @ fitted + offset
        information = likelihood.information(design, linear)
        values.append(fitted[-1] if np.linalg.eigvalsh(information)[0] > 1e-5 else np.nan)
        influences.append(likelihood.gradients(design, linear) @ np.linalg.pinv(information)[-1])
    return Estimate(np.array(values), state.influence(np.array(influences)))


def risk_bins(held: SurvivalPredictions, n_bins: int) -> Iterator[np.ndarray]:
    """Masks of about equal size, from the lowest risks up. Rows with one risk stay together."""
    tested, hazards = held.tested[0], held.hazards[0]
    ordered = np.sort(hazards[tested])
    middles = (ordered.searchsorted(hazards) + ordered.searchsorted(hazards, "right")) / 2
    bins = np.where(tested, np.minimum(middles * n_bins // len(ordered), n_bins - 1), -1)
    return (bins == own for own in range(n_bins) if np.count_nonzero(bins == own) >= FEWEST_ROWS)


def calibration_curve(held: SurvivalPredictions) -> dict[str, Any]:
    """Observed against predicted risk: in bins by Kaplan and Meier's method, and as a spline."""
    state, n_cases = held.state, held.state.is_case.sum()
    n_bins = min(len(held.labels) // _ROWS_PER_BIN, n_cases // _CASES_PER_BIN)
    bins = [
        {
            "n_rows": rows.sum(),
            "predicted": held.risks[0, rows].mean(),
            "observed": observed_risk(held, rows),
        }
        for rows in risk_bins(held, int(np.clip(n_bins, 2, _MOST_BINS)))
    ]
    repeats, rows = np.nonzero(held.tested)
    odds, means = logit(held.risks[repeats, rows]), [own["predicted"] for own in bins] or [0.5]
    knots = np.unique(np.quantile(odds, [0.1, 0.5, 0.9] if n_cases >= _CASES_FOR_A_BEND else []))
    fitted = fit_logistic(spline_terms(odds, knots), state.is_case[rows], 0.0, state.weights[rows])
    risks = np.linspace(means[0], means[-1], 40)
    smooth = special.expit(spline_terms(logit(risks), knots) @ fitted)
    return {"bins": bins, "predicted": risks, "observed": smooth}


def roc_curve(held: SurvivalPredictions) -> np.ndarray:
    """Sensitivity at evenly spaced rates of false positives, among the pairs of the AUC."""
    tested, rows = held.tested, np.nonzero(held.tested)[1]
    tests = held.state.is_case[rows], held.hazards[tested], held.ranked_sets[tested]
    rates, found = mean_roc_curve(*tests, counts=held.state.weights[rows])
    return np.interp(np.linspace(0, 1, 51), rates, found) if len(rates) else found


def decision_figures(held: SurvivalPredictions, is_called: np.ndarray) -> dict[str, Figure]:
    """From the observed risk among the rows that are called positive, and among the others."""
    tested = held.tested
    called, spared = (own.mean(axis=0) for own in (is_called & tested, ~is_called & tested))
    (hits, alarms), (misses, cleared) = _split(held, called), _split(held, spared)
    cases, others = held.state.is_case.sum(), np.sum(~held.state.is_lost & ~held.state.is_case)
    pairs = {
        "recall": (hits, misses, cases),
        "specificity": (cleared, alarms, others),
        "precision": (hits, alarms, called @ ~held.state.is_lost),
        "npv": (cleared, misses, spared @ ~held.state.is_lost),
    }
    return {
        name: as_share(held.figure(_share(part, rest), LOGIT_SCALE), n_rows)
        for name, (part, rest, n_rows) in pairs.items()
    }


def _split(held: SurvivalPredictions, counts: np.ndarray) -> tuple[Estimate, Estimate]:
    """The number of these rows with the event by the horizon, and the number without."""
    total = counts.sum()
    risk, influence = held.state.among(counts).observed() if total else (0.0, counts)
    cases = Estimate(total * risk, total * influence + risk * counts)
    return cases, Estimate(total - cases.value, counts - cases.influence)


def _share(part: Estimate, rest: Estimate) -> Estimate:
    total = part.value + rest.value
    total = total if total > 1e-9 else np.nan
    influence = part.influence * rest.value - rest.influence * part.value
    return Estimate(part.value / total, influence / total**2)


def cut_offs(held: SurvivalPredictions) -> list[dict[str, Any]]:
    risks = held.risks[held.tested]
    return cut_off_lines(risks, lambda threshold: decision_figures(held, held.risks >= threshold))


def net_benefit(
    held: SurvivalPredictions, baseline: SurvivalPredictions | None
) -> list[dict[str, float]]:
    """Of treating from each risk up, and of treating all (Vickers et al. 2008)."""
    odds, risk = DECISION_THRESHOLDS / (1 - DECISION_THRESHOLDS), held.state.observed().value
    columns = {"treat_all": risk - (1 - risk) * odds}
    for name, own in {"model": held, "baseline": baseline}.items():
        if own is not None and own.has_risks:
            called = ((own.risks >= threshold).mean(axis=0) for threshold in DECISION_THRESHOLDS)
            states = map(own.state.among, called)
            hits, rows = np.transpose([(s.weights @ s.is_case, s.counts.sum()) for s in states])
            columns[name] = (hits - (rows - hits) * odds) / own.tested.mean(0).sum()
    return benefit_lines(columns)
