"""Columns that are known only with the outcome, or after it.

Each outcome knows its own leaks. Here is what holds for all: a duration between two of the
table's dates, and a near-copy of a column that was left out.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from covey._findings import Answer, Finding, done, question
from covey.data._wording import quoted
from covey.data.checks._checked_table import Prepared
from covey.data.checks._distinct_values import Tally, tallies_of
from covey.data.checks._examination import Examination
from covey.data.columns._non_features import TIME

LEAKS = AFTERWARDS, FOLLOW_UP = "afterwards", "follow-up"
_MOST_DATES, _MOST_DROPPED = 12, 30
_LEAST_ROWS = 20
_MOST_ROWS, _ALL_BUT_TYPOS = 0.6, 0.97
_DAYS_IN = np.array([1 / 1440, 1 / 24, 1, 7, 30, 365.25 / 12, 365, 365.25])
_ADULT = 15 * 365
_YEARS = 1950, 2050
# What programs count for a date of our time.
_DATE_COUNTS = (
    (10_950, 25_600),  # days, in R, SAS and Stata
    (32_870, 49_300),  # days, in Excel
    (6e8, 2.1e9),  # Unix's seconds
    (1.28e10, 1.44e10),  # SPSS's seconds
    (6e11, 2.4e12),  # milliseconds
)


def afterwards(name: Any, reason: str, *answers: Answer, certain: bool = False) -> Finding:
    """The finding that a column leaks the outcome. `reason` follows its name in a sentence."""
    if certain:
        text = f"Left out as known only afterwards: {quoted(name)}, which {reason}."
        overrule = Answer.of("If it is known at the time of prediction", keep=[name])
        return done(AFTERWARDS, text, overrule, columns=[name], reason=reason)
    return question(
        AFTERWARDS,
        f"{quoted(name)} {reason}. Is it known at the time of prediction?",
        *answers,
        Answer.of("No, it comes from the outcome or after it", drop=[name]),
        Answer.of("Yes, it is known beforehand", keep=[name]),
        columns=[name],
    )


def without_leaks(table: Prepared, examination: Examination, dates: list[Tally]) -> Prepared:
    """Run the outcome's checks, leave out the certain leaks, and ask about the others."""
    X, targets, unsettled = table.X, table.targets, examination.unsettled
    findings = list(table.outcome.check(examination))
    found = [finding for finding in findings if finding.code in LEAKS]
    if not examination.is_wide:
        found += _durations(examination.columns, dates, targets)
        found += _bare_dates(examination.columns, targets)
    found += _serial_numbers(examination.columns, targets)
    # A column that is known only afterwards is no less so under a second name.
    times = tallies_of(table.aside[TIME]) if TIME in table.aside else []
    leaks = {name: own.code for own in found[::-1] for name in own.columns}
    leaks |= {own.name: FOLLOW_UP for own in times}
    gone = [own for own in examination.columns if own.name not in X and not _rises(own)]
    judged = [own for own in examination.columns if own.name in unsettled]
    found += _near_copies(judged, times + gone[:_MOST_DROPPED], leaks, targets)

    open_names = unsettled | ({own.name for own in examination.dates} - table._kept)
    found = [finding for finding in found if finding.columns[0] in open_names]
    certain = {own.columns[0]: own for own in found if own.kind == "done"}
    if 0 < len(certain) < X.shape[1]:
        table = replace(table, X=X.drop(columns=list(certain))).noting(*certain.values())
        return without_leaks(table, replace(examination, unsettled=unsettled - {*certain}), dates)

    findings, asked = [own for own in findings if own.code not in LEAKS], set[Any]()
    for own in found:
        if (name := own.columns[0]) not in asked:  # if it is certain, nothing else would be left
            findings.append(afterwards(name, own.evidence["reason"]) if name in certain else own)
            asked.update(own.columns)
    return table.noting(*findings)


def _durations(columns: list[Tally], dates: list[Tally], targets: np.ndarray) -> Iterator[Finding]:
    """`dates` hold days. A duration is in any unit, and may be rounded."""
    dates = sorted(dates[:_MOST_DATES], key=lambda own: np.nanmedian(own.cells))
    spans = [(start, end, end.cells - start.cells) for start, end in combinations(dates, 2)]
    for column in columns:
        if not (spans and column.is_numeric and len(column.values) > 5):
            continue
        misfits = [_misfit(column.cells, days) for *_, days in spans]
        start, end, days = spans[int(np.argmin(misfits))]
        if min(misfits) == np.inf or not goes_with(column, targets):
            continue
        # An age on the first day is known then.
        if end is not dates[1] or np.nanmedian(days) < _ADULT:
            between = f"is the time from {quoted(start.name)} to {quoted(end.name)}"
            yield afterwards(column.name, between)


def _bare_dates(columns: list[Tally], targets: np.ndarray) -> Iterator[Finding]:
    """A date that has lost its format lies in a narrow band, far from zero."""
    for column in columns:
        if (
            column.is_numeric
            and len(column.values) >= _LEAST_ROWS
            and column.values[-1] > _YEARS[0]
        ):
            first, last = np.nanquantile(column.cells, [0.02, 0.98])
            bands = _DATE_COUNTS if column.is_whole else (*_DATE_COUNTS, _YEARS)
            is_in_band = any(low < first < last < high for low, high in bands)
            if is_in_band and first > 0.7 * last and goes_with(column, targets):
                yield afterwards(
                    column.name, "may be a date as a number, and goes with the outcome"
                )


def _serial_numbers(columns: list[Tally], targets: np.ndarray) -> Iterator[Finding]:
    """A sorted measurement rarely rises in every row. An id does, and may follow the outcome."""
    for column in columns:
        is_year = column.is_numeric and 1800 < column.values[0] < 2100
        if _rises(column) and not is_year and goes_with(column, targets):
            yield afterwards(
                column.name, "rises in every row like an id, and goes with the outcome"
            )


def _rises(column: Tally) -> bool:
    is_distinct = len(column.values) == len(column.codes) >= _LEAST_ROWS
    return bool(is_distinct and column.is_whole and (np.diff(column.codes) > 0).all())


def _near_copies(
    columns: list[Tally], left_out: list[Tally], leaks: dict[Any, str], targets: np.ndarray
) -> Iterator[Finding]:
    """A copy of one of the `leaks` is one too. A near-copy may be, or may be last year's value.

    Two follow-up times are equal only where neither event happened. `leaks` have their codes.
    """
    for column in columns:
        for other in sorted(left_out, key=lambda own: own.name not in leaks):
            is_leak = other.name in leaks
            if _is_near_copy(column, other) and (is_leak or goes_with(column, targets)):
                reason = f"is nearly a copy of {quoted(other.name)}, which is no predictor"
                needed = _MOST_ROWS if leaks.get(other.name) == FOLLOW_UP else _ALL_BUT_TYPOS
                is_copy = is_leak and _agreement(column, other) > needed
                yield afterwards(column.name, reason, certain=is_copy)
                break


def goes_with(column: Tally, targets: np.ndarray) -> bool:
    """Whether a column's ranks correlate with the outcome beyond chance, so that it matters."""
    ranks = np.nan_to_num(column.ranks - 0.5)
    centred = targets - targets.mean(axis=0)
    errors = np.linalg.norm(ranks) * centred.std(axis=0)
    return bool((np.abs(ranks @ centred) > 2.5 * errors).any())


def _misfit(cells: np.ndarray, days: np.ndarray) -> float:
    """How far the cells stray from `days` in the best unit; infinite if they are something else."""
    both = np.flatnonzero(~np.isnan(cells + days))[:200]
    if len(both) < _LEAST_ROWS or not np.ptp(cells[both]):
        return np.inf
    expected = days[both] / _DAYS_IN[:, None]
    errors = np.abs(cells[both]) - expected
    is_close = (np.abs(errors) <= 1.01 + 0.02 * np.abs(expected)).mean(axis=1) >= 0.8
    spreads = np.ptp(np.quantile(errors, [0.2, 0.8], axis=1), axis=0) / cells[both].std()
    return float(spreads[is_close & (spreads < 0.7)].min(initial=np.inf))


def _is_near_copy(one: Tally, other: Tally) -> bool:
    """Equal in most rows, or in the same order, as in other units."""
    both = np.flatnonzero((one.codes >= 0) & (other.codes >= 0))
    if len(both) < max(_LEAST_ROWS, one.n_present / 2):
        return False
    both = both[:: len(both) // 1000 + 1]
    if not (np.ptp(one.codes[both]) and np.ptp(other.codes[both])):
        return False
    if not (one.is_numeric and other.is_numeric):
        pairs = len(np.unique(one.codes[both] * len(other.values) + other.codes[both]))
        return pairs == len(one.values) == len(other.values) <= len(both) / 5
    correlation = np.corrcoef(one.ranks[both], other.ranks[both])[0, 1]
    return abs(correlation) > 0.97 or _agreement(one, other) > _MOST_ROWS


def _agreement(one: Tally, other: Tally) -> float:
    """The share of rows in which two columns of many numbers are equal, or in fixed proportion."""
    if not (one.is_numeric and other.is_numeric) or min(len(one.values), len(other.values)) < 8:
        return 0.0
    both = (one.cells > 0) & (other.cells > 0)
    if both.sum() < _LEAST_ROWS or len(np.unique(one.codes[both])) < 8:
        return 0.0
    cells, others = one.cells[both], other.cells[both]
    errors = np.abs(cells - others * np.median(cells / others))
    is_equal = errors < np.minimum(0.01 * cells, 0.03 * cells.std())
    return float(is_equal.mean() * (len(np.unique(cells[is_equal])) >= 8))
