"""The parts that only a model of classes has."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from covey._storable import storable
from covey.fitted._network import Network
from covey.fitted._trees import BinaryTrees

# Keeps the logarithm finite where every family is certain.
_FLOOR = 1e-3
# A risk of exactly 0 or 1 has no logit.
_SUREST = 1e-6


@storable("forest")
@dataclass(frozen=True)
class Forest:
    """Trees whose leaves hold class shares."""

    trees: BinaryTrees

    def probabilities(self, x: np.ndarray) -> np.ndarray:
        """The mean class shares of each row, with shape (n_rows, n_classes)."""
        totals = self.trees.total(x)
        return totals / totals.sum(axis=1, keepdims=True)


@storable("log_probabilities")
@dataclass(frozen=True)
class LogProbabilities:
    """Scores from the mean probabilities of several models."""

    models: Sequence[Forest | Network]

    def scores(self, x: np.ndarray) -> np.ndarray:
        return log_scores(np.mean([model.probabilities(x) for model in self.models], axis=0))


def log_scores(probabilities: np.ndarray) -> np.ndarray:
    """Probabilities on the scale that calibration takes. A share of 0 is not a certainty."""
    return np.log(probabilities + 0.01)


@storable("calibration")
@dataclass(frozen=True)
class Calibration:
    """Platt's calibration for any number of classes: softmax(slope · scores + intercepts)."""

    slope: float
    intercepts: np.ndarray

    def apply(self, scores: np.ndarray) -> np.ndarray:
        # NumPy is many times quicker along the rows than across a few classes.
        logits = self.slope * np.array(scores.T, np.float64, order="C") + self.intercepts[:, None]
        odds = np.exp(logits - logits.max(axis=0))
        return np.ascontiguousarray((odds / odds.sum(axis=0)).T)


@storable("weighting")
@dataclass(frozen=True)
class Weighting:
    """A weighted mean, calibrated again because a mean of calibrated models is too modest."""

    weights: np.ndarray
    calibration: Calibration | None

    def combine(self, probabilities: np.ndarray) -> np.ndarray:
        if self.calibration is None:
            return probabilities[0]
        return self.calibration.apply(log_mean(self.weights, probabilities))


def log_mean(weights: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    return np.log(np.einsum("f,frc->rc", weights, probabilities) + _FLOOR)


@storable("recalibration")
@dataclass(frozen=True)
class Recalibration:
    """The positive class's new logit is ``intercept + slope * logit(risk)``."""

    intercept: float
    slope: float

    def apply(self, probabilities: np.ndarray, positive: int, *, clip: bool = True) -> np.ndarray:
        """A formula clips nothing, so a model that has one must not either."""
        ends = (_SUREST, 1 - _SUREST) if clip else (np.finfo(float).tiny, 1)
        logs = np.log(probabilities.clip(*ends))
        odds = self.intercept + self.slope * (logs[:, positive] - logs[:, 1 - positive])
        return np.exp(-np.logaddexp(0, np.outer(odds, np.where(np.arange(2) == positive, -1, 1))))

    def folded_into(self, formula: pd.DataFrame) -> pd.DataFrame:
        is_intercept = formula["column"].isna()
        coefficients = self.slope * formula["coefficient"] + self.intercept * is_intercept
        with np.errstate(over="ignore"):
            return formula.assign(coefficient=coefficients, odds_ratio=np.exp(coefficients))
