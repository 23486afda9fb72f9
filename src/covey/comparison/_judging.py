"""What one model's predictions on one test fold amount to."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from covey.stats import ClassPredictions, roc_curve

FALSE_POSITIVE_RATES = np.linspace(0, 1, 101)


class Judgement(NamedTuple):
    """`roc` holds the true positive rates. It and `auc` are NaN on a fold of one class."""

    error: float
    auc: float
    confusion: np.ndarray
    roc: np.ndarray


class SearchRun(NamedTuple):
    """One search, or one fit of an estimator. What does not apply is NaN or empty."""

    validation_error: float
    n_settings: float
    seconds: float
    chosen: dict[str, Any]
    test: Judgement


def judge(
    labels: np.ndarray, shares: np.ndarray, scores: np.ndarray, positive: int | None
) -> Judgement:
    """`shares` is 1 for each row's predicted class, or divides 1 among several trainings'."""
    n_classes = shares.shape[1]
    confusion = np.eye(n_classes)[labels].T @ shares
    predictions = ClassPredictions.of_one_model(labels, shares.argmax(axis=1), scores)
    classes = range(n_classes) if positive is None else [positive]
    curves = [roc_curve(predictions.against_rest(label)) for label in classes]
    curves = [curve for curve in curves if len(curve[0])]
    auc, roc = np.nan, np.full(len(FALSE_POSITIVE_RATES), np.nan)
    if curves:
        auc = float(np.mean([np.trapezoid(y, x) for x, y in curves]))
        roc = np.mean([np.interp(FALSE_POSITIVE_RATES, x, y) for x, y in curves], axis=0)
    return Judgement(float(row_errors(labels, shares).mean()), auc, confusion, roc)


def row_errors(labels: np.ndarray, shares: np.ndarray) -> np.ndarray:
    # Shares are stored in float32. Rounding keeps equal errors equal.
    return 1 - shares[np.arange(len(labels)), labels].astype(float).round(6)


def fold_record(runs: Sequence[SearchRun]) -> dict[str, Any]:
    """A list with an entry for each run, or else the mean over them."""
    return {
        "validation_error": [run.validation_error for run in runs],
        "test_error": [run.test.error for run in runs],
        "auc": [run.test.auc for run in runs],
        "n_settings": [run.n_settings for run in runs],
        "seconds": [round(run.seconds, 6) for run in runs],
        "chosen": [run.chosen for run in runs],
        "confusion": np.mean([run.test.confusion for run in runs], axis=0).round(6),
        "roc": np.mean([run.test.roc for run in runs], axis=0).round(4),
    }
