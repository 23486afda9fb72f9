"""Outcomes that are numbers, such as a weight or a lung function."""

from typing import TYPE_CHECKING

from covey._lazy import lazy_names
from covey.outcomes.numeric._link import Line, NumberBlend, NumberLink
from covey.outcomes.numeric._outcome import Numeric

if TYPE_CHECKING:
    from covey.outcomes.numeric._regressor import CoveyRegressor

__getattr__ = lazy_names(__name__, {"._regressor": "CoveyRegressor"})
