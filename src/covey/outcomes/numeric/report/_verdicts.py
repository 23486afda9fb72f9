"""The verdicts on a number, each a function of the very figures that are shown beside it."""

import math
from collections.abc import Mapping

from covey.stats import Figure

RIGHT = "Yes"
# A bias matters from this share of the outcome's standard deviation, and a slope from so far off 1.
_BIAS, _SLANT = 0.2, 0.25
_PROMISED, _LEAST_CREDIBLE = 0.95, 0.9


def calibration_verdict(calibration: Mapping[str, Figure], sd: float, *, has_signal: bool) -> str:
    """An interval that holds the ideal reassures only as far as it rules out a fault."""
    (low, high), (flattest, steepest) = (calibration[at].interval for at in ("intercept", "slope"))
    if math.isnan(low):
        return ""
    is_level = max(-low, high) <= _BIAS * sd
    is_straight = flattest >= 1 - _SLANT and steepest <= 1 + _SLANT
    faults = ["too low"] * (low > 0) + ["too high"] * (high < 0)
    # Without a signal the slope is noise.
    if has_signal or low > 0 or high < 0:
        faults += ["too extreme"] * (steepest < 1) + ["too near the average"] * (flattest > 1)
    if faults:
        return f"Predictions are {'a little ' * (is_level and is_straight)}{' and '.join(faults)}"
    if is_level and is_straight and flattest <= 1 <= steepest:
        return "No bias that matters in mean or slope"
    return "These rows cannot tell whether predictions are biased"


def coverage_verdict(coverage: Figure) -> str:
    low, high = coverage.interval
    if high < _PROMISED:
        return "No, they are too narrow"
    if low > _PROMISED:
        return f"{RIGHT}, and they are wider than they need be"
    return RIGHT if low >= _LEAST_CREDIBLE else "Too few rows to be sure"
