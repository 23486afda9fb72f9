"""Numbers and lists inside sentences."""

import math
from collections.abc import Sequence
from typing import Any

from covey.stats import Figure, Interval

_MOST_DECIMALS = 6  # to keep an end off a level
_ROUNDING_ERROR = 1e-13


def number(value: float | None, form: str = ".3f") -> str:
    """A dash where it is undefined, and a true minus sign."""
    if value is None or math.isnan(value):
        return "–"
    text = format(value, form)
    if not text.strip("+-0.%"):
        text = text.lstrip("+-")
    return text.replace("-", "−")


def decimals(interval: Interval, *against: float) -> int:
    """The decimals that suit its ends, and keep them off any level `against` that they exclude.

    Examples
    --------
    >>> decimals((0.71, 0.89)), decimals((310.4, 420.9)), decimals((0.5004, 0.7), 0.5)
    (2, 0, 4)
    >>> decimals((1.6e-7, 2.2e-7))
    8
    """
    ends = [end for end in interval if math.isfinite(end)]
    largest = max((abs(end) for end in ends if abs(end) > _ROUNDING_ERROR), default=1)
    # A ratio's upper end may be huge, while the lower one still needs its decimals.
    size = min(largest, 9 * max(min(map(abs, ends), default=0), 1))
    places = 2 - (size >= 10) - (size >= 100)
    if largest < 0.05:
        places = 1 - math.floor(math.log10(largest))
    excluded = [level for level in against if not interval[0] <= level <= interval[1]]
    while places < _MOST_DECIMALS and any(
        round(end, places) == round(level, places) for end in ends for level in excluded
    ):
        places += 1
    return places


def interval_words(interval: Interval, *against: float, sign: str = "") -> str:
    """As in "0.71 to 0.89". Empty if undefined; only a ratio's upper end can be missing."""
    if math.isnan(interval[0]):
        return ""
    places = decimals(interval, *against)
    low, high = (number(end, f"{sign},.{places * (abs(end) < 100)}f") for end in interval)
    return f"{low} to {high if math.isfinite(interval[1]) else '∞'}"


def point_words(figure: Figure, *against: float, sign: str = "", precise: bool = False) -> str:
    """The estimate with its interval's decimals, or if `precise` with one more."""
    interval = figure.interval if math.isfinite(figure.interval[0]) else (figure.estimate, 1)
    places = max(min(decimals(interval) + precise, 3), decimals(interval, *against))
    return number(figure.estimate, f"{sign},.{places}f")


def figure_words(figure: Figure, *against: float) -> str:
    """As in "0.82 (0.71 to 0.89)"."""
    if math.isnan(figure.estimate):
        return "undefined"
    ends = interval_words(figure.interval, *against)
    return point_words(figure, *against) + f" ({ends})" * bool(ends)


def estimate_words(figure: Figure, *against: float, sign: str = "") -> str:
    """As in "0.823 (95% interval 0.71 to 0.89)"."""
    ends = interval_words(figure.interval, *against, sign=sign)
    estimate = point_words(figure, *against, sign=sign, precise=True)
    return estimate + f" (95% interval {ends})" * bool(ends)


def range_words(values: Sequence[float], form: str) -> str:
    """The least and the greatest, or one number if they read alike."""
    return " to ".join(dict.fromkeys(number(end, form) for end in (min(values), max(values))))


def risk_words(risk: float | None) -> str:
    """A cut-off, with the digits that it takes to tell it from 0 and 1."""
    if risk is None:
        return "–"
    return f"{risk:.3g}" if risk < 0.999 else f"{risk:.6f}".rstrip("0")


def value_words(value: Any) -> str:
    if type(value) not in (int, float):
        return str(value)
    # Four digits may be a year.
    return number(value, ",.0f" if abs(value) >= 10_000 else ".0f" if abs(value) >= 100 else ".3g")


def joined(words: Sequence[str]) -> str:
    return " and ".join([", ".join(words[:-1]), words[-1]] if len(words) > 1 else words)


def spaced(*sentences: str | None) -> str:
    return " ".join(filter(None, sentences))


def capitalised(text: str) -> str:
    """Unlike ``str.capitalize``, this leaves AUC and SVM alone."""
    return text[:1].upper() + text[1:]
