"""The rows that Riley's criteria ask for, to predict a time to an event."""

import math

from covey._sample_size import MARGIN, Criteria, Z, against_overfitting


def for_events(
    rate: float, mean_time: float, horizon: float, n_parameters: int, r2: float | None = None
) -> Criteria:
    """`rate` is that of events in a unit of time, and `mean_time` the mean follow-up."""
    share = rate * mean_time
    most = -math.expm1(2 * share * (math.log(share) - 1))
    criteria = against_overfitting(n_parameters, most, r2)
    # Under a constant hazard, by the delta method.
    hazard = rate * horizon
    criteria["risk"] = (Z / MARGIN * hazard * math.exp(-hazard)) ** 2 / share
    return {aim: math.ceil(rows) for aim, rows in criteria.items()}
