"""What :func:`covey.evaluate` returns."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from covey._display import Displayed
from covey.data import Reliance
from covey.evaluation._documents import details_of, summary_of
from covey.evaluation._out_of_fold import OutOfFold
from covey.evaluation._shuffling import Permutations
from covey.evaluation._wording import plain_words
from covey.stats import METRICS, Figure, Tuning, better_than_chance, summarise


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Displayed):
    """The out-of-fold performance of a whole fitting procedure. Print it for plain words.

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

    def summary(self) -> dict[str, Any]:
        """The figures as plain values, as in ``summary.json``."""
        rests_on = self._reliance._asdict() if self._reliance and self.better_than_chance else None
        return summary_of(self) | {"rests_on": rests_on}

    def _details(self) -> dict[str, Any]:
        return details_of(self)

    def __str__(self) -> str:
        return plain_words(self.summary())

    def __repr__(self) -> str:
        low, high = self.interval
        return f"<Evaluation: {self.metric} {self.estimate:.3f} ({low:.2f} to {high:.2f})>"
