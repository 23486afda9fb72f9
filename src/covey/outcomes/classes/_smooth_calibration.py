"""A smooth calibration curve: the outcome regressed on a spline of the risks' logit."""

import numpy as np
from scipy import special

from covey.stats import ClassPredictions, Z, fit_logistic, logistic_covariance, logit, spline_terms

# Harrell's quantiles for the knots, by the rows that the smaller class needs to support them.
_KNOTS = {50: (0.05, 0.35, 0.65, 0.95), 20: (0.1, 0.5, 0.9)}
_FEWEST_OF_A_CLASS = 5


def smooth_calibration(predictions: ClassPredictions) -> np.ndarray | None:
    """Four rows: risks, the share observed at each, and the ends of its pointwise 95% band.

    None where a class is too small, or the risks hardly differ or separate the classes.
    """
    outcome, risks = predictions.positive_scores()
    odds, fewest = logit(risks), predictions.class_sizes[:2].min()
    if fewest < _FEWEST_OF_A_CLASS or len(np.unique(odds)) < 3:
        return None
    events, others = odds[outcome], odds[~outcome]
    if others.max() <= events.min() or events.max() <= others.min():
        return None
    shares = next((own for least, own in _KNOTS.items() if fewest >= least), ())
    knots = np.unique(np.quantile(odds, shares))
    design = spline_terms(odds, knots)
    coefficients = fit_logistic(design, outcome)
    covariance = logistic_covariance(predictions, design, coefficients)
    lowest, highest = np.quantile(special.expit(odds), [0.01, 0.99])
    points = np.linspace(lowest, highest, 80)
    terms = spline_terms(logit(points), knots)
    reach = Z * np.sqrt(np.maximum(np.einsum("pi,ij,pj->p", terms, covariance, terms), 0))
    return np.vstack([points, special.expit(terms @ coefficients + np.outer([0, -1, 1], reach))])
