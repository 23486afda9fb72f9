"""Predictions for new rows, and with labels their figures."""

import csv
import re
import warnings
from contextlib import suppress
from dataclasses import replace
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
    Expected,
    as_fitted,
    counted,
    csv_bytes,
    screened_predictions,
)
from covey.fitted import ClassLink, Model, ModelAttributes, Results, contributions
from covey.study._folder import files_among, spare_inputs, write_file
from covey.study._performance import figures_of
from covey.study._reading import (
    Table,
    asking,
    fitted_model,
    read_for,
    row_numbers,
    with_ids,
)

_OUR_COLUMN = re.compile(
    r"row|prediction|risk|score|low|high|note|log_odds|(probability|contribution)_.*"
)


class Predicted(NamedTuple):
    """`figures` says how well that went, if the rows have labels."""

    table: pd.DataFrame
    figures: str


def predict_table(model: Any, data: Table, options: PredictOptions) -> Predicted:
    """`model` is a fitted one, or the path of its file."""
    out = options.out
    spare_inputs([out] if out else [], files_among(model, data, options.labels))
    fitted = fitted_model(model)
    if options.explain and not isinstance(fitted, ModelAttributes):
        raise CoveyError(
            f"--explain needs a model from covey fit or a CoveyClassifier, not a bare "
            f"{type(fitted).__name__}. Fit it as CoveyClassifier(model=...)."
        )
    aside = outcome_of_model(fitted, None).aside
    read = partial(read_for, fitted, data, target=options.target, with_target=aside)
    dataset = asking(read, options)
    for finding in dataset.findings:
        warnings.warn(finding.worded(private=True), CoveyWarning, stacklevel=1)

    results = _results(fitted, dataset.X)

    def results_of(X: pd.DataFrame) -> Results:
        return results if X is dataset.X else _results(fitted, X)

    X, table, is_refused = screened_predictions(
        dataset.X, Expected.of(fitted), lambda X: _columns(fitted, results_of(X))
    )
    if options.explain:
        table = _with_contributions(table, fitted.fitted_, X)
    if is_refused.any():
        text = f"No prediction for {counted(is_refused.sum(), 'row')}: see {NOTE!r}."
        warnings.warn(text, CoveyWarning, stacklevel=1)
    if dataset.recipe["has_empty_rows"] or options.where:  # programs may take columns by position
        table.insert(0, "row", row_numbers(dataset))
    table = with_ids(table, dataset.ids)
    if out:
        write_file(out, csv_bytes(table), is_earlier_output=_holds_predictions(out, table))
    if dataset.y is None or dataset.y.isna().all() or dataset.aside.keys() != aside.keys():
        return Predicted(table, "")
    predicted = replace(dataset, y=dataset.y.where(~is_refused))
    return Predicted(table, figures_of(fitted, predicted, results_of(X)))


def _results(fitted: Any, X: pd.DataFrame) -> Results:
    if isinstance(fitted, ModelAttributes):
        return fitted.fitted_.results(fitted.fitted_.encode_as_fitted(X), n_jobs=-1)
    from covey.models import predict_rows

    return predict_rows(fitted, as_fitted(fitted, X), outcome_of_model(fitted, None))


def _columns(fitted: Any, results: Results) -> pd.DataFrame:
    if isinstance(fitted, ModelAttributes):
        return pd.DataFrame(fitted.fitted_.link.columns(results))
    table = pd.DataFrame(ClassLink(fitted.classes_, None, np.ones(1)).columns(results))
    return table if hasattr(fitted, "predict_proba") else table[["prediction"]]


def _with_contributions(table: pd.DataFrame, model: Model, X: pd.DataFrame) -> pd.DataFrame:
    X = X[table.iloc[:, 0].notna()]
    parts = contributions(model, model.encode_as_fitted(X), n_jobs=-1).set_axis(X.index)
    return table.join(parts.drop(columns=table.columns, errors="ignore"))


def _holds_predictions(path: Path, table: pd.DataFrame) -> bool:
    """Whether the file has the columns of `table`, or after an id only such as predict writes."""
    with suppress(OSError, ValueError, StopIteration, csv.Error):
        if path.is_file():
            with path.open(encoding="utf-8-sig", newline="") as file:
                header = next(csv.reader(file))
            is_alike = len(header) > 2 and all(map(_OUR_COLUMN.fullmatch, header[1:]))
            return is_alike or header == table.columns.tolist()
    return False
