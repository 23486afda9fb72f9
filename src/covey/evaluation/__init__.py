"""Honest estimates: nested cross-validation of one procedure, or a comparison of several."""

from covey.evaluation._comparison._compare import compare
from covey.evaluation._comparison._result import Comparison
from covey.evaluation._evaluate import evaluate
from covey.evaluation._result import Evaluation

__all__ = [
    "Comparison",
    "Evaluation",
    "compare",
    "evaluate",
]
