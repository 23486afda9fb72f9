"""What ``summary.json`` holds for a time to an event, besides what it holds for every outcome."""

from collections.abc import Mapping
from dataclasses import field

import numpy as np

from covey._record import Record
from covey.outcomes.survival._times import DAYS_IN, by_words, time_words
from covey.report import joined
from covey.results import Development, Part, Summary
from covey.stats import Figure


class SurvivalPart(Part):
    n_events: int


class SurvivalDevelopment(Development):
    n_events: int | None = None


class FollowUp(Record):
    """`n_followed` rows were free of any event at the horizon, where the risk was `observed`."""

    quartiles: list[float]
    total: float
    n_followed: int
    observed: Figure


class RiskBin(Record):
    n_rows: int
    predicted: float
    observed: Figure


class RiskGroup(RiskBin):
    """Its curves stop where fewer than five rows are at risk."""

    n_events: int
    incidence: np.ndarray
    band: np.ndarray | None = None
    at_risk: list[int]


class RiskGroups(Record):
    """Curves are read at `times`, and the numbers at risk at `ticks`."""

    times: np.ndarray
    ticks: list[float]
    groups: list[RiskGroup]


class CalibrationCurve(Record):
    bins: list[RiskBin]
    predicted: np.ndarray
    observed: np.ndarray


class AtTime(Record):
    time: float
    roc_auc: Figure
    scaled_brier: Figure


class ProportionalHazards(Record):
    """The score's hazard ratio per standard deviation, up to the time `middle` and after it.

    `p_value` is that of its test, and `columns` has that of each feature in a plain Cox model.
    """

    p_value: float
    middle: float
    early: Figure
    late: Figure
    columns: dict[str, float]

    @property
    def changing(self) -> list[str]:
        """The columns whose tests are significant after allowing for their number."""
        return [name for name, p in self.columns.items() if p < 0.05 / len(self.columns)]


class SurvivalSummary(Summary):
    horizon: float
    is_horizon_chosen: bool
    time: list[str]
    unit: str
    event: list[str]
    competing: list[str]
    n_events: int
    n_competing: int
    n_censored: int
    n_events_by_horizon: int
    follow_up: FollowUp
    risk_groups: RiskGroups
    over_time: list[AtTime]
    roc_curves: dict[str, np.ndarray] = field(default_factory=dict)
    proportional_hazards: ProportionalHazards | None = None
    calibration_curve: CalibrationCurve | None = None
    sites: Mapping[str, SurvivalPart] = field(default_factory=dict)
    subgroups: Mapping[str, SurvivalPart] = field(default_factory=dict)
    development: SurvivalDevelopment | None = None

    @property
    def by_horizon(self) -> str:
        return f"by {by_words(self.horizon, self.unit)}"

    @property
    def by_horizon_in_full(self) -> str:
        years = self.horizon * DAYS_IN.get(self.unit, 0) / DAYS_IN["years"]
        is_round = self.unit != "years" and years > 0.9 and abs(years - round(years)) < 0.005
        return self.by_horizon + f" ({time_words(round(years), 'years')})" * is_round

    @property
    def estimator(self) -> str:
        """That of observed risks."""
        return "Aalen–Johansen" if self.competing else "Kaplan–Meier"

    @property
    def rival_words(self) -> str:
        return joined([f"“{value}”" for value in self.competing])

    def time_words(self, time: float) -> str:
        return time_words(time, self.unit)
