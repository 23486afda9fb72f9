"""Columns that hold an outcome, and tables that do not follow each subject once from time 0."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._findings import Answer, Finding, question
from covey.data import Dataset, Examination, Tally, afterwards, quoted, words_of, written_target
from covey.outcomes.survival._censoring import CENSORED

_UNIT = "time|days?|weeks?|months?|mos|years?|yrs"
_ENDPOINT = "os|pfs|dfs|rfs|efs|dss|dmfs|pfi|dfi|ttp|vital|surv|survival"
_EVENT = "death|dead|died|relapsed?|recur|recurrence|progression|event|cens|censor|censored|cnsr"
# Names are matched with their words run together.
_OUTCOME = re.compile(
    rf"(?:overall)?(?:{_ENDPOINT}|(?:{_UNIT})(?:to|until))?"
    rf"(?:{_ENDPOINT}|{_EVENT}|followup)(?:free)?(?:survival|status|{_EVENT}|{_UNIT})*"
)
# These two are matched with spaces between the words.
_TIME = re.compile(rf"\b(?:\w*time|{_UNIT}|{_ENDPOINT}|follow ?up|fup?|duration|t(?:t[er])?)\b")
_STATUS = re.compile(
    rf"\b(?:{_EVENT}|{_ENDPOINT}|alive)\b|^(?:\w{{0,3}} ?stat(?:us)?|delta|d)(?: \d)?$"
)
_ENTRY = re.compile(r"start|entry|enter|begin|trunc|^t(?:ime)?[01]$|^from$")
# A pattern must hold in so many rows before it counts as more than chance.
_FEWEST_ROWS = 10
_MOST_STATUSES = 12

_WITHIN = (
    "stays below each row's follow-up time. If it is when the row entered the study, subtract it "
    "from that time, as covey cannot fit delayed entry"
)
_ONE_ROW_EACH = (
    "covey cannot fit predictors that change over time. Keep one row for each subject, with the "
    "predictors as they were at the start, and the time and status of the whole follow-up."
)


def censored_target(dataset: Dataset) -> Iterator[Finding]:
    """A follow-up time is no number to predict, as for the censored it is only a least value."""
    name = dataset.y is not None and dataset.y.name
    if not _TIME.search(" ".join(words_of(name))) or "age" in words_of(name):
        return
    target = written_target(dataset)
    if not target.is_numeric or target.n_distinct_numbers <= _MOST_STATUSES:
        return
    frames = [own for own in (dataset.X, dataset._sheet, dataset._dropped) if own is not None]
    statuses = [
        column
        for frame in frames
        for column in frame.columns.tolist()
        if _STATUS.search(" ".join(words_of(column))) and 1 < frame[column].nunique() <= 4
    ]
    if statuses:
        yield question(
            "censored-target",
            f"The target {quoted(name)} looks like a follow-up time. Does it end before the event "
            "in some rows (is it censored)?",
            *(
                Answer.of(f"Yes, and {quoted(own)} says in which", target=own, time=[name])
                for own in statuses[:4]
            ),
            Answer.of("No, every row has its whole time", outcome="numeric"),
            columns=[name, *statuses[:4]],
        )


def check_columns(table: Examination, time_columns: Sequence[str]) -> Iterator[Finding]:
    times, status = table.labels.T
    groups = None if table.groups is None else pd.factorize(table.groups)[0]
    _refuse_visits(times, status, groups)
    columns = [own for own in table.columns if own.name not in time_columns]
    other_times = {}
    for column in columns:
        if column.is_numeric and len(column.values) > _MOST_STATUSES:
            cells = column.cells
            if _shares_the_follow_up(cells, times):
                other_times[column.name] = cells
                yield afterwards(column.name, "is the time of another outcome", certain=True)
            elif _lies_within(cells, times):
                _refuse_entry(column, groups, words_of(" ".join(time_columns)))
                yield afterwards(column.name, _WITHIN, certain=False)
            elif _n_shared(cells, times, 4) >= _FEWEST_ROWS:
                yield afterwards(column.name, "often equals the follow-up time")
    for column in columns:
        is_named = bool(_OUTCOME.fullmatch("".join(column.words)))
        if column.name in other_times or len(column.values) < 1:
            continue
        if _gives_away(column, status > CENSORED):
            yield afterwards(column.name, "gives the status away", certain=True)
        elif any(_marks(column, cells < times) for cells in other_times.values()):
            yield afterwards(column.name, "is the status of another outcome", certain=True)
        elif is_named:
            reason = "is named like the time or status of another outcome"
            yield afterwards(column.name, reason, certain=bool(other_times))
        elif _only_with_an_event(column, status > CENSORED):
            yield afterwards(column.name, "has values that hardly occur without an event")


def _shares_the_follow_up(cells: np.ndarray, times: np.ndarray) -> bool:
    """Two outcomes have the same time wherever neither happened."""
    return bool(_n_shared(cells, times, 3) >= _FEWEST_ROWS + 0.05 * np.isfinite(cells).sum())


def _n_shared(cells: np.ndarray, times: np.ndarray, margin: int) -> int:
    """The cells that equal their row's time, beyond `margin` times as many as chance gives."""
    return int((cells == times).sum() - margin * (cells == _shuffled(times)).sum())


def _lies_within(cells: np.ndarray, times: np.ndarray) -> bool:
    """Whether only a typo exceeds its row's time, as it often would another row's."""
    n_beyond, by_chance = (np.count_nonzero(cells > own) for own in (times, _shuffled(times)))
    return bool(np.nanmin(cells) >= 0 and by_chance >= _FEWEST_ROWS + 30 * n_beyond)


def _shuffled(times: np.ndarray) -> np.ndarray:
    return np.random.default_rng(0).permutation(times)


def _gives_away(column: Tally, has_ended: np.ndarray) -> bool:
    """Whether its values, or for a measurement its blanks, all but decide the status."""
    codes = column.codes + 1 if len(column.values) <= _MOST_STATUSES else 1 * (column.codes >= 0)
    ended, rows = np.bincount(codes, has_ended), np.bincount(codes)
    fewer = min(ended.sum(), len(codes) - ended.sum())
    return fewer >= _FEWEST_ROWS and np.minimum(ended, rows - ended).sum() <= 0.05 * fewer


def _only_with_an_event(column: Tally, has_ended: np.ndarray) -> bool:
    """As with a relapse, where the event is a relapse or death."""
    if len(column.values) > _MOST_STATUSES or has_ended.all():
        return False
    is_marked = column.codes + 1 != np.bincount(column.codes[~has_ended] + 1).argmax()
    n_ended, n_censored = (np.count_nonzero(is_marked & own) for own in (has_ended, ~has_ended))
    is_sided = n_ended >= 0.3 * has_ended.sum() and n_censored <= 0.01 * n_ended
    return bool(is_sided and has_ended.mean() ** n_ended < 1e-6)


def _marks(column: Tally, came_first: np.ndarray) -> bool:
    """Whether the rows in which another time came first share a value that few others have."""
    if not 1 < len(column.values) <= _MOST_STATUSES or came_first.sum() < _FEWEST_ROWS:
        return False
    has_value = column.codes + 1 == np.bincount(column.codes[came_first] + 1).argmax()
    return has_value[came_first].mean() >= 0.98 and has_value[~came_first].mean() < 0.5


def _refuse_entry(column: Tally, groups: np.ndarray | None, time_words: list[str]) -> None:
    is_entry = _ENTRY.search("".join(column.words)) or "age" in {*column.words} & {*time_words}
    if groups is not None and (pd.Series(column.cells).groupby(groups).nunique() > 1).sum() >= 5:
        raise CoveyError(
            f"A subject has several rows, from different times in {quoted(column.name)}. "
            + _ONE_ROW_EACH
        )
    if is_entry:
        raise CoveyError(
            f"Rows seem to enter the study at the time in {quoted(column.name)}, which is always "
            "before the end of their follow-up. covey cannot fit such delayed entry, and ignoring "
            "it would understate every risk. Count each row's time from its entry: subtract "
            f"{quoted(column.name)} from it."
        )


def _refuse_visits(times: np.ndarray, status: np.ndarray, groups: np.ndarray | None) -> None:
    """In a row for each visit, only a subject's last can hold the event."""
    if groups is None:
        return
    by_subject = pd.Series(times).groupby(groups)
    first, last = (by_subject.transform(end).to_numpy() for end in ("min", "max"))
    ends = (status > CENSORED) & (first < last)
    if len(np.unique(groups[ends])) >= _FEWEST_ROWS and (times == last)[ends].all():
        raise CoveyError(
            "A subject has several rows, of which only the last can hold the event. "
            + _ONE_ROW_EACH
        )
