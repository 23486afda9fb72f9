"""A prediction model and an honest performance estimate for small labelled tables.

Names are imported on first use, so that ``covey --help`` does not wait for the numeric stack.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from covey._errors import CoveyError, CoveyWarning
from covey._findings import OpenQuestions
from covey._lazy import lazy_names

if TYPE_CHECKING:
    from covey.comparison import Comparison, compare
    from covey.data import Dataset, read
    from covey.evaluation import Evaluation, evaluate, validate
    from covey.fitted import load, save
    from covey.models import (
        BlendClassifier,
        CoveyClassifier,
        CoveySearchCV,
        EvolvedBaggingClassifier,
        HeterogeneousBoostingClassifier,
    )
    from covey.optimize import minimize
    from covey.outcomes.numeric import CoveyRegressor
    from covey.outcomes.survival import CoveySurvival
    from covey.study import Cancelled, Study, check, fit

__version__ = "0.2.0"

__all__ = [
    "BlendClassifier",
    "Cancelled",
    "Comparison",
    "CoveyClassifier",
    "CoveyError",
    "CoveyRegressor",
    "CoveySearchCV",
    "CoveySurvival",
    "CoveyWarning",
    "Dataset",
    "Evaluation",
    "EvolvedBaggingClassifier",
    "HeterogeneousBoostingClassifier",
    "OpenQuestions",
    "Study",
    "check",
    "compare",
    "evaluate",
    "fit",
    "load",
    "minimize",
    "read",
    "save",
    "validate",
]

_SUBPACKAGES = ("learners", "optimize", "plots", "stats", "study")
_public_name = lazy_names(
    __name__,
    {
        ".comparison": "Comparison compare",
        ".data": "Dataset read",
        ".evaluation": "Evaluation evaluate validate",
        ".fitted": "load save",
        ".models": "BlendClassifier CoveyClassifier CoveySearchCV EvolvedBaggingClassifier "
        "HeterogeneousBoostingClassifier",
        ".optimize": "minimize",
        ".outcomes.numeric": "CoveyRegressor",
        ".outcomes.survival": "CoveySurvival",
        ".study": "Cancelled Study check fit",
    },
)


def __getattr__(name: str) -> Any:
    return import_module(f"covey.{name}") if name in _SUBPACKAGES else _public_name(name)


def __dir__() -> list[str]:
    return sorted([*__all__, *_SUBPACKAGES])
