"""A new intercept and slope for the risks of a finished model."""

import numpy as np

from covey.fitted import Recalibration
from covey.learners import calibrate
from covey.stats import fit_logistic, logit


def fit_recalibration(risks: np.ndarray, outcome: np.ndarray) -> Recalibration:
    """By maximum likelihood, unless that would make risks certain or reverse their order."""
    odds = logit(risks)
    events, others = odds[outcome], odds[~outcome]
    if others.max() > events.min() and events.mean() > others.mean():
        return Recalibration(
            *fit_logistic(np.column_stack([np.ones(len(odds)), odds]), outcome).tolist()
        )
    # Platt's targets keep the slope finite, and his calibration here never has a negative one.
    own = calibrate(np.column_stack([np.zeros(len(odds)), odds]), outcome.astype(int))[0]
    return Recalibration(float(own.intercepts[1] - own.intercepts[0]), own.slope)
