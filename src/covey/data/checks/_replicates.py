"""Rows that were measured again, so that few cells are equal and yet all are close."""

import numpy as np
import pandas as pd

from covey.data.checks._links import discord, linked
from covey.data.columns._numeric import is_numeric, numbers_at

_LEAST_ROWS, _MOST_ROWS = 30, 2000
_LEAST_COLUMNS, _MOST_COLUMNS = 4, 300
_MOST_REPLICATES = 8
_CHANCE, _CHANCE_AMONG_REPLICATES = 0.01, 0.15


def find_replicates(X: pd.DataFrame, targets: np.ndarray) -> np.ndarray | None:
    """A number for each row that its replicates share, if many rows have some.

    They are a row's nearest neighbours, up to a gap. In d dimensions, a neighbour is r times as
    far as the next with a chance of r to the power of d.
    """
    numeric = np.flatnonzero(is_numeric(X))
    if len(numeric) < _LEAST_COLUMNS or not _LEAST_ROWS <= len(X) <= _MOST_ROWS:
        return None
    values = pd.DataFrame(numbers_at(X, numeric[:: len(numeric) // _MOST_COLUMNS + 1]))
    ranks = values.rank(pct=True).fillna(0.5).to_numpy(np.float32)
    # Rows that agree on short scales are close by coincidence.
    ranks = ranks[:, (np.diff(np.sort(ranks, axis=0), axis=0) > 0).sum(axis=0) > 15]
    if ranks.shape[1] < _LEAST_COLUMNS:
        return None
    squares = (ranks**2).sum(axis=1)
    distances = squares[:, None] + squares - 2 * ranks @ ranks.T
    np.fill_diagonal(distances, np.inf)
    nearest = np.sqrt(np.sort(np.partition(distances, 20)[:, :20]).clip(1e-4))
    n_dimensions = np.log(2) / np.log(nearest[:, 19] / nearest[:, 9]).mean().clip(1e-3)
    ratios = nearest[:, :_MOST_REPLICATES] / nearest[:, 1 : _MOST_REPLICATES + 1]
    chances = ratios.min(axis=1) ** min(n_dimensions, 13)
    if (chances < _CHANCE).mean() < 0.25:
        return None
    at = np.arange(len(X)), ratios.argmin(axis=1)
    reach = nearest[at] ** 2 / ratios[at] * (chances < _CHANCE_AMONG_REPLICATES)
    pairs = np.array(np.nonzero(distances < np.minimum(reach[:, None], reach)))
    if not pairs.size or discord(targets, pairs) > 0.5:
        return None
    families = linked(len(X), pairs)
    return families if np.count_nonzero(np.bincount(families) > 1) >= 10 else None
