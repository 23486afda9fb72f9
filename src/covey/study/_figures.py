"""What ``covey predict`` says of how well it did, if the rows have their true outcomes."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from covey._errors import CoveyError, CoveyWarning
from covey.data import (
    Dataset,
    class_numbers,
    counted,
    knows_own_rows,
    leaving_out,
    listing,
    own_rows,
    positive_of,
    quoted,
    task_for,
)
from covey.fitted import Results

_ADVICE = (
    "These figures flatter if any of the rows, or their subjects, were in the training data. For "
    "calibration and a report, use covey validate."
)


def figures_of(model: Any, data: Dataset, results: Results, is_predicted: np.ndarray) -> str:
    if data.y is None or data.y.isna().all():
        return ""
    try:
        judge = _class_lines if hasattr(model, "classes_") else _other_lines
        return "\n".join(judge(model, replace(data, y=data.y.where(is_predicted)), results))
    except CoveyError as error:
        return f"There are no figures. {error}"


def _class_lines(model: Any, data: Dataset, results: Results) -> Iterator[str]:
    """Unlike a validation, these allow rows of one class only, and of unknown classes."""
    from covey.stats import ACCURACY, METRICS, ClassPredictions, summarise

    classes, positive = model.classes_.tolist(), positive_of(model)
    labels = _class_numbers(data, classes)
    if not (labels >= 0).any():
        return
    rows = _of_others(model, data, labels >= 0)
    # The last class stands for all that the model does not know, and is never predicted.
    predictions = ClassPredictions.of_one_model(
        labels,
        results["predicted"],
        np.pad(results["scores"], [(0, 0), (0, 1)]),
        positive=positive,
        groups=None if data.groups is None else data.groups.fillna("").to_numpy(str),
        has_probabilities=hasattr(model, "predict_proba"),
    ).subset(rows)
    of_class = "" if positive is None else f" (positive class: {quoted(classes[positive])})"
    yield _title(model, rows) + of_class
    yield from _figure_lines(summarise(predictions), METRICS)
    chance = ACCURACY.chance_level(predictions)
    yield f"Always guessing the largest class has an accuracy of {chance:.3f}. {_ADVICE}"


def _other_lines(model: Any, data: Dataset, results: Results) -> Iterator[str]:
    from covey.stats import Predictions

    task = task_for(model, data, groups_from_ids=False)
    rows = _of_others(model, data, data.X.index.isin(task.index))
    task, assessment = task.take(np.flatnonzero(rows[task.index])), task.outcome.assessment
    predicted = results["predicted"][rows] if "predicted" in results else None
    predictions = Predictions.of_one_model(
        task.labels, predicted, results["scores"][rows], groups=task.groups, outcome=task.outcome
    )
    yield _title(model, rows)
    figures = assessment.figures(assessment.predictions(predictions, None))
    yield from _figure_lines(figures, assessment.metrics)
    yield _ADVICE


def _of_others(model: Any, data: Dataset, rows: np.ndarray) -> np.ndarray:
    """The mask `rows`, without the model's own patients."""
    is_own = own_rows(model, data.X, data.groups)
    if is_own[rows].any():
        warnings.warn(leaving_out(is_own[rows]).text, CoveyWarning, stacklevel=1)
    return rows & ~is_own


def _title(model: Any, rows: np.ndarray) -> str:
    """Without the marks of its own patients, nothing shows that these are others."""
    title = "External validation" if knows_own_rows(model) else "Figures"
    return f"{title} on {counted(rows.sum(), 'labelled row')}"


def _figure_lines(figures: Mapping[str, Any], metrics: Mapping[str, Any]) -> Iterator[str]:
    for name, figure in figures.items():
        low, high = figure.interval
        shown = f"{figure.estimate:.3f}  (95% interval {low:.3f} to {high:.3f})"
        words = metrics[name].words if len(metrics[name].words) < 19 else name.upper()
        yield f"  {words:<19}{'undefined on these rows' if np.isnan(figure.estimate) else shown}"


def _class_numbers(data: Dataset, classes: list[Any]) -> np.ndarray:
    """Each row's position in `classes`: -1 without a label, and one past the end if unknown."""
    labels, unknown = class_numbers(data.y, classes)
    knows_some = bool(((labels >= 0) & (labels < len(classes))).any())
    if unknown:
        outcome = "their rows count as errors" if knows_some else "there are no metrics"
        warnings.warn(
            f"The model does not know the labels {listing(unknown)}, so {outcome}. Its classes "
            f"are {listing(classes, 10)}.",
            CoveyWarning,
            stacklevel=1,
        )
    return labels if knows_some else np.full(len(data.X), -1)
