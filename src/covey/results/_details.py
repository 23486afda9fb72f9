"""``details.json``: all else that a report needs. An outcome adds its own fields in subclasses.

The fields are a stored format: add, but never change. ``models/_description.py`` says what the
parts of a fit's record mean.
"""

from collections.abc import Sequence
from dataclasses import field
from typing import Any

import numpy as np

from covey._record import Record
from covey.results._regression import Coefficients


class InnerFolds(Record):
    score: float = np.nan
    n_folds: int = 0
    shrinkage: float = np.nan
    selection: str | None = None


class FamilySearch(Record):
    settings: list[dict[str, Any]]
    losses: list[float]
    best: int
    n_averaged: int = 1


class SearchHistory(Record):
    settings: list[dict[str, Any]]
    scores: list[float] = field(default_factory=list)
    scoring: str | None = None
    best: int
    n_folds: int | None = None


class Ensemble(Record):
    method: str
    composition: dict[str, int]
    q_statistic: float
    history: dict[str, Any]
    options: dict[str, Any]


class SelectedGenes(Record):
    family: str
    columns: list[int]


class Panel(Record):
    chosen: list[int]
    covariates: list[int]


class SignatureFeature(Record):
    """`by_class` is its mean percentile in each of the outcome's strata."""

    column: int
    level: str | None = None
    by_class: list[float]
    stand_ins: list[tuple[int, float]]
    importance: float | None = None


class Signature(Record):
    features: list[SignatureFeature]


class Abundances(Record):
    """How counts, intensities or proportions were treated, in the words of the options."""

    kind: str
    min_detected: float
    transform: str
    normalise: str
    blanks: str
    n_measured: int
    n_detected: int
    n_references: int


class FormulaLine(Record):
    """A line of ``formula.csv``. The intercept has no `column`."""

    class_: str | None = None
    column: str | None = None
    level: str | None = None
    transform: str | None = None
    coefficient: float
    fill: float | None = None
    per_sd: float | None = None


class FitRecord(Record):
    """What the model of one fold chose, or the final model."""

    repeat: int = 0
    fold: int = 0
    chosen: dict[str, Any] = field(default_factory=dict)
    weights: dict[str, float] = field(default_factory=dict)
    inner: InnerFolds = field(default_factory=InnerFolds)
    searches: dict[str, FamilySearch] = field(default_factory=dict)
    trials: SearchHistory | None = None
    ensemble: Ensemble | None = None
    genes: SelectedGenes | None = None
    panel: Panel | None = None
    importance: list[float] | None = None
    abundances: Abundances | None = None
    signature: Signature | None = None
    leading: Signature | None = None  # the features on which a model of many rests most
    regression: Coefficients | None = None
    formula: list[FormulaLine] = field(default_factory=list)


class Profile(Record):
    """A column in some rows: `counts` by value, or `quartiles`, or the 5th and 95th percentiles."""

    n_rows: int = 0
    n_missing: int = 0
    counts: dict[str, int] | None = None
    quartiles: list[float] | None = None
    usual: list[float] | None = None


class Characteristic(Record):
    """`by_class` has a profile for each of the outcome's strata, or None for one of few rows."""

    column: str
    all: Profile
    by_class: list[Profile | None] = field(default_factory=list)


class Population(Record):
    column: str
    development: Profile
    validation: Profile
    standardised_difference: float


class PanelSize(Record):
    size: int
    estimate: float
    interval: tuple[float, float]


class Samples(Record):
    """Each row's first two `components`, stratum and batch. A failure is a place and a reason."""

    components: np.ndarray
    shares: list[float]
    strata: np.ndarray
    failures: list[tuple[int, str]]
    batches: np.ndarray | None = None
    batch_names: list[str] = field(default_factory=list)
    are_batches_held_out: bool = False


class Details(Record):
    """`folds` has each row's test fold in each repeat, and `variables` the columns' labels."""

    features: list[str]
    variables: dict[str, str] = field(default_factory=dict)
    log_cpm: bool = False
    rows: np.ndarray | None = None
    ids: list[str] | None = None
    show_ids: bool = False
    groups: np.ndarray | None = None
    folds: np.ndarray
    records: Sequence[FitRecord]
    final: FitRecord | None = None
    characteristics: list[Characteristic] = field(default_factory=list)
    populations: list[Population] = field(default_factory=list)
    samples: Samples | None = None
    panel_sizes: list[PanelSize] = field(default_factory=list)
