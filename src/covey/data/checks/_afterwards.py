"""Columns that are known only with the outcome, or after it.

Each outcome knows its own leaks. Here is what holds for all: a duration between two of the
table's dates, and a near-copy of a column that was left out.
"""

from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from covey._findings import Answer, Finding, done, question
from covey.data._wording import quoted
from covey.data.checks._distinct_values import Tally, tallies_of
from covey.data.checks._examination import Examination

if TYPE_CHECKING:
    from covey.data.checks._prepare import Prepared

LEAKS = AFTERWARDS, FOLLOW_UP = "afterwards", "follow-up"
_MOST_DATES, _MOST_DROPPED = 12, 30
_LEAST_ROWS = 20
_DAYS_IN = np.array([1 / 1440, 1 / 24, 1, 7, 30, 365.25 / 12, 365, 365.25])
_ADULT = 15 * 365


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


def without_leaks(table: "Prepared", examination: Examination, dates: list[Tally]) -> "Prepared":
    """Run the outcome's checks, leave out the certain leaks, and ask about the others."""
    X, targets, unsettled = table.X, table.targets, examination.unsettled
    findings = list(table.outcome.check(examination))
    found = [finding for finding in findings if finding.code in LEAKS]
    if not examination.is_wide:
        found += _durations(examination.columns, dates, targets)
    found += _serial_numbers(examination.columns, targets)
    # A column that is known only afterwards is no less so under a second name.
    times = tallies_of(table.aside["time"]) if "time" in table.aside else []
    leaks = {name for own in found for name in own.columns} | {own.name for own in times}
    gone = (
        times
        + [own for own in examination.columns if own.name not in X and not _rises(own)][
            :_MOST_DROPPED
        ]
    )
    found += _near_copies(
        [c for c in examination.columns if c.name in unsettled], gone, leaks, targets
    )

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
    columns: list[Tally], left_out: list[Tally], leaks: Collection[Any], targets: np.ndarray
) -> Iterator[Finding]:
    """A near-copy of one of the `leaks` is one too. Of any other column, it may be why it went."""
    for column in columns:
        for other in sorted(left_out, key=lambda own: own.name not in leaks):
            is_leak = other.name in leaks
            if _is_near_copy(column, other) and (is_leak or goes_with(column, targets)):
                reason = f"is nearly a copy of {quoted(other.name)}, which is no predictor"
                yield afterwards(column.name, reason, certain=is_leak and _agree(column, other))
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
    return _agree(one, other) or abs(np.corrcoef(one.ranks[both], other.ranks[both])[0, 1]) > 0.97


def _agree(one: Tally, other: Tally) -> bool:
    """Whether two columns of many numbers are equal in most rows, or in fixed proportion."""
    if not (one.is_numeric and other.is_numeric) or min(len(one.values), len(other.values)) < 8:
        return False
    both = (one.cells > 0) & (other.cells > 0)
    if both.sum() < _LEAST_ROWS or len(np.unique(one.codes[both])) < 8:
        return False
    ratios = one.cells[both] / other.cells[both]
    is_equal = np.abs(ratios / np.median(ratios) - 1) < 0.01
    return bool(is_equal.mean() > 0.6 and len(np.unique(one.codes[both][is_equal])) >= 8)
