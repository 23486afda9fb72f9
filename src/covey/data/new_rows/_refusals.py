"""The rows that get no prediction: empty ones, and those with a cell unlike anything seen."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from covey._privacy import OTHER
from covey.data._wording import folded, listing, quoted
from covey.data.columns._cells import is_number
from covey.data.columns._numeric import is_numeric, numbers_at
from covey.data.columns._outlier_bounds import CODES, is_code
from covey.data.columns._population import Columns
from covey.data.columns._tick_boxes import BLANK
from covey.data.new_rows._alignment import is_failed_sample
from covey.data.new_rows._expected import Expected

_LONGEST_TAIL = 20  # in ranges of the values seen
_COLUMNS_PER_MARGIN = 15  # among more columns, some cell of an ordinary row is far out
_SHARE_OF_A_FAILED_ROW = 0.25
_SMALL_CODES = (-1, -7, -8, -9)
_MOST_NAMED = 3
_MANY_SIGNED = 50


@dataclass(frozen=True)
class Ranges:
    """For each column, the ends of what training has `seen` and of what is `accepted`.

    Both have the shape (2, n_columns), and NaN where nothing is known. A scale is a few whole
    numbers whose ends are common, as are codes and grades.
    """

    seen: np.ndarray
    accepted: np.ndarray
    is_scale: np.ndarray

    @classmethod
    def of(cls, columns: Columns, widening: float = 1) -> Self:
        """A symmetric column may be exceeded by most of its range, and a long tail by far more."""
        quantiles = np.asarray(columns["quantiles"], np.float64)
        low, usual_low, usual_high, high = quantiles
        median = columns["quartiles"][1] if "quartiles" in columns else (usual_low + usual_high) / 2
        n_values = columns.get("n_rows", 100) - columns.get("n_missing", 0)
        span, widening = high - low, widening * (1 + 20 / np.maximum(n_values, 1))
        with np.errstate(all="ignore"):
            skew = (high - median) / (median - low)
            margins = widening * span * np.clip([skew**-1.5, skew**1.5], 0.7, _LONGEST_TAIL)
            least, most = low - margins[0], high + margins[1]
            # A glucose of 6 is close to one of 60, but not in proportion.
            in_proportion = np.fmin(low / 2, usual_low * (usual_low / usual_high) ** (2 * widening))
            is_positive = (low > 0) & (usual_low < 3 * low)
            # Where other features of a matrix go below zero, as on an array, any of them may.
            is_positive &= np.count_nonzero(low < 0) < _MANY_SIGNED
            least = np.where(is_positive, np.fmax(least, in_proportion), least)
        is_whole = (quantiles % 1 == 0).all(axis=0) & (span > 0) & (span <= 10)
        is_scale = is_whole & (low == usual_low) & (high == usual_high)
        # Another cohort may have one more grade. But 2 is no answer to 0 or 1, nor 0 to 1 or 2.
        slack = np.fmax(1, span / 3) - 0.5 * ((span == 1) & np.array([low <= 1, high <= 1]))
        accepted = np.where(is_scale, [low - slack[0], high + slack[1]], [least, most])
        return cls(quantiles[[0, 3]], np.where(span > 0, accepted, np.nan), is_scale)

    @classmethod
    def among(cls, columns: Columns, n_used: int) -> Self:
        """What one cell may be in a row of which a model reads `n_used` numbers."""
        return cls.of(columns, max(1, n_used / _COLUMNS_PER_MARGIN))

    def is_far(self, values: np.ndarray, at: np.ndarray) -> np.ndarray:
        """Which `values`, of the columns `at`, are not accepted."""
        return (values < self.accepted[0, at]) | (values > self.accepted[1, at])

    def is_code(self, values: np.ndarray, at: np.ndarray) -> np.ndarray:
        """Which are beyond all that was seen, and spelled as people spell 'unknown'."""
        low, high = self.seen[:, at]
        gaps = np.maximum(low - values, values - high)
        # An age of 99 or a pulse of 88 is no code just beyond the range.
        needed = np.where(np.abs(values) < 100, 0.3, 0.05) * (high - low)
        is_negative = np.isin(values, _SMALL_CODES) & (low >= 0)
        return (is_code(values) & (gaps > needed)) | is_negative

    def codes(self, at: int) -> list[float]:
        """The codes that lie within what one column accepts."""
        values, column = np.unique([*CODES, *-CODES, *_SMALL_CODES]), np.array([at])
        return values[self.is_code(values, column) & ~self.is_far(values, column)].tolist()


def unseen_values(X: pd.DataFrame, expected: Expected) -> dict[str, list[Any]]:
    """For each nominal column in use, the values of `X` that the model does not know."""
    unseen = {
        name: [value for value in X[name].dropna().unique() if value not in values]
        for name, values in expected.categories.items()
        if name in expected.used and values
    }
    return {name: values for name, values in unseen.items() if values}


def refusals(X: pd.DataFrame, expected: Expected) -> np.ndarray:
    """For each row of the model's columns, why it cannot be predicted, or ''."""
    X = X.set_axis(expected.names, axis=1)
    is_used = X.columns.isin(list(expected.used))
    notes = np.full(len(X), "", object)
    if expected.columns is not None:
        at = np.flatnonzero(is_used & is_numeric(X) & ~X.columns.isin(list(expected.categories)))
        if expected.abundances is not None:  # a logarithm tames them
            at = np.setdiff1d(at, expected.abundances.columns)
        is_gene = X.columns[at].isin(expected.recipe.get("log_cpm") or ())
        notes = _wild_cell_notes(numbers_at(X, at), at, expected.columns, is_gene)
    for name in expected.required:
        notes[X[name].isna().to_numpy()] = f"{quoted(name)} is blank, and the formula needs it."
    for name in expected.logged:
        notes[(X[name] <= 0).to_numpy()] = f"{quoted(name)} must be above 0, for its logarithm."
    for name, cells in foreign_codes(X, expected):
        known = listing(expected.categories[name])
        text = f"The value of {quoted(name)} is not coded as in training, which had {known}."
        notes[X[name].isin(cells).to_numpy()] = text
    notes[is_failed_sample(X, expected)] = (
        "The sample is unlike those of training in most of its values."
    )
    notes[_is_empty(X, is_used, expected)] = "The row has none of the values that the model uses."
    return notes


def foreign_codes(X: pd.DataFrame, expected: Expected) -> Iterator[tuple[str, list[Any]]]:
    """The unknown values that are no new category, but an old one in another code: 1, or 'Male'."""
    for name, unseen in unseen_values(X, expected).items():
        known = [folded(value) for value in expected.categories[name] if value != OTHER]
        are_numbers = {is_number(value) for value in known}
        foreign = [
            value
            for value in unseen
            if {is_number(word := folded(value))} != are_numbers
            or (not is_number(word) and any(word[0] == own or word == own[0] for own in known))
        ]
        if foreign and known and len(are_numbers) == 1 and OTHER not in expected.categories[name]:
            yield name, foreign


def _is_empty(X: pd.DataFrame, is_used: np.ndarray, expected: Expected) -> np.ndarray:
    """A row may lack the few columns that a model uses, if rows often did in training."""
    is_blank = X.isna().to_numpy().copy()
    ticks = [name for name, values in expected.categories.items() if values[:1] == [BLANK]]
    if expected.used.difference(ticks):  # otherwise no tick at all is an answer
        is_blank[:, X.columns.get_indexer(ticks)] = X[ticks].astype(object).isin([BLANK, np.nan])
    columns = expected.columns or {}
    n_missing = columns["n_missing"][is_used] if "n_rows" in columns else np.zeros(1)
    is_usual = not is_used.any() or n_missing.min() >= 0.02 * columns.get("n_rows", 1)
    if is_usual and expected.abundances is not None and is_blank[:, ~is_used].all():
        return np.zeros(len(X), bool)  # an assay of a signature alone, which detected none of it
    return (is_blank if is_usual else is_blank[:, is_used]).all(axis=1)


def _wild_cell_notes(
    values: np.ndarray, at: np.ndarray, columns: Columns, is_gene: np.ndarray
) -> np.ndarray:
    plain = Ranges.of(columns)
    ranges = Ranges.among(columns, len(at))
    is_odd = plain.is_far(values, at)
    is_coded = plain.is_code(values, at) & (is_odd | (len(at) < 10 * _COLUMNS_PER_MARGIN))
    is_failed = is_odd.sum(axis=1, keepdims=True) > max(1, _SHARE_OF_A_FAILED_ROW * len(at))
    # Any gene may get few reads or none in an ordinary sample.
    is_far = ranges.is_far(values, at) & ~(is_gene & (values < plain.seen[0, at]))
    is_wild = is_coded | (is_odd & (is_failed | is_far))
    notes = np.full(len(values), "", object)
    for row in np.flatnonzero(is_wild.any(axis=1)):
        wild = np.flatnonzero(is_wild[row])
        reasons = [
            far_outside(columns["names"][at[own]], values[row, own], plain.seen[:, at[own]])
            for own in wild[:_MOST_NAMED]
        ]
        if len(wild) > _MOST_NAMED:
            reasons.append(f"So are {len(wild) - _MOST_NAMED:,} more values.")
        if is_coded[row, wild].all():
            reasons.append("If that is a code for missing, empty the cell.")
        notes[row] = " ".join(reasons)
    return notes


def far_outside(name: str, value: float, seen: np.ndarray) -> str:
    return (
        f"The value {value:g} of {quoted(name)} is far outside the range that the model has seen, "
        f"about {seen[0]:.4g} to {seen[1]:.4g}."
    )
