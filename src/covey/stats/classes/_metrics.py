"""The metrics of classes. All that covey knows of a metric is in its entry here."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from covey._errors import CoveyError
from covey.stats._intervals import Figure
from covey.stats._metric import RANGE, Metric
from covey.stats.classes import _shares
from covey.stats.classes._auc import (
    auc_interval,
    average_precision,
    average_precision_interval,
    mean_auc,
)
from covey.stats.classes._decisions import (
    AS_IF_BALANCED,
    BEST_F_MEASURE,
    MOST_PROBABLE,
    DecisionRule,
)
from covey.stats.classes._predictions import ClassPredictions
from covey.stats.classes._risks import LOG_LOSSES, SQUARED_ERRORS


@dataclass(frozen=True)
class ClassMetric(Metric):
    """Its `chance` is a function of the classes' shares, and of the positive class or None.

    Attributes
    ----------
    rule : DecisionRule or None
        How a model that aims at this metric decides. Without one it cannot be the headline.
    of_a_class : bool
        Whether it is that of the positive class, or else a mean of each against the rest.
    always_shown : bool
        Whether it stands beside any headline.
    needs_probabilities : bool
    is_scorer : bool
        Whether scikit-learn's scorer of this name means the same.
    share : Share or None
        For a metric that follows from the confusion matrix alone.
    """

    chance: Callable[..., float]
    rule: DecisionRule | None = None
    of_a_class: bool = False
    always_shown: bool = False
    needs_probabilities: bool = False
    is_scorer: bool = False
    share: _shares.Share | None = None

    def chance_level(self, predictions: Any) -> float:
        counts = np.bincount(predictions.labels, minlength=predictions.n_classes)
        return float(self.chance(counts / counts.sum(), predictions.positive))

    def _of_a_fold(self, fold: ClassPredictions) -> float:
        is_mean = self.of_a_class and fold.positive is None
        return math.nan if is_mean and len(fold.present_classes) < 2 else self.value(fold)


def _share_metric(name: str, words: str, share: _shares.Share, **rest: Any) -> ClassMetric:
    return ClassMetric(name, words, share.value, share.interval, share=share, **rest)


def _even(shares: np.ndarray, positive: int | None = None) -> float:
    return 1 / np.count_nonzero(shares)


def _chance_f1(shares: np.ndarray, positive: int | None) -> float:
    """Calling every row positive has a recall of 1, and the class's share as its precision."""
    return _even(shares) if positive is None else 2 * shares[positive] / (1 + shares[positive])


def _chance_brier(shares: np.ndarray, positive: int | None) -> float:
    """That of giving every row the classes' shares as its risks."""
    variances = shares * (1 - shares)
    return variances.sum() if positive is None else variances[positive]


ACCURACY = _share_metric(
    "accuracy",
    "accuracy",
    _shares.HITS,
    chance=lambda shares, positive: shares.max(),
    rule=MOST_PROBABLE,
    meaning="Expect about {percent} of predictions to be right. The true figure probably lies "
    "between {low:.0%} and {high:.0%}. Always answering “{commonest}” gets {chance_percent}.",
    weighs_classes=False,
    is_scorer=True,
)
BALANCED_ACCURACY = _share_metric(
    "balanced_accuracy",
    "balanced accuracy",
    _shares.HITS_BY_CLASS,
    chance=_even,
    rule=AS_IF_BALANCED,
    meaning="This is the share of a class that is predicted right, averaged over the classes. "
    + RANGE,
    always_shown=True,
    is_scorer=True,
)
AUC = ClassMetric(
    "roc_auc",
    "AUC",
    mean_auc,
    auc_interval,
    chance=lambda shares, positive: 0.5,
    rule=MOST_PROBABLE,
    meaning="This is how often a row of {subject} is ranked above another row{averaged}. " + RANGE,
    of_a_class=True,
    always_shown=True,
    is_scorer=True,
)
PRECISION = _share_metric(
    "precision",
    "precision",
    _shares.OF_THOSE_CALLED,
    chance=lambda shares, positive: _even(shares) if positive is None else shares[positive],
    of_a_class=True,
)
RECALL = _share_metric(
    "recall",
    "recall",
    _shares.OF_THE_CLASS,
    chance=lambda shares, positive: _even(shares) if positive is None else 1,
    of_a_class=True,
)
SPECIFICITY = _share_metric(
    "specificity",
    "specificity",
    _shares.OF_THE_REST,
    chance=lambda shares, positive: 1 - _even(shares) if positive is None else 1,
    of_a_class=True,
)
F_MEASURE = _share_metric(
    "f1",
    "F-measure",
    _shares.OVERLAP,
    chance=_chance_f1,
    rule=BEST_F_MEASURE,
    meaning="This is the harmonic mean of the precision and recall of {subject}{averaged}. "
    + RANGE,
    of_a_class=True,
)
NPV = _share_metric(
    "npv",
    "negative predictive value",
    _shares.OF_THOSE_NOT_CALLED,
    chance=lambda shares, positive: 1 - PRECISION.chance(shares, positive),
    of_a_class=True,
)
AVERAGE_PRECISION = ClassMetric(
    "average_precision",
    "average precision",
    average_precision,
    average_precision_interval,
    chance=PRECISION.chance,
    of_a_class=True,
)
BRIER = ClassMetric(
    "brier",
    "Brier score",
    SQUARED_ERRORS.value,
    SQUARED_ERRORS.interval,
    chance=_chance_brier,
    higher_is_better=False,
    weighs_classes=False,
    needs_probabilities=True,
)
LOG_LOSS = ClassMetric(
    "log_loss",
    "log-loss",
    LOG_LOSSES.value,
    LOG_LOSSES.interval,
    chance=lambda shares, positive: special.entr(shares).sum(),
    higher_is_better=False,
    weighs_classes=False,
    needs_probabilities=True,
)

METRICS = {
    metric.name: metric
    for metric in (
        *(ACCURACY, BALANCED_ACCURACY, AUC, PRECISION, RECALL, SPECIFICITY, F_MEASURE),
        *(NPV, AVERAGE_PRECISION, BRIER, LOG_LOSS),
    )
}


def decision_rule(name: Any) -> DecisionRule:
    """The rule that serves the metric of this name."""
    rules = {own.name: own.rule for own in METRICS.values() if own.rule}
    if not isinstance(name, str) or name not in rules:
        raise CoveyError(f"There is no metric {name!r}. Choose from {', '.join(rules)}.")
    return rules[name]


def shown_beside(headline: str) -> list[str]:
    """The names of the metrics that accompany a headline."""
    return [name for name, metric in METRICS.items() if metric.always_shown and name != headline]


def summarise(predictions: ClassPredictions) -> dict[str, Figure]:
    """The figure of each metric that has a meaning for these scores, by name."""
    return {
        name: metric.figure(predictions)
        for name, metric in METRICS.items()
        if predictions.has_probabilities or not metric.needs_probabilities
    }


def per_class(predictions: ClassPredictions) -> list[dict[str, Figure]]:
    """For each class against the rest, the figures of the metrics that belong to a class."""
    metrics = [metric for metric in METRICS.values() if metric.of_a_class]
    classes = map(predictions.against_rest, range(predictions.n_classes))
    return [{metric.name: metric.figure(own) for metric in metrics} for own in classes]


def confusion_values(counts: np.ndarray, positive: int | None) -> dict[str, float]:
    """The value of each metric that follows from a confusion matrix, by name."""
    shares = {name: metric.share for name, metric in METRICS.items() if metric.share}
    return {name: share.of_confusion(counts, positive) for name, share in shares.items()}


def better_than_chance(figures: dict[str, Figure]) -> bool:
    """Whether the whole interval of the AUC lies above 0.5. False if the AUC is undefined."""
    return AUC.beats(figures[AUC.name].interval, 0.5)
