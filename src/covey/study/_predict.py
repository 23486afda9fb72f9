"""Predictions for new rows, and with labels their figures."""

import csv
import re
import warnings
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from covey._errors import CoveyError, CoveyWarning
from covey._options import PredictOptions
from covey._outcome import outcome_of_model
from covey.data import (
    NOTE,
    Dataset,
    Expected,
    as_fitted,
    class_numbers,
    counted,
    csv_text,
    leaving_out,
    listing,
    marks_of,
    own_rows,
    positive_of,
    quoted,
    screened_predictions,
)
from covey.fitted import Model
from covey.study._folder import files_among, spare_inputs, write_file
from covey.study._reading import (
    Table,
    asking,
    fitted_model,
    read_for,
    row_numbers,
    with_ids,
)

_OUR_COLUMN = re.compile(r"row|prediction|risk|score|low|high|note|(probability|contribution)_.*")


class Predicted(NamedTuple):
    """`figures` says how well that went, if the rows have labels."""

    table: pd.DataFrame
    figures: str


def predict_table(model: Any, data: Table, options: PredictOptions) -> Predicted:
    """`model` is a fitted one, or the path of its file."""
    out = options.out
    spare_inputs([out] if out else [], files_among(model, data, options.labels))
    fitted = fitted_model(model)
    dataset = asking(partial(read_for, fitted, data, target=options.target), options)
    for finding in dataset.findings:
        warnings.warn(finding.worded(private=True), CoveyWarning, stacklevel=1)

    table = screened_predictions(dataset.X, Expected.of(fitted), partial(_columns, fitted))
    if NOTE in table:
        text = f"No prediction for {counted((table[NOTE] != '').sum(), 'row')}: see {NOTE!r}."
        warnings.warn(text, CoveyWarning, stacklevel=1)
    if dataset.recipe["has_empty_rows"] or options.where:  # programs may take columns by position
        table.insert(0, "row", row_numbers(dataset))
    table = with_ids(table, dataset.ids)
    if out:
        write_file(out, csv_text(table).encode(), is_earlier_output=_holds_predictions(out, table))
    return Predicted(table, _validation(fitted, dataset, table))


def _columns(fitted: Any, X: pd.DataFrame) -> pd.DataFrame:
    if isinstance(model := getattr(fitted, "fitted_", None), Model):
        return pd.DataFrame(model.link.columns(model.results(model.encode_as_fitted(X))))
    arrays = _arrays(fitted, X)
    table = pd.DataFrame({"prediction": fitted.classes_[arrays["predicted"]]})
    if hasattr(fitted, "predict_proba"):
        table[[f"probability_{name}" for name in fitted.classes_]] = arrays["scores"]
    return table


def _arrays(fitted: Any, X: pd.DataFrame) -> dict[str, np.ndarray]:
    from covey.models import predict_rows

    return predict_rows(fitted, as_fitted(fitted, X), outcome_of_model(fitted, None))


def _holds_predictions(path: Path, table: pd.DataFrame) -> bool:
    """Whether the file has the columns of `table`, or after an id only such as predict writes."""
    with suppress(OSError, ValueError, StopIteration, csv.Error):
        if path.is_file():
            with path.open(encoding="utf-8-sig", newline="") as file:
                header = next(csv.reader(file))
            is_alike = len(header) > 2 and all(map(_OUR_COLUMN.fullmatch, header[1:]))
            return is_alike or header == table.columns.tolist()
    return False


def _validation(model: Any, data: Dataset, table: pd.DataFrame) -> str:
    if data.y is None or not hasattr(model, "classes_"):
        return ""
    from covey.stats import ACCURACY, METRICS, ClassPredictions, summarise

    classes, positive = model.classes_.tolist(), positive_of(model)
    labels = _class_numbers(data, classes)
    rows = (labels >= 0) & table["prediction"].notna().to_numpy()
    if not rows.any():
        return ""
    try:
        if (is_own := own_rows(model, data.X, data.groups)[rows]).any():
            warnings.warn(leaving_out(is_own).text, CoveyWarning, stacklevel=1)
            rows[rows] = ~is_own
    except CoveyError as error:
        return f"There are no figures. {error}"
    predicted, scores = map(_arrays(model, data.X).get, ("predicted", "scores"))
    # The last class stands for all that the model does not know, and is never predicted.
    predictions = ClassPredictions.of_one_model(
        labels,
        predicted,
        np.pad(scores, [(0, 0), (0, 1)]),
        positive=positive,
        groups=None if data.groups is None else data.groups.fillna("").to_numpy(str),
        has_probabilities=hasattr(model, "predict_proba"),
    ).subset(rows)
    of_class = "" if positive is None else f" (positive class: {quoted(classes[positive])})"
    # Without the marks of its own patients, nothing shows that these are others.
    title = "External validation" if marks_of(model) else "Figures"
    lines = [f"{title} on {counted(rows.sum(), 'labelled row')}{of_class}"]
    for name, metric in summarise(predictions).items():
        low, high = metric.interval
        figures = f"{metric.estimate:.3f}  (95% interval {low:.3f} to {high:.3f})"
        shown = "undefined on these rows" if np.isnan(metric.estimate) else figures
        words = METRICS[name].words
        words = words if len(words) < 19 else name.upper()
        lines.append(f"  {words:<19}{shown}")
    lines.append(
        f"Always guessing the largest class has an accuracy of "
        f"{ACCURACY.chance_level(predictions):.3f}. These figures flatter if "
        "any of the rows, or their subjects, were in the training data. For calibration and a "
        "report, use covey validate."
    )
    return "\n".join(lines)


def _class_numbers(data: Dataset, classes: list[Any]) -> np.ndarray:
    """Each row's position in `classes`: -1 without a label, and one past the end if unknown."""
    if data.y is None:
        return np.full(len(data.X), -1)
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
