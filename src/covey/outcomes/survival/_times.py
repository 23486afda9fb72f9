"""Follow-up times, their unit, and the horizon at which risks are given."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey.data import counted, listing, quoted, words_of
from covey.outcomes.survival._censoring import EVENT, AtHorizon

DAYS_IN = {"days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}
_SHORT_UNITS = {"wks": "weeks", "mos": "months", "mths": "months", "yrs": "years"}
_YEARS = np.array([1, 2, 3, 5, 10, 15, 20, 25, 30, 40, 50])
_ROUND_TIMES = {
    "days": np.r_[1, 2, 3, 7, 14, 30, 60, 90, 180, np.floor(365.25 * _YEARS)],
    "weeks": np.r_[1, 2, 4, 8, 12, 26, 52 * _YEARS],
    "months": np.r_[1, 3, 6, 12 * _YEARS],
}
_ROUND_NUMBERS = np.array(
    [float(f"{first}e{power}") for power in range(-4, 10) for first in (1, 2, 3, 5)]
)

FEWEST_EVENTS = 5
_FEWEST_FOLLOWED = 10
# At a horizon, no row stands in for more than 20; at one that covey chooses, for more than 3.
_LEAST_UNCENSORED, _AMPLE_UNCENSORED = 0.05, 1 / 3
_EVENTS_BY_CHOSEN = 0.8


def read_times(columns: pd.DataFrame, variables: Mapping[str, Any]) -> tuple[np.ndarray, str]:
    """Each row's time, from one column of numbers or two of dates, and its unit if known.

    `variables` are the labels and units that a file gives its columns.
    """
    names, kinds = listing(columns.columns), [dtype.kind for dtype in columns.dtypes]
    if kinds == ["M", "M"]:
        days = (columns.iloc[:, 1] - columns.iloc[:, 0]) / pd.Timedelta(days=1)
        return _checked(days.to_numpy(float), f"The time between {names}"), "days"
    if kinds == ["f"]:
        [name] = columns.columns
        unit = unit_of(" ".join(map(str, [name, *variables.get(name, {}).values()])))
        return _checked(columns[name].to_numpy(float), names), unit
    if kinds == ["f", "f"]:
        raise CoveyError(
            f"{names} are numbers, not dates. covey cannot fit rows that enter the study after "
            "time 0 (delayed entry), or predictors that change over time. If every row is followed "
            "from the moment of prediction, put the length of its follow-up in one column."
        )
    if kinds == ["M"]:
        raise CoveyError(f"{names} is a date. Name the start too, as in --time FROM,TO.")
    raise CoveyError(
        f"--time takes one column of numbers, or two of dates, which {names} is not. If a cell "
        "holds a word for no value, name that with --missing."
    )


def _checked(times: np.ndarray, subject: str) -> np.ndarray:
    if n_wrong := int(np.sum((times < 0) | np.isinf(times))):
        raise CoveyError(
            f"{subject} is below zero or infinite in {counted(n_wrong, 'row')}, which no follow-up "
            "can be. Correct those cells, or name a code for no value with --missing. Of two "
            "dates, the earlier comes first."
        )
    return times


def unit_of(name: object) -> str:
    """That which a column's name gives, or nothing."""
    words = {_SHORT_UNITS.get(word, word.rstrip("s") + "s") for word in words_of(name)}
    return next((unit for unit in DAYS_IN if unit in words), "")


def labels_of(times: np.ndarray, status: np.ndarray, column: str) -> np.ndarray:
    """Rows without a time are left out, which must not be for want of an event."""
    is_event, is_blank = status == EVENT, np.isnan(times)
    sides = [is_blank[rows].mean() for rows in (is_event, ~is_event & (status >= 0)) if rows.any()]
    if is_blank.sum() >= FEWEST_EVENTS and np.ptp(sides) > 0.3:
        side = "with" if sides[0] > sides[1] else "without"
        raise CoveyError(
            f"{quoted(column)} is blank mostly in rows {side} the event, and leaving them out "
            "would bend every risk. Give each row the time of its event, or else of its last "
            "contact."
        )
    return np.column_stack([times, status])


def lack_of_support(labels: np.ndarray, horizon: float) -> str | None:
    """Why the follow-up says too little about the risk by `horizon`, if it does."""
    state = AtHorizon.of(labels, horizon)
    n_followed, n_cases = int(state.is_followed.sum()), int(state.is_case.sum())
    if n_followed < min(_FEWEST_FOLLOWED, max(len(labels) // 10, 2)):
        return f"follow-up goes beyond it in {_few(n_followed)}"
    if state.uncensored[-1] < _LEAST_UNCENSORED:
        return f"over {1 - _LEAST_UNCENSORED:.0%} of rows would be lost to follow-up by then"
    if n_cases < FEWEST_EVENTS:
        return f"the event happens by then in {_few(n_cases)}"
    return None


def _few(count: int) -> str:
    return f"only {counted(count, 'row')}" if count else "no row"


def check_horizon(labels: np.ndarray, horizon: float, unit: str, remedy: str = "") -> None:
    if not 0 < horizon < np.inf:
        raise CoveyError(f"--horizon must be a time above 0, but is {horizon:g}.")
    if reason := lack_of_support(labels, horizon):
        remedy = remedy or (
            f"Give --horizon in the unit of the times; {chosen_horizon(labels, unit):g} would do."
        )
        raise CoveyError(
            f"The follow-up does not support a horizon of {time_words(horizon, unit)}: {reason}. "
            + remedy
        )


def chosen_horizon(labels: np.ndarray, unit: str) -> float:
    """The last round time before most events are over, and while many rows are still followed."""
    event_times = np.sort(labels[labels[:, 1] == EVENT, 0])
    if len(event_times) < FEWEST_EVENTS:
        raise CoveyError(
            f"The event happened in {_few(len(event_times))}, and a model needs at least "
            f"{FEWEST_EVENTS}. Check which value is the event, or add rows."
        )
    latest = np.quantile(event_times, _EVENTS_BY_CHOSEN)
    spread = np.quantile(event_times, np.linspace(0, 1, 21))
    two_digits = np.unique([float(f"{time:.2g}") for time in spread])
    for offered in _ROUND_TIMES.get(unit, _ROUND_NUMBERS), two_digits:
        is_within = (offered > 0) & (offered >= event_times[0]) & (offered <= labels[:, 0].max())
        supported = [own for own in offered[is_within].tolist() if not lack_of_support(labels, own)]
        ample = [
            time
            for time in supported
            if time <= latest and AtHorizon.of(labels, time).uncensored[-1] >= _AMPLE_UNCENSORED
        ]
        if supported:
            return max(ample, default=supported[0])
    raise CoveyError(
        "There is no time by which several rows have had the event while several others are still "
        "followed, so no risk can be estimated. Check the times, or add rows."
    )


def by_words(time: float, unit: str) -> str:
    """Completes "by", as in "by 60 months" and "by time 60"."""
    return f"{'' if unit else 'time '}{time_words(time, unit)}"


def time_words(time: float, unit: str) -> str:
    """Such as "1,826 days"; or only the number, where the unit is unknown."""
    number = f"{time:,.0f}" if time >= 100 else f"{time:.4g}"
    return f"{number} {unit.removesuffix('s') if time == 1 else unit}".strip()


def round_ticks(last: float, unit: str) -> np.ndarray:
    """From 0 up to `last`, in at most seven round steps."""
    steps = np.r_[_ROUND_TIMES.get(unit, []), _ROUND_NUMBERS]
    step = steps[(steps >= last / 7) & (steps <= last)][0]
    step = round(step / 365) * 365.25 if unit == "days" and step >= 365 else step
    return step * np.arange(int(last / step) + 1)
