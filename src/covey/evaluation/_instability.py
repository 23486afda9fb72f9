"""How much the prediction for one row moves between the models of the folds."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from covey._privacy import FEWEST_ROWS
from covey.data import Task
from covey.folds import stratified_sample
from covey.results import Instability, InstabilityBand

_MOST_ROWS = 100
_MOST_BANDS = 10


def probe_rows(task: Task) -> np.ndarray:
    """The rows that every model of the first repeat predicts."""
    return stratified_sample(np.arange(len(task)), task.strata, _MOST_ROWS, 0)


def instability_of(by_model: Sequence[np.ndarray], outcome: Any) -> Instability | None:
    """From each model's scores for those rows. No band is small enough to show one row."""
    if len(by_model) < 2 or len(by_model[0]) < FEWEST_ROWS:
        return None
    told = outcome.assessment.told(np.array(by_model))
    means, lows, highs = told.mean(axis=0), told.min(axis=0), told.max(axis=0)
    bands = np.array_split(np.argsort(means), min(len(means) // FEWEST_ROWS, _MOST_BANDS))
    usual, large = np.quantile(highs - lows, [0.5, 0.9]).tolist()
    return Instability(
        n_models=len(told),
        n_rows=len(means),
        usual_range=usual,
        large_range=large,
        bands=[
            InstabilityBand(mean=means[own].mean(), low=lows[own].mean(), high=highs[own].mean())
            for own in bands
        ],
    )
