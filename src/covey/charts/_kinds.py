"""Kinds of chart that several sections draw."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from covey.charts._chart import (
    BLUE,
    GREY,
    ORANGE,
    Axis,
    Band,
    Boxes,
    Chart,
    Guide,
    Line,
    Mark,
    Points,
    Text,
)

# More points than a page can show only make a file large.
_MOST_STEPS = 1000
_RESOLUTION = 1 / 400


class Estimate(NamedTuple):
    """A line of a forest plot. Either part may be NaN."""

    name: str
    estimate: float
    interval: tuple[float, float]
    is_total: bool = False


def bar_chart(name: str, labels: Sequence[str], values: ArrayLike, x: Axis, **words: Any) -> Chart:
    places = np.arange(len(labels))
    bars = Boxes(0, values, places - 0.33, places + 0.33)
    return Chart(
        name, [bars], x, Axis.of_names(labels), size=(4.8, 0.8 + 0.2 * len(labels)), **words
    )


def forest_chart(name: str, lines: Sequence[Estimate], x: Axis, null: float, **words: Any) -> Chart:
    """Estimates with their intervals, against a guide at `null`."""
    marks: list[Mark] = [Guide(x=null)]
    for place, line in enumerate(lines):
        colour = ORANGE if line.is_total else BLUE
        shape: Any = "diamond" if line.is_total else "square"
        marks.append(Line(line.interval, [place] * 2, colour=colour))
        marks.append(Points([line.estimate], [place], colour=colour, shape=shape, size=6))
        if np.isnan([line.estimate, *line.interval]).all():
            marks.append(Text(null, place, "  undefined", "start", GREY))
    y = Axis.of_names([line.name for line in lines])
    return Chart(name, marks, x, y, size=(5.2, 0.8 + 0.3 * len(lines)), **words)


def progress_marks(histories: Mapping[str, np.ndarray], floor: float = -np.inf) -> list[Mark]:
    """For each array of runs × steps, the median in a band from the lower to the upper quartile."""
    marks: list[Mark] = []
    for position, (name, runs) in enumerate(histories.items()):
        shown = np.flatnonzero(np.isfinite(runs).any(axis=0))
        if len(shown) > _MOST_STEPS:
            shown = shown[np.linspace(0, len(shown) - 1, _MOST_STEPS).astype(int)]
        values = np.where(np.isfinite(runs[:, shown]), runs[:, shown], np.nan)
        quantile = np.nanquantile if np.isnan(values).any() else np.quantile
        quartiles = quantile(values, [0.25, 0.5, 0.75], axis=0).reshape(3, -1)
        lower, median, upper = np.maximum(quartiles, floor)
        marks.append(line := Line.nth(position, shown + 1, median, str(name)))
        if len(shown) == 1:
            marks.append(Points(shown + 1, median, colour=line.colour))
        if (upper > lower).any():
            marks.append(Band(shown + 1, lower, upper, colour=line.colour))
    return marks


def thinned(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A curve in the unit square, without the points that look like the one before."""
    if len(x) < 3:
        return x, y
    cells = np.round(np.column_stack([x, y]) / _RESOLUTION)
    shown = np.r_[True, (cells[1:-1] != cells[:-2]).any(axis=1), True]
    return x[shown], y[shown]
