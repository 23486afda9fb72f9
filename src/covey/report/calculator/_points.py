"""A formula as whole points to add up on paper."""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from covey.charts import even_ticks, log_ticks
from covey.fitted import Model, typical_row
from covey.report.calculator._predictors import Predictor

_MOST_PREDICTORS = 30
_LARGEST = 100  # points, of the predictor that can add the most
_TOTALS = 36
_SUREST = 0.005
_BEND = 0.03  # of a predictor's points: a straight line between two values may be so far off


class Scale(NamedTuple):
    """A predictor's points at some of its values."""

    predictor: Predictor
    points: list[tuple[str, int]]


class PointsChart(NamedTuple):
    """`results` has the prediction at some totals."""

    scales: list[Scale]
    results: list[tuple[int, float]]


def points_chart(model: Model, predictors: list[Predictor], column: str) -> PointsChart | None:
    """For the `column` of predictions. None unless one sum of few enough terms decides it."""
    formula, is_risk = model.printed.formula, model.printed.ratio is not None
    is_drawn = all(own.levels or own.has_range for own in predictors)
    if len(formula.intercepts) > 1 or not (is_drawn and 0 < len(predictors) <= _MOST_PREDICTORS):
        return None
    sums = [_sums_at_values(own) for own in predictors]
    lowest = [min(own.values()) for own in sums]
    spans = [max(own.values()) - low for own, low in zip(sums, lowest, strict=True)]
    if not (per_point := max(spans) / _LARGEST):
        return None
    scales = [
        Scale(predictor, [(value, round((s - low) / per_point)) for value, s in own.items()])
        for predictor, own, low in zip(predictors, sums, lowest, strict=True)
    ]
    totals = np.arange(math.ceil(sum(spans) / per_point) + 1)
    outputs = formula.response.apply(formula.intercepts + sum(lowest) + per_point * totals[:, None])
    rows = np.tile(typical_row(model), (len(totals), 1))
    results = model.link.columns(model.link.apply(outputs, rows))[column]
    shown = totals[np.abs(results - 0.5) < 0.5 - _SUREST] if is_risk else totals
    first, last = (shown if len(shown) > 1 else totals)[[0, -1]]
    ticks = even_ticks(first, last, is_whole=True, most=_TOTALS)
    return PointsChart(scales, [(int(total), float(results[int(total)])) for total in ticks])


def _sums_at_values(predictor: Predictor) -> dict[str, float]:
    """By the words for each value. A blank is listed if the formula allows one."""
    low, high, shapes = predictor.low, predictor.high, {term.shape for term in predictor.terms}
    values: dict[float, str]
    if predictor.levels:
        values = dict(enumerate(map(str, predictor.levels)))
    elif "log" in shapes and 0 < 10 * low < high:
        values = log_ticks(low, high)
    else:
        values = even_ticks(low, high, is_whole=predictor.is_scale, most=14)
    values = values if predictor.levels else _with_bends(predictor, values)
    sums = predictor.sums(np.array([*values, np.nan], float)).tolist()
    return {
        words: own
        for words, own in zip([*values.values(), "blank"], sums, strict=True)
        if math.isfinite(own)
    }


def _with_bends(predictor: Predictor, values: dict[float, str]) -> dict[float, str]:
    """With more values wherever the points do not run straight between two."""
    at_values = predictor.sums(np.array([*values], float))
    span = np.fmax.reduce(at_values) - np.fmin.reduce(at_values)
    for low, high in pairwise([*values]):
        first, middle, last = predictor.sums(np.linspace(low, high, 3))
        if not abs(middle - (first + last) / 2) <= _BEND * span:
            values = even_ticks(low, high, is_whole=predictor.is_scale, most=5) | values
    return dict(sorted({round(at, 12): words for at, words in values.items()}.items()))
