"""Fitted settings and their blend, for any outcome."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from covey._storable import storable
from covey.fitted._inputs import Transform
from covey.runtime import map_units

_ROWS_WORTH_THREADS = 1000


class Scorer(Protocol):
    def scores(self, x: np.ndarray) -> np.ndarray:
        """Uncalibrated scores of shape (n_rows, n_scores), from a finite matrix."""


class Calibrates(Protocol):
    def apply(self, scores: np.ndarray) -> np.ndarray:
        """Scores on the scale on which the outcome's families are blended."""


class Combines(Protocol):
    @property
    def weights(self) -> np.ndarray: ...

    def combine(self, by_family: np.ndarray, /) -> np.ndarray:
        """From the shape (n_families, n_rows, n_outputs) to (n_rows, n_outputs)."""


@storable("member")
@dataclass(frozen=True)
class Member:
    """One fitted setting, with the calibration learned from its held-out scores."""

    transform: Transform
    scorer: Scorer
    calibration: Calibrates

    def outputs(self, values: np.ndarray) -> np.ndarray:
        return self.calibration.apply(self.scorer.scores(self.transform(values)))


@storable("mixture")
@dataclass(frozen=True)
class Mixture:
    """Each family's members, best first, and how the families are combined."""

    families: dict[str, list[Member]]
    weighting: Combines

    @property
    def members(self) -> list[Member]:
        return [member for family in self.families.values() for member in family]

    @property
    def used_columns(self) -> np.ndarray:
        return np.unique(np.concatenate([own.transform.used_columns for own in self.members]))

    def by_family(self, values: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
        """Outputs of shape (n_families, n_rows, n_outputs). Threads share the members."""
        n_jobs = (n_jobs or 1) if len(values) >= _ROWS_WORTH_THREADS else 1
        found = dict(map_units(_outputs, values, self.members, n_jobs=n_jobs, prefer="threads"))
        parts = (found[at] for at in range(len(found)))
        return np.array(
            [np.mean([next(parts) for _ in family], axis=0) for family in self.families.values()]
        )

    def outputs(self, values: np.ndarray, n_jobs: int | None = None) -> np.ndarray:
        return self.weighting.combine(self.by_family(values, n_jobs))


def _outputs(values: np.ndarray, member: Member) -> np.ndarray:
    return member.outputs(values)
