"""The figures of a number. Each is a function of means over rows, and has the jackknife's interval.

The columns of the scores are the prediction and, if the model gives them, its interval's ends.
"""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from covey.stats import (
    LOG_SCALE,
    PLAIN_SCALE,
    SKILL_SCALE,
    Figure,
    Metric,
    Predictions,
    Scale,
    effective_count,
    wilson_interval,
)

# Averages an array of shape (n_repeats, n_rows) over the rows that each repeat tested.
Mean = Callable[[np.ndarray], np.ndarray]
Statistic = Callable[[Predictions, Mean], np.ndarray]

# Predictions that vary less than this, beside the outcome, differ only by their folds' means.
_LEAST_VARIANCE_FOR_A_SLOPE = 0.002


def errors(predictions: Predictions) -> np.ndarray:
    """Observed minus predicted."""
    return predictions.labels - predictions.scores[..., 0]


def errors_of_guessing(predictions: Predictions) -> np.ndarray:
    """Those of predicting each fold by the mean of the other folds, or a lone fold by its own."""
    labels = predictions.labels - predictions.labels.mean()
    guesses = np.zeros(predictions.folds.shape)
    for guess, folds in zip(guesses, predictions.folds + 1, strict=True):
        n_others = len(labels) - np.bincount(folds)
        guess[:] = (-np.bincount(folds, labels) / np.maximum(n_others, 1))[folds]
    return labels - guesses


def r2(predictions: Predictions, mean: Mean) -> np.ndarray:
    """With batches, only what differs within them counts."""
    if predictions.batches is None:
        own, guessed = errors(predictions), errors_of_guessing(predictions)
    else:
        labels = np.broadcast_to(predictions.labels, predictions.folds.shape)
        own, guessed = (_within_batches(predictions, at) for at in (errors(predictions), labels))
    return 1 - mean(own**2) / mean(guessed**2)


def _within_batches(predictions: Predictions, values: np.ndarray) -> np.ndarray:
    batches, tested = np.asarray(predictions.batches), predictions.tested
    means = [
        np.bincount(batches, np.where(rows, own, 0)) / np.maximum(np.bincount(batches, rows), 1)
        for own, rows in zip(values, tested, strict=True)
    ]
    return values - np.array(means)[:, batches]


def _rmse(predictions: Predictions, mean: Mean, of: Callable = errors) -> np.ndarray:
    return np.sqrt(mean(of(predictions) ** 2))


def _mae(predictions: Predictions, mean: Mean, of: Callable = errors) -> np.ndarray:
    return mean(np.abs(of(predictions)))


def _slope(predictions: Predictions, mean: Mean) -> np.ndarray:
    centre = predictions.labels.mean()
    predicted = predictions.scores[..., 0] - centre
    observed = np.broadcast_to(predictions.labels - centre, predicted.shape)
    variance = mean(predicted**2) - mean(predicted) ** 2
    covariance = mean(predicted * observed) - mean(predicted) * mean(observed)
    varies = variance > _LEAST_VARIANCE_FOR_A_SLOPE * observed.var()
    return np.where(varies, covariance / variance, np.nan)


def left_out_values(statistic: Statistic, predictions: Predictions) -> np.ndarray:
    """The statistic as :meth:`Jackknife.figure` takes it."""
    tested, jackknife = predictions.tested, predictions.jackknife
    counts = jackknife.totals(tested)
    with np.errstate(all="ignore"):
        return statistic(
            predictions, lambda own: jackknife.totals(np.where(tested, own, 0)) / counts
        )


def _figure(
    statistic: Statistic, predictions: Predictions, scale: Scale, unit: float = 1
) -> Figure:
    return predictions.jackknife.figure(left_out_values(statistic, predictions), scale, unit)


def _value(statistic: Statistic, predictions: Predictions) -> float:
    tested = predictions.tested
    with np.errstate(all="ignore"):
        values = statistic(predictions, lambda own: own.sum(axis=1, where=tested) / tested.sum(1))
    finite = values[np.isfinite(values)]
    return float(finite.mean()) if len(finite) else math.nan


def _metric(name: str, words: str, statistic: Statistic, scale: Scale, **rest: Any) -> Metric:
    def interval(predictions: Predictions, _: float) -> tuple[float, float]:
        return _figure(statistic, predictions, scale).interval

    return Metric(name, words, partial(_value, statistic), interval, **rest)


_GUESSED = {
    "rmse": partial(_rmse, of=errors_of_guessing),
    "mae": partial(_mae, of=errors_of_guessing),
}
STATISTICS: dict[str, Statistic] = {"r2": r2, "rmse": _rmse, "mae": _mae}

R2 = _metric("r2", "R²", r2, SKILL_SCALE, chance=lambda _: 0.0)
RMSE, MAE = (
    _metric(
        name,
        name.upper(),
        STATISTICS[name],
        LOG_SCALE,
        chance=partial(_value, guessed),
        higher_is_better=False,
    )
    for name, guessed in _GUESSED.items()
)


def guessing_figures(predictions: Predictions) -> dict[str, Figure]:
    """The RMSE and the MAE of guessing the mean."""
    return {name: _figure(own, predictions, LOG_SCALE) for name, own in _GUESSED.items()}


def calibration_figures(predictions: Predictions) -> dict[str, Figure]:
    """The slope of observed on predicted, and the intercept when that slope is held at 1."""
    unit = _value(_rmse, predictions) or 1.0
    return {
        "intercept": _figure(lambda own, mean: mean(errors(own)), predictions, PLAIN_SCALE, unit),
        "slope": _figure(_slope, predictions, PLAIN_SCALE),
    }


def coverage(predictions: Predictions) -> Figure:
    """How often a prediction's own interval held."""
    tested, labels = predictions.tested, predictions.labels
    held = (predictions.scores[..., 1] <= labels) & (labels <= predictions.scores[..., 2])
    share, count = held[tested].mean(), effective_count(tested, tested, predictions.group_numbers)
    return Figure(float(share), wilson_interval(share * count, count))
