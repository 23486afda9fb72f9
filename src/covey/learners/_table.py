"""Labelled rows as the numbers that kernels read."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Table:
    """Labelled rows as numbers.

    Attributes
    ----------
    values : float64 array of shape (n_rows, n_columns), C-ordered and never written to
        A nominal cell is the position of its value among the declared ones. NaN is missing.
    sizes : int64 array of shape (n_columns,)
        The number of declared values of each nominal column, and 0 for a numeric one.
    labels : int64 array of shape (n_rows,)
        Class numbers below `n_classes`. A class may have no rows.
    """

    values: np.ndarray
    sizes: np.ndarray
    labels: np.ndarray
    n_classes: int

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.values[rows], self.sizes, self.labels[rows], self.n_classes)
