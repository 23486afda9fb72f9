"""What :func:`covey.evaluate` and :func:`covey.validate` return."""

from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd

from covey._sample_size import SampleSize
from covey.data import Reliance
from covey.evaluation._assessment import Assessment
from covey.evaluation._documents import details_of, summary_of
from covey.evaluation._out_of_fold import OutOfFold
from covey.evaluation._parts import FurtherPredictions, Part, divided, set_against
from covey.evaluation._recalibrating import Recalibrated
from covey.evaluation._shuffling import Permutations
from covey.evaluation._study_rows import StudyRows
from covey.results import Baseline
from covey.stats import CutOff, Figure, Pooled, Predictions, Tuning


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """How a fitting procedure, or a finished model, did on held-out rows. Print it for plain words.

    In a notebook it displays as a report, and :mod:`covey.plots` draws its figures.

    Attributes
    ----------
    metric : str
        The name of the headline metric.
    estimate : float
    interval : (float, float)
        The headline's 95% interval.
    chance : float
        The best headline that a rule which ignores the features can expect.
    better_than_chance : bool
        Whether the interval of the AUC lies above 0.5; or that of Harrell's C, or of R² above 0.
    metrics : dict
        ``accuracy``, ``balanced_accuracy``, ``roc_auc``, ``precision``, ``recall``,
        ``specificity``, ``f1``, ``npv``, ``average_precision`` and, given probabilities, ``brier``
        and ``log_loss``. Each has an ``estimate`` and an ``interval``. A time to an event has
        ``concordance``, ``uno_concordance``, ``roc_auc``, ``brier`` and ``scaled_brier``, and a
        number ``r2``, ``rmse`` and ``mae``.
    classes : ndarray of shape (n_classes,)
    positive : label or None
        None with more than two classes, whose figures are means over the classes.
    predictions : DataFrame
        A line for each repeat and row, indexed like `X`: ``repeat``, ``fold``, ``label``,
        ``prediction`` and ``probability_<class>`` (``score_<class>`` without probabilities).
    tuning : Tuning or None
        The ``verdict``, ``difference`` and ``interval`` of the tuned model against its default.
        None if the estimator tunes nothing.
    permutations : Permutations or None
        The ``p_value`` and the shuffled ``estimates``, if ``n_permutations`` was given.
    threshold : float or None
        The probability from which the positive class is predicted. Where each fold chose its own
        and no final model was fitted, their median.
    calibration : dict or None
        The figures ``intercept``, ``slope`` and ``observed_expected``. Like the next three, it
        needs two classes and probabilities.
    likelihood_ratios : dict or None
        The figures of a ``positive`` and of a ``negative`` prediction.
    net_benefit : list of dict or None
        At each ``threshold``, that of the ``model``, of ``treat_all`` and of any ``baseline``.
    cut_offs : list of dict or None
        At each of a few round values of ``threshold``, the ``share_positive`` and the ``metrics``.
    baseline : Baseline or None
        Its ``columns`` and its AUC as ``estimate``; and the model's AUC minus that as
        ``difference``, with an ``interval`` and a ``verdict``.
    sites, subgroups : dict or None
        For each value, an object with ``n_rows``, ``classes``, ``metrics`` and ``calibration``.
    pooled_sites : Pooled or None
        The sites' AUC as ``estimate`` and ``interval``, and from five the range at a ``new_site``.
    sample_size : SampleSize or None
        The rows that are ``required`` by Riley's criteria, and the events ``per_parameter``.
    characteristics : list of dict
        A frame's columns, each described in ``all`` rows and ``by_class``.
    development, populations, recalibrated
        Only from :func:`covey.validate`: the model's ``development_``; each column in
        ``development`` and in ``validation``; and if asked for, the new ``model`` with its
        ``intercept``, ``slope`` and cross-validated ``metrics`` and ``calibration``.
    warnings : tuple of str
    """

    metric: str
    outcome: Any
    permutations: Permutations | None
    warnings: tuple[str, ...]
    _run: OutOfFold
    _index: pd.Index
    _features: list[Any]
    _procedure: dict[str, Any]
    _final: dict[str, Any] | None = None
    _reliance: Reliance | None = None
    _shuffled_aucs: list[float] | None = None
    _: KW_ONLY
    _further: FurtherPredictions
    _rows: StudyRows
    _cut_off: CutOff | None
    sample_size: SampleSize | None = None
    development: dict[str, Any] | None = None
    populations: list[dict[str, Any]] | None = None
    recalibrated: Recalibrated | None = None

    @property
    def held_out(self) -> Predictions:
        return self._run.predictions

    @property
    def held_out_baseline(self) -> Predictions | None:
        return self._further.baseline

    @property
    def feature_table(self) -> pd.DataFrame | None:
        """The rows' features, if they came as a frame. Of very many, the model's first."""
        return self._rows.table

    @property
    def _assessment(self) -> Assessment:
        return self.outcome.assessment

    @cached_property
    def _own(self) -> dict[str, Any]:
        """The figures that only this kind of outcome has."""
        return self._assessment.summary(self)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or hasattr(type(self), name) or name not in self._own:
            return object.__getattribute__(self, name)
        return self._own[name]

    @cached_property
    def metrics(self) -> dict[str, Figure]:
        return self._assessment.figures(self.held_out)

    @property
    def estimate(self) -> float:
        return self.metrics[self.metric].estimate

    @property
    def interval(self) -> tuple[float, float]:
        return self.metrics[self.metric].interval

    @property
    def chance(self) -> float:
        return self._assessment.metrics[self.metric].chance_level(self.held_out)

    @property
    def better_than_chance(self) -> bool:
        return bool(self._assessment.beats_chance(self.held_out, self.metrics))

    @property
    def classes(self) -> np.ndarray | None:
        return getattr(self.outcome, "classes", None)

    @property
    def positive(self) -> Any:
        return getattr(self.outcome, "positive_label", None)

    @cached_property
    def tuning(self) -> Tuning | None:
        run, metric = self._run, self._assessment.metrics[self.metric]
        if run.untuned is None:
            return None
        return self._assessment.difference(
            metric, run.predictions, run.untuned, run.test_share_ratio
        )

    @cached_property
    def predictions(self) -> pd.DataFrame:
        repeats, rows = np.nonzero(self.held_out.tested)
        columns = {"repeat": repeats, "fold": self.held_out.folds[repeats, rows]}
        return pd.DataFrame(columns | self._assessment.columns(self.held_out), self._index[rows])

    @cached_property
    def threshold(self) -> float | None:
        if self._final and "threshold" in self._final:
            return float(self._final["threshold"])
        if self._fold_thresholds:
            return float(np.median(self._fold_thresholds))
        return self._own.get("threshold")

    @cached_property
    def calibration(self) -> dict[str, Figure] | None:
        return self._assessment.calibration(self.held_out)

    @property
    def net_benefit(self) -> list[dict[str, float]] | None:
        return self._own.get("net_benefit")

    @property
    def cut_offs(self) -> list[dict[str, Any]] | None:
        return self._own.get("cut_offs")

    @cached_property
    def baseline(self) -> Baseline | None:
        return self._set_against(self._further.baseline, self._further.baseline_columns)

    @cached_property
    def _plain_formula(self) -> Baseline | None:
        return self._set_against(self._run.rival, [])

    def _set_against(self, rival: Predictions | None, columns: list[str]) -> Baseline | None:
        ratio = self._run.test_share_ratio
        return set_against(self.held_out, rival, columns, ratio) if rival else None

    @cached_property
    def sites(self) -> dict[str, Part] | None:
        return _parts(self._further.sites)

    @cached_property
    def pooled_sites(self) -> Pooled | None:
        sites = list((self._further.sites or {}).values())
        return self._assessment.pooled(sites, share_training_rows=self.held_out.cross_validated)

    @cached_property
    def subgroups(self) -> dict[str, Part] | None:
        by = self._further.by
        return _parts(divided(self.held_out, by) if by else None)

    @cached_property
    def characteristics(self) -> list[dict[str, Any]]:
        return self._rows.characteristics(self.outcome.subsets(self.held_out.labels))

    @property
    def _fold_thresholds(self) -> list[float]:
        """The cut-off of each fold's model, where that is known."""
        return [own["threshold"] for own in self._run.records if own.get("threshold") is not None]

    def summary(self) -> dict[str, Any]:
        """The figures as plain values, as in ``summary.json``."""
        return summary_of(self)

    def _details(self) -> dict[str, Any]:
        return details_of(self)

    def __str__(self) -> str:
        return self._report.words()

    def _repr_html_(self) -> str:
        return self._report.html(fragment=True)

    @property
    def _report(self) -> Any:
        """The package that words results lies above this one, and is loaded only now."""
        return resolve_name("covey.report:report_of")(self.summary(), self._details())

    def __repr__(self) -> str:
        low, high = self.interval
        return f"<Evaluation: {self.metric} {self.estimate:.3f} ({low:.2f} to {high:.2f})>"


def _parts(parts: dict[str, Predictions] | None) -> dict[str, Part] | None:
    return {name: Part.of(own) for name, own in parts.items()} if parts else None
