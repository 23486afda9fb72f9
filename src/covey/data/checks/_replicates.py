"""Rows that were measured again, so that few cells are equal and yet all are close."""

import numpy as np
import pandas as pd

from covey.data.checks._links import discord, linked
from covey.data.columns._numeric import is_numeric, numbers_at

_LEAST_ROWS, _SCREENED_ROWS = 30, 1500
_BLOCK_CELLS = 4_000_000
_LEAST_COLUMNS, _MOST_COLUMNS = 3, 300
_NEIGHBOURS, _MOST_REPLICATES = 20, 8
_CHANCE, _CHANCE_AMONG_REPLICATES = 0.01, 0.15
_LEAST_SHARE, _LEAST_FAMILIES = 0.25, 10


def find_replicates(X: pd.DataFrame, targets: np.ndarray) -> np.ndarray | None:
    """A number for each row that its replicates share, if many rows have some.

    They are a row's nearest neighbours, up to a gap in their distances or in their outcomes.
    """
    numeric = np.flatnonzero(is_numeric(X))
    if len(numeric) < _LEAST_COLUMNS or len(X) < _LEAST_ROWS:
        return None
    values = pd.DataFrame(numbers_at(X, numeric[:: len(numeric) // _MOST_COLUMNS + 1]))
    ranks = values.rank(pct=True).fillna(0.5).to_numpy(np.float32)
    # Rows that agree on short scales are close by coincidence.
    ranks = ranks[:, (np.diff(np.sort(ranks, axis=0), axis=0) > 0).sum(axis=0) > 15]
    if ranks.shape[1] < _LEAST_COLUMNS:
        return None
    if len(X) > _SCREENED_ROWS:
        # Comparing all pairs is slow, so first see whether one side of the table has replicates.
        side = np.argsort(ranks @ np.random.default_rng(0).normal(size=ranks.shape[1]))
        side = side[:_SCREENED_ROWS]
        if _families(ranks[side], targets[side]) is None:
            return None
    return _families(ranks, targets)


def _families(ranks: np.ndarray, targets: np.ndarray) -> np.ndarray | None:
    if not targets.var(axis=0).any():
        return None
    blocks = np.array_split(np.arange(len(ranks)), len(ranks) ** 2 // _BLOCK_CELLS + 1)
    nearest, others = map(np.vstack, zip(*(_neighbours(ranks, own) for own in blocks), strict=True))
    for is_link in _before_a_gap(nearest, others), _while_agreeing(nearest, others, targets):
        pairs = np.array([np.nonzero(is_link)[0], others[is_link]])
        if pairs.size and discord(targets, pairs) <= 0.5:
            sizes = np.bincount(families := linked(len(ranks), pairs))
            if np.count_nonzero(sizes > 1) >= _LEAST_FAMILIES and sizes.max() <= len(ranks) / 10:
                return families
    return None


def _neighbours(ranks: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far the nearest others are from each of these `rows`, and which they are, in order."""
    squares = (ranks**2).sum(axis=1)
    distances = squares[rows, None] + squares - 2 * ranks[rows] @ ranks.T
    distances[np.arange(len(rows)), rows] = np.inf
    others = np.argpartition(distances, _NEIGHBOURS)[:, :_NEIGHBOURS]
    others = np.take_along_axis(others, np.take_along_axis(distances, others, 1).argsort(), 1)
    return np.sqrt(np.take_along_axis(distances, others, 1).clip(1e-4)), others


def _before_a_gap(nearest: np.ndarray, others: np.ndarray) -> np.ndarray:
    """In d dimensions, a neighbour is r times as far as the next with a chance of r to the d."""
    n_dimensions = np.log(2) / np.log(nearest[:, 19] / nearest[:, 9]).mean().clip(1e-3)
    ratios = nearest[:, :_MOST_REPLICATES] / nearest[:, 1 : _MOST_REPLICATES + 1]
    chances = ratios.min(axis=1) ** min(n_dimensions, 13)
    at = np.arange(len(nearest)), ratios.argmin(axis=1)
    reach = nearest[at] / np.sqrt(ratios[at]) * (chances < _CHANCE_AMONG_REPLICATES)
    is_common = (chances < _CHANCE).mean() >= _LEAST_SHARE
    return is_common & (nearest < np.minimum(reach[:, None], reach[others]))


def _while_agreeing(nearest: np.ndarray, others: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """Up to some distance rows share their outcome, which their further neighbours hardly do.

    A real signal fades gradually, since it is shared by a whole neighbourhood.
    """
    gaps = ((targets[:, None] - targets[others]) ** 2).sum(axis=2) / (2 * targets.var(0).sum())
    further = np.broadcast_to(gaps[:, _NEIGHBOURS // 2 :].mean(axis=1, keepdims=True), gaps.shape)
    order = np.argsort(nearest, axis=None, kind="stable")
    gains = (further / 2 - gaps).ravel()[order].cumsum()
    is_link = nearest <= nearest.ravel()[order[gains.argmax()]]
    near, far = gaps[is_link].mean(), further[is_link].mean()
    is_plain = far > 0.5 and near < 0.25 * far and gains.max() > 15
    return is_link & bool(is_plain and is_link[:, 0].mean() >= _LEAST_SHARE)
