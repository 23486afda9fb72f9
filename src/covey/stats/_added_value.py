"""Whether a model ranks rows better than a baseline does, on the same rows."""

import math

import numpy as np

from covey.stats._auc import auc_influence
from covey.stats._class_predictions import ClassPredictions
from covey.stats._dependence import design_effect
from covey.stats._intervals import Z
from covey.stats._metrics import AUC
from covey.stats._tuning import Tuning, judged, paired_verdict


def added_value(
    model: ClassPredictions, baseline: ClassPredictions, test_share_ratio: float
) -> Tuning:
    """The AUC of `model` minus that of `baseline`: fold by fold, or on new rows as by DeLong."""
    if model.cross_validated:
        return paired_verdict(AUC, model, baseline, test_share_ratio=test_share_ratio)
    difference, sizes = AUC.value(model) - AUC.value(baseline), model.class_sizes[model.labels]
    if (sizes < 2).any():
        return judged(difference, math.inf, limit=1.0)
    # DeLong et al. (1988) divide each class's squares by one less than its size.
    errors = (auc_influence(model) - auc_influence(baseline)) * np.sqrt(sizes / (sizes - 1))
    variance = errors @ errors * design_effect(model, errors, 1 / sizes)
    # Models that rank a few rows alike may still differ by a row's worth on others.
    return judged(difference, max(Z * math.sqrt(variance), 1 / sizes.min()), limit=1.0)
