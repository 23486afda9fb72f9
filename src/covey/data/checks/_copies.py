"""Rows that are copies of one record, as opposed to subjects who happen to be alike.

Two rows are linked if chance does not explain the cells that they share. So a record is found
again when it was pasted under another id, or stacked with other imputations of its blanks.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from covey.data.checks._distinct_values import Tally
from covey.data.checks._links import discord, linked, links_of

_FALSE_LINKS = 0.04
_FEW, _MOST = 0.01, 0.25  # shares of the rows; fewer copies than the first cannot move a figure
_MOST_COLUMNS = 60
_SORTS = 6
_LEAST_SHARED = 2 / 3  # of the cells that both rows have
_SHORT_SCALE = 15
_MOST_STACKED, _FEWEST_STACKED = 101, 20  # versions, and rows in each
_MOST_ALIKE = 30
_FEWEST_DISCORDANT = 12  # among fewer, a shortfall may be chance


class Copies(NamedTuple):
    """Each part but the last has a number for each row.

    Rows of equal `families` must stay in one fold. Those of equal `records` are interchangeable,
    which visits are not. `counters` name the columns that only number the copies.
    """

    families: np.ndarray
    records: np.ndarray
    counters: list[Any]


def find_copies(columns: list[Tally], targets: np.ndarray, is_used: np.ndarray) -> Copies | None:
    """`is_used` marks these rows among those of the file."""
    columns = sorted(columns, key=lambda own: -len(own.values))[:_MOST_COLUMNS]
    cells, n_rows = np.array([column.codes for column in columns], np.int32).T, len(targets)
    stacked = _stacked(cells, targets, is_used)
    pairs = _matched(columns, cells, targets) if stacked is None else stacked
    equal = _equal_rows(cells, targets)
    if (n_copies := len(np.unique(pairs[1]))) < max(_FEW * n_rows, 2):
        return Copies(linked(n_rows, equal), np.arange(n_rows), []) if equal.size else None
    families, differs = linked(n_rows, pairs), _differing(cells, pairs)
    is_varying = (differs.mean(axis=0) > 0.5) & (n_copies >= _MOST * n_rows)
    is_counter = np.array([_counts_copies(column, families) for column in columns]) & is_varying
    is_same = (targets[pairs[0]] == targets[pairs[1]]).all(axis=1)
    # Rows that often differ in their outcome are neighbours or matched pairs, unless it is imputed.
    is_exact = ~differs[:, ~is_counter].any(axis=1)
    if is_same[is_exact | ~is_exact.any()].mean() < (0.97 if stacked is None else 0.9):
        is_same[:] = False
    elif n_copies < _MOST * n_rows or (is_varying != is_counter).any():
        is_same &= is_exact
    is_repeated = is_same.mean() > 0.5
    counters = [columns[at].name for at in np.flatnonzero(is_counter & is_repeated)]
    is_uneven = len(np.unique(np.bincount(families)[families])) > 1
    if (
        is_repeated
        and is_uneven
        and n_copies >= _MOST * n_rows
        and differs.any(axis=1).mean() > 0.1
    ):
        # Copies with many imputed cells were missed, but agree where all the others do.
        whole = cells[:, (cells >= 0).all(axis=0) & (differs.mean(axis=0) < 0.1)]
        for key in whole, np.column_stack([whole, targets]):
            alike = np.unique(key, axis=0, return_inverse=True)[1].ravel()
            if np.bincount(alike).max() < 0.1 * n_rows:
                families = linked(n_rows, np.hstack([pairs, links_of(alike)]))
                break
    families = linked(n_rows, np.hstack([links_of(families), equal]))
    return Copies(families, linked(n_rows, pairs[:, is_same]), counters)


def _equal_rows(cells: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The links between equal rows, if they share their outcome far more than similar rows do.

    On short scales any one such pair may be chance, but then many of them differ in their outcome.
    """
    order = np.lexsort(cells.T)
    pairs = np.array([order[:-1], order[1:]])
    is_equal = (cells[pairs[0]] == cells[pairs[1]]).all(axis=1)
    patterns = np.cumsum(~is_equal)
    sizes = np.bincount(patterns[is_equal], minlength=len(cells))[patterns] + 1
    # The commoner a pattern, the more of its rows are equal by chance.
    rarest = pairs[:, is_equal & (sizes == sizes[is_equal].min(initial=_MOST_ALIKE))]
    similar = pairs[:, ~is_equal]
    n_discordant = (targets[similar[0]] != targets[similar[1]]).any(axis=1).sum()
    if n_discordant * rarest.shape[1] <= _FEWEST_DISCORDANT * similar.shape[1]:
        return pairs[:, :0]
    # A strong signal makes equal rows agree too. But chance leaves more rows single than in pairs.
    usual, n_single = discord(targets, similar), len(cells) - len(np.unique(pairs[:, is_equal]))
    is_copied = usual > 0.5 or n_single < rarest.shape[1] / 2
    is_copied &= discord(targets, rarest) < 0.4 * usual
    return pairs[:, is_equal & (sizes <= _MOST_ALIKE) & is_copied]


def _stacked(cells: np.ndarray, targets: np.ndarray, is_used: np.ndarray) -> np.ndarray | None:
    """The links, if the file is several versions of one table."""
    rows = np.where(is_used, is_used.cumsum() - 1, -1)
    for versions in _layouts(rows, np.flatnonzero((cells < 0).any(axis=1))):
        if all(_are_versions(versions[[at, -1]], cells, targets) for at in (-2, 0)):
            pairs = np.array([versions[:-1].ravel(), versions[1:].ravel()])
            return pairs[:, pairs.min(axis=0) >= 0]
    return None


def _layouts(rows: np.ndarray, incomplete: np.ndarray) -> Iterator[np.ndarray]:
    """Each version lies below the last, or by row; or only the `incomplete` rows come again."""
    for n_versions in range(min(_MOST_STACKED, len(rows) // _FEWEST_STACKED), 1, -1):
        if not len(rows) % n_versions:
            yield from (rows.reshape(n_versions, -1), rows.reshape(-1, n_versions).T)
    if (size := len(incomplete)) >= _FEWEST_STACKED / 2:
        below = rows[rows > incomplete[-1]]
        for n_versions in range(min(_MOST_STACKED, len(below) // size), 0, -1):
            yield np.vstack([incomplete, below[-n_versions * size :].reshape(-1, size)])


def _are_versions(pairs: np.ndarray, cells: np.ndarray, targets: np.ndarray) -> bool:
    """Whether these agree far more than mere neighbours, which a sorted table makes alike too."""
    n_records, pairs = pairs.shape[1], pairs[:, pairs.min(axis=0) >= 0]
    pairs, shifted = pairs[:, :300], np.array([pairs[0], np.roll(pairs[1], 1)])[:, :300]
    if pairs.shape[1] < _FEWEST_STACKED / 2:
        return False
    own, other = ((targets[a] != targets[b]).any(axis=1).mean() for a, b in (pairs, shifted))
    if own >= 0.3 * other:
        return False
    own, other = (_differing(cells, links).mean(axis=0) for links in (pairs, shifted))
    is_counter = own > 0.99
    # A design has every combination of its factors, and so has them again under another factor.
    n_combinations = np.prod(cells[:, own < 0.6].max(axis=0) + 1.0)
    if n_combinations < 2 * n_records:
        return False
    own, other = own[~is_counter].sum(), other[~is_counter].sum()
    return bool(is_counter.sum() <= 2 and other > 1 and own < 0.55 * other)


def _matched(columns: list[Tally], cells: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """The links between rows whose shared cells are too rare, taken together, for a coincidence."""
    pairs, adjacent = _neighbours(cells)
    if not pairs.size:
        return pairs
    evidence, is_differing = _evidence(columns, cells, pairs), _differing(cells, pairs).any(axis=1)
    # Answers on short scales come in patterns, so each says less than it seems.
    weights = [1 if len(own.values) > _SHORT_SCALE else 0.4 for own in columns] + [1]
    is_link = _discoveries(evidence @ weights, pairs, len(cells))
    # Related rows flatter only through their outcome, which unrelated ones do not share.
    is_link &= is_link.any() and discord(targets, pairs[:, is_link]) <= 0.5
    is_link |= _borne_out(evidence.sum(axis=1), pairs, adjacent, targets)
    # A long chain of rows that differ is a school or a town, not a subject.
    families = linked(len(cells), pairs[:, is_link])
    is_chained = np.bincount(families)[families[pairs[0]]] > _MOST_ALIKE
    return pairs[:, is_link & ~(is_chained & is_differing)]


def _borne_out(
    log_chance: np.ndarray, pairs: np.ndarray, adjacent: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    """Less evidence will do if many such pairs share their outcome, and other neighbours do not.

    The pairs that differ in their outcome then show how many of the rest are chance.
    """
    n_rows, is_same = len(targets), (targets[pairs[0]] == targets[pairs[1]]).all(axis=1)
    order = np.argsort(log_chance, kind="stable")
    by_chance = (targets != np.random.default_rng(0).permutation(targets)).any(axis=1).mean()
    n_links = np.arange(1, len(order) + 1)
    is_safe = (~is_same[order]).cumsum() <= 0.1 * by_chance * n_links
    is_safe &= np.exp(log_chance[order]) * n_rows**2 / 2 <= n_links  # more than chance could give
    is_link = log_chance <= log_chance[order][is_safe].max(initial=-np.inf)
    is_link &= is_same
    if len(np.unique(pairs[1, is_link])) < _MOST * n_rows:
        return np.zeros_like(is_link)
    families = linked(n_rows, pairs[:, is_link])
    strangers = adjacent[:, np.ptp(families[adjacent], axis=0) > 0]
    return is_link & bool(strangers.size and discord(targets, strangers) > 0.6)


def _neighbours(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of the rows that lie side by side after sorting: the pairs that share most cells, and all."""
    n_rows, n_columns = cells.shape
    found, adjacent = [], []
    for start in range(min(_SORTS, n_columns)):
        order = np.lexsort(np.roll(cells, -start, axis=1)[:, :12].T[::-1])
        rows, pairs = cells[order], np.sort([order[:-1], order[1:]], axis=0)
        n_both = ((rows[1:] >= 0) & (rows[:-1] >= 0)).sum(axis=1)
        n_shared = ((rows[1:] == rows[:-1]) & (rows[1:] >= 0)).sum(axis=1)
        is_alike = n_shared >= _LEAST_SHARED * np.maximum(n_both - 1, 1)  # but for a counter
        found.append(pairs[0, is_alike] * n_rows + pairs[1, is_alike])
        adjacent.append(pairs)
    return np.array(np.divmod(np.unique(np.concatenate(found)), n_rows)), np.hstack(adjacent)


def _differing(cells: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    one, other = cells[pairs]
    return (one != other) & (one >= 0) & (other >= 0)


def _evidence(columns: list[Tally], cells: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """The log of the chance that two rows share each cell, and last of the ways to differ."""
    one, other = cells[pairs]
    is_shared = (one == other) & (one >= 0)
    evidence = np.zeros((pairs.shape[1], len(columns) + 1))
    for at, (column, novelty) in enumerate(zip(columns, _novelty(columns), strict=True)):
        # Copies make their own values look common, so the pair itself is hardly counted.
        share = (column.sizes[one[:, at]] - (1.5 if column.is_whole else 1.8)) / column.n_present
        evidence[:, at] = np.log(np.where(is_shared[:, at], share / novelty, 1).clip(0, 1))
    # Any other cells might have been the ones to differ, unless it is always the same one.
    differs, n_columns = _differing(cells, pairs), len(columns)
    ways = np.cumsum(np.log(np.arange(n_columns, 0, -1) / np.arange(1, n_columns + 1)))
    evidence[:, -1] = np.append(0, ways)[differs[:, differs.mean(axis=0) < 0.9].sum(axis=1)]
    return evidence


def _discoveries(log_chance: np.ndarray, pairs: np.ndarray, n_rows: int) -> np.ndarray:
    """Benjamini and Hochberg's rule, on each row's best link to an earlier record."""
    best = np.sort(pd.Series(log_chance).groupby(pairs[1]).min().to_numpy())[: n_rows - 1]
    n_copies = np.arange(1, len(best) + 1)
    passes = best + np.log(n_rows - n_copies) <= np.log(_FALSE_LINKS * n_copies / n_rows)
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
