"""Imputing, one-hot encoding and scaling, learned from training rows."""

from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np
from scipy.special import ndtri

from covey._storable import storable
from covey.learners._table import Table

Scaling = Literal["standard", "range", "rank"]

# A nominal column keeps only its commonest values, so that an identifier cannot fill the memory.
MAX_LEVELS = 100
_MISSING_LEVEL = -1.0
_QUANTILES = (np.arange(32) + 0.5) / 32


@storable("preprocessor")
@dataclass(frozen=True)
class Preprocessor:
    """Turns encoded rows into a finite matrix: numeric columns first, then 0/1 indicators.

    A missing number becomes its column's mean. In a nominal column, missing is a value of its
    own. Columns that are constant in training are left out. `knots` and `scores`, where they have
    rows, map each numeric column to normal scores by interpolation.
    """

    numeric: np.ndarray
    fill: np.ndarray
    offset: np.ndarray
    scale: np.ndarray
    nominal: np.ndarray
    levels: np.ndarray
    knots: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    scores: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))

    @classmethod
    def fit(cls, table: Table, scaling: Scaling = "standard") -> Self:
        """Learn z-scores ("standard"), the map to [0, 1] ("range") or normal scores ("rank")."""
        numeric = np.flatnonzero(table.sizes == 0)
        values = table.values.take(numeric, axis=1)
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
        known = len(values) - missing.sum(axis=0)
        centre = values.sum(axis=0) / known
        mean = low + span * centre
        if scaling == "range":
            return cls(numeric, mean, low, span, *_levels(table))
        values -= centre
        values[missing] = 0.0
        deviation = span * np.sqrt(np.einsum("ij,ij->j", values, values) / known)
        if scaling == "rank":
            knots = _normal_scores(values * (span / deviation))
            return cls(numeric, mean, mean, deviation, *_levels(table), *knots)
        return cls(numeric, mean, mean, deviation, *_levels(table))

    def transform(self, values: np.ndarray) -> np.ndarray:
        """Return a C-ordered float64 matrix with at least one column."""
        numbers = values.take(self.numeric, axis=1)
        np.copyto(numbers, self.fill, where=np.isnan(numbers))
        numbers -= self.offset
        numbers /= self.scale
        for column, (knots, scores) in enumerate(zip(self.knots, self.scores, strict=True)):
            numbers[:, column] = np.interp(numbers[:, column], knots, scores)
        if len(self.nominal):
            codes = np.fmax(values.take(self.nominal, axis=1), _MISSING_LEVEL)
            return np.hstack([numbers, codes == self.levels])
        return numbers if len(self.numeric) else np.zeros((len(values), 1))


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


def _levels(table: Table) -> tuple[np.ndarray, np.ndarray]:
    """The column and the value of each indicator."""
    nominal = np.flatnonzero(table.sizes)
    if not len(nominal):
        return nominal, np.empty(0)
    widths = table.sizes[nominal] + 1
    starts = np.cumsum(widths) - widths
    slots = np.fmax(table.values.take(nominal, axis=1), _MISSING_LEVEL).astype(np.int64)
    counts = np.bincount((slots + starts + 1).ravel(), minlength=widths.sum())
    for start, width in zip(starts[widths > MAX_LEVELS], widths[widths > MAX_LEVELS], strict=True):
        own = counts[start : start + width]
        own[np.argsort(-own, kind="stable")[MAX_LEVELS:]] = 0
    kept = np.flatnonzero((counts > 0) & (counts < len(table)))
    owner = np.repeat(np.arange(len(nominal)), widths)[kept]
    return nominal[owner], kept - starts[owner] + _MISSING_LEVEL
