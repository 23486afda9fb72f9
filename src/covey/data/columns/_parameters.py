"""How many coefficients a regression on a table would have."""

from typing import Any

import numpy as np
import pandas as pd

from covey.data.columns._numeric import is_numeric

# A spline of four knots has three terms.
_FURTHER_IN_A_SPLINE = 2


def count_parameters(X: pd.DataFrame, splines: Any = None) -> int:
    """One for each number, and one for each of a category's values but the first."""
    of_numbers = is_numeric(X)
    levels = (X.iloc[:, at] for at in np.flatnonzero(~of_numbers))
    count = of_numbers.sum() + sum(max(own.nunique() - 1, 0) for own in levels)
    words = [] if splines is None else np.atleast_1d(splines).tolist()
    n_splines = sum(1 if word in X else str(word).count(",") + 1 for word in words)
    return max(int(count) + _FURTHER_IN_A_SPLINE * n_splines, 1)
