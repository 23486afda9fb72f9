"""Checks of an estimator's options, which return the option in the type that kernels take."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np

from covey._errors import CoveyError


def whole_number(estimator: Any, name: str, least: int = 1) -> int:
    value = getattr(estimator, name)
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise _refusal(estimator, name, f"a whole number of at least {least}")
    return int(value)


def positive_number(estimator: Any, name: str, most: float = math.inf) -> float:
    value = getattr(estimator, name)
    if not (isinstance(value, Real) and 0 < float(value) <= most and math.isfinite(value)):
        limit = f" and at most {most:g}" if most < math.inf else ""
        raise _refusal(estimator, name, f"a number above 0{limit}")
    return float(value)


def share(estimator: Any, name: str, most: float = 1.0) -> float:
    value = getattr(estimator, name)
    if not isinstance(value, Real) or not 0 <= float(value) <= most:
        raise _refusal(estimator, name, f"a number from 0 to {most:g}")
    return float(value)


def switch(estimator: Any, name: str) -> bool:
    value = getattr(estimator, name)
    if not isinstance(value, bool | np.bool_):
        raise _refusal(estimator, name, "True or False")
    return bool(value)


def _refusal(estimator: Any, name: str, wanted: str) -> CoveyError:
    owner, value = type(estimator).__name__, getattr(estimator, name)
    return CoveyError(f"{owner}'s {name} must be {wanted}, but is {value!r}.")
