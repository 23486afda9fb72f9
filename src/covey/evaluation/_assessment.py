"""What an outcome contributes to judging predictions. The loops around it are written once."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

from covey._errors import CoveyError
from covey.data import Dataset, task_for
from covey.fitted import Results
from covey.results import Document
from covey.stats import Figure, Metric, Pooled, Predictions, Tuning, paired_verdict, pooled_figures


class Assessment(ABC):
    """Every figure is a function of held-out :class:`~covey.stats.Predictions`.

    Attributes
    ----------
    metrics : dict of Metric
        All that are reported, by name.
    headlines : sequence of str
        The names of those that may lead. The first does by default.
    discrimination : Metric
        Free of units. It gives the verdict on chance, and compares models, sites and panels.
    """

    metrics: ClassVar[Mapping[str, Metric]]
    headlines: ClassVar[Sequence[str]]
    discrimination: ClassVar[Metric]

    def __init__(self, outcome: Any) -> None:
        self.outcome = outcome

    def headline(self, name: Any = None, *, within_batches: bool = False) -> Metric:
        """Only discrimination is judged `within_batches`: other figures compare across them."""
        if name is not None and name not in list(self.headlines):
            offered = ", ".join(self.headlines)
            raise CoveyError(f"There is no metric {name!r}. Choose from {offered}.")
        return self.discrimination if within_batches else self.metrics[name or self.headlines[0]]

    def predictions(self, predictions: Predictions, estimator: Any) -> Predictions:
        """The record that the metrics take, if they need more.

        `estimator` made the predictions, and is None for one of covey's own models.
        """
        return predictions

    def of_labelled_rows(
        self, model: Any, data: Dataset, results: Results
    ) -> tuple[Predictions, np.ndarray]:
        """For ``covey predict``: the `results` of the rows that have labels, and their places."""
        task = task_for(model, data)
        rows = task.index.to_numpy()
        predicted = results["predicted"][rows] if "predicted" in results else None
        design = {"groups": task.groups, "outcome": task.outcome}
        own = Predictions.of_one_model(task.labels, predicted, results["scores"][rows], **design)
        return self.predictions(own, None), rows

    def remarks(self, predictions: Predictions) -> tuple[str, str]:
        """What ``covey predict`` adds to the title of its figures, and a sentence after them."""
        return "", ""

    def figures(self, predictions: Predictions) -> dict[str, Figure]:
        return {name: metric.figure(predictions) for name, metric in self.metrics.items()}

    def beats_chance(self, predictions: Predictions, figures: Mapping[str, Figure]) -> bool:
        metric = self.discrimination
        return metric.beats(figures[metric.name].interval, metric.chance_level(predictions))

    @abstractmethod
    def calibration(self, predictions: Predictions) -> dict[str, Figure] | None:
        """Such as the ``intercept`` and the ``slope``."""

    @abstractmethod
    def errors(self, scores: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Each row's squared error. A column is important if losing it raises their mean."""

    @abstractmethod
    def columns(self, predictions: Predictions) -> dict[str, np.ndarray]:
        """For each test of a row, what happened and what was predicted, as a table shows them."""

    def difference(
        self, metric: Metric, model: Predictions, rival: Predictions, test_share_ratio: float
    ) -> Tuning:
        """The metric of `model` minus that of `rival`, on the same rows and folds."""
        return paired_verdict(metric, model, rival, test_share_ratio=test_share_ratio)

    def pooled(self, sites: Sequence[Predictions], *, share_training_rows: bool) -> Pooled | None:
        """The discrimination over several sites."""
        figures = [self.discrimination.figure(site) for site in sites]
        return pooled_figures(figures, shared=float(share_training_rows))

    def told(self, scores: np.ndarray) -> np.ndarray:
        """The one number that a user is told, from scores of shape (n_models, n_rows, k)."""
        return scores[..., 0]

    def comparable_shuffles(
        self, real: Predictions, shuffled: Sequence[Predictions]
    ) -> list[float] | None:
        """Each shuffle's discrimination, if their headlines cannot be set beside the real one."""
        return None

    def families(self, by_family: Mapping[str, Results], labels: np.ndarray) -> Document:
        """What one fold's test rows say of each family of a blend, for its record."""
        errors = {name: self.errors(own["scores"], labels) for name, own in by_family.items()}
        return {"n_rows": len(labels), "errors": {name: own.mean() for name, own in errors.items()}}

    def intervals(self, predictions: Predictions) -> Document:
        """What the intervals allowed for, as keys of ``procedure`` in ``summary.json``."""
        return {}

    def summary(self, evaluation: Any) -> Document:
        """The outcome's own keys in ``summary.json``, and attributes of the `evaluation`.

        It holds the ``held_out`` predictions, and any ``held_out_baseline``. Outcomes with risks
        give ``mean_risk``, ``threshold``, ``cut_offs`` and ``net_benefit`` here.
        """
        return {}

    def details(self, evaluation: Any) -> Document:
        """The outcome's own keys in ``details.json``, such as curves."""
        return {}
