"""How many rows it takes to develop a model, by the criteria of Riley et al. (2020).

Each outcome has its own criteria. Nothing numeric is imported, as ``covey check`` reports this too.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

# Where nothing is known of a model beforehand, it is taken to explain this share of what any could.
ANTICIPATED = 0.15
SHRINKAGE, OPTIMISM, MARGIN, Z = 0.9, 0.05, 0.05, 1.96

# The rows that each aim takes.
Criteria = dict[str, int]
AIMS = {
    "shrinkage": "Overfitting by at most 10%",
    "optimism": "Optimism in R² of at most 0.05",
    "risk": "The overall risk to within 0.05",
    "spread": "The residual spread to within 10%",
    "mean": "The mean to within 10%",
}


@dataclass(frozen=True, kw_only=True)
class SampleSize:
    """`required` is the most that any of the `criteria` takes. `n_events` are of the rarest class.

    `per_parameter` counts those events, or else rows.
    """

    required: int
    n_rows: int
    n_parameters: int
    n_events: int | None = None
    per_parameter: float
    criteria: Mapping[str, int]

    @classmethod
    def of(cls, criteria: Criteria, n_rows: int, n_parameters: int, n_events: int | None) -> Self:
        return cls(
            required=max(criteria.values()),
            n_rows=n_rows,
            n_parameters=n_parameters,
            n_events=n_events,
            per_parameter=(n_rows if n_events is None else n_events) / n_parameters,
            criteria=criteria,
        )

    @property
    def is_enough(self) -> bool:
        return self.n_rows >= self.required

    def words(self) -> str:
        counted = "rows" if self.n_events is None else "events"
        parameters = f"{self.n_parameters:,} parameter{'s' * (self.n_parameters > 1)}"
        return (
            f"For {parameters}, Riley's criteria ask for {self.required:,} rows, and there are "
            f"{'' if self.is_enough else 'only '}{self.n_rows:,}: {self.per_parameter:,.1f} "
            f"{counted} per parameter."
        )


def against_overfitting(n_parameters: int, most: float, r2: float | None) -> dict[str, float]:
    """`most` is the largest Cox–Snell R² that the outcome allows."""
    explained = ANTICIPATED * most if r2 is None else r2
    factors = {"shrinkage": SHRINKAGE, "optimism": explained / (explained + OPTIMISM * most)}
    return {
        aim: n_parameters / ((factor - 1) * math.log1p(-explained / factor))
        for aim, factor in factors.items()
    }
