"""Sequencing counts. Each row is scaled by itself alone, so nothing leaks between folds."""

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey.data._columns import is_numeric, numeric_blocks
from covey.data._wording import quoted

_MIN_GENES = 500
_MIN_LIBRARY = 10_000  # the words of a document are counts too, but far fewer


def to_log_cpm(X: pd.DataFrame, genes: list[str]) -> pd.DataFrame:
    """Replace the columns `genes` by log2(1 + counts per million of the row's sum over them)."""
    if not genes:
        raise CoveyError("--log-cpm needs numeric columns of counts, and the table has none.")
    values = X[genes].to_numpy(np.float64, copy=True)
    is_wrong = ((values < 0) | (values == np.inf)).any(axis=0)
    if is_wrong.any():
        raise CoveyError(
            f"Log-CPM needs raw counts, but column {quoted(genes[is_wrong.argmax()])} has a "
            "negative or infinite value. Give the counts, or fit without --log-cpm."
        )
    library = values.sum(axis=1, keepdims=True, where=~np.isnan(values))
    if not library.all():
        raise CoveyError(
            f"Sample number {library.argmin() + 1} has no counts at all, so it has no counts per "
            "million. Remove it from the file."
        )
    values *= 1e6 / library
    values += 1
    scaled = pd.DataFrame(np.log2(values, out=values), X.index, genes, copy=False)
    if len(genes) == X.shape[1]:
        return scaled[X.columns]
    return pd.concat([scaled, X.drop(columns=genes)], axis=1)[X.columns]


def looks_like_counts(X: pd.DataFrame) -> bool:
    if is_numeric(X).sum() < _MIN_GENES:
        return False
    library, lowest = np.zeros(len(X)), np.inf
    for _, values in numeric_blocks(X):
        if (values < 0).any() or (np.rint(values) != values)[~np.isnan(values)].any():
            return False
        library += np.nansum(values, axis=1)
        lowest = np.fmin(lowest, np.fmin.reduce(values, axis=None))
    # Rounded array intensities are whole numbers too, but have a floor of background.
    return bool(lowest < 5 and np.median(library) >= _MIN_LIBRARY)
