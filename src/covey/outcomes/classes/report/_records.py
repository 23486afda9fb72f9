"""What ``summary.json`` and ``details.json`` hold for classes, besides what they hold for all."""

from collections.abc import Mapping, Sequence
from dataclasses import field

import numpy as np

from covey._record import Record
from covey.results import Details, Development, FitRecord, Part, Procedure, Summary
from covey.stats import Figure


class ClassPart(Part):
    classes: dict[str, int]


class ClassDevelopment(Development):
    classes: dict[str, int] = field(default_factory=dict)


class IntervalRule(Record):
    """The `factors` of the variances below and above an estimate, for shares and for the AUC."""

    factors: dict[str, tuple[float, float]]
    pooled_auc: bool
    instability: float | None = None
    design_effect: float


class ClassProcedure(Procedure):
    """Without `intervals`, both ends had the fixed `variance_factors`."""

    probabilities: bool
    decision_rule: str | None = None
    variance_factors: dict[str, float] = field(default_factory=dict)
    intervals: IntervalRule | None = None


class RowsNeeded(Record):
    metric: str
    half_width: float
    rows: int
    groups: int | None = None
    rare_class: str | None = None
    rare_rows: int | None = None


class ClassSummary(Summary):
    classes: dict[str, int]
    positive: str | None
    procedure: ClassProcedure
    rows_needed: RowsNeeded | None = None
    likelihood_ratios: dict[str, Figure] = field(default_factory=dict)
    sites: Mapping[str, ClassPart] = field(default_factory=dict)
    subgroups: Mapping[str, ClassPart] = field(default_factory=dict)
    development: ClassDevelopment | None = None

    @property
    def scored_classes(self) -> list[int]:
        """Those that are set against the rest: the positive one, or else each."""
        return [at for at, name in enumerate(self.classes) if self.positive in (None, name)]


class FamiliesAlone(Record):
    """A fold's test rows, with each family's classes for them, and its AUC for each class."""

    labels: np.ndarray
    predicted: dict[str, np.ndarray]
    aucs: dict[str, np.ndarray]


class ClassFit(FitRecord):
    families: FamiliesAlone | None = None


class ClassDetails(Details):
    labels: np.ndarray
    predicted: np.ndarray
    scores: np.ndarray
    per_class: list[dict[str, Figure]]
    baseline_roc: np.ndarray | None = None
    records: Sequence[ClassFit]
