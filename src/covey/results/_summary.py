"""``summary.json``: what every outcome has. An outcome adds its own fields in subclasses.

The fields are a stored format, which docs/stored-formats.md describes: add, but never change.
"""

from collections.abc import Mapping
from dataclasses import field
from typing import Any

from covey._record import Record
from covey._sample_size import SampleSize
from covey.stats import Figure, Interval, Pooled, Tuning


class Figures(Record):
    """How well some rows were predicted, by the name of each metric."""

    metrics: dict[str, Figure] = field(default_factory=dict)
    calibration: dict[str, Figure] = field(default_factory=dict)
    threshold: float | None = None


class Part(Figures):
    """A site or a subgroup."""

    n_rows: int


class Development(Figures):
    """What a model remembers of the study that made it. Any of it may be unknown."""

    n_rows: int | None = None
    recalibrated_on: dict[str, Any] | None = None


class Recalibrated(Figures):
    intercept: float
    slope: float
    n_folds: int
    n_repeats: int


class FamilyLimits(Record):
    grid_size: float
    max_rows: int | None = None
    tuning_classes: int | None = None
    tuning_rows: int | None = None
    walked: bool = False


class Procedure(Record):
    """What ran. `model` is None for an estimator that is not covey's."""

    estimator: str
    model: str | None = None
    n_folds: int
    n_repeats: int
    n_groups: int | None = None
    own_splits: bool = False
    external: bool = False
    seen_before: bool = False
    overlap_unchecked: bool = False
    checked: bool = False
    tunes_itself: bool = False
    optimizer: str | None = None
    selection: str | None = None
    max_features: int | None = None
    max_tuning_rows: int | None = None
    covariates: list[str] = field(default_factory=list)
    calibrated: bool = True
    families: dict[str, FamilyLimits] = field(default_factory=dict)
    seed: int
    data_hash: str | None = None
    versions: dict[str, str]


class Flow(Record):
    """`left_out` counts the rows that went for other reasons, by the code of the finding."""

    n_read: int
    n_unlabelled: int
    left_out: dict[str, int] = field(default_factory=dict)
    n_used: int
    n_incomplete: int | None = None


class Permutations(Record):
    p_value: float
    estimates: list[float]


class Baseline(Record):
    """A rival's AUC, C or R² as `estimate` and `auc_interval`, and the model's minus that.

    `verdict` is "better", "worse", "equivalent" (within 0.02) or "inconclusive".
    """

    columns: list[str]
    estimate: float
    auc_interval: Interval
    difference: float
    interval: Interval
    verdict: str


class Reliance(Record):
    column: str
    blank: bool


class MeanRisk(Record):
    observed: float
    predicted: float


class CutOffWish(Record):
    aim: str
    value: float
    range: Interval | None = None


class AtCutOff(Record):
    threshold: float
    share_positive: float
    metrics: dict[str, Figure]


class NetBenefit(Record):
    threshold: float
    model: float
    treat_all: float
    baseline: float | None = None


class InstabilityBand(Record):
    """Over rows with like predictions: the mean, the lowest and the highest among the models."""

    mean: float
    low: float
    high: float


class Instability(Record):
    """The median and 90th percentile of the range of one row's predictions by the folds' models."""

    n_models: int
    n_rows: int
    usual_range: float
    large_range: float
    bands: list[InstabilityBand]


class Summary(Part):
    """The figures of all rows, and what was asked besides."""

    outcome: str
    data: str | None = None
    target: str | None = None
    groups: str | None = None
    batch: str | None = None
    n_features: int
    flow: Flow | None = None
    procedure: Procedure
    warnings: list[str]

    metric: str
    chance: float
    better_than_chance: bool
    tuning: Tuning
    permutations: Permutations | None = None
    shuffled_aucs: list[float] | None = None
    rests_on: Reliance | None = None
    chosen: dict[str, dict[str, Any]] = field(default_factory=dict)
    weights: dict[str, float] = field(default_factory=dict)

    sample_size: SampleSize | None = None
    instability: Instability | None = None
    plain_formula: Baseline | None = None
    baseline: Baseline | None = None
    site: str | None = None
    sites: Mapping[str, Part] = field(default_factory=dict)
    pooled_sites: Pooled | None = None
    by: str | None = None
    subgroups: Mapping[str, Part] = field(default_factory=dict)
    n_withheld: dict[str, int] = field(default_factory=dict)
    development: Development | None = None
    recalibrated: Recalibrated | None = None

    # Only where the model gives the risk of an event.
    mean_risk: MeanRisk | None = None
    cut_off: CutOffWish | None = None
    cut_offs: list[AtCutOff] = field(default_factory=list)
    net_benefit: list[NetBenefit] = field(default_factory=list)
