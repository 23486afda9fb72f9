"""Predictions for new rows, without those that the model cannot give."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from covey.data.columns._numeric import is_numeric, numbers_at
from covey.data.new_rows._expected import Expected
from covey.data.new_rows._refusals import Ranges, far_outside, refusals

NOTE = "note"

_CERTAIN, _CLEAR = 1e-6, 0.25  # how far a probability is from 0 or 1

Predict = Callable[[pd.DataFrame], pd.DataFrame]


class Screened(NamedTuple):
    """The `rows` as they were predicted, and the `table` of predictions with any `note`."""

    rows: pd.DataFrame
    table: pd.DataFrame
    is_refused: np.ndarray


def screened_predictions(X: pd.DataFrame, expected: Expected, predict: Predict) -> Screened:
    """``predict(X)``, with blanks and a reason in each row that cannot be predicted.

    A straight line that runs on beyond all that was seen soon reaches certainty. Such a row is
    predicted at the edge of the range; unless that says something else, and then it is refused.
    """
    table, notes = predict(X).set_axis(X.index), refusals(X, expected)
    is_refused = notes != ""
    certain = np.flatnonzero((_doubt(table) < _CERTAIN) & ~is_refused)
    at, within, reasons = _bounded(X.iloc[certain], expected)
    if reasons.any():
        bounded, raw = predict(within), table.iloc[certain]
        is_moved = (reasons != "") & (_doubt(bounded) > 100 * _doubt(raw))
        is_alike = np.abs(_risks(bounded) - _risks(raw)).max(axis=1) < _CLEAR
        endings = np.where(
            is_alike, "It was taken at the edge.", "It alone would decide the matter."
        )
        rows, X = certain[is_moved], X.astype(dict.fromkeys(X.columns[at], np.float64))
        X.iloc[rows, at] = within.iloc[is_moved, at].to_numpy()
        for position in range(table.shape[1]):
            table.iloc[rows, position] = bounded.iloc[is_moved, position].to_numpy()
        notes[rows] = (reasons + " " + endings.astype(object))[is_moved]
        is_refused[rows] = ~is_alike[is_moved]
    if notes.any():  # only then is there such a column, as programs may count the columns
        labels = [name for name, dtype in table.dtypes.items() if dtype.kind != "f"]
        table = table.astype(dict.fromkeys(labels, object))
        table.loc[is_refused] = np.nan
        table[NOTE] = notes
    return Screened(X, table, is_refused)


def _risks(table: pd.DataFrame) -> np.ndarray:
    return table.filter(regex="^(probability_|risk$)").to_numpy(np.float64)


def _doubt(table: pd.DataFrame) -> np.ndarray:
    """How far each row's probabilities are from certainty; 1 for predictions without any."""
    risks = _risks(table)
    return np.minimum(risks, 1 - risks).max(axis=1) if risks.shape[1] else np.ones(len(table))


def _bounded(X: pd.DataFrame, expected: Expected) -> tuple[np.ndarray, pd.DataFrame, np.ndarray]:
    """The numeric columns in use, `X` with them inside their ranges, and each row's worst cell."""
    reasons = np.full(len(X), "", object)
    if expected.columns is None or not len(X):
        return np.empty(0, int), X, reasons
    at = np.flatnonzero(pd.Index(expected.names).isin(list(expected.used)) & is_numeric(X))
    if expected.abundances is not None:
        at = np.setdiff1d(at, expected.abundances.measured)
    values, seen = numbers_at(X, at), Ranges.of(expected.columns).seen[:, at]
    with np.errstate(all="ignore"):
        excess = np.nan_to_num(
            np.maximum(seen[0] - values, values - seen[1]) / np.ptp(seen, axis=0)
        )
    for row in np.flatnonzero((excess > 0).any(axis=1)):
        own = excess[row].argmax()
        reasons[row] = far_outside(expected.names[at[own]], values[row, own], seen[:, own])
    within = X.astype(dict.fromkeys(X.columns[at], np.float64))
    within.iloc[:, at] = np.where(excess > 0, values.clip(*seen), values)
    return at, within, reasons
