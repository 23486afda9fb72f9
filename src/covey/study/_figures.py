"""What ``covey predict`` says of how well it did, if the rows have their true outcomes."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from covey._errors import CoveyError, CoveyWarning
from covey._outcome import outcome_of_model
from covey.data import (
    Dataset,
    counted,
    knows_own_rows,
    leaving_out,
    own_rows,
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
        return "\n".join(_lines(model, replace(data, y=data.y.where(is_predicted)), results))
    except CoveyError as error:
        return f"There are no figures. {error}"


def _lines(model: Any, data: Dataset, results: Results) -> Iterator[str]:
    assessment = outcome_of_model(model, None).assessment
    predictions, rows = assessment.of_labelled_rows(model, data, results)
    if not len(rows):
        return
    is_own = own_rows(model, data.X, data.groups)[rows]
    if is_own.any():
        warnings.warn(leaving_out(is_own).text, CoveyWarning, stacklevel=1)
    predictions = predictions.subset(~is_own)
    before, after = assessment.remarks(predictions)
    # Without the marks of its own patients, nothing shows that these are others.
    title = "External validation" if knows_own_rows(model) else "Figures"
    yield f"{title} on {counted((~is_own).sum(), 'labelled row')}{before}"
    for name, figure in assessment.figures(predictions).items():
        (low, high), words = figure.interval, assessment.metrics[name].words
        shown = f"{figure.estimate:.3f}  (95% interval {low:.3f} to {high:.3f})"
        words = words if len(words) < 19 else name.upper()
        yield f"  {words:<19}{'undefined on these rows' if np.isnan(figure.estimate) else shown}"
    yield f"{after} {_ADVICE}".lstrip()
