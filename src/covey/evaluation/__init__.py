"""Honest estimates: the outer loop, and the assessment of its held-out predictions."""

from covey.evaluation._assessment import Assessment, Document
from covey.evaluation._breakdowns import Breakdowns
from covey.evaluation._budget import saved_budget
from covey.evaluation._documents import as_json, versions
from covey.evaluation._evaluate import count_repeats, evaluate, evaluate_task
from covey.evaluation._outer import Progress, UnitResult, data_hash, run_units
from covey.evaluation._result import Evaluation
from covey.evaluation._signature import LOG_CPM_UNITS, formula_lines
from covey.evaluation._validate import validate, validate_task

__all__ = ["Evaluation", "evaluate", "validate"]
