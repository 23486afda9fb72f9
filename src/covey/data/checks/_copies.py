"""Rows that are copies of one record, as opposed to subjects who happen to be alike.

Two rows are linked if chance does not explain the cells that they share. So a record is found
again when it was pasted under another id, or stacked with other imputations of its blanks.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from covey.data.checks._distinct_values import Tally
from covey.data.checks._links import discord, linked

_FALSE_LINKS, _FALSE_LINKS_AMONG_COPIES = 0.04, 0.4
_FEW, _MOST = 0.01, 0.25  # shares of the rows; fewer copies than the first cannot move a figure
_MOST_COLUMNS = 60
_SORTS = 6
_LEAST_SHARED = 2 / 3  # of the cells that both rows have
_SHORT_SCALE = 15
_MOST_STACKED, _MOST_ALIKE = 200, 30


class Copies(NamedTuple):
    """Each part but the last has a number for each row.

    Rows of equal `families` must stay in one fold. Those of equal `records` are interchangeable,
    which visits are not. `counters` name the columns that only number the copies.
    """

    families: np.ndarray
    records: np.ndarray
    counters: list[Any]


def find_copies(columns: list[Tally], targets: np.ndarray) -> Copies | None:
    columns = sorted(columns, key=lambda own: -len(own.values))[:_MOST_COLUMNS]
    cells, n_rows = np.array([column.codes for column in columns], np.int32).T, len(targets)
    pairs = _stacked(columns, cells, targets)
    pairs = _matched(columns, cells, targets) if pairs is None else pairs
    if (n_copies := len(np.unique(pairs[1]))) < max(_FEW * n_rows, 2):
        return None
    families, differs = linked(n_rows, pairs), _differing(cells, pairs)
    is_varying = (differs.mean(axis=0) > 0.5) & (n_copies >= _MOST * n_rows)
    is_counter = np.array([_counts_copies(column, families) for column in columns]) & is_varying
    is_same = (targets[pairs[0]] == targets[pairs[1]]).all(axis=1)
    if is_same.mean() < 0.9:  # without those that agree, the rest would be a biased sample
        is_same[:] = False
    elif n_copies < _MOST * n_rows or (is_varying != is_counter).any():
        is_same &= ~differs[:, ~is_counter].any(axis=1)
    is_repeated = is_same.mean() > 0.5
    counters = [columns[at].name for at in np.flatnonzero(is_counter & is_repeated)]
    return Copies(families, linked(n_rows, pairs[:, is_same]), counters)


def _stacked(columns: list[Tally], cells: np.ndarray, targets: np.ndarray) -> np.ndarray | None:
    """The links, if some column numbers versions of one table, each with its rows in one order."""
    for at, counter in enumerate(columns):
        sizes = counter.sizes
        if len(sizes) > _MOST_STACKED or sizes[0] < 20 or (sizes * len(sizes) != len(cells)).any():
            continue
        versions = np.argsort(counter.codes, kind="stable").reshape(len(sizes), -1)
        pairs = np.array([versions[:-1].ravel(), versions[1:].ravel()])
        others = np.delete(cells, at, axis=1)
        # Mere neighbours agree as well where the table is sorted, or laid out by design.
        shifted = np.array([pairs[0], np.roll(pairs[1], 1)])
        is_alike = _differing(others, pairs).sum() < 0.35 * _differing(others, shifted).sum()
        if is_alike and discord(targets, pairs) < 0.2 * min(discord(targets, shifted) * 2, 1):
            return pairs
    return None


def _matched(columns: list[Tally], cells: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The links between rows whose shared cells are too rare, taken together, for a coincidence."""
    pairs = _neighbours(cells)
    if not pairs.size:
        return pairs
    log_chance = _log_chance(columns, cells, pairs)
    is_link = _discoveries(log_chance, pairs, len(cells), _FALSE_LINKS)
    # Related rows flatter only through their outcome, which unrelated ones do not share.
    if not is_link.any() or discord(targets, pairs[:, is_link]) > 0.5:
        is_exact = (targets[pairs[0]] == targets[pairs[1]]).all(axis=1)
        is_exact &= is_link & ~_differing(cells, pairs).any(axis=1)
        return pairs[:, is_exact & (is_exact.sum() > 0.1 * len(cells))]
    if len(np.unique(pairs[1, is_link])) >= _MOST * len(cells):
        # Where many rows have a copy, less evidence will do for one that seems to have none.
        is_open = ~np.isin(pairs, pairs[:, is_link]).all(axis=0)
        is_open &= (targets[pairs[0]] == targets[pairs[1]]).all(axis=1)
        n_left = len(np.unique(linked(len(cells), pairs[:, is_link])))
        if is_open.any():
            log_chance = _log_chance(columns, cells, own := pairs[:, is_open])
            is_link[is_open] = _discoveries(log_chance, own, n_left, _FALSE_LINKS_AMONG_COPIES)
    # A long chain of rows that differ is a school or a town, not a subject.
    families = linked(len(cells), pairs[:, is_link])
    is_chained = np.bincount(families)[families[pairs[0]]] > _MOST_ALIKE
    return pairs[:, is_link & ~(is_chained & _differing(cells, pairs).any(axis=1))]


def _neighbours(cells: np.ndarray) -> np.ndarray:
    """Pairs of rows that share most cells, found side by side after sorting by several columns."""
    n_rows, n_columns = cells.shape
    found = []
    for start in range(min(_SORTS, n_columns)):
        order = np.lexsort(np.roll(cells, -start, axis=1)[:, :6].T[::-1])
        rows = cells[order]
        n_both = ((rows[1:] >= 0) & (rows[:-1] >= 0)).sum(axis=1)
        n_shared = ((rows[1:] == rows[:-1]) & (rows[1:] >= 0)).sum(axis=1)
        at = np.flatnonzero(n_shared >= _LEAST_SHARED * np.maximum(n_both - 1, 1))  # but a counter
        first, second = np.sort([order[at], order[at + 1]], axis=0)
        found.append(first * n_rows + second)
    return np.array(np.divmod(np.unique(np.concatenate(found)), n_rows))


def _differing(cells: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    one, other = cells[pairs]
    return (one != other) & (one >= 0) & (other >= 0)


def _log_chance(columns: list[Tally], cells: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """For each pair, that a row drawn at random would share as much with its first."""
    one, other = cells[pairs]
    is_shared = (one == other) & (one >= 0)
    log_chance = np.zeros(pairs.shape[1])
    for at, (column, novelty) in enumerate(zip(columns, _novelty(columns), strict=True)):
        # Copies make their own values look common, so the pair itself is hardly counted.
        share = (column.sizes[one[:, at]] - (1.5 if column.is_whole else 1.8)) / column.n_present
        # Answers on short scales come in patterns, so each says less than it seems.
        weight = 1 if len(column.values) > _SHORT_SCALE else 0.4
        log_chance += weight * np.log(np.where(is_shared[:, at], share / novelty, 1).clip(0, 1))
    # Any other cells might have been the ones to differ, unless it is always the same one.
    differs, n_columns = _differing(cells, pairs), len(columns)
    ways = np.cumsum(np.log(np.arange(n_columns, 0, -1) / np.arange(1, n_columns + 1)))
    return log_chance + np.append(0, ways)[differs[:, differs.mean(axis=0) < 0.9].sum(axis=1)]


def _discoveries(
    log_chance: np.ndarray, pairs: np.ndarray, n_rows: int, false_share: float
) -> np.ndarray:
    """Benjamini and Hochberg's rule, on each row's best link to an earlier record."""
    best = np.sort(pd.Series(log_chance).groupby(pairs[1]).min().to_numpy())[: n_rows - 1]
    n_copies = np.arange(1, len(best) + 1)
    passes = best + np.log(n_rows - n_copies) <= np.log(false_share * n_copies / n_rows)
    return log_chance <= best[passes].max(initial=-np.inf)


def _novelty(columns: list[Tally]) -> np.ndarray:
    """The spread of each column's ranks that the earlier columns leave: near 0 for a logarithm."""
    step = len(columns[0].codes) // 2000 + 1
    ranks = np.nan_to_num(np.array([column.ranks[::step] for column in columns]) - 0.5)
    ranks /= np.linalg.norm(ranks, axis=1, keepdims=True).clip(1e-9)
    return np.linalg.cholesky(ranks @ ranks.T + 1e-9 * np.eye(len(columns))).diagonal()


def _counts_copies(column: Tally, families: np.ndarray) -> bool:
    """Whether a column could number the rows of each family, as that of an imputation does."""
    is_numbering = column.is_whole or not column.is_numeric
    return is_numbering and len(column.values) <= np.bincount(families).max()
