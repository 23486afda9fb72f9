"""Held-out predictions, their metrics and intervals, and statistical tests."""

from covey.stats._agreement import q_statistic, selection_stability
from covey.stats._auc import auc
from covey.stats._curves import calibration_curve, precision_recall_curve, roc_curve
from covey.stats._cut_offs import CutOff, decide_at
from covey.stats._decisions import InnerPredictions
from covey.stats._intervals import AUC_INFLATION, SHARE_INFLATION, Figure, wilson_interval
from covey.stats._metrics import (
    ACCURACY,
    AUC,
    BALANCED_ACCURACY,
    F_MEASURE,
    METRICS,
    PRECISION,
    RECALL,
    SPECIFICITY,
    Metric,
    better_than_chance,
    decision_rule,
    headline_metric,
    shown_beside,
    summarise,
)
from covey.stats._predictions import Predictions
from covey.stats._significance import (
    Friedman,
    Nemenyi,
    corrected_t_test,
    friedman_test,
    holm_adjust,
    nemenyi_test,
    permutation_p_value,
)
from covey.stats._tuning import Tuning, paired_verdict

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
