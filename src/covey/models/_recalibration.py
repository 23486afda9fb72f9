"""A new intercept and slope for the risks of a finished model."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import special

from covey._storable import storable
from covey.learners import calibrate
from covey.stats import fit_logistic, logit


@storable("recalibration")
@dataclass(frozen=True)
class Recalibration:
    """The positive class's new logit is ``intercept + slope * logit(risk)``."""

    intercept: float
    slope: float

    @classmethod
    def fit(cls, risks: np.ndarray, outcome: np.ndarray) -> Self:
        """By maximum likelihood, unless that would make risks certain or reverse their order."""
        odds = logit(risks)
        events, others = odds[outcome], odds[~outcome]
        if others.max() > events.min() and events.mean() > others.mean():
            return cls(*fit_logistic(np.column_stack([np.ones(len(odds)), odds]), outcome).tolist())
        # Platt's targets keep the slope finite, and his calibration here never has a negative one.
        own = calibrate(np.column_stack([np.zeros(len(odds)), odds]), outcome.astype(int))[0]
        return cls(float(own.intercepts[1] - own.intercepts[0]), own.slope)

    def apply(self, probabilities: np.ndarray, positive: int, *, clip: bool = True) -> np.ndarray:
        """A formula clips nothing, so a model that has one must not either."""
        if clip:
            odds = logit(probabilities[:, positive])
        else:
            logs = np.log(np.maximum(probabilities, np.finfo(float).tiny))
            odds = logs[:, positive] - logs[:, 1 - positive]
        signs = np.where(np.arange(2) == positive, 1, -1)
        return special.expit(np.outer(self.intercept + self.slope * odds, signs))

    def folded_into(self, formula: pd.DataFrame) -> pd.DataFrame:
        is_intercept = formula["column"].isna()
        coefficients = self.slope * formula["coefficient"] + self.intercept * is_intercept
        with np.errstate(over="ignore"):
            return formula.assign(coefficient=coefficients, odds_ratio=np.exp(coefficients))
