"""A model's predictions for a patient who is typed in, and for a file."""

import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import covey
from covey import study
from covey._errors import CoveyError, CoveyWarning
from covey._findings import OpenQuestions
from covey._options import PredictOptions
from covey.app._shown import Explained, Field, Patient, Predicted
from covey.app._views._cells import cell_text
from covey.data import Expected, csv_bytes, profile

_ROWS, _COLUMNS = 12, 40  # of a file's predictions, on the page
_MOST_FIELDS = 100
_NUMBER_OR_BLANK = re.compile(r"([-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?)?")
_CONTRIBUTION = "contribution_"
_SCALES = {"log_odds": "log odds", "score": "log hazard ratio"}
_ROUNDING = 1e-12


def patient(path: Path, posted: Mapping[str, str]) -> Patient:
    """The form of the model at `path`, and its prediction if the form was `posted`."""
    model = covey.load(path)
    fields = _fields(Expected.of(model), posted)
    if not (fields and posted) or any(field.is_mistyped for field in fields):
        return Patient(fields)
    try:
        return Patient(fields, _explained(model, fields))
    except OpenQuestions as error:  # whose answers are for files
        return Patient(fields, error=" ".join(own.screen_text for own in error.questions))
    except CoveyError as error:
        return Patient(fields, error=str(error))


def predict_file(model: Path, data: Path, options: PredictOptions, out: Path) -> Predicted:
    (table, figures), notes = _predict(model, data, options)
    out.write_bytes(csv_bytes(table))
    head = table.iloc[:_ROWS, :_COLUMNS]
    rows = [list(map(cell_text, row)) for row in head.itertuples(index=False)]
    return Predicted(len(table), list(head), rows, notes, figures)


def _fields(expected: Expected, posted: Mapping[str, str]) -> list[Field]:
    """There are none if the model reads too many columns to type."""
    names = [name for name in expected.names if name in expected.used]
    if len(names) > _MOST_FIELDS or expected.recipe.get("log_cpm"):
        return []
    titles, fields = study.column_titles(expected.recipe), []
    for at, name in enumerate(names):
        key = f"cell-{at}"
        field = Field(key, name, titles.get(name, name), posted.get(key, ""))
        if name in expected.categories:
            field.choices = list(map(str, expected.categories[name]))
        else:
            field.hint = _usual_words(expected, name)
            field.is_mistyped = not _NUMBER_OR_BLANK.fullmatch(field.typed.strip())
        fields.append(field)
    return fields


def _usual_words(expected: Expected, name: str) -> str:
    if not (columns := expected.columns):
        return ""
    low, high = profile(columns, columns["names"].index(name))["usual"]
    return "" if np.isnan(low) else f"Usually {cell_text(low)} to {cell_text(high)}"


def _explained(model: Any, fields: list[Field]) -> Explained:
    row = pd.DataFrame([{field.name: field.typed for field in fields}])
    (table, _), notes = _predict(model, row, PredictOptions(explain=True))
    titles = {
        _CONTRIBUTION + field.name: field.title + ", not known" * field.is_blank for field in fields
    }
    said = table.iloc[0].dropna()
    is_part = said.index.str.startswith(_CONTRIBUTION)
    parts = said[is_part].iloc[1:]  # the first is the typical row's own prediction
    moves = [(titles[name], float(own)) for name, own in parts.items() if abs(own) > _ROUNDING]
    scale = next((name for name in _SCALES if name in said), "prediction")
    figures = {}
    for name, value in said[~is_part].drop(["row", "note"], errors="ignore").items():
        title = _SCALES.get(name, name.replace("_", " ", 1))
        if name == "risk":
            title += f" by time {model.fitted_.outcome.horizon:,g}"
        figures[title] = (
            f"{value:.1%}" if name.startswith(("risk", "probability")) else cell_text(value)
        )
    notes = [said["note"]] if said.get("note") else notes
    moves.sort(key=lambda own: -abs(own[1]))
    return Explained(figures, moves, _SCALES.get(scale, scale), notes)


def _predict(model: Any, data: Any, options: PredictOptions) -> tuple[Any, list[str]]:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", CoveyWarning)
        predicted = study.predict_table(model, data, options)
    return predicted, [str(own.message) for own in caught if own.category is CoveyWarning]
