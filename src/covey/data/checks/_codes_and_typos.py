"""Cells that are no measurement: codes and words for 'unknown', and typos."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from covey._findings import Answer, Finding, done, note, question
from covey.data._raw import spell
from covey.data._wording import counted, folded, listing, quoted
from covey.data.columns._cells import is_non_answer
from covey.data.columns._numeric import MANY_COLUMNS, is_numeric, numeric_blocks
from covey.data.columns._outlier_bounds import is_code, usual_range

# The gaps that mark a typo, in ranges of the other cells.
_GAP, _GAP_IF_SKEWED = 3.5, 30
_MOST_NAMED = 8
_SMALL_CODES = (-9, -8, -7, -1, 7, 8, 9)

RowName = Callable[[int], object]


class Odd(NamedTuple):
    """A value that lies apart from the `usual` range of its column."""

    name: Any
    value: float | str
    rows: np.ndarray
    verdict: Literal["code", "doubtful", "typo"]
    usual: tuple[float, float] = (np.nan, np.nan)

    @property
    def entry(self) -> str:
        """As the option ``missing`` takes it."""
        return f"{self.name}={spell(self.value)}"


def find_odd_cells(
    X: pd.DataFrame, strata: np.ndarray, kept: Collection[Any], *, is_wide: bool = False
) -> list[Odd]:
    """In the columns that the user has not vouched for. Among genes, 0 is "not detected"."""
    found: list[Odd] = []
    suspects = [
        (X.columns[position], X.iloc[:, position].to_numpy(np.float64), usual)
        for position, usual in _suspects(X)
        if X.columns[position] not in kept
    ]
    plain = (odd for name, cells, _ in suspects for odd in _zero_apart(name, cells))
    is_habit = not is_wide and sum(odd.verdict == "doubtful" for odd in plain) > 1
    for name, cells, usual in suspects:
        far = list(_far_values(name, cells, usual, strata))
        zeros = [] if is_wide else list(_zero_apart(name, cells, is_habit=is_habit))
        found += zeros + [odd for odd in far if odd.value != 0 or not zeros]
    for position in np.flatnonzero(~is_numeric(X)).tolist():
        if X.columns[position] not in kept:
            found += words_for_unknown(X.iloc[:, position])
    return found


def words_for_unknown(column: pd.Series) -> list[Odd]:
    """Unless such a word is one of only two answers, and so all that the column has to say."""
    values = column.cat.categories.tolist() if column.dtype == "category" else []
    words = [value for value in values[:1000] if isinstance(value, str) and is_non_answer(value)]
    words = [word for word in words if "applicable" not in folded(word)]  # which is an answer
    if len(values) - len(words) < 2:
        return []
    found = [Odd(column.name, word, np.flatnonzero(column == word), "code") for word in words]
    return [odd for odd in found if len(odd.rows)]


def odd_cell_findings(found: list[Odd], row_name: RowName) -> Iterator[Finding]:
    """One for each code, one for each column in doubt, and one for all the typos."""
    together = defaultdict(list)
    is_many = sum(odd.verdict == "doubtful" for odd in found) > _MOST_NAMED
    for odd in found:
        is_alone = odd.verdict == "doubtful" and not is_many
        key = "" if odd.verdict == "typo" else odd.name if is_alone else odd.value
        together[odd.verdict, key].append(odd)
    for (verdict, _), odds in together.items():
        names = list(dict.fromkeys(odd.name for odd in odds))
        n_cells = sum(len(odd.rows) for odd in odds)
        cells = f"{counted(n_cells, 'cell')} of {listing(names)}"
        values = " or ".join(dict.fromkeys(_shown(odd.value) for odd in odds))
        places = "; ".join(_place(odd, row_name) for odd in odds[:_MOST_NAMED]) + "."
        about: dict[str, Any] = {"columns": names, "n_cells": n_cells, "private": places}
        if verdict == "code":
            text = f"Read as missing, since it is a code for 'unknown': {values}, in {cells}."
            about |= {"entries": [o.entry for o in odds], "is_word": isinstance(odds[0].value, str)}
            yield done("missing-code", text, Answer.of("If it is a value", keep=names), **about)
        elif verdict == "doubtful":
            yield question(
                "missing-code",
                f"In {cells}, {values} lies apart from all others. Does it mean 'unknown'?",
                Answer.of("Yes, it stands for no value", missing=[odd.entry for odd in odds]),
                Answer.of("No, it is a true value", keep=names),
                **about,
            )
        else:
            text = f"Far from the rest of the column, like a typo: {cells}. Check the file."
            yield note("wild-cell", text, **about)


def _shown(value: float | str) -> str:
    return quoted(value) if isinstance(value, str) else spell(value)


def _place(odd: Odd, row_name: RowName) -> str:
    rows = ", ".join(str(row_name(row)) for row in odd.rows[:3])
    more = f" and {len(odd.rows) - 3:,} more" if len(odd.rows) > 3 else ""
    place = f"{_shown(odd.value)} is in {quoted(odd.name)} (row{'s' * (len(odd.rows) > 1)} {rows}"
    others = "" if np.isnan(odd.usual[0]) else ", where the others run from {:g} to {:g}"
    return f"{place}{more}){others.format(*odd.usual)}"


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
    else:
        is_suspect |= extremes == 0
    return [(at, usual[:, at]) for at in np.flatnonzero(is_suspect.any(axis=0))[:MANY_COLUMNS]]


def _zero_apart(name: Any, cells: np.ndarray, *, is_habit: bool = False) -> Iterator[Odd]:
    """Counts and amounts reach down to their zeros. A blood pressure stops well short of them.

    If it `is_habit` in the table to write 0 for no value, any gap above the zeros will do.
    """
    rows, others = np.flatnonzero(cells == 0), np.sort(cells[cells > 0])
    is_few = is_habit or len(rows) < len(others)
    if not (len(rows) and is_few) or len(values := np.unique(others)) < 12:
        return
    is_signed = ((cells < 0) & ~is_code(cells) & ~np.isin(cells, _SMALL_CODES)).any()
    least, low, middle = others[[0, len(others) // 100, len(others) // 2]]
    is_narrow = least > 0.2 * middle and low > middle / 3
    is_apart = least > 4 * np.median(np.diff(values[:5])) and (is_narrow or is_habit)
    if is_apart and not is_signed:
        yield Odd(name, 0.0, rows, "typo" if len(rows) < 3 else "doubtful", (least, others[-1]))


def _far_values(
    name: Any, cells: np.ndarray, usual: np.ndarray, strata: np.ndarray
) -> Iterator[Odd]:
    """The values beyond the `usual` range, or spelled like codes, each with its verdict."""
    values, counts = np.unique(cells[np.isfinite(cells)], return_counts=True)
    is_far = (values < usual[0]) | (values > usual[1])
    # A 9 is a code only above the answers, and only for a few of them.
    is_small_code = np.isin(values, _SMALL_CODES) & (
        (values < 0) | (values[-1] <= 9) | is_code(values[-1:])
    )
    like_code = is_code(values) | (is_small_code & ((values < 0) | (counts < 0.3 * counts.sum())))
    rest = values[~is_far & ~like_code]
    if len(rest) < 2:
        return
    low, high = float(rest[0]), float(rest[-1])
    step = np.median(np.diff(rest))
    for value in values[values > high].tolist():  # 97, 98 and 99 may simply follow 96
        high = value if value - high <= 1.5 * step else high
    gaps = np.maximum(low - values, values - high) / (high - low)
    # A measurement thins out towards its ends, so a pile beyond them needs no wide gap.
    is_pile = is_code(values) & (counts >= 5 * counts[values <= high][-5:].max())
    is_coded = like_code & (gaps > 0) & (is_pile | _stands_apart(values, counts, gaps, rest))
    is_certain = is_code(values) & (np.abs(values) > 90) & (gaps > np.where(values < 0, 0.5, 3))
    is_certain &= (values > 0) | (low >= 0) | is_far

    middle = np.median(cells[(cells >= low) & (cells <= high)])
    reach = np.where(values > middle, high - middle, middle - low) / (high - low)
    is_typo = is_far & ~is_coded & (gaps > np.where(reach > 0.7, _GAP_IF_SKEWED, _GAP))
    # Several different far values with one outcome are a strong marker.
    if is_typo.sum() >= 3 and len(set(strata[np.isin(cells, values[is_typo])])) == 1:
        is_typo[:] = False
    for at in np.flatnonzero(is_certain | is_coded | is_typo):
        is_round = values[at] == 0 or np.log10(abs(values[at])) % 1 == 0
        is_doubtful = counts[at] >= (
            min(3, 0.01 * len(cells)) if is_coded[at] else 5 if is_round else np.inf
        )
        verdict: Any = "code" if is_certain[at] else "doubtful" if is_doubtful else "typo"
        rows = np.flatnonzero(cells == values[at])
        yield Odd(name, float(values[at]), rows, verdict, (low, high))


def _stands_apart(
    values: np.ndarray, counts: np.ndarray, gaps: np.ndarray, rest: np.ndarray
) -> np.ndarray:
    """Whether each value, if it is spelled like a code, is too odd to be a measurement."""
    is_repeated, is_scale = counts >= 3, len(rest) <= 7 and (rest == np.rint(rest)).all()
    far_enough = np.select(
        [np.abs(values) > 100, np.abs(values) > 9, (values == 9) & is_repeated & is_scale],
        [
            np.where(is_repeated, 0.2, 1.0),
            np.where(
                is_repeated & (values > 90), np.where(counts > 0.01 * counts.sum(), 0.15, 0.4), 1.5
            ),
            0.3,
        ],
        np.inf,
    )
    # No scale goes below zero for just one value, unless that is its next step, as in -1, 0, 1.
    is_next_step = (values == -1) & (rest[0] < 1) & (len(rest) < 8 or (rest == np.rint(rest)).all())
    is_next_step &= counts > 0.1 * counts.sum()
    # Surveys write 7 or 8 for "don't know" after a scale that ends well before.
    is_after_scale = np.isin(values, (7, 8)) & (np.diff(rest) == 1).all()
    is_after_scale &= (
        1 in (rest[0], rest[-1]) and values[values > rest[-1]].min(initial=9) >= rest[-1] + 3
    )
    return (
        (gaps > far_enough)
        | (is_after_scale & is_repeated)
        | ((values < 0) & (rest[0] >= 0) & ~is_next_step)
    )
