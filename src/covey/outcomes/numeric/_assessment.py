"""How predictions of a number are judged."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from covey._privacy import FEWEST_ROWS
from covey.evaluation import Assessment
from covey.outcomes.numeric import _metrics
from covey.outcomes.numeric._link import COLUMNS
from covey.stats import Figure, Metric, Predictions, Tuning, judged, mean_over_tests

_MOST_BINS = 15
_ROWS_PER_BIN = 15  # where there are enough, for the sake of steady means


class NumberAssessment(Assessment):
    metrics: ClassVar = {own.name: own for own in (_metrics.R2, _metrics.RMSE, _metrics.MAE)}
    headlines: ClassVar = tuple(metrics)
    discrimination: ClassVar = _metrics.R2

    def calibration(self, predictions: Predictions) -> dict[str, Figure]:
        return _metrics.calibration_figures(predictions)

    def errors(self, scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return (labels - scores[:, 0]) ** 2

    def columns(self, predictions: Predictions) -> dict[str, np.ndarray]:
        repeats, rows = np.nonzero(predictions.tested)
        scores = zip(COLUMNS, predictions.scores[repeats, rows].T, strict=False)
        return {"observed": predictions.labels[rows], **dict(scores)}

    def difference(
        self, metric: Metric, model: Predictions, rival: Predictions, test_share_ratio: float
    ) -> Tuning:
        statistic = _metrics.STATISTICS[metric.name]
        own, other = (_metrics.left_out_values(statistic, each) for each in (model, rival))
        # An error has units, so what is negligible is a share of that of guessing.
        unit = metric.chance_level(model) or 1.0
        change = model.jackknife.figure(own - other, unit=unit)
        mean, radius = change.estimate / unit, (change.interval[1] - change.estimate) / unit
        verdict = judged(mean, radius, limit=np.inf, higher_is_better=metric.higher_is_better)
        return replace(verdict, difference=change.estimate, interval=change.interval)

    def summary(self, evaluation: Any) -> dict[str, Any]:
        predictions = evaluation.held_out
        figures: dict[str, Any] = {"guessing": _metrics.guessing_figures(predictions)}
        if predictions.scores.shape[2] == len(COLUMNS):
            widths = np.diff(predictions.scores[predictions.tested][:, 1:])
            figures["prediction_intervals"] = {
                "coverage": _metrics.coverage(predictions),
                "widths": np.quantile(widths, [0.1, 0.5, 0.9]).tolist(),
            }
        return figures

    def details(self, evaluation: Any) -> dict[str, Any]:
        return {"bands": _bands(evaluation.held_out), "residuals": _residuals(evaluation.held_out)}


def _row_means(predictions: Predictions) -> tuple[np.ndarray, np.ndarray]:
    """The label of each row that was tested, and its scores averaged over the repeats."""
    rows = predictions.tested.any(axis=0)
    return predictions.labels[rows], mean_over_tests(predictions.scores, predictions.tested)[rows]


def _in_bins(values: np.ndarray, rows_per_bin: int) -> list[np.ndarray]:
    """Rows in order of `values`, in bins of equal size. None is small enough to show a row."""
    count = min(max(len(values) // rows_per_bin, 5), _MOST_BINS, len(values) // FEWEST_ROWS)
    return np.array_split(np.argsort(values, kind="stable"), count) if count else []


def _bands(predictions: Predictions) -> list[dict[str, float]]:
    """Means over rows with like predictions, and the standard deviation of their errors."""
    observed, scores = _row_means(predictions)
    return [
        {
            "n_rows": len(rows),
            "observed": observed[rows].mean(),
            "deviation": (observed[rows] - scores[rows, 0]).std(ddof=1),
            **dict(zip(COLUMNS, scores[rows].mean(axis=0), strict=False)),
        }
        for rows in _in_bins(scores[:, 0], _ROWS_PER_BIN)
    ]


def _residuals(predictions: Predictions) -> list[float]:
    """The mean error in equal shares of the rows, from the most overestimated up."""
    observed, scores = _row_means(predictions)
    errors = observed - scores[:, 0]
    return [errors[rows].mean() for rows in _in_bins(errors, FEWEST_ROWS)]
