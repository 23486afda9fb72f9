"""The parts of a saved model that only a time to an event has.

A predictor's outputs are log hazard ratios: one for the event, and one for any competing event.
"""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from covey._privacy import FEWEST_ROWS
from covey._storable import storable
from covey.fitted import BinaryTrees, Formula, Printed
from covey.outcomes.survival._censoring import EVENT
from covey.outcomes.survival._cox import RiskSets

# The columns of a link's scores. After these come the risks at `OTHER_TIMES` times the horizon.
RISK, SCORE = range(2)
OTHER_TIMES = (0.25, 0.5, 0.75, 1.5, 2.0)
# The baseline is kept at fixed shares of the horizon, as the times of events are patients' own.
_GRID = np.r_[np.arange(1, 21) / 20, np.arange(5, 17) / 4]
CALLS = np.array(["low risk", "high risk"], object)


@storable("hazard_rescaling")
@dataclass(frozen=True)
class Rescaling:
    """Each cause's new log hazard ratio is its intercept plus its slope times the old."""

    intercepts: np.ndarray
    slopes: np.ndarray

    @classmethod
    def none(cls, n_causes: int) -> Self:
        return cls(np.zeros(n_causes), np.ones(n_causes))

    @property
    def intercept(self) -> float:
        return float(self.intercepts[0])

    @property
    def slope(self) -> float:
        return float(self.slopes[0])

    def apply(self, scores: np.ndarray) -> np.ndarray:
        return self.intercepts + self.slopes * scores


@storable("hazard_forest")
@dataclass(frozen=True)
class HazardForest:
    """Each cause's trees, and the slope that makes log hazard ratios of their means."""

    forests: list[BinaryTrees]
    slopes: np.ndarray

    def scores(self, x: np.ndarray) -> np.ndarray:
        return np.hstack([trees.scores(x) for trees in self.forests]) * self.slopes


@storable("hazard_blend")
@dataclass(frozen=True)
class HazardBlend:
    """A weighted mean of the families' log hazard ratios."""

    weights: np.ndarray

    def combine(self, by_family: np.ndarray) -> np.ndarray:
        return np.tensordot(self.weights, by_family, 1)


@storable("survival_link")
@dataclass(frozen=True)
class SurvivalLink:
    """`hazards` has each cause's cumulative hazard by each of `times`, where its output is 0.

    From any `threshold` up, a risk is called high. Somebody else's formula speaks only of the
    horizon, and so is not `over_time`.
    """

    horizon: float
    times: np.ndarray
    hazards: np.ndarray
    threshold: float | None = None
    over_time: bool = True

    estimator: ClassVar = "covey:CoveySurvival"
    main_column: ClassVar = "score"

    @classmethod
    def fit(cls, outputs: np.ndarray, labels: np.ndarray, horizon: float) -> Self:
        """The baseline goes beyond the horizon for as long as several rows are followed."""
        last = np.sort(labels[:, 0])[-FEWEST_ROWS:][0]
        times = horizon * _GRID[(_GRID <= 1) | (horizon * _GRID <= last)]
        logs = [
            sets.baseline(own, times)
            for sets, own in zip(risk_sets(labels, outputs.shape[1]), outputs.T, strict=True)
        ]
        return cls(horizon, times, np.exp(np.column_stack(logs)))

    @property
    def at_horizon(self) -> np.ndarray:
        return self.hazards[self.times.searchsorted(self.horizon)]

    def _hazards_by(self, times: np.ndarray) -> np.ndarray:
        """Between two of the baseline's times each hazard is constant, and after the last 0."""
        known = np.vstack([np.zeros(self.hazards.shape[1]), self.hazards]).T
        return np.array([np.interp(times, np.append(0, self.times), own) for own in known])

    def by(self, horizon: float) -> Self:
        """With risks by another time, for which no cut-off was chosen."""
        times = np.union1d(self.times, horizon)
        hazards = self._hazards_by(times).T
        return replace(self, horizon=horizon, times=times, hazards=hazards, threshold=None)

    def apply(self, outputs: np.ndarray, values: np.ndarray) -> dict[str, np.ndarray]:
        times = self.horizon * np.array([1, *OTHER_TIMES * self.over_time])
        risks = np.where(times <= self.times[-1], self.risks(outputs, times), np.nan)
        # With a competing event, the hazard that matters is that of the cumulative incidence.
        score = outputs[:, 0] if outputs.shape[1] == 1 else log_hazard(risks[:, 0])
        results = {"scores": np.insert(risks, SCORE, score, axis=1)}
        if self.threshold is not None:
            results["predicted"] = (risks[:, 0] >= self.threshold).astype(np.int64)
        return results

    def columns(self, results: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        columns = {"risk": results["scores"][:, RISK], "score": results["scores"][:, SCORE]}
        if "predicted" in results:
            columns["prediction"] = CALLS[results["predicted"]]
        return columns

    def explained(self, results: dict[str, np.ndarray]) -> tuple[str, np.ndarray]:
        return "score", results["scores"][:, [SCORE]]

    def printed(self, formula: Formula, recalibration: Rescaling | None) -> Printed:
        labels = [None] if self.hazards.shape[1] == 1 else ["event", "competing event"]
        by_horizon = self.times <= self.horizon
        baseline = zip(self.times[by_horizon], np.exp(-self.hazards[by_horizon]), strict=True)
        return Printed(formula.folded(recalibration), labels, "hazard_ratio", list(baseline))

    def risks(self, outputs: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Each row's cumulative incidence of the event by each of `times`."""
        ratios = np.exp(np.minimum(outputs, 50.0))
        ends = np.union1d(self.times[self.times < times.max()], times)
        hazards = self._hazards_by(ends)
        if len(hazards) == 1:
            return -np.expm1(-ratios * hazards[0, ends.searchsorted(times)])
        steps = np.diff(hazards, prepend=0)
        own, either = np.outer(ratios[:, 0], steps[0]), ratios @ steps
        ending = np.exp(either - either.cumsum(axis=1)) * -np.expm1(-either)
        risks = np.cumsum(ending * own / np.maximum(either, 1e-300), axis=1)
        return np.minimum(risks[:, ends.searchsorted(times)], 1.0)


def risk_sets(labels: np.ndarray, n_causes: int) -> list[RiskSets]:
    """For each cause, with the other as censoring."""
    return [RiskSets.of(labels[:, 0], labels[:, 1] == EVENT + cause) for cause in range(n_causes)]


def log_hazard(risks: np.ndarray) -> np.ndarray:
    return np.log(-np.log1p(-np.clip(risks, 1e-15, 1 - 1e-15)))
