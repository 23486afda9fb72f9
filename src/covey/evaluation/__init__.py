"""Honest estimates: the outer loop, and the assessment of its held-out predictions.

All that fits loads on first use, so that judging predictions needs no compiled kernels.
"""

from typing import TYPE_CHECKING

from covey._lazy import lazy_names
from covey.evaluation._assessment import Assessment, Document

if TYPE_CHECKING:
    from covey.evaluation._breakdowns import Breakdowns
    from covey.evaluation._budget import saved_budget
    from covey.evaluation._documents import as_json, versions
    from covey.evaluation._evaluate import count_repeats, evaluate, evaluate_task
    from covey.evaluation._outer import Progress, UnitResult, data_hash, run_units
    from covey.evaluation._result import Evaluation
    from covey.evaluation._validate import validate, validate_task

__getattr__ = lazy_names(
    __name__,
    {
        "._breakdowns": "Breakdowns",
        "._budget": "saved_budget",
        "._documents": "as_json versions",
        "._evaluate": "count_repeats evaluate evaluate_task",
        "._outer": "Progress UnitResult data_hash run_units",
        "._result": "Evaluation",
        "._validate": "validate validate_task",
    },
)

__all__ = ["Evaluation", "evaluate", "validate"]
