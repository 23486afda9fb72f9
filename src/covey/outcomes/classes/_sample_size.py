"""The rows that Riley's criteria ask for, to predict classes."""

import math
from collections.abc import Sequence
from itertools import combinations

from covey._sample_size import MARGIN, Criteria, Z, against_overfitting


def for_classes(sizes: Sequence[int], n_parameters: int, r2: float | None = None) -> Criteria:
    """`r2` is Cox and Snell's. Of more classes, each pair must suffice (Pate et al. 2023)."""
    total, criteria = sum(sizes), dict[str, int]()
    for one, other in combinations(sizes, 2):
        share = one / (one + other)
        most = 1 - (share**share * (1 - share) ** (1 - share)) ** 2
        for aim, rows in against_overfitting(n_parameters, most, r2).items():
            criteria[aim] = max(criteria.get(aim, 0), math.ceil(rows * total / (one + other)))
    variance = max(size / total * (1 - size / total) for size in sizes)
    return criteria | {"risk": math.ceil((Z / MARGIN) ** 2 * variance)}
