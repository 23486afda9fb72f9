"""How far predicted risks can be believed: calibration, and the two proper scores."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from covey.stats._intervals import UNDEFINED, Figure, Interval, Z
from covey.stats._likelihood import LogisticLikelihood
from covey.stats._logistic import RIDGE, fit_logistic, logit
from covey.stats._predictions import mean_over_tests
from covey.stats.classes._dependence import Allowance, design_effect, doubt, stability
from covey.stats.classes._predictions import ClassPredictions

LOSS_ALLOWANCE = Allowance(worse=(1.5, 1.5), better=(1.5, 1.0, 12.0))
# Calibration has no better side, so both ends get this factor under cross-validation.
CALIBRATION_FACTOR = 1.6


@dataclass(frozen=True)
class MeanLoss:
    """The mean over all tests of `losses`, which have shape (n_repeats, n_rows).

    A few confident mistakes make up much of it, and a small table may hold none. So the variance
    allows for one more row with the loss `of_a_mistake`.
    """

    losses: Callable[[ClassPredictions], np.ndarray]
    of_a_mistake: float
    largest: Callable[[ClassPredictions], float] = lambda predictions: math.inf

    def value(self, predictions: ClassPredictions) -> float:
        tested = predictions.tested
        return float(self.losses(predictions)[tested].mean()) if tested.any() else math.nan

    def interval(self, predictions: ClassPredictions, mean: float) -> Interval:
        """On the log scale, as losses are positive and skewed."""
        tested, n_rows = predictions.tested, predictions.class_sizes.sum()
        deviations = np.where(tested, self.losses(predictions) - mean, 0)
        weights = tested.sum(axis=0) / tested.sum()
        count = n_rows / design_effect(predictions, deviations.sum(axis=0) / tested.sum(), weights)
        variance = np.square(deviations).sum() / tested.sum() / count
        if predictions.cross_validated:
            # A tree or a vote gives some risks of 0. How many is the luck of each fit.
            certain = deviations[deviations > 10 * self.of_a_mistake].sum() / tested.sum()
            variance += (certain / 3) ** 2
        unseen = (self.of_a_mistake / count) ** 2
        worse, better = LOSS_ALLOWANCE.factors(predictions)
        below = Z * math.sqrt(better * (variance + min(unseen, (mean / count) ** 2)))
        above = Z * math.sqrt(worse * (variance + unseen))
        # Where the loss is all but 0 the log scale has no end, and the upper end is linear.
        high = mean + above * special.exprel(min(above / mean, 1.0) if mean else 1.0)
        return mean * math.exp(-below / mean) if mean else 0.0, min(high, self.largest(predictions))


def calibration_figures(predictions: ClassPredictions) -> dict[str, Figure] | None:
    """``intercept``, ``slope`` and ``observed_expected``; None without a positive class's risks.

    The slope is the coefficient of the risks' logit in a logistic regression of the outcome, and
    the intercept is that of the regression with the slope fixed at 1 (Cox 1958).
    """
    if predictions.positive is None or not predictions.has_probabilities:
        return None
    outcome, risks = predictions.positive_scores()
    if outcome.all() or not outcome.any():
        return dict.fromkeys(("intercept", "slope", "observed_expected"), UNDEFINED)
    odds, ones = logit(risks), np.ones((len(outcome), 1))
    (intercept,) = fitted = fit_logistic(ones, outcome, odds)
    reach = Z * math.sqrt(logistic_covariance(predictions, ones, fitted, odds)[0, 0])
    return {
        "intercept": Figure(float(intercept), (float(intercept - reach), float(intercept + reach))),
        "slope": _slope(predictions, outcome, odds),
        "observed_expected": _observed_expected(predictions, outcome, special.expit(odds)),
    }


def _slope(predictions: ClassPredictions, outcome: np.ndarray, odds: np.ndarray) -> Figure:
    """It has no finite value where the risks are all alike, or separate the classes."""
    events, others = odds[outcome], odds[~outcome]
    if min(others.max() - events.min(), events.max() - others.min()) < 1e-9:
        return UNDEFINED
    design = np.column_stack([np.ones(len(odds)), odds - odds.mean()])
    fitted = fit_logistic(design, outcome)
    slope = float(fitted[1])
    reach = Z * math.sqrt(logistic_covariance(predictions, design, fitted)[1, 1])
    high = slope + reach
    if predictions.cross_validated:
        # The final model of an unstable procedure may shrink its risks far more than the folds'
        # did, which multiplies its slope.
        instability, _, evidence, _ = stability(predictions)
        high = max(high, 0) + 8 * instability * doubt(evidence) * max(high, 1)
    return Figure(slope, (slope - reach, high))


def _observed_expected(
    predictions: ClassPredictions, outcome: np.ndarray, risks: np.ndarray
) -> Figure:
    """The interval is that of the log of a ratio of two means, by the delta method."""
    ratio = float(outcome.mean() / risks.mean())
    errors, weights = (_by_row(predictions, own) for own in (outcome - ratio * risks, 1))
    # Risks that separate the classes leave no residue. One more event always could have happened.
    variance = (errors @ errors + 1) * design_effect(predictions, errors, weights)
    reach = Z * math.sqrt(variance * _factor(predictions)) / _by_row(predictions, outcome).sum()
    return Figure(ratio, (ratio * math.exp(-reach), ratio * math.exp(reach)))


def logistic_covariance(
    predictions: ClassPredictions,
    design: np.ndarray,
    coefficients: np.ndarray,
    offset: np.ndarray | float = 0.0,
) -> np.ndarray:
    """The covariance of a fit of :func:`fit_logistic` to ``predictions.positive_scores()``.

    A row counts once however often it was tested. Each variance is the larger of the model's and
    the sandwich estimate, and allows for groups and for cross-validation.
    """
    likelihood = LogisticLikelihood(predictions.positive_scores()[0])
    linear, weights, scales = design @ coefficients + offset, _by_row(predictions, 1), []
    information = likelihood.information(design, linear) + RIDGE * np.eye(design.shape[1])
    covariance = np.linalg.inv(information * weights.sum() / len(linear))
    for term, influence in enumerate((likelihood.gradients(design, linear) @ covariance).T):
        errors = _by_row(predictions, influence)
        sandwich = max(errors @ errors, 1e-300)
        # On the scale of a share's errors, which have a variance of a quarter.
        effect = design_effect(predictions, errors * np.sqrt(weights.sum() / 4 / sandwich), weights)
        scales.append(math.sqrt(max(sandwich / covariance[term, term], 1) * effect))
    return covariance * np.outer(scales, scales) * _factor(predictions)


def _factor(predictions: ClassPredictions) -> float:
    """The normal approximation is poor with few events, and the final model's risks less sure."""
    if not predictions.cross_validated:
        return 1.0
    return CALIBRATION_FACTOR + 6 / predictions.class_sizes[predictions.present_classes].min()


def _by_row(predictions: ClassPredictions, values: np.ndarray | float) -> np.ndarray:
    """For each row, the mean of a value of its tests; 0 if it has none."""
    spread = np.zeros(predictions.tested.shape)
    spread[predictions.tested] = values
    return mean_over_tests(spread, predictions.tested)


def _squared_errors(predictions: ClassPredictions) -> np.ndarray:
    """The squared error of each test: of the positive class's risk, or else summed over classes."""
    errors = predictions.scores - np.eye(predictions.n_classes)[predictions.labels]
    if predictions.positive is None:
        return np.square(errors).sum(axis=2)
    return np.square(errors[..., predictions.positive])


def _log_losses(predictions: ClassPredictions) -> np.ndarray:
    """Minus the log of the probability that each test gave the true class."""
    given = predictions.scores[:, np.arange(len(predictions.labels)), predictions.labels]
    return -np.log(np.maximum(given.astype(float), np.finfo(float).eps))


SQUARED_ERRORS = MeanLoss(
    _squared_errors, of_a_mistake=0.5, largest=lambda own: 2.0 if own.positive is None else 1.0
)
LOG_LOSSES = MeanLoss(_log_losses, of_a_mistake=1.5)
