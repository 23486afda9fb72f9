"""The rows that Riley's criteria ask for, to predict a number."""

import math
from bisect import bisect_left

from covey._sample_size import ANTICIPATED, OPTIMISM, SHRINKAGE, Criteria, Z


def for_numbers(
    mean: float, deviation: float, n_parameters: int, r2: float = ANTICIPATED
) -> Criteria:
    """Precision relative to the mean is an aim only where the mean is well away from 0."""

    def shrinkage(n_rows: int) -> float:
        apparent = (r2 * (n_rows - n_parameters - 1) + n_parameters) / (n_rows - 1)
        return 1 + (n_parameters - 2) / (n_rows * math.log1p(-apparent))

    counts = range(n_parameters + 2, 10**9)
    criteria = {
        "shrinkage": counts.start + bisect_left(counts, SHRINKAGE, key=shrinkage),
        "optimism": math.ceil(1 + n_parameters * (1 - r2) / OPTIMISM),
        "spread": 234 + n_parameters,
    }
    if abs(mean) >= deviation > 0:
        criteria["mean"] = math.ceil((Z * deviation / (0.1 * mean)) ** 2 * (1 - r2))
    return criteria
