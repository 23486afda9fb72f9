"""Statistical tests and summaries, as functions of arrays."""

from covey.stats._agreement import q_statistic, selection_stability
from covey.stats._curves import auc, calibration_curve, precision_recall_curve, roc_curve
from covey.stats._intervals import wilson_interval
from covey.stats._metrics import (
    AUC_INFLATION,
    SHARE_INFLATION,
    Metric,
    better_than_chance,
    chance,
    confusion,
    fold_scores,
    per_class,
    summarise,
)
from covey.stats._significance import (
    Friedman,
    Nemenyi,
    corrected_t_test,
    friedman_test,
    holm_adjust,
    nemenyi_test,
    permutation_p_value,
)
from covey.stats._tuning import Tuning, effective_rows, tuning_verdict

__all__ = [
    "corrected_t_test",
    "friedman_test",
    "holm_adjust",
    "nemenyi_test",
    "permutation_p_value",
    "q_statistic",
    "selection_stability",
    "wilson_interval",
]
