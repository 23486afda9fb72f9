"""What an outcome tells the report: its records, its words, and its own tables and charts."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping
from pkgutil import resolve_name
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from covey._outcome import outcome_named
from covey.charts import Chart
from covey.models import Family, family_named
from covey.report._contents import Answer, Row, Section
from covey.report._words import estimate_words
from covey.results import Details, FitRecord, SignatureFeature, Summary
from covey.stats import UNDEFINED, Figure


class Account(ABC):
    """One study's results, as its outcome tells them.

    The outcome's ``account_path`` names the subclass. Where that annotates `summary` or
    `details` with a subclass of their record, the documents are read as such.

    Attributes
    ----------
    metric_names : mapping
        What each metric is called in a sentence.
    in_units : collection of str
        The errors that are in the outcome's units, so that no fixed change of them is small.
    ranking, ranking_chance : str, float
        The metric that judges chance, baselines, sites and subgroups, and its value for a guess.
    loss, importance_loss : str
        What the inner folds minimise, and what rises when a column is scrambled.
    paired_interval : str
        What kind of interval a difference between two models has.
    ratio : str
        What the exponential of a formula's coefficient is called, if it means anything.
    events_note : str
        What the table on the size of the study counts as events, if that needs saying.
    rankings : mapping
        The words for how features were ranked, by the name of the way.
    references : mapping
        The works that its sentences cite, by the words in their parentheses.
    """

    summary: Summary
    details: Details

    metric_names: ClassVar[Mapping[str, str]]
    in_units: ClassVar[Collection[str]] = ()
    ranking: ClassVar[str]
    ranking_chance: ClassVar[float] = 0.5
    loss: ClassVar[str]
    importance_loss: ClassVar[str]
    paired_interval: ClassVar[str] = "a jackknife interval, made like those of the figures"
    ratio: ClassVar[str] = ""
    events_note: ClassVar[str] = ""
    rankings: ClassVar[Mapping[str, str]] = {}
    references: ClassVar[Mapping[str, str]] = {}

    def __init__(self, summary: Summary, details: Details) -> None:
        self.summary, self.details = summary, details

    # The first screen and the terminal

    @abstractmethod
    def outcome_words(self) -> str:
        """The outcome in these rows, as in "no (39), yes (31)", without a full stop."""

    @abstractmethod
    def meaning(self) -> str:
        """What the headline's figure means, for someone who has never met it."""

    @property
    def headline(self) -> str:
        return self.summary.metric

    @property
    def headline_chance(self) -> float:
        return self.summary.chance

    @property
    def beside(self) -> list[str]:
        """The metrics that accompany the headline."""
        return [name for name in self.summary.metrics if name != self.headline][:2]

    def headline_remark(self) -> str:
        return ""

    def more_rows_words(self) -> str:
        """How many rows it would take to narrow the headline's interval."""
        return ""

    def answers(self) -> Iterable[Answer]:
        """Verdicts besides those on chance, risks, development, baseline, sites and tuning."""
        return ()

    def lines(self) -> Mapping[str, str]:
        """Further lines for the terminal, by labels of at most ten letters."""
        return {}

    def estimate_lines(self) -> list[str]:
        chance = f"; chance is {self.headline_chance:z.3f}"
        return [self.metric_words(self.headline) + chance, *map(self.metric_words, self.beside)]

    # The sections

    def counts(self, part: Any) -> Mapping[str, int]:
        """What is counted among the rows of the summary, a site or a subgroup, such as events."""
        return {}

    @property
    def strata(self) -> Mapping[str, int]:
        """The sets of rows that ``by_class`` describes in Table 1 and a signature, with sizes."""
        return {}

    def performance(self) -> Iterable[Row]:
        """Tables and charts after the table of metrics. The first row stands beside that."""
        return ()

    def metrics_note(self) -> str:
        return ""

    @property
    def page_only(self) -> Collection[str]:
        """The names of its tables and charts that a paper can do without."""
        return ()

    def sections(self) -> Iterable[Section | None]:
        """Its own sections, which follow that on performance."""
        return ()

    @property
    def event_words(self) -> str:
        """For a model of risks, what a row above the cut-off is called."""
        return "high risk"

    @property
    def predicts_risks(self) -> bool:
        return self.summary.mean_risk is not None

    @property
    def prediction_name(self) -> str:
        return "risk" if self.predicts_risks else "prediction"

    def calibration_chart(self) -> Chart | None:
        """For a model of risks; see :func:`covey.report.calibration_chart`."""
        return None

    def calibration_metrics(self) -> Mapping[str, float]:
        """The metrics that join the table of calibration, with their values for a guess."""
        return {}

    def decision_parts(self) -> Row:
        """What stands beside the decision curve."""
        return ()

    def development_words(self) -> str:
        """How the outcome differed in development, as a clause that starts with a comma."""
        return ""

    def blend_parts(self) -> tuple[str, Row]:
        """A sentence and tables on how each family of a blend does alone."""
        return "", ()

    def vote_parts(self) -> tuple[str, Row]:
        """The same for a model that is a vote of many members."""
        return "", ()

    def inner_metric(self) -> str | None:
        """The metric of the folds' inner scores, if held-out rows have the same one."""
        return None

    def by_fold(self, metric: str) -> np.ndarray | None:
        """Its held-out value by repeat and fold."""
        return None

    def importance_of(self, record: FitRecord) -> np.ndarray:
        return np.array(record.importance)

    @abstractmethod
    def direction(self, feature: SignatureFeature) -> str:
        """How a feature of the signature goes with the outcome, as `_direction` words it."""

    @abstractmethod
    def formula_words(self) -> str:
        """How the sum of a formula's terms becomes the prediction."""

    @abstractmethod
    def captions(self) -> Mapping[str, str]:
        """The columns of predictions that the calculator shows, the main one first, in words.

        ``calculator.js``, beside the subclass, computes them from the formula's sums.
        """

    def mistakes(self) -> pd.DataFrame | None:
        """The rows that were predicted worst, the worst first, indexed by their positions."""
        return None

    # The methods

    @abstractmethod
    def outcome_methods(self) -> Iterable[str]:
        """Sentences on what the outcome was. The first also opens the results and the abstract."""

    def calibration_step(self) -> str:
        """How a fitted model's scores were calibrated, as in "Platt calibration (Platt 1999)"."""
        return ""

    def own_model_methods(self) -> Iterable[str]:
        """Sentences on a model that only this outcome has, and that is of no family."""
        return ()

    def model_methods(self) -> Iterable[str]:
        """Sentences after those on the families and their search."""
        return ()

    @abstractmethod
    def assessment_methods(self) -> Iterable[str]:
        """Sentences on the figures, their intervals, and calibration."""

    @abstractmethod
    def baseline_methods(self, columns: str) -> str:
        """How the baseline of these `columns` was made and compared."""

    # What follows from the above

    @property
    def is_external(self) -> bool:
        return self.summary.procedure.external

    @property
    def ranking_words(self) -> str:
        return self.metric_names[self.ranking]

    def family(self, name: str) -> Family:
        return family_named(name, self.summary.outcome)

    def label(self, column: str) -> str:
        """What a paper calls a column: its label and unit, if its file gave any."""
        return self.details.variables.get(column, column)

    def figure(self, metric: str) -> Figure:
        return self.summary.metrics.get(metric, UNDEFINED)

    def beats(self, metric: str, level: float) -> bool:
        """Whether the metric's whole interval lies on the better side of `level`."""
        metrics = resolve_name(outcome_named(self.summary.outcome).assessment_path).metrics
        return bool(metrics[metric].beats(self.figure(metric).interval, level))

    def metric_words(self, metric: str) -> str:
        """As in "AUC 0.823 (95% interval 0.71 to 0.89)"."""
        words, figure = self.metric_names[metric], self.figure(metric)
        if math.isnan(figure.estimate):
            return f"{words} is undefined on these folds"
        against = [self.ranking_chance] * (metric == self.ranking)
        return f"{words} {estimate_words(figure, *against)}"

    @staticmethod
    def _direction(feature: SignatureFeature, gap: float, where: str) -> str:
        if not gap:
            return "none"
        if feature.level is None:
            return f"{'higher' if gap > 0 else 'lower'} {where}"
        return f"{feature.level} is {'commoner' if gap > 0 else 'rarer'} {where}"
