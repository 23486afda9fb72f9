"""Where an axis ends and has its ticks, alike in every drawing of a chart."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from covey.charts._chart import Axis, Band, Boxes, Chart, Guide, Mark


@dataclass(frozen=True)
class Scale:
    limits: tuple[float, float]
    ticks: dict[float, str]
    is_log: bool

    def share(self, values: ArrayLike) -> np.ndarray:
        """How far along the axis each value lies."""
        with np.errstate(all="ignore"):
            warp = np.log if self.is_log else np.positive
            start, end = warp(self.limits)
            shares = (warp(np.asarray(values, float)) - start) / (end - start)
        return np.clip(shares, -1000, 1000)


def scales_of(chart: Chart) -> tuple[Scale, Scale]:
    spans = [_span(mark) for mark in chart.marks]
    x, y = (
        _scale(axis, np.hstack([[], *(span[at] for span in spans)]).astype(float))
        for at, axis in enumerate([chart.x, chart.y])
    )
    return x, y


def _span(mark: Mark) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(mark, Boxes):
        return mark.sides[:2].ravel(), mark.sides[2:].ravel()
    if isinstance(mark, Band):
        return np.ravel(mark.x), np.append(mark.low, mark.high)
    if isinstance(mark, Guide):
        return np.array([mark.x], float), np.array([mark.y], float)
    return np.ravel(mark.x), np.ravel(mark.y)


def _scale(axis: Axis, values: np.ndarray) -> Scale:
    limits = axis.limits
    if limits is None or not np.isfinite(limits).all() or limits[0] == limits[1]:
        limits = _limits(values, axis.is_log)
    low, high = sorted(limits)
    if axis.ticks is not None:
        ticks = {at: words for at, words in axis.ticks.items() if low <= at <= high}
    elif axis.is_log and high / low > 3:
        ticks = log_ticks(low, high)
    else:
        ticks = even_ticks(low, high, axis.is_whole)
    return Scale(limits, ticks, axis.is_log)


def _limits(values: np.ndarray, is_log: bool) -> tuple[float, float]:
    values = np.log(values[values > 0]) if is_log else values
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
    margin = 0.05 * (high - low) if high - low > 1e-9 * abs(high) else 0.05 * abs(low) or 0.5
    low, high = low - margin, high + margin
    return (math.exp(low), math.exp(high)) if is_log else (low, high)


def even_ticks(low: float, high: float, is_whole: bool, most: int = 6) -> dict[float, str]:
    least = max((high - low) / most, is_whole)
    power = 10.0 ** math.floor(math.log10(least))
    step = next(own * power for own in (1, 2, 5, 10) if own * power >= least)
    places = max(-math.floor(math.log10(step) + 1e-9), 0)
    form = f"z,.{places}f" if places < 6 and step < 1e6 else "z.3g"
    multiples = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
    return {n * step: format(n * step, form).replace("-", "−") for n in multiples}


def log_ticks(low: float, high: float) -> dict[float, str]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    factors = (1, 1.5, 2, 3, 5, 7) if high / low < 15 else (1, 2, 5) if high / low < 300 else (1,)
    places = [own * 10.0**power for power in powers[:: 1 + len(powers) // 8] for own in factors]
    return {at: f"{at:g}" for at in places if low <= at <= high}
