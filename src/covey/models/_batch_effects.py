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
    the outcome. If not, a column with no clear batch effect is better left alone.
    """
    codes = np.unique(batches, return_inverse=True)[1]
    members = np.eye(codes.max() + 1)[codes]
    averaging = members / members.sum(axis=0)
    n_free = members.shape[1] - 1

    def is_marked(rows: np.ndarray, deviations: float) -> np.ndarray:
        """By the analysis of variance of each of `rows`."""
        between = np.square(rows @ averaging - rows.mean(axis=1, keepdims=True)) @ members.sum(0)
        limit = n_free + deviations * np.sqrt(2 * n_free)
        return between > limit * rows.var(axis=1)

    is_confounded = is_marked(targets.T, 1).any()
    values, step = values.copy(), max(_BLOCK_CELLS // len(values), 1)
    for part in np.split(columns, range(step, len(columns), step)):
        cells = values.T[part]
        order, ranks = _ranked(np.where(np.isnan(cells), -np.inf, cells))
        moved = slice(None) if is_confounded else is_marked(ranks, 3)
        places = np.argsort(ranks[moved] - (ranks[moved] @ averaging)[:, codes], axis=1)
        dealt = np.empty(places.shape)
        np.put_along_axis(dealt, places, np.take_along_axis(cells[moved], order[moved], 1), 1)
        values[:, part[moved]] = dealt.T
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
