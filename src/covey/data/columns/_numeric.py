"""The numeric columns of a table, as arrays."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from covey._findings import Finding, done
from covey.data._wording import counted, listing

# A table with more numeric columns is one of genes or words, of which some will look like anything.
MANY_COLUMNS = 200
_OUTERMOST = 30  # at either end of the genes, where people add what else they know
_BLOCK_CELLS = 4_000_000


def is_numeric(X: pd.DataFrame) -> np.ndarray:
    usual = np.dtype(np.float64)  # far quicker to see than a kind, among thousands of genes
    return np.array([own is usual or own.kind in "fiub" for own in X.dtypes.tolist()], bool)


def in_few_blocks(X: Any) -> Any:
    """A copy, if a frame has an array for each column, as from ``read_csv``: that slows all."""
    if not isinstance(X, pd.DataFrame):
        return X
    pair = X.iloc[:, X.shape[1] // 2 - 1 : X.shape[1] // 2 + 1]
    # Two columns of one array come out as a view of it, and any others as a new array each time.
    is_joined = np.may_share_memory(pair.to_numpy(), pair.to_numpy())
    return X if is_joined else X.copy()


def numeric_blocks(X: pd.DataFrame) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The positions and values of the numeric columns, in pieces that keep scratch arrays small."""
    numeric = np.flatnonzero(is_numeric(X))
    step = max(1, _BLOCK_CELLS // max(1, len(X)))
    for start in range(0, len(numeric), step):
        positions = numeric[start : start + step]
        yield positions, numbers_at(X, positions)


def numbers_at(X: pd.DataFrame, positions: np.ndarray) -> np.ndarray:
    """The columns at ascending `positions`, not to be written to: a run of them is not copied."""
    is_run = len(positions) and positions[-1] - positions[0] == len(positions) - 1
    part = X.iloc[:, positions[0] : positions[-1] + 1] if is_run else X.take(positions, axis=1)
    return part.to_numpy(np.float64)


def outermost(positions: np.ndarray) -> np.ndarray:
    return np.union1d(positions[:_OUTERMOST], positions[-_OUTERMOST:])


def row_quantiles(rows: np.ndarray, share: float) -> np.ndarray:
    """Of each row's numbers. np.nanquantile would loop over the rows in Python."""
    ordered = np.sort(rows, axis=1)
    ranks = share * np.maximum(np.count_nonzero(ordered == ordered, axis=1) - 1, 0)
    each = np.arange(len(rows))
    return (
        ordered[each, np.floor(ranks).astype(int)] + ordered[each, np.ceil(ranks).astype(int)]
    ) / 2


def without_infinities(X: pd.DataFrame, findings: list[Finding]) -> pd.DataFrame:
    counts = np.zeros(X.shape[1], np.int64)
    for positions, values in numeric_blocks(X):
        counts[positions] = np.isinf(values).sum(axis=0)
    if not counts.any():
        return X
    names = X.columns[counts > 0]
    text = (
        f"Infinity is treated as missing in {counted(counts.sum(), 'cell')} of {listing(names)}. "
        "Look for a division by zero or a logarithm of zero."
    )
    findings.append(done("infinities", text, columns=names))
    numeric = is_numeric(X)
    values = X.loc[:, numeric].to_numpy(np.float64, copy=True)
    values[np.isinf(values)] = np.nan
    finite = pd.DataFrame(values, X.index, X.columns[numeric], copy=False)
    return finite if numeric.all() else pd.concat([finite, X.loc[:, ~numeric]], axis=1)[X.columns]
