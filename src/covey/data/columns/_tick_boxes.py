"""Columns that hold a tick or nothing, in which a blank is an answer: no."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from covey._findings import Answer, Finding, done
from covey.data._wording import folded, listing
from covey.data.columns._cells import is_number
from covey.data.columns._numeric import is_numeric

# A model's categories alone thus say that a column is one of ticks, however it is saved.
BLANK = "(blank)"

_MARKS = frozenset("x×✓✔✗✘√☑☒✅")
_YES = _MARKS | {"1", "1.0", "+", "*", "y", "yes", "t", "true", "on", "checked", "selected"}
_YES |= {"present", "positive", "pos", "j", "ja", "oui", "si", "sí", "sim"}
_NO = frozenset({"0", "0.0", "n", "no", "f", "false", "unchecked", "absent", "negative", "none"})
_MIN_ROWS = 2  # ticked, and blank
_BLANK_SHARE = 0.2  # of a box that is ticked with its own words, as survey tools write it


def with_ticks(X: pd.DataFrame, is_declared: bool, findings: list[Finding]) -> pd.DataFrame:
    """Give each column of ticks two categories: `BLANK`, and its mark.

    If `is_declared`, the file lists each column's values, and any lone value is a tick.
    """
    numeric = is_numeric(X)
    marks = dict.fromkeys(_ones_or_blank(X, np.flatnonzero(numeric)), "1")
    worded = {}
    for at in np.flatnonzero(~numeric).tolist():
        column = X.iloc[:, at].array
        n_values = len(column.categories) if isinstance(column, pd.Categorical) else 0
        if not 0 < n_values < 5 or not _has_both(is_blank := column.isna()):
            continue
        values = np.asarray(column.categories)[pd.unique(column.codes[~is_blank])].tolist()
        words = set(map(folded, values))
        if (len(words) > 1 and not words <= _MARKS) or words & _NO:
            continue
        word = words.pop()
        is_named = len(word) > 2 and word in folded(re.sub(r"[_.]", " ", X.columns[at]))
        if word in _YES or is_named or (is_declared and n_values == 1):
            marks[at] = values[0]
        elif is_blank.mean() >= _BLANK_SHARE and not is_number(word):
            worded[at] = values[0]
    if len(worded) > 1:  # one such column is more likely a constant with gaps
        marks |= worded
    if not marks:
        return X
    positions = sorted(marks)
    dtypes = {mark: pd.CategoricalDtype([BLANK, mark]) for mark in marks.values()}
    is_ticked = X.iloc[:, positions].notna().to_numpy(np.int8)
    ticks = {
        X.columns[at]: pd.Categorical.from_codes(codes, dtype=dtypes[marks[at]])
        for at, codes in zip(positions, is_ticked.T, strict=True)
    }
    text = f"A blank is read as 'no' in {listing(ticks)}, where every other cell is a tick."
    unknown = Answer.of("If it means that nobody knows", drop=list(ticks))
    findings.append(done("ticks", text, unknown, columns=ticks))
    return pd.concat([X.drop(columns=list(ticks)), pd.DataFrame(ticks, X.index)], axis=1)[X.columns]


def _has_both(is_blank: np.ndarray) -> bool:
    return bool(_MIN_ROWS <= is_blank.sum() <= len(is_blank) - _MIN_ROWS)


def _ones_or_blank(X: pd.DataFrame, positions: np.ndarray) -> list[int]:
    for rows in (slice(3), slice(None)):  # the first rows rule out nearly all of a wide table
        values = X.iloc[rows].iloc[:, positions].to_numpy(np.float64)
        fits = ((values == 1) | np.isnan(values)).all(axis=0)
        positions, values = positions[fits], values[:, fits]
        if not len(positions):
            return []
    n_ticked = (values == 1).sum(axis=0)
    return positions[np.minimum(n_ticked, len(X) - n_ticked) >= _MIN_ROWS].tolist()


def is_ticks(categories: Sequence[Any]) -> bool:
    return len(categories) == 2 and categories[0] == BLANK


def tick_code(cell: str) -> int | None:
    """1 for any way of writing a tick and 0 for a written no, as a new file may have them."""
    word = folded(cell)
    return 1 if word in _YES else 0 if word in _NO else None
