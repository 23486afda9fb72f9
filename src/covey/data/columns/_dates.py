"""Dates and durations, in whichever way they are written."""

import re
from collections import defaultdict
from datetime import date, timedelta
from itertools import pairwise

import numpy as np
import pandas as pd

from covey.data._wording import vocabulary, words_of

# The starts of the months' names in English, German, French, Spanish, Italian, Portuguese, Dutch.
_MONTHS = (
    "jan ene gen|feb fev|mar mrz mrt maa|apr avr abr|may mai mag mei|jun juin giu|jul juil lug|"
    "aug aou ago|sep set|oct okt ott out|nov|dec dez dic"
)
_MONTH_OF = {
    start: number for number, starts in enumerate(_MONTHS.split("|"), 1) for start in starts.split()
}
_MONTH_ENDINGS = re.compile(
    r"|u?a(?:ry?|ri|io)|ru(?:ary?|ari)|ch|z[oa]?|il[e]?|[eyiost]|[ei]?[rl]?o|ust(?:us)?|sto|gio|"
    r"t?i?emb(?:er|r[eo])|[ou]b(?:er|r[eo])|vier|rier|let|gno|lio|ho|eiro|ereiro|braio|naio|rero|rt"
)
_FILLERS = vocabulary(
    "st nd rd th of de del m 年 月 日 년 월 일 mon tue tues wed thu thur thurs fri sat sun "
    "monday tuesday wednesday thursday friday saturday sunday"
)
_CLOCK = re.compile(
    r"(?:[\s,:_]+|(?<=\d)T)(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)?\s*([ap]\.?m\.?)?"
    r"\s*(?:Z|[A-Z]{3,4}|(?:UTC|GMT)?[-+]\d\d:?\d\d)?(?=$|\s)",
    re.IGNORECASE,
)
_PERIOD = re.compile(r"(?i)((?:19|20)\d\d)[- ]?([qw])(\d\d?)|(q)(\d)[- /]((?:19|20)\d\d)")
_BARE_MONTH = re.compile(r"\d{4}(?:[-/]\d|m\d?)\d|\d\d?/\d{4}")  # 2017.3 is a number
_WRITTEN = re.compile(r"[^\W_]+(?:(?:[-/.]|[.,]? +)[^\W_]+){0,6}\.?")
_ORDERS = ("ymd", "dmy", "mdy")
# Digits without separators: the order of the fields, and the width of each.
_PACKED = (("ymd", 4), ("dmy", 4), ("mdy", 4), ("ymd", 2), ("ym", 4))
_DATE_WORDS = vocabulary("date datum fecha dob dt timestamp datetime")
_EXCEL_EPOCH = np.datetime64("1899-12-30", "s")
_DAY = 86_400
_SHARE_OF_DATES = 0.8  # the rest may say "ongoing"
_FEW_VALUES = 8
_MOST_FOR_NO_DATE = 9_999  # among dates, such numbers are codes

_DURATION = re.compile(r"(?:(\d+) days?,? )?(\d+):([0-5]\d)(?::([0-5]\d))?([.,]\d+)?")
_BAND = re.compile(r"(\d+)\s*[-–]\s*(\d+)|[<>≤≥=]*\s*(\d+)\s*\+?")
_MOST_BANDS = 12


def as_dates(column: pd.Series) -> pd.Series | None:
    """A column of text or of numbers as datetime64, or None if it does not hold dates."""
    if column.dtype.kind == "M":
        return column
    if column.dtype.kind in "bmc":
        return None
    if column.dtype.kind in "fiu" and not may_be_dates(column.to_numpy(float, na_value=np.nan)):
        return None
    codes, distinct = pd.factorize(column)
    if column.dtype.kind in "fiu":
        dates = _from_numbers(distinct.to_numpy(np.float64), column.name)
    else:
        dates = _from_text([str(cell).strip() for cell in distinct.tolist()])
    if dates is None:
        return None
    return pd.Series(np.append(dates, np.datetime64("NaT"))[codes], column.index, name=column.name)


def may_be_dates(numbers: np.ndarray) -> np.ndarray:
    """For each column, a quick test that nearly all measurements fail."""
    return np.asarray((numbers > _MOST_FOR_NO_DATE).any(axis=0))


def _from_text(cells: list[str]) -> np.ndarray | None:
    if not any(_fields(cell) for cell in cells[:10]):
        return None
    # Cells of one spelling share an order of day and month, which some of them will show.
    by_spelling = defaultdict(list)
    for at, cell in enumerate(cells):
        if fields := _fields(cell):
            by_spelling["".join(re.findall(r"[-/.]", cell)[:1])].append((at, *fields))
    dates = np.full(len(cells), np.datetime64("NaT", "s"))
    for own in by_spelling.values():
        readings = [[_date(fields, order) for _, fields, _ in own] for order in _ORDERS]
        likeliest = min(readings, key=_oddness)
        for (at, _, seconds), *days in zip(own, likeliest, *readings, strict=True):
            if day := next(filter(None, days), None):
                dates[at] = np.datetime64(day, "s") + seconds
    return dates if np.mean(~np.isnat(dates)) >= _SHARE_OF_DATES else None


def _fields(cell: str) -> tuple[list[str | int], int] | None:
    """A date's runs of digits, with a named month as its number; and the seconds into the day."""
    if not any(map(str.isdecimal, cell)):
        return None
    seconds = 0
    if clock := _CLOCK.search(cell):
        hours = int(clock[1])
        hours = hours % 12 + 12 * (clock[4][0] in "pP") if clock[4] else hours
        seconds = 3600 * hours + 60 * int(clock[2]) + int(clock[3] or 0)
        cell = cell[: clock.start()] + cell[clock.end() :]
        if re.fullmatch(r"\d{8}", cell):
            return [cell[:4], cell[4:6], cell[6:]], seconds
    if period := _PERIOD.fullmatch(cell):
        year, kind, count = period.group(1, 2, 3) if period[1] else period.group(6, 4, 5)
        if kind in "qQ":
            return [year, 3 * int(count) - 2], 0
        return [year, 1], 7 * _DAY * (int(count) - 1)
    if len(cell) > 40 or not _WRITTEN.fullmatch(cell):
        return None
    fields = [word if word.isdecimal() else _month(word) for word in words_of(cell)]
    fields = [field for field in fields if field != ""]
    if 0 in fields or sum(isinstance(field, int) for field in fields) > 1:
        return None
    is_bare = all(isinstance(field, str) for field in fields)
    if len(fields) == 2 and is_bare and not _BARE_MONTH.fullmatch(cell):
        return None
    return (fields, seconds) if len(fields) in (2, 3) else None


def _month(word: str) -> int | str:
    """The month that a word names; '' for a word that dates may hold, and otherwise 0."""
    for length in (4, 3):
        if word[:length] in _MONTH_OF and _MONTH_ENDINGS.fullmatch(word[length:]):
            return _MONTH_OF[word[:length]]
    return "" if word in _FILLERS else 0


def _date(fields: list[str | int], order: str) -> date | None:
    if len(fields) == 2:
        order = order.replace("d", "")
    parts = dict(zip(order, fields, strict=True))
    year, month, day = parts["y"], parts["m"], parts.get("d", "1")
    if isinstance(year, int) or isinstance(day, int) or len(year) not in (2, 4):
        return None
    if len(year) == 2 and order[0] == "y" and (len(fields) == 2 or isinstance(month, int)):
        return None  # 14-Mar is no month of 2014, and 14-Mar-17 no day of it
    try:
        found = date(_full_year(int(year)) if len(year) == 2 else int(year), int(month), int(day))
    except (ValueError, OverflowError):
        return None
    return found if 1700 <= found.year <= 2200 else None


def _full_year(year: int) -> int:
    return year + (2000 if 2000 + year <= date.today().year + 1 else 1900)


def _oddness(days: list[date | None]) -> tuple[int, bool, timedelta]:
    """Ranks readings: the most real dates; the first of each month, not January; the least span."""
    known = list(filter(None, days)) or [date.min]
    return days.count(None), any(day.day != 1 for day in known), max(known) - min(known)


def _from_numbers(values: np.ndarray, name: object) -> np.ndarray | None:
    """Dates such as 20170314, and counts of days or seconds that give themselves away."""
    values = np.where(np.isfinite(values), values, 0)
    is_large = values > _MOST_FOR_NO_DATE
    if is_large.sum() < max(1, _SHARE_OF_DATES * len(values)) or values.max() > 1e14:
        return None
    is_named = bool(_DATE_WORDS.intersection(words_of(name)))
    known, dates = values[is_large], None
    if is_named and known.max() < 60_000:  # a spreadsheet's days, whose format was lost
        dates = _EXCEL_EPOCH + np.rint(known * _DAY).astype(np.int64)
    elif (known % 1 == 0).all():
        dates = _unpacked(known.astype(np.int64), is_named)
    if dates is None and 3e8 < known.min() < known.max() < 4e9:  # Unix time
        are_midnights = len(known) >= _FEW_VALUES and (known % 3600 == 0).all()
        dates = known.astype(np.int64).astype("M8[s]") if is_named or are_midnights else None
    if dates is None:
        return None
    everything = np.full(len(values), np.datetime64("NaT", "s"))
    everything[is_large] = dates
    return everything


def _unpacked(numbers: np.ndarray, is_named: bool) -> np.ndarray | None:
    """A measurement's digits are a date once in thirty times or less, so all of them never are."""
    if numbers.min() >= 10**11:  # with the time of day
        numbers = numbers // 10 ** (len(str(numbers.min())) - 8)
    for order, year_width in _PACKED:
        rest, parts = numbers, {"d": np.ones_like(numbers)}
        for field in reversed(order):
            rest, parts[field] = np.divmod(rest, 10 ** (year_width if field == "y" else 2))
        if year_width == 2:
            parts["y"] = np.array([_full_year(year) for year in parts["y"].tolist()])
        months = (12 * (parts["y"] - 1970) + parts["m"] - 1).astype("M8[M]")
        days = months.astype("M8[D]") + (parts["d"] - 1)
        is_real = (rest == 0) & (parts["m"] >= 1) & (parts["m"] <= 12)
        is_real &= (days.astype("M8[M]") == months) & (parts["y"] >= 1900) & (parts["y"] <= 2100)
        # Six digits may be a code, such as a site, a ward and a bed, unless they span the calendar.
        is_long = len(order) + year_width == 7
        is_spread = parts["m"].max() > 9 and (parts["d"].max() > 24 or "d" not in order)
        is_telling = is_named or (len(numbers) >= _FEW_VALUES and (is_long or is_spread))
        if is_telling and is_real.mean() >= 0.95:  # a few may be typos, or 99999999
            return np.where(is_real, days, np.datetime64("NaT")).astype("M8[s]")
    return None


def as_duration(cell: str) -> float | None:
    """A time such as 2:58 or 1:02:58, as a count of its last field: 178 and 3778."""
    if not (match := _DURATION.fullmatch(cell)):
        return None
    days, first, second, third, fraction = match.groups()
    count = 60 * (24 * int(days or 0) + int(first)) + int(second)
    count = count if third is None else 60 * count + int(third)
    return count + float(f"0.{fraction[1:]}" if fraction else 0)


def band_of(cell: str) -> str | None:
    """The range, such as 1-3, that a spreadsheet may have turned into this date."""
    fields, seconds = _fields(cell) or ([], 0)
    day = next(filter(None, (_date(fields, order) for order in _ORDERS)), None) if fields else None
    if len(fields) == 2 and not any(len(str(field)) == 4 for field in fields):
        ends = [int(field) for field in fields]  # 3-Jan, or Oct-19
    elif day is None or seconds:
        return None
    else:  # where the second number cannot be a day, it became the year
        is_year = day.day == 1 and day.year % 100 > 31
        ends = [day.month, day.year % 100 if is_year else day.day]
    return f"{min(ends)}-{max(ends)}"


def restored_bands(cells: list[str]) -> dict[str, str]:
    """The range behind each date among a column's distinct `cells`, if they follow each other."""
    if not 1 < len(cells) <= _MOST_BANDS:
        return {}
    bands = {cell: band for cell in cells if (band := band_of(cell))}
    found = filter(None, (_BAND.fullmatch(bands.get(cell, cell)) for cell in cells))
    ends = sorted((int(own[1] or own[3]), int(own[2] or own[3])) for own in found)
    steps = [low - high for (_, high), (low, _) in pairwise(ends)]
    # Two real dates often share a number.
    is_plain = 1 in steps or steps.count(0) > 1 or (0 in steps and len(bands) < len(ends))
    return bands if is_plain and min(steps) >= 0 else {}
