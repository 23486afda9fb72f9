"""The registry of metrics, as the classifier calls it."""

from typing import Any

import numpy as np

from covey.stats import decision_rule, headline_metric

check_metric = headline_metric


def divisors(metric: str, shares: np.ndarray, positive: int | None, inner: Any) -> np.ndarray:
    return decision_rule(metric).divisors(shares, positive, inner)
