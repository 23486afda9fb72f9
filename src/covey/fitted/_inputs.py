"""From encoded rows to the finite matrix that a scorer reads."""

from dataclasses import dataclass, field

import numpy as np

from covey._storable import storable

MISSING_LEVEL = -1.0


def columns_at(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """A copy of these `columns`, which are distinct and in order. All of them are quick to copy."""
    return values.copy() if len(columns) == values.shape[1] else values.take(columns, axis=1)


@storable("preprocessor")
@dataclass(frozen=True)
class Preprocessor:
    """Turns encoded rows into a finite matrix: numeric columns first, then 0/1 indicators.

    A missing number becomes its column's mean, and may have an indicator too, whose level is NaN.
    In a nominal column, missing is a value of its own. Columns that are constant in training are
    left out. `knots` and `scores`, where they have rows, map each numeric column to normal scores.
    """

    numeric: np.ndarray
    fill: np.ndarray
    offset: np.ndarray
    scale: np.ndarray
    nominal: np.ndarray
    levels: np.ndarray
    knots: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    scores: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))

    def transform(self, values: np.ndarray) -> np.ndarray:
        """Return a C-ordered float64 matrix with at least one column."""
        numbers = columns_at(values, self.numeric)
        np.copyto(numbers, self.fill, where=np.isnan(numbers))
        numbers -= self.offset
        numbers /= self.scale
        for column, (knots, scores) in enumerate(zip(self.knots, self.scores, strict=True)):
            numbers[:, column] = np.interp(numbers[:, column], knots, scores)
        if len(self.nominal):
            cells = values.take(self.nominal, axis=1)
            is_own = np.fmax(cells, MISSING_LEVEL) == self.levels
            return np.hstack([numbers, is_own | (np.isnan(cells) & np.isnan(self.levels))])
        return numbers if len(self.numeric) else np.zeros((len(values), 1))


@storable("transform")
@dataclass(frozen=True)
class Transform:
    """The positions of the columns that are kept, and their preprocessing."""

    columns: np.ndarray
    preprocessor: Preprocessor

    def __call__(self, values: np.ndarray) -> np.ndarray:
        return self.preprocessor.transform(values.take(self.columns, axis=1))

    @property
    def used_columns(self) -> np.ndarray:
        return self.columns[np.union1d(self.preprocessor.numeric, self.preprocessor.nominal)]


@storable("panel")
@dataclass(frozen=True)
class Panel:
    """The positions of the columns that a model reads. The `chosen` ones are strongest first."""

    chosen: np.ndarray
    covariates: np.ndarray

    @property
    def columns(self) -> np.ndarray:
        """All of them, in the order of the table."""
        return np.union1d(self.chosen, self.covariates)
