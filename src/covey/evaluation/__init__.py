"""Honest estimates: the outer loop, and the assessment of its held-out predictions."""

from typing import Any

import covey
from covey.evaluation._assessment import Assessment
from covey.evaluation._budget import saved_budget
from covey.evaluation._clinical_wording import (
    CLINICAL_NAMES,
    Summary,
    accuracy_caveat,
    baseline_words,
    calibration_verdict,
    calibration_words,
    cut_off_advice,
    cut_off_words,
    decision_words,
    development_words,
    figure_words,
    is_external,
    leads_with_auc,
    mean_risk_words,
    recalibration_words,
    risk_words,
    site_risks_words,
    sites_words,
    subgroups_words,
)
from covey.evaluation._documents import FORMAT_VERSION, as_json, versions
from covey.evaluation._evaluate import (
    count_repeats,
    evaluate,
    evaluate_task,
)
from covey.evaluation._fits import fit_with_twin
from covey.evaluation._more_rows import more_rows_words
from covey.evaluation._outer import Outcome, Progress, data_hash, run_units
from covey.evaluation._questions import Questions
from covey.evaluation._result import Evaluation
from covey.evaluation._signature import LOG_CPM_UNITS, formula_lines, signature_table
from covey.evaluation._validate import validate, validate_task
from covey.evaluation._wording import (
    capitalised,
    design_words,
    metric_words,
    permutation_words,
    plain_words,
    reliance_words,
    shuffled_metric,
    target_words,
    was_tuned,
)

__all__ = ["Comparison", "Evaluation", "compare", "evaluate", "validate"]


def __getattr__(name: str) -> Any:
    """``compare`` and ``Comparison`` live in the package above, but were released here too."""
    if name in __all__:
        return getattr(covey, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
