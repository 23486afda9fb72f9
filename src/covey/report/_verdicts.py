"""The verdicts, each a function of the very figures that are shown beside it."""

import math

from covey.stats import NEGLIGIBLE, Figure

_CANNOT_TELL = "These rows cannot tell whether risks are right"
# Of a calibration slope or ratio, whose ideal is 1.
_NEAR, _ROUGHLY = 0.8, 2 / 3


def against_chance(figure: Figure, chance: float) -> str:
    """One of "better", "worse", "inconclusive" and "undefined"."""
    low, high = figure.interval
    if math.isnan(figure.estimate + low):
        return "undefined"
    return "better" if low > chance else "worse" if high < chance else "inconclusive"


def of_difference(verdict: str, interval: tuple[float, float]) -> str:
    """A paired `verdict`; but a change that is certain, and surely small, is "barely" so."""
    is_small = round(max(map(abs, interval)), 2) <= NEGLIGIBLE
    return f"barely {verdict}" if is_small and verdict in ("better", "worse") else verdict


def _risk_faults(ratio: Figure, slope: Figure, *, has_signal: bool) -> list[str]:
    """What the intervals of observed over expected and of the slope show to be wrong."""
    faults = []
    if excludes_one(ratio):
        faults.append(_too_high_or_low(ratio.estimate))
    # Without a signal the slope is noise, and pooling the folds even biases it.
    if has_signal and excludes_one(slope):
        slanted = "too extreme" if slope.estimate < 1 else "too near the average"
        faults.append("in the wrong order" if slope.estimate < 0 else slanted)
    return faults


def of_risks(ratio: Figure, slope: Figure, *, has_signal: bool) -> str:
    """An interval that holds 1 reassures only as far as it rules out a fault."""
    if faults := _risk_faults(ratio, slope, has_signal=has_signal):
        return f"Risks are {' and '.join(faults)} here"
    ends = [*ratio.interval, *slope.interval]
    if excludes_one(slope):
        return _CANNOT_TELL
    if all(map(is_near_one, ends)):
        return "No miscalibration in mean or slope"
    if all(_ROUGHLY <= end <= 1 / _ROUGHLY for end in ends):
        return "Roughly right in mean and slope"
    return _CANNOT_TELL


def excludes_one(figure: Figure) -> bool:
    return figure.interval[0] > 1 or figure.interval[1] < 1


def is_near_one(value: float) -> bool:
    return _NEAR <= value <= 1 / _NEAR


def _too_high_or_low(observed_expected: float) -> str:
    """More digits would be false precision."""
    if not observed_expected > 0:
        return "too high"
    times = 1 / observed_expected
    if times >= 2:
        return f"about {round(times, times < 10):,g} times as high as they should be"
    step = 10 if abs(times - 1) >= 0.2 else 5 if abs(times - 1) >= 0.05 else 1
    percent = min(max(step * round(100 * abs(times - 1) / step), 1), 99 if times < 1 else 100)
    return f"about {percent}% too {'high' if times > 1 else 'low'}"
