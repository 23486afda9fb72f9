"""What the intervals of one study allowed for, as saved for its methods paragraph."""

from typing import Any

import numpy as np

from covey.stats.classes._auc import AUC_ALLOWANCE
from covey.stats.classes._dependence import design_effect, stability
from covey.stats.classes._metrics import AUC
from covey.stats.classes._predictions import ClassPredictions
from covey.stats.classes._shares import SHARE_ALLOWANCE


def describe_intervals(predictions: ClassPredictions) -> dict[str, Any]:
    """``intervals``, with the factors of the lower and upper ends, and ``variance_factors``.

    The second has the larger factor of the two, and is part of the stored format.
    """
    factors = {
        "shares": SHARE_ALLOWANCE.factors(predictions),
        AUC.name: AUC_ALLOWANCE.factors(predictions),
    }
    instability, *_, is_measured = stability(predictions)
    tested, hits = predictions.tested, predictions.predicted == predictions.labels
    errors = (tested * (hits - hits[tested].mean())).sum(axis=0)
    return {
        "variance_factors": {name: max(ends) for name, ends in factors.items()},
        "intervals": {
            "factors": factors,
            "pooled_auc": predictions.pools_folds,
            "instability": instability if is_measured else None,
            "design_effect": design_effect(
                predictions, errors, np.sum(tested, axis=0, dtype=float)
            ),
        },
    }
