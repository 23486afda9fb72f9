"""A linear model's terms in the columns' own units, with one reference for each category."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from covey.fitted import Linear, Preprocessor

# With fewer blank rows than this, a category's blank counts as its reference.
_MIN_BLANKS = 10


def input_sources(preprocessor: Preprocessor) -> np.ndarray:
    """The column behind each of the preprocessor's outputs."""
    return np.r_[preprocessor.numeric, preprocessor.nominal]


def weighted_columns(preprocessor: Preprocessor, linear: Linear) -> np.ndarray:
    """The columns that have a coefficient other than 0."""
    sources = input_sources(preprocessor)
    return np.unique(sources[linear.weights[: len(sources)].any(axis=1)])


def reference_inputs(preprocessor: Preprocessor, x: np.ndarray) -> np.ndarray:
    """The mask of the indicators in `x` to leave out: each column's commonest, and rare blanks.

    The other values' coefficients are then contrasts with the commonest, as papers print them.
    """
    mask, first = np.zeros(x.shape[1], bool), len(preprocessor.numeric)
    if len(preprocessor.nominal):
        counts = x[:, first:].sum(axis=0)
        order = np.lexsort((-counts, preprocessor.nominal))
        commonest = order[np.unique(preprocessor.nominal[order], return_index=True)[1]]
        mask[first:] = (preprocessor.levels < 0) & (counts < _MIN_BLANKS)
        mask[first + commonest] = True
    return mask


def formula_table(
    preprocessor: Preprocessor,
    linear: Linear,
    columns: Sequence[tuple[int, Any, Sequence[Any] | None]],
    classes: Sequence[Any],
    positive: int | None,
) -> pd.DataFrame:
    """The lines of ``formula.csv``: for each class its intercept, and then the terms of `columns`.

    Each of those is a position in the preprocessor's input, a name, and a category's values. Two
    classes have one formula, for the log-odds of `positive`.
    """
    weights, intercepts = linear.weights, linear.intercepts
    if positive is not None:
        contrast = np.where(np.arange(2) == positive, 1.0, -1.0)[:, None]
        weights, intercepts, classes = (
            weights @ contrast,
            intercepts @ contrast,
            [classes[positive]],
        )
    n_numeric = len(preprocessor.numeric)
    slopes = weights[:n_numeric] / preprocessor.scale[:, None]
    intercepts = intercepts - preprocessor.offset @ slopes
    terms = []
    for column, name, values in columns:
        for at in np.flatnonzero(preprocessor.numeric == column):
            terms.append((name, None, slopes[at], preprocessor.fill[at]))
        own = np.flatnonzero(preprocessor.nominal == column)
        by_code = dict(
            zip(preprocessor.levels[own].astype(int), weights[n_numeric + own], strict=True)
        )
        # A blank equals no level, so its coefficient moves into the intercept.
        blank = by_code.get(-1, np.zeros(len(classes)))
        intercepts = intercepts + blank
        for code, value in enumerate(values or ()):
            if code in by_code or blank.any():
                terms.append((name, value, by_code.get(code, 0.0) - blank, np.nan))
    lines = [
        (label, name, level, coefficients[at] + 0.0, fill)  # adding 0 drops the sign of −0
        for at, label in enumerate(classes)
        for name, level, coefficients, fill in [(None, None, intercepts, np.nan), *terms]
    ]
    header = ["class", "column", "level", "coefficient", "fill"]
    table = pd.DataFrame(lines, columns=header, dtype=object)
    table = table.astype({"coefficient": float, "fill": float})
    with np.errstate(over="ignore"):
        return table.assign(odds_ratio=np.exp(table["coefficient"]))
