"""Honest estimates: nested cross-validation of one procedure, or a comparison of several."""

from covey.evaluation._evaluate import evaluate
from covey.evaluation._result import Evaluation

__all__ = [
    "Evaluation",
    "evaluate",
]
