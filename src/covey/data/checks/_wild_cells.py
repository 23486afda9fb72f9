"""Naming the typos and the codes for 'unknown' among a table's numbers."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from covey.data._raw import spell
from covey.data._wording import Remedies, listing, quoted
from covey.data.columns._numeric import MANY_COLUMNS, is_numeric, numeric_blocks
from covey.data.columns._outlier_bounds import is_code, usual_range

# The gaps that mark a typo, in ranges of the other cells.
_GAP, _GAP_IF_SKEWED = 3.5, 30
_MOST_NAMED = 10
_SMALL_CODES = (-9, -8, -7, -1, 9)


class _Wild(NamedTuple):
    name: Any
    value: float
    rows: np.ndarray
    usual: tuple[float, float]
    is_code: bool


def wild_cell_warnings(
    X: pd.DataFrame, labels: np.ndarray, row_name: Callable[[int], object], remedies: Remedies
) -> Iterator[str]:
    """One warning for each code, and one for all the typos."""
    by_code: dict[float, list[_Wild]] = defaultdict(list)
    typos: list[_Wild] = []
    for position, usual in _suspects(X):
        cells = X.iloc[:, position].to_numpy(np.float64)
        for wild in _wild_values(X.columns[position], cells, usual, labels):
            (by_code[wild.value] if wild.is_code else typos).append(wild)

    def place(wild: _Wild) -> str:
        rows = ", ".join(str(row_name(row)) for row in wild.rows[:3])
        more = f" and {len(wild.rows) - 3:,} more" if len(wild.rows) > 3 else ""
        return f"{quoted(wild.name)} (row{'s' * (len(wild.rows) > 1)} {rows}{more})"

    for code, found in list(by_code.items())[:_MOST_NAMED]:
        setting = shlex.quote(f"{found[0].name}={spell(code)}")
        remedy = remedies.missing.format(setting=setting)
        yield (
            f"The value {spell(code)} lies apart from all others in {_some(found, place)}, like a "
            f"code for missing{' or a typo' * (len(found) == len(found[0].rows) == 1)}. If it is "
            f"no measurement, {remedy}{', and so on' * (len(found) > 1 and setting in remedy)}."
        )
    if typos:
        listed = _some(
            typos,
            lambda wild: "{} in {}, where the others run from {:g} to {:g}".format(
                spell(wild.value), place(wild), *wild.usual
            ),
        )
        yield f"Far from the rest of its column, like a typo: {listed}. Correct it or empty it."


def _some(found: list[_Wild], words: Callable[[_Wild], str]) -> str:
    rest = dict.fromkeys(wild.name for wild in found[_MOST_NAMED:])
    return "; ".join(map(words, found[:_MOST_NAMED])) + (
        f"; and in {listing(rest)}" if rest else ""
    )


def _suspects(X: pd.DataFrame) -> list[tuple[int, np.ndarray]]:
    """The position and the usual range of each column whose extremes call for a closer look."""
    extremes, usual = np.full((2, 2, X.shape[1]), np.nan)
    for positions, values in numeric_blocks(X):
        extremes[:, positions], usual[:, positions] = usual_range(values, _GAP)
    is_suspect = (extremes != usual) | is_code(extremes) | np.isin(extremes, _SMALL_CODES)
    is_suspect &= np.isfinite(extremes)
    if is_numeric(X).sum() > MANY_COLUMNS:
        # One gene can be far higher in one sample, but not far higher than any gene is.
        plain = np.ma.masked_array(usual, is_code(usual) | np.isnan(usual))
        low, high = plain[0].min(), plain[1].max()
        margin = np.where(is_code(extremes), 0, 10 * (high - low))
        is_suspect &= np.ma.filled((extremes < low - margin) | (extremes > high + margin), False)
    return [(at, usual[:, at]) for at in np.flatnonzero(is_suspect.any(axis=0))[:MANY_COLUMNS]]


def _wild_values(
    name: Any, cells: np.ndarray, usual: np.ndarray, labels: np.ndarray
) -> Iterator[_Wild]:
    values, counts = np.unique(cells[np.isfinite(cells)], return_counts=True)
    is_far = (values < usual[0]) | (values > usual[1])
    like_code = is_code(values) | np.isin(values, _SMALL_CODES)
    rest = values[~is_far & ~like_code]
    if len(rest) < 2:
        return
    low, high = float(rest[0]), float(rest[-1])
    step = np.median(np.diff(rest))
    for value in values[values > high].tolist():  # 97, 98 and 99 may simply follow 96
        high = value if value - high <= 1.5 * step else high
    gaps = np.maximum(low - values, values - high) / (high - low)
    is_coded = like_code & (gaps > 0) & _stands_apart(values, counts, gaps, rest)
    is_coded |= like_code & is_far & (np.abs(values) > 9)

    middle = np.median(cells[(cells >= low) & (cells <= high)])
    reach = np.where(values > middle, high - middle, middle - low) / (high - low)
    is_typo = is_far & ~is_coded & (gaps > np.where(reach > 0.7, _GAP_IF_SKEWED, _GAP))
    # Several different far values in one class are a strong marker.
    if is_typo.sum() >= 3 and len(set(labels[np.isin(cells, values[is_typo])])) == 1:
        is_typo[:] = False
    for at in np.flatnonzero(is_coded | is_typo):
        is_repeated = counts[at] > 3
        rows = np.flatnonzero(cells == values[at])
        yield _Wild(name, float(values[at]), rows, (low, high), is_coded[at] or is_repeated)


def _stands_apart(
    values: np.ndarray, counts: np.ndarray, gaps: np.ndarray, rest: np.ndarray
) -> np.ndarray:
    """Whether each value, if it is spelled like a code, is too odd to be a measurement."""
    is_repeated, is_scale = counts >= 3, len(rest) <= 7 and (rest == np.rint(rest)).all()
    far_enough = np.select(
        [np.abs(values) > 100, np.abs(values) > 9, (values == 9) & is_repeated & is_scale],
        [np.where(is_repeated, 0.2, 1.0), np.where(is_repeated & (values > 90), 0.15, 1.5), 0.3],
        np.inf,
    )
    # No scale goes below zero for just one value, unless that is its next step, as in -1, 0, 1.
    is_next_step = (values == -1) & (rest[0] < 1) & (len(rest) < 8 or (rest == np.rint(rest)).all())
    return (gaps > far_enough) | ((values < 0) & (rest[0] >= 0) & ~is_next_step)
