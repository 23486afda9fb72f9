"""What ``summary.json`` and ``details.json`` hold for a number, besides what they hold for all."""

from collections.abc import Sequence

import numpy as np

from covey._record import Record
from covey.results import Details, Development, FitRecord, Summary
from covey.stats import Figure


class Observed(Record):
    mean: float
    sd: float


class PredictionIntervals(Record):
    """`widths` are the 10th, 50th and 90th percentiles."""

    coverage: Figure
    widths: list[float]


class NumberDevelopment(Development):
    observed: Observed | None = None


class NumberSummary(Summary):
    """`guessing` has the errors of always predicting the mean."""

    observed: Observed
    guessing: dict[str, Figure]
    prediction_intervals: PredictionIntervals | None = None
    development: NumberDevelopment | None = None


class Band(Record):
    """Means over rows with like predictions. `deviation` is the standard one of their errors."""

    n_rows: int
    observed: float
    prediction: float
    deviation: float
    low: float = np.nan
    high: float = np.nan


class FamiliesAlone(Record):
    """Each family's mean squared error on a fold's test rows."""

    n_rows: int
    errors: dict[str, float]


class NumberFit(FitRecord):
    families: FamiliesAlone | None = None


class NumberDetails(Details):
    """`residuals` are the mean errors in equal shares of the rows, ascending."""

    labels: np.ndarray
    scores: np.ndarray
    bands: list[Band]
    residuals: list[float]
    records: Sequence[NumberFit]
