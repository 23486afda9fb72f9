"""Columns that were worked out from a measured outcome, or from which it was worked out."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from covey.data import Tally

_FEWEST_ROWS, _MOST_ROWS = 20, 400
_FEWEST_IN_A_BAND, _MOST_BANDS = 3, 12
# This share of the rows may disagree, as typos do.
_TYPOS = 0.05
# Shares of the outcome's variance that are left unexplained.
_NEAR_COPY, _FORMULA = 0.02, 0.0025
_MOST_TERMS = 60
_SCALES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "in other units": lambda numbers: numbers,
    "as a logarithm": np.log,
    "as a logarithm (of one more)": np.log1p,
    "as a square root": np.sqrt,
    "as a reciprocal": np.reciprocal,
}


class Leak(NamedTuple):
    """`reason` follows the column's name."""

    name: object
    reason: str
    is_certain: bool


def single_leaks(columns: Sequence[Tally], outcome: np.ndarray) -> Iterator[Leak]:
    """The outcome on another scale, nearly the same measurement, or bands cut from it."""
    ranks = Tally.of(None, outcome).ranks
    for column in columns:
        known = column.codes >= 0
        if column.n_present < _FEWEST_ROWS or len(column.values) < 2:
            continue
        if _is_banded(column.codes[known], outcome[known]):
            yield Leak(column.name, "is the outcome cut into bands", _has_no_gap(column, outcome))
        elif column.is_numeric and _unexplained(column.ranks[known], ranks[known]) < _NEAR_COPY:
            if scale := _exact_scale(column.values[column.codes[known]], outcome[known]):
                yield Leak(column.name, f"is the outcome {scale}", True)
            else:
                yield Leak(column.name, "puts the rows in almost the outcome's own order", False)


def parts_of_outcome(columns: Sequence[Tally], outcome: np.ndarray) -> tuple[list[object], str]:
    """The columns whose weighted sum or product is the outcome, and a verb for that."""
    numeric = [column for column in columns if column.is_numeric and len(column.values) > 1]
    if len(outcome) < _FEWEST_ROWS or len(numeric) < 2:
        return [], ""
    rows = np.linspace(0, len(outcome) - 1, min(len(outcome), _MOST_ROWS)).astype(int)
    cells = np.column_stack([np.append(own.values, np.nan)[own.codes[rows]] for own in numeric])
    # A total either counts a blank as 0, or is blank itself.
    terms = _exact_terms(np.nan_to_num(cells), outcome[rows])
    if len(terms) > 1:
        return [numeric[at].name for at in terms], "add up to"
    positive = np.flatnonzero((cells > 0).all(axis=0))
    if len(positive) > 1 and outcome.min() > 0:
        terms = _exact_terms(np.log(cells[:, positive]), np.log(outcome[rows]))
        if len(terms) > 1:
            return [numeric[at].name for at in positive[terms]], "multiply or divide into"
    return [], ""


def _is_banded(codes: np.ndarray, outcome: np.ndarray) -> bool:
    """Whether each value has a range of the outcome to itself, though ranges may touch."""
    sizes = np.bincount(codes)
    if len(sizes) > _MOST_BANDS or np.sort(sizes)[-2] < _FEWEST_IN_A_BAND:
        return False
    places = (np.bincount(codes, outcome) / sizes)[codes]
    return bool((np.diff(places[np.lexsort((places, outcome))]) >= 0).all())


def _has_no_gap(column: Tally, outcome: np.ndarray) -> bool:
    """A cut runs through a crowd of values. Kinds that truly differ leave a gap between them."""
    bands = [outcome[column.codes == code] for code in range(len(column.values))]
    bands.sort(key=np.mean)
    gaps = [upper.min() - lower.max() for lower, upper in pairwise(bands)]
    return bool(min(gaps) <= 5 * np.median(np.diff(np.unique(outcome))))


def _exact_scale(cells: np.ndarray, outcome: np.ndarray) -> str:
    """The scale on which the two agree as closely as rounding allows, if there is one."""
    for words, scale in _SCALES.items():
        for one, other in (cells, outcome), (outcome, cells):
            with np.errstate(all="ignore"):
                scaled = scale(other)
                slack = np.abs(scale(other + _last_digit(other) / 2) - scaled)
            if not np.isfinite([scaled, slack]).all() or not np.ptp(scaled):
                continue
            residuals, [slope] = _fit_most(scaled[:, None], one)
            allowed = _last_digit(one) / 2 + abs(slope) * slack
            if np.mean(np.abs(residuals) <= 1.5 * allowed) >= 1 - 2 * _TYPOS:
                return words
    return ""


def _last_digit(numbers: np.ndarray) -> float:
    """The unit to which they were rounded, or else a trifle."""
    top = np.floor(np.log10(np.abs(numbers).max()))
    for unit in 10 ** np.arange(top - 1, top - 6, -1):
        if np.allclose(numbers / unit, np.rint(numbers / unit), rtol=0, atol=1e-4):
            return float(unit)
    return float(10 ** (top - 5))


def _exact_terms(cells: np.ndarray, outcome: np.ndarray) -> list[int]:
    """The fewest columns that leave next to nothing unexplained, or none."""
    terms = _forward_selection(cells, outcome)
    if not terms:
        return []
    residuals, _ = _fit_most(cells[:, terms], outcome)
    usual = np.argsort(np.abs(residuals))[: round((1 - _TYPOS) * len(outcome))]
    cells, outcome = cells[usual], outcome[usual]
    if (least := _unexplained(cells[:, terms], outcome)) > _FORMULA:
        return []
    for term in reversed(terms):
        others = [own for own in terms if own != term]
        if others and _unexplained(cells[:, others], outcome) < 2 * least + 1e-9:
            terms = others
    return sorted(terms)


def _forward_selection(cells: np.ndarray, outcome: np.ndarray) -> list[int]:
    """Columns in the order in which they explain most, until they stop doing so."""
    cells, residuals = cells - cells.mean(axis=0), outcome - outcome.mean()
    cells = cells / np.maximum(np.abs(cells).max(axis=0), 1e-300)
    terms: list[int] = []
    while len(terms) < min(_MOST_TERMS, len(outcome) // 4):
        squares = np.einsum("ij,ij->j", cells, cells)
        gains = (residuals @ cells) ** 2 / np.where(squares > 1e-9, squares, np.inf)
        best = int(gains.argmax())
        if not gains[best] > 0.01 * (residuals @ residuals) + 1e-12 * outcome.var():
            break
        terms.append(best)
        direction = cells[:, best] / np.sqrt(squares[best])
        residuals = residuals - direction * (direction @ residuals)
        cells -= np.outer(direction, direction @ cells)
    return terms


def _fit_most(cells: np.ndarray, outcome: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The residuals and the slopes of a least-squares fit that ignores a few typos."""
    rows = np.arange(len(outcome))
    for _ in range(3):
        residuals, slopes = _least_squares(cells, outcome, rows)
        rows = np.argsort(np.abs(residuals))[: round((1 - _TYPOS) * len(outcome))]
    return residuals, slopes


def _least_squares(
    cells: np.ndarray, outcome: np.ndarray, rows: np.ndarray | slice
) -> tuple[np.ndarray, np.ndarray]:
    cells, outcome = cells - cells[rows].mean(axis=0), outcome - outcome[rows].mean()
    slopes = np.linalg.lstsq(cells[rows], outcome[rows], rcond=None)[0]
    return outcome - cells @ slopes, slopes


def _unexplained(cells: np.ndarray, outcome: np.ndarray) -> float:
    """One minus the adjusted R²."""
    residuals, slopes = _least_squares(cells.reshape(len(cells), -1), outcome, slice(None))
    variance = outcome.var() * (len(outcome) - 1 - len(slopes))
    return float(residuals @ residuals / variance) if variance > 0 else 1.0
