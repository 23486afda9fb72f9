"""The AUC set against that of a baseline, and pooled over sites."""

import math
from collections.abc import Sequence

import numpy as np
from scipy import special

from covey.stats import (
    AUC,
    ClassPredictions,
    Pooled,
    Tuning,
    Z,
    auc_influence,
    auc_variance,
    design_effect,
    judged,
    paired_verdict,
    random_effects,
)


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


def pooled_auc(sites: Sequence[ClassPredictions], *, share_training_rows: bool) -> Pooled | None:
    """On the logit scale. None unless two sites have an AUC."""
    values, variances = [], []
    for site in sites:
        if not math.isnan(area := AUC.value(site)):
            # An AUC of 0 or 1 has no logit, so half a pair of rows is taken to be misordered.
            fewest = site.class_sizes[site.present_classes].min()
            margin = 0.5 / (fewest * (site.class_sizes.sum() - fewest) + 1)
            area = min(max(area, margin), 1 - margin)
            values.append(special.logit(area))
            variances.append(auc_variance(site, area) / (area * (1 - area)) ** 2)
    if len(values) < 2:
        return None
    # A site's rows test one model and train the others. Without a signal that doubles the variance
    # of the mean, as each pair of sites is in effect compared twice. A signal dilutes it.
    area = special.expit(np.average(values, weights=1 / np.array(variances)))
    shared = share_training_rows * min(2 * (1 - area), 1)
    return random_effects(np.array(values), np.array(variances), shared, special.expit)
