"""What ``covey predict`` says of how well it did, if the rows have their true outcomes.

The rows count as in a validation: without the model's own, by subject, and within batches.
"""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from covey._errors import CoveyError, CoveyWarning
from covey._findings import OpenQuestions
from covey._outcome import Outcome, outcome_of_model
from covey.data import (
    Dataset,
    Task,
    counted,
    group_codes,
    grouped_by_ids,
    knows_own_rows,
    leaving_out,
    own_rows,
    within_batches,
)
from covey.fitted import Results

if TYPE_CHECKING:
    from covey.stats import Predictions

_ADVICE = (
    "These figures flatter if any of the rows, or their subjects, were in the training data. For "
    "calibration and a report, use covey validate."
)
_NAME_WIDTH = 19


def figures_of(model: Any, data: Dataset, results: Results) -> str:
    """`results` are those of all the rows of `data`."""
    try:
        return "\n".join(_lines(model, grouped_by_ids(replace(data, findings=())), results))
    except OpenQuestions as error:
        asked = " ".join(question.text for question in error.questions)
        return f"There are no figures, as covey validate would first ask this. {asked}"
    except CoveyError as error:
        return f"There are no figures. {error}"


def _lines(model: Any, data: Dataset, results: Results) -> Iterator[str]:
    outcome = outcome_of_model(model, None)
    assessment = outcome.assessment
    predictions, rows = assessment.of_labelled_rows(model, data, results)
    if not len(rows):
        return
    if (is_own := own_rows(model, data.X, data.groups)[rows]).any():
        warnings.warn(leaving_out(is_own).text, CoveyWarning, stacklevel=1)
    predictions, rows = predictions.subset(~is_own), rows[~is_own]
    task = _task_with_batches(data, rows, outcome, predictions)
    predictions = replace(predictions, groups=task.groups, batches=task.batches)

    before, after = assessment.remarks(predictions)
    # Without the marks of its own patients, nothing shows that these are others.
    title = "External validation" if knows_own_rows(model) else "Figures"
    yield f"{title} on {counted(len(rows), 'labelled row')}{before}"
    figures = assessment.figures(predictions)
    if task.batches is not None:  # the others compare rows of different batches too
        figures, after = {(name := assessment.discrimination.name): figures[name]}, ""
    for name, figure in figures.items():
        (low, high), words = figure.interval, assessment.metrics[name].words
        shown = f"{figure.estimate:.3f}  (95% interval {low:.3f} to {high:.3f})"
        shown = "undefined on these rows" if np.isnan(figure.estimate) else shown
        yield f"  {words if len(words) < _NAME_WIDTH else name.upper():<{_NAME_WIDTH}}{shown}"
    yield from (finding.text for finding in task.findings if finding.kind == "done")
    yield f"{after} {_ADVICE}".lstrip()


def _task_with_batches(
    data: Dataset, rows: np.ndarray, outcome: Outcome, predictions: "Predictions"
) -> Task:
    labels, groups = predictions.labels, group_codes(predictions.groups, len(rows))
    task = Task(data.X.iloc[rows], None, outcome, labels, groups, findings=data.findings)
    # Rows of one class, for example, say nothing of what a batch goes with.
    return within_batches(task, data, ()) if outcome.can_learn_from(labels, None) else task
