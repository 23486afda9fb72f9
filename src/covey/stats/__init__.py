"""Held-out predictions, their metrics and intervals, and statistical tests."""

from covey.stats._agreement import q_statistic, selection_stability
from covey.stats._cut_offs import (
    AIMS,
    DECISION_THRESHOLDS,
    CutOff,
    benefit_lines,
    cut_off_lines,
    decide_at,
)
from covey.stats._differences import NEGLIGIBLE, Tuning, judged, paired_verdict
from covey.stats._intervals import UNDEFINED, Figure, Interval, Z, effective_count, wilson_interval
from covey.stats._jackknife import (
    LOG_SCALE,
    LOGIT_SCALE,
    PLAIN_SCALE,
    SKILL_SCALE,
    Jackknife,
    Scale,
)
from covey.stats._likelihood import LeastSquares, Likelihood, LogisticLikelihood
from covey.stats._logistic import fit_logistic, logit, spline_terms
from covey.stats._metric import RANGE, Metric
from covey.stats._pooling import Pooled, pooled_figures, random_effects
from covey.stats._predictions import Predictions, default_repeats, mean_over_tests
from covey.stats._regression import PRIOR_DEVIATION, Imputed, Regressed, level_of, regress
from covey.stats._significance import (
    Friedman,
    Nemenyi,
    corrected_t_test,
    friedman_test,
    holm_adjust,
    nemenyi_test,
    permutation_p_value,
)
from covey.stats.classes._allowances_made import describe_intervals
from covey.stats.classes._auc import auc, auc_influence, auc_variance
from covey.stats.classes._curves import (
    calibration_curve,
    mean_roc_curve,
    precision_recall_curve,
    roc_curve,
)
from covey.stats.classes._decisions import InnerPredictions
from covey.stats.classes._dependence import design_effect
from covey.stats.classes._metrics import (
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
    per_class,
    shown_beside,
    summarise,
)
from covey.stats.classes._predictions import ClassPredictions
from covey.stats.classes._risks import calibration_figures, logistic_covariance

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
