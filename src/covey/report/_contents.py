"""What a page says, as plain values that know nothing of HTML."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from covey.report._figures import Chart
from covey.report._page import number


class Cell(NamedTuple):
    """`below` is a second, smaller line. `bar` and `shade` are shares from 0 to 1.

    `values` are the numbers behind it, for a CSV file: an estimate, an interval's ends, or both.
    """

    text: str
    below: str = ""
    bar: float | None = None
    shade: float | None = None
    is_long: bool = False
    values: tuple[float | None, ...] = ()


@dataclass(frozen=True)
class PageTable:
    """The first `n_text_columns` hold words, and the others numbers.

    `chart` shows the same as a figure, for saving. A `folded` table opens on request, and one that
    `is_wide` may fill the page. With a `name` it is also saved as CSV.
    """

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    note: str = ""
    n_text_columns: int = 1
    strong_row: int | None = None
    folded: bool = False
    is_wide: bool = False
    chart: Chart | None = None
    name: str = ""

    @property
    def cells(self) -> list[list[Cell]]:
        return [[Cell(at) if isinstance(at, str) else at for at in row] for row in self.rows]


class Entry(NamedTuple):
    """A box of the calculator. Coefficients, one for each class, are JSON for its script.

    A number has `coefficients` and a `fill`, and a category has coefficients for its `levels`.
    """

    name: str
    coefficients: str
    fill: float | None
    levels: list[tuple[str, str]]


class Calculator(NamedTuple):
    classes: list[str]
    intercepts: str
    entries: list[Entry]
    script: str
    folded: bool
    chart: None = None


Row = Sequence[PageTable | Chart | Calculator]


@dataclass(frozen=True)
class Section:
    """The parts of one of `rows` stand side by side where there is room."""

    name: str
    title: str
    lead: str
    rows: Sequence[Row]

    @property
    def charts(self) -> list[Chart]:
        parts = (part for row in self.rows for part in row)
        charts = (part if isinstance(part, Chart) else part.chart for part in parts)
        return [chart for chart in charts if chart]


def interval_text(interval: Sequence[float | None], between: str = " to ") -> str:
    if any(end is None or math.isnan(end) for end in interval):
        return ""
    return between.join(number(end, ".2f") for end in interval)


def figure_cell(figure: Mapping[str, Any], form: str = ".2f") -> Cell:
    """An estimate above its interval. A ratio's upper end is None where it has no bound."""
    estimate, (low, high) = figure["estimate"], figure["interval"]
    ends = [number(end, ".2f") for end in (low, high)]
    below = "" if low is None else f"{ends[0]} to {'∞' if high is None else ends[1]}"
    return Cell(number(estimate, form), below, values=(estimate, low, high))


def range_text(values: Sequence[float], form: str) -> str:
    """The least and the greatest, or one number if they read alike."""
    return " to ".join(dict.fromkeys(number(end, form) for end in (min(values), max(values))))


def value_text(value: Any) -> str:
    if type(value) not in (int, float):
        return str(value)
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def joined(words: Sequence[str]) -> str:
    return " and ".join([", ".join(words[:-1]), words[-1]] if len(words) > 1 else words)
