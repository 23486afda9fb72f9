"""The intervals of covey's first release, kept so that results which it saved still show them.

Those results hold no figures for each class, which the report must therefore compute again.
"""

import math

import numpy as np

from covey.stats import _metrics, _shares
from covey.stats._auc import auc_within, newcombe_variance
from covey.stats._class_predictions import ClassPredictions
from covey.stats._intervals import (
    UNDEFINED,
    Figure,
    Interval,
    Z,
    effective_count,
    share_interval,
    widened,
)

_SHARE_FACTOR, _AUC_FACTOR = 2.0, 2.5
_SHARES = {
    _metrics.ACCURACY.name: _shares.HITS,
    _metrics.BALANCED_ACCURACY.name: _shares.HITS_BY_CLASS,
    _metrics.PRECISION.name: _shares.OF_THOSE_CALLED,
    _metrics.RECALL.name: _shares.OF_THE_CLASS,
    _metrics.SPECIFICITY.name: _shares.OF_THE_REST,
    _metrics.F_MEASURE.name: _shares.OVERLAP,
}


def first_rule_figures(predictions: ClassPredictions) -> dict[str, Figure]:
    """The release's seven figures, by name."""
    figures = {name: _share(share, predictions) for name, share in _SHARES.items()}
    precision, recall, f1 = (
        figures[metric.name] for metric in (_metrics.PRECISION, _metrics.RECALL, _metrics.F_MEASURE)
    )
    is_one_class = predictions.cross_validated and len(predictions.scored_classes) == 1
    if is_one_class and precision.estimate > 0 and recall.estimate >= 0:
        # F's interval was stretched over all of recall's, at the observed precision.
        ends = [
            2 * precision.estimate * end / (precision.estimate + end) for end in recall.interval
        ]
        low, high = _outward(*ends)
        interval = min(low, f1.interval[0]), max(high, f1.interval[1])
        figures[_metrics.F_MEASURE.name] = Figure(f1.estimate, interval)
    return figures | {_metrics.AUC.name: _auc(predictions)}


def _share(share: _shares.Share, predictions: ClassPredictions) -> Figure:
    """Wilson's interval on half the rows or groups, widened by twice the drift between folds."""
    counted, success, known = share.defined_trials(predictions)
    if not known:
        return UNDEFINED
    estimate = share.value(predictions)
    weights = (counted / counted.sum(axis=(1, 2), keepdims=True)).sum(axis=0)
    trials = effective_count(weights, predictions.tested, predictions.group_numbers)
    observed = share.to_share(estimate / known)
    ends = share_interval(observed, trials / (_SHARE_FACTOR if predictions.cross_validated else 1))
    if share not in (_shares.HITS, _shares.HITS_BY_CLASS) and predictions.cross_validated:
        drifts = [
            _shares.fold_drift(predictions, *own)[0] for own in zip(counted, success, strict=True)
        ]
        ends = widened(
            observed, ends, _SHARE_FACTOR * np.maximum(drifts, 0).sum() / len(drifts) ** 2
        )
    low, high = map(share.from_share, ends)
    return Figure(estimate, _outward(low * known, high * known + 1 - known))


def _auc(predictions: ClassPredictions) -> Figure:
    sizes, cells = [], predictions.cells[predictions.tested]
    for label in predictions.scored_classes:
        is_positive = predictions.against_rest(label).positive_scores()[0]
        defined = (np.bincount(cells, is_positive) > 0) & (np.bincount(cells, ~is_positive) > 0)
        if defined.any():
            sizes.append(_auc_sizes(predictions, label, defined))
    if not sizes:
        return UNDEFINED
    area, t = auc_within(predictions, cells), np.arange(101) / 100
    factor = _AUC_FACTOR if predictions.cross_validated else 1
    excluded = t[(area - t) ** 2 >= factor * Z * Z * newcombe_variance(t, sizes)]
    low = excluded[excluded < area - 1e-9].max(initial=0)
    return Figure(area, (float(low), float(excluded[excluded > area + 1e-9].min(initial=1))))


def _auc_sizes(
    predictions: ClassPredictions, label: int, defined: np.ndarray
) -> tuple[float, float]:
    """The effective numbers of positive and negative rows in the folds that define an AUC."""
    cells, groups = predictions.cells, predictions.group_numbers

    def count(weights: np.ndarray) -> float:
        return effective_count(weights, predictions.tested, groups)

    used, is_positive = predictions.tested & defined[cells], predictions.labels == label
    sides = [used & is_positive, used & ~is_positive]
    if groups is None:
        return count(sides[0]), count(sides[1])
    for position, rows in enumerate(sides):
        sides[position] = np.zeros(rows.shape)
        sides[position][rows] = 1 / np.bincount(cells[rows])[cells[rows]]
    positives, negatives = count(sides[0]), count(sides[1])
    # A group with rows on both sides has been counted twice. Otherwise this factor is 1.
    once = count(sides[0] + sides[1]) * (1 / positives + 1 / negatives) / 4
    return positives * once, negatives * once


def _outward(low: float, high: float) -> Interval:
    # The margin keeps an end that is a hundredth but for floating-point error.
    return math.floor(low * 100 + 1e-9) / 100, math.ceil(high * 100 - 1e-9) / 100
