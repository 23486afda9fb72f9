"""Times to an event, of which some are censored."""

from typing import TYPE_CHECKING

from covey._lazy import lazy_names
from covey.outcomes.survival._outcome import Survival

if TYPE_CHECKING:
    from covey.outcomes.survival._estimator import CoveySurvival

__getattr__ = lazy_names(__name__, {"._estimator": "CoveySurvival"})

__all__: list[str] = []
