"""The registry of metrics. All that covey knows of a metric is in its entry here."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from covey._errors import CoveyError
from covey.stats import _shares
from covey.stats._auc import auc_interval, average_precision, average_precision_interval, mean_auc
from covey.stats._decisions import AS_IF_BALANCED, BEST_F_MEASURE, MOST_PROBABLE, DecisionRule
from covey.stats._intervals import UNDEFINED, Figure, Interval
from covey.stats._predictions import Predictions
from covey.stats._risks import LOG_LOSSES, SQUARED_ERRORS

_RANGE = (
    "The true figure probably lies between {low:.2f} and {high:.2f}. Without the features, the "
    "best to expect is {chance:.2f}."
)


@dataclass(frozen=True)
class Metric:
    """One way to score held-out predictions.

    Attributes
    ----------
    name, words : str
        Its key in options and files, and what it is called in a sentence.
    value : function of Predictions
        NaN where it is undefined.
    interval : function of Predictions and their value
        The 95% interval.
    chance : function of the classes' shares and the positive class, which may be None
        The best that a rule which ignores the features can expect.
    higher_is_better : bool
    rule : DecisionRule or None
        How a model that aims at this metric decides. Without one it cannot be the headline.
    meaning : str
        What the report says of it as the headline. It may use the fields ``low``, ``high``,
        ``chance``, ``percent``, ``chance_percent``, ``commonest``, ``subject`` and ``averaged``.
    of_a_class : bool
        Whether it is that of the positive class, or else a mean of each against the rest.
    weighs_classes : bool
        Whether a rare class counts for as much as a common one, so that its size limits precision.
    always_shown : bool
        Whether it stands beside any headline.
    needs_probabilities : bool
    is_scorer : bool
        Whether scikit-learn's scorer of this name means the same.
    share : Share or None
        For a metric that follows from the confusion matrix alone.
    """

    name: str
    words: str
    value: Callable[[Predictions], float]
    interval: Callable[[Predictions, float], Interval]
    chance: Callable[[np.ndarray, int | None], float]
    higher_is_better: bool = True
    rule: DecisionRule | None = None
    meaning: str = _RANGE
    of_a_class: bool = False
    weighs_classes: bool = True
    always_shown: bool = False
    needs_probabilities: bool = False
    is_scorer: bool = False
    share: _shares.Share | None = None

    def figure(self, predictions: Predictions) -> Figure:
        estimate = self.value(predictions)
        if math.isnan(estimate):
            return UNDEFINED
        low, high = self.interval(predictions, estimate)
        return Figure(estimate, (float(low), float(high)))

    def by_fold(self, predictions: Predictions) -> np.ndarray:
        """The value in each fold, of shape (n_repeats, n_folds). NaN where it is undefined."""
        values = np.full((predictions.n_repeats, predictions.n_folds), np.nan)
        is_mean = self.of_a_class and predictions.positive is None
        for at, fold in predictions.each_fold():
            if not is_mean or len(fold.present_classes) > 1:
                values[at] = self.value(fold)
        return values

    def chance_level(self, predictions: Predictions) -> float:
        counts = np.bincount(predictions.labels, minlength=predictions.n_classes)
        return float(self.chance(counts / counts.sum(), predictions.positive))

    def as_gain(self, value: Any) -> Any:
        """A value, or an array of them, with the sign that makes more better."""
        return value if self.higher_is_better else -value

    def beats(self, interval: Interval, level: float) -> bool:
        """Whether the whole interval lies on the better side of `level`."""
        return all(self.as_gain(end - level) > 0 for end in interval)


def _share_metric(name: str, words: str, share: _shares.Share, **rest: Any) -> Metric:
    return Metric(name, words, share.value, share.interval, share=share, **rest)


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
    + _RANGE,
    always_shown=True,
    is_scorer=True,
)
AUC = Metric(
    "roc_auc",
    "AUC",
    mean_auc,
    auc_interval,
    chance=lambda shares, positive: 0.5,
    rule=MOST_PROBABLE,
    meaning="This is how often a row of {subject} is ranked above another row{averaged}. " + _RANGE,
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
    + _RANGE,
    of_a_class=True,
)
NPV = _share_metric(
    "npv",
    "negative predictive value",
    _shares.OF_THOSE_NOT_CALLED,
    chance=lambda shares, positive: 1 - PRECISION.chance(shares, positive),
    of_a_class=True,
)
AVERAGE_PRECISION = Metric(
    "average_precision",
    "average precision",
    average_precision,
    average_precision_interval,
    chance=PRECISION.chance,
    of_a_class=True,
)
BRIER = Metric(
    "brier",
    "Brier score",
    SQUARED_ERRORS.value,
    SQUARED_ERRORS.interval,
    chance=_chance_brier,
    higher_is_better=False,
    weighs_classes=False,
    needs_probabilities=True,
)
LOG_LOSS = Metric(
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


def headline_metric(name: Any) -> Metric:
    """The metric that a user asked a model to aim at."""
    return _headline(name)[0]


def decision_rule(name: Any) -> DecisionRule:
    """The rule that serves the metric of this name."""
    return _headline(name)[1]


def _headline(name: Any) -> tuple[Metric, DecisionRule]:
    offered = {own.name: (own, own.rule) for own in METRICS.values() if own.rule}
    if not isinstance(name, str) or name not in offered:
        raise CoveyError(f"There is no metric {name!r}. Choose from {', '.join(offered)}.")
    return offered[name]


def shown_beside(headline: str) -> list[str]:
    """The names of the metrics that accompany a headline."""
    return [name for name, metric in METRICS.items() if metric.always_shown and name != headline]


def summarise(predictions: Predictions) -> dict[str, Figure]:
    """The figure of each metric that has a meaning for these scores, by name."""
    return {
        name: metric.figure(predictions)
        for name, metric in METRICS.items()
        if predictions.has_probabilities or not metric.needs_probabilities
    }


def per_class(predictions: Predictions) -> list[dict[str, Figure]]:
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
