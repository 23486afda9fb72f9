"""What more rows would buy: an extrapolation from the width of the present interval."""

import math
from typing import NamedTuple

from covey.stats import AUC, METRICS, ClassPredictions, Figure, better_than_chance

HALF_WIDTH = 0.05
# The extrapolation is too rough to ask for less than this multiple of the rows.
_LEAST_GROWTH = 1.25
# A class limits precision if it has less than this part of an even share of the rows.
_RARE = 0.6


class RowsNeeded(NamedTuple):
    """About so many `rows` in all would bring the interval of `metric` to ±`half_width`.

    They have the same mix of classes and sizes of groups. `rare_class` is the number of the class
    that limits precision, if one does, and `rare_rows` are those of the `rows` that it would have.
    """

    metric: str
    half_width: float
    rows: int
    groups: int | None
    rare_class: int | None
    rare_rows: int | None


def rows_needed(
    headline: str, predictions: ClassPredictions, figures: dict[str, Figure]
) -> RowsNeeded | None:
    """For the headline, or for the AUC while its verdict is open. None if both are narrow."""
    for name in [AUC.name] * (not better_than_chance(figures)) + [headline]:
        low, high = figures[name].interval
        growth = ((high - low) / 2 / HALF_WIDTH) ** 2
        if growth >= _LEAST_GROWTH:
            return _extrapolate(name, predictions, growth)
    return None


def _extrapolate(name: str, predictions: ClassPredictions, growth: float) -> RowsNeeded:
    sizes, present = predictions.class_sizes, predictions.present_classes
    rarest, groups = int(present[sizes[present].argmin()]), predictions.group_numbers
    limits = METRICS[name].weighs_classes and sizes[rarest] < _RARE * sizes[present].mean()
    n_rows = len(predictions.labels)
    return RowsNeeded(
        name,
        HALF_WIDTH,
        _roughly(n_rows * growth),
        None if groups is None else _roughly((groups.max() + 1) * growth),
        rarest if limits else None,
        _roughly(n_rows * growth * sizes[rarest] / sizes.sum()) if limits else None,
    )


def _roughly(count: float) -> int:
    """Rounded up to two significant digits."""
    unit = 10 ** max(int(math.log10(count)) - 1, 0)
    return math.ceil(count / unit) * unit
