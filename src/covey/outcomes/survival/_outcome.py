"""Reading and describing labels that are a time and a status."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._findings import Finding, ask, done, note
from covey._outcome import Labelled, Outcome
from covey._sample_size import SampleSize
from covey._storable import storable
from covey.data import Dataset, Examination
from covey.outcomes.survival import _times
from covey.outcomes.survival._censoring import CENSORED, COMPETING, EVENT, AtHorizon
from covey.outcomes.survival._checks import censored_target, check_columns
from covey.outcomes.survival._link import risk_sets
from covey.outcomes.survival._sample_size import for_events
from covey.outcomes.survival._status import Coding

_PLAIN_CODING = Coding("status", ("1",), (), ("0",))
_OPTIONS = "positive", "competing", "censored"


@storable("survival")
@dataclass(frozen=True)
class Survival(Outcome):
    """Risks are of the event by the `horizon`. Times come from `columns`, in `unit` if known."""

    horizon: float
    coding: Coding = _PLAIN_CODING
    columns: tuple[str, ...] = ()
    unit: str = ""
    is_horizon_chosen: bool = False

    name: ClassVar = "survival"
    values_title: ClassVar = "Status"
    learning_path: ClassVar = "covey.outcomes.survival._learning:SurvivalLearning"
    assessment_path: ClassVar = "covey.outcomes.survival._assessment:SurvivalAssessment"
    account_path: ClassVar = "covey.outcomes.survival.report._account:SurvivalAccount"

    @classmethod
    def suits(cls, dataset: Dataset, **options: Any) -> bool:
        """Only ``--time`` says so. A target that seems to be a censored time is asked about."""
        ask(censored_target(dataset))
        return False

    @classmethod
    def suits_estimator(cls, estimator: Any, y: Any) -> bool:
        is_timed = len(getattr(getattr(y, "dtype", None), "names", None) or ()) == 2
        return is_timed or getattr(estimator, "_outcome_name", None) == cls.name

    @classmethod
    def from_y(cls, y: Any, n_rows: int, *, horizon: Any = None, **options: Any) -> Labelled:
        labels = labels_of_y(y, n_rows)
        is_competing = (labels[:, 1] == COMPETING).any()
        coding = replace(_PLAIN_CODING, competing=("2",)) if is_competing else _PLAIN_CODING
        return cls._with_horizon(labels, horizon, coding)._replace(findings=())

    @classmethod
    def from_file(cls, dataset: Dataset, *, horizon: Any = None, **options: Any) -> Labelled:
        columns, status = _columns_of(dataset)
        times, unit = _times.read_times(columns, dataset.recipe.get("variables", {}))
        coding = Coding.of(status, *map(options.get, _OPTIONS))
        labels = _times.labels_of(times, coding.codes(status), columns.columns[-1])
        outcome, _, found = cls._with_horizon(labels, horizon, coding, tuple(columns), unit)
        return Labelled(outcome, labels, [*coding.findings(), *found])

    @classmethod
    def _with_horizon(
        cls,
        labels: np.ndarray,
        horizon: float | None,
        coding: Coding,
        columns: tuple[str, ...] = (),
        unit: str = "",
    ) -> Labelled:
        if horizon is not None:
            _times.check_horizon(_known(labels), horizon, unit)
            return Labelled(cls(float(horizon), coding, columns, unit), labels)
        chosen = _times.chosen_horizon(_known(labels), unit)
        text = (
            f"No horizon was given, so risks are of the event by {_times.by_words(chosen, unit)}: "
            "a round time that the follow-up supports."
        )
        return Labelled(cls(chosen, coding, columns, unit, True), labels, [done("horizon", text)])

    def new_labels(self, y: Any, n_rows: int) -> Labelled:
        return self._of_new_rows(labels_of_y(y, n_rows), [])

    def new_file_labels(self, dataset: Dataset, **options: Any) -> Labelled:
        columns, status = _columns_of(dataset)
        times, unit = _times.read_times(columns, dataset.recipe.get("variables", {}))
        coding = self.coding.for_new_rows(status, **{own: options.get(own) for own in _OPTIONS})
        labels = _times.labels_of(times, coding.codes(status), columns.columns[-1])
        found = coding.findings()
        if unit and self.unit and unit != self.unit:
            labels[:, 0] *= _times.DAYS_IN[unit] / _times.DAYS_IN[self.unit]
            found.append(done("time_unit", f"Times in {unit} were turned into {self.unit}."))
        return self._of_new_rows(labels, found)

    def _of_new_rows(self, labels: np.ndarray, found: list[Finding]) -> Labelled:
        remedy = (
            "Check that these times have the unit of the model's, or fit or validate with a "
            "--horizon that both studies reach."
        )
        _times.check_horizon(_known(labels), self.horizon, self.unit, remedy)
        if self.coding.competing and not (labels[:, 1] == COMPETING).any():
            text = "The model allows for a competing event, which none of these rows has."
            found = [*found, note("no_competing_event", text)]
        return Labelled(self, labels, found)

    @property
    def aside(self) -> dict[str, Sequence[str]]:
        return {"time": self.columns}

    @property
    def for_whom(self) -> str:
        return " for a time to an event"

    @property
    def n_causes(self) -> int:
        return 2 if self.coding.competing else 1

    def as_y(self, labels: np.ndarray, given: Any) -> np.ndarray:
        """As scikit-survival takes it."""
        kinds = [("event", bool if self.n_causes == 1 else int), ("time", float)]
        y = np.empty(len(labels), kinds)
        y["time"], y["event"] = np.nan_to_num(labels.T)
        return y

    def strata(self, labels: np.ndarray) -> np.ndarray:
        return labels[:, 1].astype(np.int64)

    def targets(self, labels: np.ndarray) -> np.ndarray:
        """The martingale residuals of the event, in a model without predictors."""
        return risk_sets(labels, 1)[0].residuals(np.zeros(len(labels)))[:, None]

    def describe(self, labels: np.ndarray) -> dict[str, Any]:
        counts = np.bincount(self.strata(labels), minlength=3).tolist()
        return {
            "n_events": counts[EVENT],
            "n_competing": counts[COMPETING],
            "n_censored": counts[CENSORED],
            "n_events_by_horizon": int(AtHorizon.of(labels, self.horizon).is_case.sum()),
        }

    def sample_size(self, labels: np.ndarray, n_parameters: int) -> SampleSize:
        n_events, times = int(np.count_nonzero(labels[:, 1] == EVENT)), labels[:, 0]
        criteria = for_events(n_events / times.sum(), times.mean(), self.horizon, n_parameters)
        return SampleSize.of(criteria, len(labels), n_parameters, n_events)

    def subsets(self, labels: np.ndarray) -> list[np.ndarray]:
        return [labels[:, 1] == status for status in range(1 + self.n_causes)]

    def check(self, table: Examination) -> Iterable[Finding]:
        return check_columns(table, self.columns)

    def can_learn_from(self, labels: np.ndarray, groups: np.ndarray | None) -> bool:
        subjects = np.arange(len(labels)) if groups is None else groups
        n_with_events = len(np.unique(subjects[labels[:, 1] == EVENT]))
        return n_with_events >= 2 and super().can_learn_from(labels, groups)


def _columns_of(dataset: Dataset) -> tuple[pd.DataFrame, pd.Series]:
    if "time" not in dataset.aside or dataset.y is None:
        raise CoveyError(
            "A time to an event needs two columns. Name the follow-up time with --time, and the "
            "status with --target."
        )
    return dataset.aside["time"].loc[dataset.y.index], dataset.y


def _known(labels: np.ndarray) -> np.ndarray:
    return labels[~np.isnan(labels).any(axis=1)]


def labels_of_y(y: Any, n_rows: int) -> np.ndarray:
    """From two fields, as in scikit-survival: the status, and then the time."""
    if isinstance(y, pd.DataFrame):
        y = y.to_records(index=False)
    names = getattr(getattr(y, "dtype", None), "names", None) or ()
    if len(names) != 2 or len(y) != n_rows:
        raise CoveyError(
            f"y must be a structured array or a DataFrame of {n_rows:,} rows with two fields: "
            "whether the event happened, and then the time."
        )
    status, times = (pd.to_numeric(y[name], errors="coerce").astype(float) for name in names)
    codes = [CENSORED, EVENT, COMPETING]
    if np.isin(times, codes).all() and not np.isin(status, codes).all():
        status, times = times, status
    if not np.isin(status, codes).all() or set(status) == {EVENT, COMPETING}:
        raise CoveyError(
            "In y, the status must be True or 1 for the event, False or 0 where the time is "
            "censored, and 2 for any competing event. If it is coded 1 and 2, subtract 1."
        )
    if not (np.isfinite(times) & (times >= 0)).all():
        raise CoveyError("In y, every time must be a number from 0 up. Leave other rows out.")
    return np.column_stack([times, status])
