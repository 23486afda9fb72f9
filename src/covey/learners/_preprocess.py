"""Imputing, one-hot encoding and scaling, learned from training rows."""

from typing import Literal

import numpy as np
from scipy.special import ndtri

from covey.fitted import MISSING_LEVEL, Preprocessor, columns_at
from covey.learners._table import Table

Scaling = Literal["standard", "range", "rank"]

# A nominal column keeps only its commonest values, so that an identifier cannot fill the memory.
MAX_LEVELS = 100
# With fewer blank cells than this, a column's blanks get no coefficient of their own.
FEWEST_BLANKS = 10
MOST_WITH_BLANKS = 200  # columns; a wider table gets no indicators of blanks
_QUANTILES = (np.arange(32) + 0.5) / 32


def fit_preprocessor(table: Table, scaling: Scaling = "standard") -> Preprocessor:
    """Learn z-scores ("standard"), the map to [0, 1] ("range") or normal scores ("rank")."""
    numeric = np.flatnonzero(table.sizes == 0)
    values = columns_at(table.values, numeric)
    low, high = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    varies = high > low
    if not varies.all():
        numeric, low, high = numeric[varies], low[varies], high[varies]
        values = values.compress(varies, axis=1)
    # Working in units of the range keeps the squares of huge or tiny values finite.
    span = high - low
    values -= low
    values /= span
    missing = np.isnan(values)
    values[missing] = 0.0
    known = len(values) - (missing.sum(axis=0) if missing.any() else 0)
    centre = values.sum(axis=0) / known
    mean = low + span * centre
    if scaling == "range":
        return Preprocessor(numeric, mean, low, span, *_levels(table))
    values -= centre
    values[missing] = 0.0
    deviation = span * np.sqrt(np.einsum("ij,ij->j", values, values) / known)
    if scaling == "rank":
        knots = _normal_scores(values * (span / deviation))
        return Preprocessor(numeric, mean, mean, deviation, *_levels(table), *knots)
    return Preprocessor(numeric, mean, mean, deviation, *_levels(table))


def _normal_scores(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's quantiles and extremes, and their standardised normal scores."""
    ordered = np.sort(values.T, axis=1)
    n_rows = ordered.shape[1]
    positions = np.r_[0, (_QUANTILES * n_rows).astype(int), n_rows - 1]
    # Tied values share their middle rank.
    steps = np.arange(n_rows)
    starts = np.ones((len(ordered), n_rows + 1), bool)
    starts[:, 1:-1] = ordered[:, 1:] > ordered[:, :-1]
    first = np.maximum.accumulate(steps * starts[:, :-1], axis=1)
    after = np.maximum.accumulate(steps * starts[:, :0:-1], axis=1)[:, ::-1]
    scores = ndtri((first + n_rows - after)[:, positions] / (2 * n_rows))
    spread = scores[:, 1:-1].std(axis=1, keepdims=True)
    # In a column that is nearly all one value, no spread is a reason not to blow up the rest.
    return ordered[:, positions], scores / np.maximum(spread, 0.5)


def informative_blanks(values: np.ndarray) -> np.ndarray:
    """The columns with blanks enough to learn from, such as a test that only some patients had.

    Of columns that are blank together, the first stands for all. A wide table has none.
    """
    if values.shape[1] > MOST_WITH_BLANKS:
        return np.empty(0, int)
    is_blank = np.isnan(values)
    counts = is_blank.sum(axis=0)
    columns = np.flatnonzero(np.minimum(counts, len(values) - counts) >= FEWEST_BLANKS).tolist()
    firsts = {is_blank[:, column].tobytes(): column for column in reversed(columns)}
    return np.array(sorted(firsts.values()), int)


def _levels(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """The column and the value of each indicator. That of a number's blanks has the value NaN."""
    columns, levels = _category_levels(table)
    blanks = informative_blanks(table.values)
    blanks = blanks[table.sizes[blanks] == 0]
    return np.append(columns, blanks), np.append(levels, np.full(len(blanks), np.nan))


def _category_levels(table: Table) -> tuple[np.ndarray, np.ndarray]:
    nominal = np.flatnonzero(table.sizes)
    if not len(nominal):
        return nominal, np.empty(0)
    widths = table.sizes[nominal] + 1
    starts = np.cumsum(widths) - widths
    slots = np.fmax(table.values.take(nominal, axis=1), MISSING_LEVEL).astype(np.int64)
    counts = np.bincount((slots + starts + 1).ravel(), minlength=widths.sum())
    for start, width in zip(starts[widths > MAX_LEVELS], widths[widths > MAX_LEVELS], strict=True):
        own = counts[start : start + width]
        own[np.argsort(-own, kind="stable")[MAX_LEVELS:]] = 0
    kept = np.flatnonzero((counts > 0) & (counts < len(table)))
    owner = np.repeat(np.arange(len(nominal)), widths)[kept]
    return nominal[owner], kept - starts[owner] + MISSING_LEVEL
