"""How many coefficients a regression on a table would have."""

import math
from typing import Any

import numpy as np
import pandas as pd

from covey._privacy import FEWEST_ROWS
from covey.data.columns._numeric import is_numeric

# Harrell's (2015) quantiles for the knots of a spline, and the rows from which it gets four.
_THREE_KNOTS, _FOUR_KNOTS, _ROWS_FOR_FOUR = (0.1, 0.5, 0.9), (0.05, 0.35, 0.65, 0.95), 100


def count_parameters(X: pd.DataFrame, splines: Any = None) -> int:
    """One for each number, a spline's bends, and a category's values but the first."""
    of_numbers = is_numeric(X)
    count = int(of_numbers.sum())
    for _, column in X.loc[:, ~of_numbers].items():
        sizes = np.bincount(column.array.factorize()[0] + 1)[1:]
        n_pools = (sizes < FEWEST_ROWS).any()
        count += max(int((sizes >= FEWEST_ROWS).sum() + n_pools) - 1, 0)
    words = [] if splines is None else np.atleast_1d(splines).tolist()
    names = [name for word in words for name in ([word] if word in X else str(word).split(","))]
    for name in X.columns[of_numbers].intersection(names):
        count += max(len(spline_knots(X[name].dropna().to_numpy(float))) - 2, 0)
    return max(count, 1)


def spline_knots(cells: np.ndarray) -> np.ndarray:
    """Those of a restricted cubic spline; or none, where the cells have too few values."""
    if len(np.unique(cells)) < 4:
        return np.empty(0)
    shares = _FOUR_KNOTS if len(cells) >= _ROWS_FOR_FOUR else _THREE_KNOTS
    knots = np.unique(rounded_to_spread(np.quantile(cells, shares), cells))
    if len(knots) < 3:  # as where most cells are 0
        knots = np.unique(rounded_to_spread(np.quantile(np.unique(cells), _THREE_KNOTS), cells))
    return knots if len(knots) >= 3 else np.empty(0)


def rounded_to_spread(points: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """To about a hundredth of the spread of `cells`, so that they are printed in full."""
    spread = np.ptp(np.quantile(cells, [0.25, 0.75])) or cells.std()
    return np.round(points, 2 - math.floor(math.log10(spread) + 0.5))
