"""What :func:`covey.evaluate` and :func:`covey.validate` return."""

from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from covey._display import Displayed, printed
from covey.data import Reliance
from covey.evaluation._answers import (
    Answers,
    Baseline,
    Part,
    cut_off_lines,
    divided,
    net_benefit_lines,
)
from covey.evaluation._documents import details_of, summary_of
from covey.evaluation._out_of_fold import OutOfFold
from covey.evaluation._recalibrating import Recalibrated
from covey.evaluation._shuffling import Permutations
from covey.evaluation._study_rows import StudyRows
from covey.stats import (
    METRICS,
    ClassPredictions,
    CutOff,
    Figure,
    Pooled,
    Tuning,
    better_than_chance,
    calibration_figures,
    likelihood_ratios,
    pooled_auc,
    summarise,
)


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Displayed):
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
        Whether the AUC's interval lies above 0.5.
    metrics : dict
        ``accuracy``, ``balanced_accuracy``, ``roc_auc``, ``precision``, ``recall``,
        ``specificity``, ``f1``, ``npv``, ``average_precision`` and, given probabilities, ``brier``
        and ``log_loss``. Each has an ``estimate`` and an ``interval``.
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
    characteristics : list of dict
        A frame's columns, each described in ``all`` rows and ``by_class``.
    development, populations, recalibrated
        Only from :func:`covey.validate`: the model's ``development_``; each column in
        ``development`` and in ``validation``; and if asked for, the new ``model`` with its
        ``intercept``, ``slope`` and cross-validated ``metrics`` and ``calibration``.
    warnings : tuple of str
    """

    metric: str
    classes: np.ndarray
    permutations: Permutations | None
    warnings: tuple[str, ...]
    _run: OutOfFold
    _index: pd.Index
    _features: list[Any]
    _procedure: dict[str, Any]
    _final: dict[str, Any] | None = field(default=None)
    _reliance: Reliance | None = None
    _shuffled_aucs: list[float] | None = None
    _: KW_ONLY
    _answers: Answers
    _rows: StudyRows
    _cut_off: CutOff | None
    development: dict[str, Any] | None = None
    populations: list[dict[str, Any]] | None = None
    recalibrated: Recalibrated | None = None

    @cached_property
    def metrics(self) -> dict[str, Figure]:
        return summarise(self._run.predictions)

    @property
    def estimate(self) -> float:
        return self.metrics[self.metric].estimate

    @property
    def interval(self) -> tuple[float, float]:
        return self.metrics[self.metric].interval

    @property
    def chance(self) -> float:
        return METRICS[self.metric].chance_level(self._run.predictions)

    @property
    def better_than_chance(self) -> bool:
        return bool(better_than_chance(self.metrics))

    @property
    def positive(self) -> Any:
        positive = self._run.predictions.positive
        return None if positive is None else self.classes.tolist()[positive]

    @cached_property
    def tuning(self) -> Tuning | None:
        return self._run.tuning(METRICS[self.metric])

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return self._run.frame(self.classes, self._index)

    @cached_property
    def threshold(self) -> float | None:
        if self._final and "threshold" in self._final:
            return float(self._final["threshold"])
        if self._chosen:
            return float(np.median(self._chosen))
        if (risks := self._risks) is None:
            return None
        # Any other estimator keeps its rule to itself, but may plainly have used the usual one.
        is_called = (risks.predicted == risks.positive)[risks.tested]
        margins = (risks.positive_scores()[1] - 0.5) * np.where(is_called, 1, -1)
        return 0.5 if (margins >= 0).all() else None

    @cached_property
    def calibration(self) -> dict[str, Figure] | None:
        return calibration_figures(self._run.predictions)

    @cached_property
    def likelihood_ratios(self) -> dict[str, Figure] | None:
        return likelihood_ratios(self._run.predictions)

    @cached_property
    def net_benefit(self) -> list[dict[str, float]] | None:
        return net_benefit_lines(self._risks, self._answers.baseline) if self._risks else None

    @cached_property
    def cut_offs(self) -> list[dict[str, Any]] | None:
        return cut_off_lines(self._risks) if self._risks else None

    @cached_property
    def baseline(self) -> Baseline | None:
        run, rival, columns = self._run, self._answers.baseline, self._answers.baseline_columns
        return Baseline.of(columns, run.predictions, rival, run.test_share_ratio) if rival else None

    @cached_property
    def sites(self) -> dict[str, Part] | None:
        return self._parts(self._answers.sites)

    @cached_property
    def pooled_sites(self) -> Pooled | None:
        sites = list((self._answers.sites or {}).values())
        return pooled_auc(sites, share_training_rows=self._run.predictions.cross_validated)

    @cached_property
    def subgroups(self) -> dict[str, Part] | None:
        by = self._answers.by
        return self._parts(divided(self._run.predictions, by) if by else None)

    @cached_property
    def characteristics(self) -> list[dict[str, Any]]:
        return self._rows.characteristics(self._run.predictions.labels)

    @property
    def _risks(self) -> ClassPredictions | None:
        """The predictions, if they are risks of a positive class."""
        own = self._run.predictions
        return own if own.has_probabilities and own.positive is not None else None

    @property
    def _chosen(self) -> list[float]:
        """The cut-off of each fold's model, where that is known."""
        return [own["threshold"] for own in self._run.records if own.get("threshold") is not None]

    def _parts(self, parts: dict[str, ClassPredictions] | None) -> dict[str, Part] | None:
        return {name: Part.of(own, self.classes) for name, own in parts.items()} if parts else None

    def summary(self) -> dict[str, Any]:
        """The figures as plain values, as in ``summary.json``."""
        rests_on = self._reliance._asdict() if self._reliance and self.better_than_chance else None
        return summary_of(self) | {"rests_on": rests_on}

    def _details(self) -> dict[str, Any]:
        return details_of(self)

    def __str__(self) -> str:
        return printed(self)

    def __repr__(self) -> str:
        low, high = self.interval
        return f"<Evaluation: {self.metric} {self.estimate:.3f} ({low:.2f} to {high:.2f})>"
