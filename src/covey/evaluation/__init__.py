"""Honest estimates: the outer loop, and the assessment of its held-out predictions."""

from typing import Any

import covey
from covey.evaluation._assessment import Assessment
from covey.evaluation._budget import saved_budget
from covey.evaluation._documents import as_json, versions
from covey.evaluation._evaluate import (
    count_repeats,
    evaluate,
    evaluate_task,
)
from covey.evaluation._fits import fit_with_twin
from covey.evaluation._outer import Outcome, Progress, data_hash, run_units
from covey.evaluation._questions import Questions
from covey.evaluation._result import Evaluation
from covey.evaluation._signature import LOG_CPM_UNITS, formula_lines
from covey.evaluation._validate import validate, validate_task

__all__ = ["Comparison", "Evaluation", "compare", "evaluate", "validate"]


def __getattr__(name: str) -> Any:
    """``compare`` and ``Comparison`` live in the package above, but were released here too."""
    if name in __all__:
        return getattr(covey, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
