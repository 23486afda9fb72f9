"""What ``summary.json`` and ``details.json`` hold for a number, besides what they hold for all."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from covey.results import Details, Development, FitRecord, Summary
from covey.stats import Figure


@dataclass(frozen=True, kw_only=True)
class Observed:
    mean: float
    sd: float


@dataclass(frozen=True, kw_only=True)
class PredictionIntervals:
    """`widths` are the 10th, 50th and 90th percentiles."""

    coverage: Figure
    widths: list[float]


@dataclass(frozen=True, kw_only=True)
class NumberDevelopment(Development):
    observed: Observed | None = None


@dataclass(frozen=True, kw_only=True)
class NumberSummary(Summary):
    """`guessing` has the errors of always predicting the mean."""

    observed: Observed
    guessing: dict[str, Figure]
    prediction_intervals: PredictionIntervals | None = None
    development: NumberDevelopment | None = None


@dataclass(frozen=True, kw_only=True)
class Band:
    """Means over rows with like predictions. `deviation` is the standard one of their errors."""

    n_rows: int
    observed: float
    prediction: float
    deviation: float
    low: float = np.nan
    high: float = np.nan


@dataclass(frozen=True, kw_only=True)
class FamiliesAlone:
    """Each family's mean squared error on a fold's test rows."""

    n_rows: int
    errors: dict[str, float]


@dataclass(frozen=True, kw_only=True)
class NumberFit(FitRecord):
    families: FamiliesAlone | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class NumberDetails(Details):
    """`residuals` are the mean errors in equal shares of the rows, ascending."""

    labels: np.ndarray
    scores: np.ndarray
    bands: list[Band]
    residuals: list[float]
    records: Sequence[NumberFit]
