"""Checks of the options that only trees have."""

from numbers import Real
from typing import Any

import numpy as np

from covey.learners._classic._options import _refusal


def switch(estimator: Any, name: str) -> bool:
    value = getattr(estimator, name)
    if not isinstance(value, bool | np.bool_):
        raise _refusal(estimator, name, "True or False")
    return bool(value)


def confidence(estimator: Any) -> float:
    value = estimator.confidence
    if not isinstance(value, Real) or not 0 < float(value) <= 0.5:
        raise _refusal(estimator, "confidence", "a number above 0 and at most 0.5")
    return float(value)
