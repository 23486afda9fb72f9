"""The parts that only a model of classes has."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from covey._storable import storable
from covey.fitted._formula import Formula, Printed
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
    """The `positive` class's new logit is ``intercept + slope * logit(risk)``.

    A formula clips no risk, so its recalibration must not either.
    """

    intercept: float
    slope: float
    positive: int = 1
    clips: bool = True

    def apply(self, probabilities: np.ndarray) -> np.ndarray:
        ends = (_SUREST, 1 - _SUREST) if self.clips else (np.finfo(float).tiny, 1)
        signs = np.where(np.arange(2) == self.positive, 1, -1)
        odds = self.intercept + self.slope * (np.log(probabilities.clip(*ends)) @ signs)
        return Logistic(self.positive).apply(odds[:, None])


@storable("logistic_response")
@dataclass(frozen=True)
class Logistic:
    """Two classes' probabilities, from one score: the log-odds of the `positive` class."""

    positive: int

    def apply(self, scores: np.ndarray) -> np.ndarray:
        signs = np.where(np.arange(2) == self.positive, 1, -1)
        with np.errstate(over="ignore"):
            return 1 / (1 + np.exp(-scores * signs))


@storable("class_link")
@dataclass(frozen=True)
class ClassLink:
    """Decides by the `cut_off`, or else for the largest probability over its class's divisor."""

    estimator: ClassVar[str] = "covey:CoveyClassifier"
    main_column: ClassVar[str] = "prediction"

    classes: np.ndarray
    positive: int | None
    divisors: np.ndarray
    cut_off: float | None = None

    @property
    def threshold(self) -> float | None:
        """The probability from which the positive class is predicted."""
        if self.cut_off is not None or self.positive is None:
            return self.cut_off
        return float(self.divisors[self.positive] / self.divisors.sum())

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        if self.cut_off is None or self.positive is None:
            return (probabilities / self.divisors).argmax(axis=1)
        is_positive = probabilities[:, self.positive] >= self.cut_off
        return np.where(is_positive, self.positive, 1 - self.positive)

    def apply(self, probabilities: np.ndarray, values: np.ndarray) -> dict[str, np.ndarray]:
        return {"predicted": self.decide(probabilities), "scores": probabilities}

    def columns(self, results: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        names = [f"probability_{name}" for name in self.classes]
        probabilities = dict(zip(names, results["scores"].T, strict=True))
        return {"prediction": self.classes[results["predicted"]], **probabilities}

    def explained(self, results: dict[str, np.ndarray]) -> tuple[str, np.ndarray]:
        """The log-odds of the positive class; or of each class, against the mean of all."""
        logs = np.log(np.maximum(results["scores"], np.finfo(float).tiny))
        if self.positive is None:
            return "log_odds", logs - logs.mean(axis=1, keepdims=True)
        return "log_odds", logs[:, [self.positive]] - logs[:, [1 - self.positive]]

    def printed(self, formula: Formula, recalibration: Any) -> Printed:
        classes, unit = self.classes.tolist(), np.eye(len(self.classes))
        if isinstance(own := formula.response, Calibration):
            formula = formula.mapped(
                own.slope * unit, own.intercepts, Calibration(1.0, 0 * unit[0])
            )
            if self.positive is not None:
                contrast = 2 * unit[:, [self.positive]] - 1
                formula = formula.mapped(contrast, 0.0, Logistic(self.positive))
        if self.positive is None:
            return Printed(formula, classes, "odds_ratio")
        if recalibration is not None:
            slope = np.array([[recalibration.slope]])
            formula = formula.mapped(slope, recalibration.intercept, formula.response)
        return Printed(formula, [classes[self.positive]], "odds_ratio")
