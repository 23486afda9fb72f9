"""Keeping a model from learning which batch a row is from."""

import numpy as np

_BLOCK_CELLS = 1_000_000


def evened_out(
    values: np.ndarray, columns: np.ndarray, batches: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """Training rows in which no batch is higher or lower than the others in any of `columns`.

    Each column's own cells are dealt out again, in the order of their ranks less their batch's
    mean rank. So counts stay counts, blanks stay the lowest, and new rows need no correction. The
    `targets` never move a cell (Nygaard et al. 2016): they only tell whether the batches go with
    the outcome. If not, there is nothing to mislearn, and the model does better to see the shifts.
    """
    codes = np.unique(batches, return_inverse=True)[1]
    members = np.eye(codes.max() + 1)[codes]
    averaging, n_free = members / members.sum(axis=0), members.shape[1] - 1
    between = members.sum(axis=0) @ np.square(averaging.T @ targets - targets.mean(axis=0))
    if (between <= (n_free + np.sqrt(2 * n_free)) * targets.var(axis=0)).all():
        return values
    values, step = values.copy(), max(_BLOCK_CELLS // len(values), 1)
    for part in np.split(columns, range(step, len(columns), step)):
        cells = values.T[part]
        order, ranks = _ranked(np.where(np.isnan(cells), -np.inf, cells))
        places = np.argsort(ranks - (ranks @ averaging)[:, codes], axis=1)
        np.put_along_axis(cells, places, np.take_along_axis(cells, order, 1), 1)
        values[:, part] = cells.T
    return values


def _ranked(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order of each row of `cells`, and their ranks. Ties are broken at random.

    Shared ranks would hand all the zeros of one batch the same new value, which marks the batch.
    """
    shuffle = np.random.default_rng(0).permutation(cells.shape[1])
    order = shuffle[np.argsort(cells[:, shuffle], axis=1, kind="stable")]
    ranks = np.empty(cells.shape)
    np.put_along_axis(ranks, order, np.arange(cells.shape[1], dtype=float), 1)
    return order, ranks
