"""Held-out predictions, their metrics and intervals, and statistical tests."""

from covey.stats._added_value import added_value
from covey.stats._agreement import q_statistic, selection_stability
from covey.stats._auc import auc, auc_influence, auc_variance
from covey.stats._class_predictions import ClassPredictions
from covey.stats._curves import calibration_curve, precision_recall_curve, roc_curve
from covey.stats._cut_offs import (
    AIMS,
    DECISION_THRESHOLDS,
    CutOff,
    at_cut_off,
    decide_at,
    net_benefit,
)
from covey.stats._decisions import InnerPredictions
from covey.stats._dependence import default_repeats
from covey.stats._intervals import UNDEFINED, Figure, effective_count, wilson_interval
from covey.stats._jackknife import (
    LOG_SCALE,
    LOGIT_SCALE,
    PLAIN_SCALE,
    SKILL_SCALE,
    Jackknife,
    Scale,
)
from covey.stats._likelihood import LeastSquares, Likelihood, LogisticLikelihood
from covey.stats._metric import Metric
from covey.stats._metrics import (
    ACCURACY,
    AUC,
    BALANCED_ACCURACY,
    BRIER,
    F_MEASURE,
    LOG_LOSS,
    METRICS,
    NPV,
    PRECISION,
    RECALL,
    SPECIFICITY,
    ClassMetric,
    better_than_chance,
    confusion_values,
    decision_rule,
    headline_metric,
    per_class,
    shown_beside,
    summarise,
)
from covey.stats._pooling import Pooled, pooled_auc, pooled_figures
from covey.stats._predictions import Predictions
from covey.stats._ratios import likelihood_ratios
from covey.stats._regression import PRIOR_DEVIATION, Imputed, Regressed, level_of, regress
from covey.stats._risks import calibration_figures, fit_logistic, logistic_covariance, logit
from covey.stats._rows_needed import rows_needed
from covey.stats._rule import describe_intervals
from covey.stats._significance import (
    Friedman,
    Nemenyi,
    corrected_t_test,
    friedman_test,
    holm_adjust,
    nemenyi_test,
    permutation_p_value,
)
from covey.stats._smoothing import smooth_calibration
from covey.stats._tuning import Tuning, judged, paired_verdict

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
