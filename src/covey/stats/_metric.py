"""What a metric is, for any outcome."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from covey.stats._intervals import UNDEFINED, Figure, Interval
from covey.stats._predictions import Predictions

RANGE = (
    "The true figure probably lies between {low:.2f} and {high:.2f}. Without the features, the "
    "best to expect is {chance:.2f}."
)


@dataclass(frozen=True)
class Metric:
    """One way to score held-out predictions.

    Attributes
    ----------
    name, words : str
        Its key in options and files, and what it is called in a sentence.
    value : function of Predictions
        NaN where it is undefined.
    interval : function of Predictions and their value
        The 95% interval.
    chance : function of Predictions
        The best that a rule which ignores the features can expect.
    higher_is_better : bool
    meaning : str
        What the report says of it as the headline. It may use the fields ``low``, ``high``,
        ``chance``, ``percent``, ``chance_percent``, ``commonest``, ``subject`` and ``averaged``.
    weighs_classes : bool
        Whether a rare class counts for as much as a common one, so that its size limits precision.
    """

    name: str
    words: str
    value: Callable[[Any], float]
    interval: Callable[[Any, float], Interval]
    chance: Callable[[Any], float]
    higher_is_better: bool = True
    meaning: str = RANGE
    weighs_classes: bool = True

    def figure(self, predictions: Predictions) -> Figure:
        estimate = self.value(predictions)
        if math.isnan(estimate):
            return UNDEFINED
        low, high = self.interval(predictions, estimate)
        return Figure(estimate, (float(low), float(high)))

    def by_fold(self, predictions: Predictions) -> np.ndarray:
        """The value in each fold, of shape (n_repeats, n_folds). NaN where it is undefined."""
        values = np.full((predictions.n_repeats, predictions.n_folds), np.nan)
        for at, fold in predictions.each_fold():
            values[at] = self._of_a_fold(fold)
        return values

    def _of_a_fold(self, fold: Any) -> float:
        return self.value(fold)

    def chance_level(self, predictions: Predictions) -> float:
        return float(self.chance(predictions))

    def as_gain(self, value: Any) -> Any:
        """A value, or an array of them, with the sign that makes more better."""
        return value if self.higher_is_better else -value

    def beats(self, interval: Interval, level: float) -> bool:
        """Whether the whole interval lies on the better side of `level`."""
        return all(self.as_gain(end - level) > 0 for end in interval)
