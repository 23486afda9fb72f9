"""The parts that only a saved model of a number has. All work in the outcome's own units."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from covey._storable import storable
from covey.fitted import BinaryTrees, Formula, Printed, Results

COLUMNS = ("prediction", "low", "high")
# With fewer errors, none lies as far out as one in forty, so they are taken to be normal.
FEWEST_FOR_QUANTILES = 39


@storable("line")
@dataclass(frozen=True)
class Line:
    """A calibration, which by default changes nothing."""

    intercept: float = 0.0
    slope: float = 1.0

    def apply(self, scores: np.ndarray) -> np.ndarray:
        return self.intercept + self.slope * np.asarray(scores, np.float64)


@storable("number_blend")
@dataclass(frozen=True)
class NumberBlend:
    """A weighted mean, calibrated, and kept from falling below 0 if the outcome never did."""

    weights: np.ndarray
    calibration: Line = Line()
    is_non_negative: bool = False

    def combine(self, by_family: np.ndarray) -> np.ndarray:
        blended = self.calibration.apply(np.tensordot(self.weights, by_family, 1))
        return np.maximum(blended, 0.0) if self.is_non_negative else blended


@storable("number_link")
@dataclass(frozen=True)
class NumberLink:
    """Puts a 95% interval around each prediction: `reach` times the row's typical error.

    That error is what the trees in `spread` make of the prediction and the row's `spread_columns`,
    in which a blank counts as its `fill`. Without trees it is 1. Without a `reach` there is no
    interval.
    """

    reach: tuple[float, float] | None = None
    is_non_negative: bool = False
    spread: BinaryTrees | None = None
    spread_columns: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    fill: np.ndarray = field(default_factory=lambda: np.empty(0))

    estimator: ClassVar = "covey:CoveyRegressor"
    main_column: ClassVar = COLUMNS[0]

    def apply(self, outputs: np.ndarray, values: np.ndarray) -> Results:
        if self.reach is None:
            return {"scores": outputs}
        typical = np.ones((len(outputs), 1))
        if self.spread is not None:
            cells = values.take(self.spread_columns, axis=1)
            typical = self.spread.scores(spread_inputs(outputs, cells, self.fill))
        ends = outputs + typical * self.reach
        if self.is_non_negative:
            ends = np.maximum(ends, np.minimum(outputs, 0.0))
        return {"scores": np.hstack([outputs, ends])}

    def columns(self, results: Results) -> dict[str, np.ndarray]:
        return dict(zip(COLUMNS, results["scores"].T, strict=False))

    def explained(self, results: Results) -> tuple[str, np.ndarray]:
        return COLUMNS[0], results["scores"][:, :1]

    def printed(self, formula: Formula, recalibration: Line | None) -> Printed:
        return Printed(formula.folded(recalibration))


def spread_inputs(outputs: np.ndarray, cells: np.ndarray, fill: np.ndarray) -> np.ndarray:
    return np.hstack([outputs, np.where(np.isnan(cells), fill, cells)])
