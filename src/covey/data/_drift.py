"""Signs that new rows were not measured as the training rows were."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd

from covey.data._columns import numeric_blocks
from covey.data._wording import counted, listing, quoted

_FAR = 2  # training ranges beyond either end
_MIN_ROWS = 5  # to judge a column as a whole
_FEW_COLUMNS = 20
_SHARE_OF_MANY = 0.1  # among many skewed genes, a few always have an outlier


def drift_warnings(
    X: pd.DataFrame, used: Collection[str], columns: dict[str, Any] | None
) -> Iterator[str]:
    """Warn of the used columns of `X`. `columns` describes them in training, if that is known."""
    is_used = X.columns.isin(list(used))
    empty = X.columns[is_used & X.isna().all().to_numpy()]
    if len(empty) and len(X) >= _MIN_ROWS:
        yield (
            f"The model uses {listing(empty)}, but no row has a value there. Fill them in, or "
            "expect worse predictions."
        )
    if columns is None:
        return
    quantiles = np.asarray(columns["quantiles"], np.float64)
    is_off, is_wild = np.zeros((2, X.shape[1]), bool)
    for positions, values in numeric_blocks(X):
        low, usual_low, usual_high, high = quantiles[:, positions]
        n_present = np.count_nonzero(~np.isnan(values), axis=0)
        # A change to a larger unit can leave values inside the range, but crowded at one end.
        n_aside = np.maximum((values < usual_low).sum(axis=0), (values > usual_high).sum(axis=0))
        is_shifted = (n_present >= _MIN_ROWS) & (n_aside >= 0.9 * n_present)
        margin = _FAR * (high - low)
        n_far = ((values < low - margin) | (values > high + margin)).sum(axis=0)
        is_off[positions] = is_shifted | (n_far > 0)
        is_wild[positions] = is_shifted | (n_far > max(n_present.max() / 2, 1))
        is_wild[positions] |= ((values > high + 50 * margin) | (values < low - 50 * margin)).any(0)
    is_off &= is_used
    if is_used.sum() > _FEW_COLUMNS and is_off.sum() < _SHARE_OF_MANY * is_used.sum():
        is_off &= is_wild
    if is_off.any():
        first = int(is_off.argmax())
        column, (low, *_, high) = X.iloc[:, first], quantiles[:, first]
        yield (
            f"Values lie far outside the usual training range in {counted(is_off.sum(), 'column')}"
            f": {listing(X.columns[is_off])}. Here {quoted(column.name)} runs from "
            f"{column.min():.4g} to {column.max():.4g}, and in training from {low:.4g} to "
            f"{high:.4g}. Check the units and the normalisation before trusting the predictions."
        )
