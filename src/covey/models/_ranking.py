"""Ranking columns by least squares against an outcome's targets."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import pandas as pd

from covey.learners import Table

# Only the columns that do best alone are judged together, and only for the first places.
_POOL = 1000
_MOST_JUDGED = 100
_MOST_LEVELS = 20
# With this many rows, forward selection trusts correlations by half.
_HALF_TRUSTED_ROWS = 200
# A cell counts as at most so many deviations, so that one wild cell cannot choose a column.
_WILDEST = 4.0


def best_columns_for(
    targets: np.ndarray,
    table: Table,
    rows: np.ndarray,
    method: str,
    count: int,
    covariates: Sequence[int],
) -> np.ndarray:
    """By what each column adds to the covariates; under "forward", also to those before it.

    `targets` are those of `rows`. A category is as good as the indicator of its best value.
    """
    x, sources = _inputs(table.values[rows], table.sizes)
    residuals, is_given = _standardised(targets), np.isin(sources, covariates)
    if is_given.any():
        residuals -= x[:, is_given] @ np.linalg.lstsq(x[:, is_given], residuals, rcond=1e-6)[0]
    order = np.argsort(-np.square(x.T @ residuals).sum(axis=1), kind="stable")
    order = order[~is_given[order]]
    if method == "forward":
        pool = order[:_POOL]
        first = islice(_forward(x[:, pool], residuals), min(2 * count, _MOST_JUDGED))
        order = np.r_[pool[list(first)], order]
    return pd.unique(sources[order])[:count]


def _inputs(values: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The numbers and the categories' indicators, each of length 1, and the column behind each."""
    sources = np.repeat(np.arange(len(sizes)), np.clip(sizes, 1, _MOST_LEVELS))
    if sizes.any():
        levels = np.arange(len(sources)) - sources.searchsorted(sources)
        values = np.where(sizes[sources] > 0, values[:, sources] == levels, values[:, sources])
    bound = _WILDEST / np.sqrt(len(values))
    return _standardised(_standardised(values).clip(-bound, bound)), sources


def _standardised(values: np.ndarray) -> np.ndarray:
    is_known = ~np.isnan(values)
    means = np.sum(values, axis=0, where=is_known) / np.maximum(is_known.sum(axis=0), 1)
    centred = np.where(is_known, values - means, 0.0)
    lengths = np.sqrt(np.einsum("rc,rc->c", centred, centred))
    return centred / np.where(lengths > 1e-12 * np.abs(means), lengths, np.inf)


def _forward(x: np.ndarray, targets: np.ndarray) -> Iterator[int]:
    """Each time, the input that explains most of what is left. Correlations are shrunk."""
    trust = len(x) / (len(x) + _HALF_TRUSTED_ROWS)
    # These two are kept conditional on the inputs taken, by a Cholesky factor that grows.
    covariances, variances = x.T @ targets, np.ones(x.shape[1])
    factor, is_open = np.empty((0, x.shape[1])), np.ones(x.shape[1], bool)
    while is_open.any():
        best = int(np.where(is_open, np.square(covariances).sum(axis=1) / variances, -1).argmax())
        yield best
        correlations = x[:, best] @ x
        is_open &= np.abs(correlations) < 0.999  # a copy would add nothing
        is_open[best] = False
        shared = (trust * correlations - factor[:, best] @ factor) / np.sqrt(variances[best])
        covariances = covariances - np.outer(shared, covariances[best] / np.sqrt(variances[best]))
        variances, factor = np.maximum(variances - shared**2, 1e-9), np.vstack([factor, shared])
