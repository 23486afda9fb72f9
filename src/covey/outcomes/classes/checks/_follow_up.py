"""The time for which a subject was followed, which ends with the event and so comes after it.

Beside such a time the classes are a status, and to classify them would ignore who left early.
"""

import re
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np

from covey._findings import Answer, Finding, question
from covey.data import FOLLOW_UP, Examination, Tally, listing, quoted, words_of

_UNIT = (
    "times?|days?|weeks?|wks?|months?|mos?|years?|yrs?|dur|duration|"
    "zeit|tage|monate|tiempo|tempo|dias|meses|temps|duree|jours|mois"
)
_EVENT = "events?|death|dead|died|relapsed?|recur(?:rence)?|progression|cens(?:or)?(?:ed)?"
_ENDPOINT = "os|[rpde]fs|dss|dmfs|tt[epr]|fup?"
# Names only ever raise a question. They are matched as lower-case words, parted by spaces.
_FOLLOWED = re.compile(
    rf"follow ?up|seguim|suivi|u?e?berleb|^(?:\w+ )*surv(?:ival)?(?: ?(?:in )?(?:{_UNIT}))?$|"
    rf"\b(?:{_ENDPOINT}|{_EVENT}|person)(?: (?:{_UNIT})|time|days|months|years)\b|"
    rf"^(?:{_ENDPOINT})$|"
    rf"\b(?:{_UNIT}) (?:on study|(?:to|until) (?:last|{_EVENT}))\b"
)
_BARE_TIME = re.compile(rf"\w{{0,3}}time|{_UNIT}|t?stop")
_ENDED_BY_A_STATUS = ("t", "los", "length of stay")
_TIME = re.compile(rf"\b(?:{_UNIT})\b|time")
_BEFOREHAND = re.compile(r"\bage|since|before|prior|previous|baseline|onset|symptom|thromb|educ")
_STATUS = re.compile(rf"\b(?:{_EVENT}|{_ENDPOINT}|\w*stat(?:us)?|delta|d|alive|surviv\w*)\b")
_TO_EVENT = "the time to the event, or to the last contact without one"
_MOST_STATES = 4
_MIN_VALUES = _MIN_PILE = 8


def find_follow_up(
    table: Examination, classes: list[Any], positive: int | None
) -> Iterator[Finding]:
    if len(classes) > _MOST_STATES:
        return
    is_status = bool(_STATUS.search(" ".join(words_of([table.target, *classes]))))
    # Where 1 marks the censored, the positive class is not the event.
    uneventful = [at for at in range(len(classes)) if is_status or at != positive]
    found = [own for own in table.columns if _is_follow_up(own, table, uneventful, is_status)]
    # The longest is the likeliest to end with the last contact.
    names = [own.name for own in sorted(found, key=lambda own: -np.nanmean(own.ranks * own.cells))]
    # A column that the user has settled may have near-copies that are not.
    yield from (_question([name], table.target) for name in names if name not in table.unsettled)
    if unsettled := [name for name in names if name in table.unsettled]:
        yield _question(unsettled, table.target)
    dates = sorted(table.dates[:6], key=lambda own: np.nanmedian(own.cells))
    for start, end in reversed([] if names else list(combinations(dates, 2))):
        days = Tally.of("days", end.cells - start.cells)
        if days.n_present > 0.9 * len(table.labels) and _is_follow_up(
            days, table, uneventful, False
        ):
            yield question(
                FOLLOW_UP,
                f"The time from {quoted(start.name)} to {quoted(end.name)} looks like a follow-up, "
                f"which ends with {quoted(table.target)}. Is it?",
                Answer.of(f"Yes: {_TO_EVENT}", time=[start.name, end.name]),
                Answer.of("No, or all were followed equally long", drop=[end.name]),
                columns=[end.name, start.name],
            )
            return


def _question(names: list[Any], target: Any) -> Finding:
    answers = []
    for name in names:
        others = [other for other in names if other != name]
        options = {"time": [name]} | ({"drop": others} if others else {})
        answers.append(Answer(f"{quoted(name)} is {_TO_EVENT}", options))
    looks = "looks like a follow-up time" if len(names) == 1 else "look like follow-up times"
    return question(
        FOLLOW_UP,
        f"{listing(names)} {looks}, known only once {quoted(target)} is. Which is true?",
        *answers,
        Answer.of("It is known only afterwards, but all were followed equally long", drop=names),
        Answer.of("It is known at the time of prediction", keep=names),
        columns=names,
    )


def _is_follow_up(
    column: Tally, table: Examination, uneventful: list[int], is_status: bool
) -> bool:
    if not column.is_numeric or len(column.values) < _MIN_VALUES or column.values[0] < 0:
        return False
    name = " ".join(word for word in column.words if not word.isdigit())
    starts_at_zero = column.values[0] < 0.5 * column.values[-1]
    if starts_at_zero and _FOLLOWED.search(name):
        return True
    is_bare = starts_at_zero and bool(
        _BARE_TIME.fullmatch(name) or (is_status and name in _ENDED_BY_A_STATUS)
    )
    if _BEFOREHAND.search(name) or (table.is_wide and not _TIME.search(name)):
        return False
    by_class = column.by_class(table.labels)[1:]
    for censored in by_class.T[uneventful]:
        events = by_class.sum(axis=1) - censored
        if (sooner := _share_sooner(events, censored)) == 0.5:
            continue
        values = column.values - (0 if starts_at_zero else column.values[0])
        if _ends_with_the_study(values, events, censored):
            return True
        is_early = starts_at_zero and _quantile(values, events, 0.25) < 0.2 * values[-1]
        if is_early and (is_bare or (_TIME.search(name) and (is_status or " to " in name))):
            return True
        if (
            is_early
            and (
                (is_status and sooner > 0.6)
                or (sooner > 0.8 and values[-1] > 1 and len(uneventful) == 1)
            )
            and _has_no_tail(values, events, censored)
        ):
            return True
        if is_early and _thins_out_evenly(values, events, censored):
            return True
    is_spread = len(column.values) > 2 * _MIN_VALUES and column.values[0] < 0.15 * column.values[-1]
    return is_bare and is_status and is_spread and "year" not in name


def _share_sooner(events: np.ndarray, censored: np.ndarray) -> float:
    """The share of pairs in which the event has the smaller value; 0.5 unless beyond chance."""
    n_pairs = events.sum() * censored.sum()
    later = events @ (censored.cumsum() - censored / 2)
    error = np.sqrt(n_pairs * (events.sum() + censored.sum() + 1) / 12)
    return float(1 - later / n_pairs) if later < n_pairs / 2 - 2.4 * error else 0.5


def _ends_with_the_study(values: np.ndarray, events: np.ndarray, censored: np.ndarray) -> bool:
    """Whether the censored pile up at the last values, and the events spread far below them.

    A test's top score also has a pile, but the scores just below it are common too.
    """
    is_last = values >= 0.97 * values[-1]
    pile, below = censored[is_last].sum(), censored[~is_last & (values > 0.82 * values[-1])].sum()
    is_pile = pile >= max(0.25 * censored.sum(), _MIN_PILE) and below < 0.35 * pile
    is_spread = _quantile(values, events, 0.2) < 0.4 * values[-1] and len(values) >= 12
    return bool(is_pile and is_spread and events[is_last].sum() <= 0.06 * events.sum())


def _has_no_tail(values: np.ndarray, events: np.ndarray, censored: np.ndarray) -> bool:
    """Whether events crowd towards zero, while the others reach evenly to an abrupt end.

    That end is the study's. A measurement that crowds towards zero has a long tail instead.
    """
    if len(values) < 25 or min(events.sum(), censored.sum()) < 15:
        return False
    first, half, third = (_quantile(values, events, share) for share in (0.25, 0.5, 0.75))
    is_early = first < 1.15 * (third - half) and half < 0.45 * values[-1]
    return is_early and _quantile(values, censored, 0.85) > 0.68 * values[-1]


def _thins_out_evenly(values: np.ndarray, events: np.ndarray, censored: np.ndarray) -> bool:
    """Whether both classes start densely at zero, and yet end without a tail.

    So it is where subjects entered until the study closed.
    """
    counts = events + censored
    if (
        len(values) < max(40, counts.sum() / 8)
        or min(events.sum(), censored.sum()) < 15
        or values[-1] <= 1
    ):
        return False
    low, half, last = (_quantile(values, counts, share) for share in (0.1, 0.5, 0.99))
    is_dense = 0.08 * half < low < 0.24 * half and _quantile(values, censored, 0.1) < 0.13 * last
    return is_dense and 2.3 * half < last < 4.8 * half


def _quantile(values: np.ndarray, counts: np.ndarray, share: float) -> float:
    return float(values[counts.cumsum().searchsorted(share * counts.sum())])
