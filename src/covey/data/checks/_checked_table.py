"""The table that each check takes, and returns with its findings."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from covey._outcome import Outcome
from covey.data._dataset import Dataset
from covey.data.checks._samples import Samples
from covey.data.columns._abundances import kind_of
from covey.data.columns._numeric import is_numeric, numbers_at

_WIDE, _WIDE_MATRIX = 100, 20


@dataclass(frozen=True, eq=False, repr=False)
class Prepared(Dataset):
    """The rows and columns that a fit would use. The index keeps each row's place in the file."""

    outcome: Outcome = field(kw_only=True)
    labels: np.ndarray = field(kw_only=True)
    n_unlabelled: int = field(default=0, kw_only=True)
    batches: np.ndarray | None = field(default=None, kw_only=True)  # to compare rows within
    samples: Samples | None = field(default=None, kw_only=True)

    @property
    def is_wide(self) -> bool:
        """Whether the numbers are genes or the like, of which some will look like anything."""
        numeric = np.flatnonzero(is_numeric(self.X))
        is_matrix = self._is_matrix or self._sheet is not None
        if len(numeric) > (_WIDE_MATRIX if is_matrix else _WIDE):
            return True
        return kind_of(numbers_at(self.X, numeric)) is not None

    @property
    def strata(self) -> np.ndarray:
        return self.outcome.strata(self.labels)

    @property
    def targets(self) -> np.ndarray:
        return self.outcome.targets(self.labels)

    def _take(self, rows: np.ndarray) -> Self:
        return replace(super()._take(rows), labels=self.labels[rows])
