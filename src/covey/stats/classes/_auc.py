"""Metrics of how well scores rank rows: the area under the ROC curve, and average precision."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from covey.stats._intervals import Interval, Z, effective_count, score_interval
from covey.stats._roots import root
from covey.stats.classes._curves import precision_recall_curve
from covey.stats.classes._dependence import Allowance, design_effect
from covey.stats.classes._predictions import ClassPredictions

AUC_ALLOWANCE = Allowance(worse=(1.1, 4.0), better=(1.6, 2.0, 6.0))
PRECISION_ALLOWANCE = Allowance(worse=(1.4, 0.5), better=(1.6, 2.0, 10.0))


class _Placements(NamedTuple):
    """One class against the rest. The arrays have shape (n_repeats, n_rows).

    A row's placement is the share of the other side of its fold that it is rightly ranked against
    (DeLong et al. 1988). With these `weights`, those of either side average to `area`.
    """

    area: float
    values: np.ndarray
    weights: np.ndarray
    is_positive: np.ndarray


def auc(is_positive: np.ndarray, scores: np.ndarray) -> float:
    """The chance that a positive row outscores a negative one, a tie counting half.

    Both arrays have shape (n_rows,). NaN if either kind of row is lacking.
    """
    one_set = np.zeros(len(scores), np.int64)
    return _mean_area(np.asarray(is_positive, bool), np.asarray(scores), one_set)


def mean_auc(predictions: ClassPredictions) -> float:
    """The mean over the scored classes of the mean AUC of the folds that define it."""
    sets = predictions.ranked_sets[predictions.tested]
    areas = [
        _mean_area(*own.positive_scores(), sets, own.set_weights)
        for own in predictions.each_class()
    ]
    defined = [area for area in areas if not math.isnan(area)]
    return float(np.mean(defined)) if defined else math.nan


def auc_interval(predictions: ClassPredictions, area: float) -> Interval:
    """The AUCs that lie within 1.96 of their own deviations of `area`."""
    sizes, scale = _sizes_and_scale(predictions)

    def end(area: float, limit: float, factor: float) -> float:
        def excess(t: float) -> float:
            return (area - t) ** 2 - Z * Z * factor * scale * newcombe_variance(t, sizes)

        # At an area of 0 or 1 the variance is 0 too, which is a root but not the one wanted.
        start = min(max(area, 1e-9), 1 - 1e-9)
        return limit if abs(area - limit) < 1e-9 else root(excess, limit, start)

    worse, better = AUC_ALLOWANCE.factors(predictions)
    # Pooling can push the AUC of a weak model far below a guess's, which says nothing of its worth.
    hopeful = max(area, 0.5) if predictions.lacks_pairs else area
    return end(area, 0.0, worse), end(hopeful, 1.0, better)


def auc_variance(predictions: ClassPredictions, area: float) -> float:
    """The variance of the AUC if its true value is `area`, before any allowance for folds."""
    sizes, scale = _sizes_and_scale(predictions)
    return scale * newcombe_variance(area, sizes)


def auc_influence(predictions: ClassPredictions) -> np.ndarray:
    """Each row's part in the error of the AUC. The sum of their squares is DeLong's variance."""
    return _influence(list(_placements(predictions)), len(predictions.labels))


def newcombe_variance(area: Any, sizes: list[tuple[float, float]]) -> Any:
    """Newcombe's (2006) form of the Hanley-McNeil variance.

    `sizes` has the numbers of positive and negative rows of each AUC that `area` averages.
    """
    shape = (1 - area) / (2 - area) + area / (1 + area)
    total = sum((1 + max((a + b) / 2 - 1, 0) * shape) / (a * b) for a, b in sizes)
    # A misordered pair of rows lowers the AUC of two classes, so they are not independent.
    return area * (1 - area) * total * (2 / len(sizes) ** 2 if len(sizes) > 1 else 1)


def average_precision(predictions: ClassPredictions) -> float:
    """The area under the steps of precision against recall, over the scored classes.

    Folds are pooled: on a fold's few rows it would be biased far upward.
    """
    if len(predictions.present_classes) < 2:
        return math.nan
    curves = [precision_recall_curve(own) for own in predictions.each_class()]
    areas = [np.diff(x, prepend=0) @ y if len(x) else math.nan for x, y in curves]
    return float(np.mean(areas))


def average_precision_interval(predictions: ClassPredictions, value: float) -> Interval:
    """It is a mean of precisions, one for each positive row, which are therefore the trials."""
    sizes = predictions.class_sizes[predictions.scored_classes]
    trials = len(sizes) ** 2 / (1 / sizes).sum()
    if placed := list(_placements(predictions)):
        trials /= _design_effect(predictions, placed)
    # Few positive rows bias it upward, even on a new file.
    worse, better = PRECISION_ALLOWANCE.factors(predictions)
    return score_interval(value, trials / max(worse, 1.3 + 4 / trials), trials / max(better, 1.3))


def _sizes_and_scale(predictions: ClassPredictions) -> tuple[list[tuple[float, float]], float]:
    """The effective numbers of rows on each side, and the factor on the variance that they give."""
    placed = list(_placements(predictions))

    def count(weights: np.ndarray) -> float:
        return effective_count(weights, predictions.tested, None)

    sizes = [
        (count(own.weights * own.is_positive), count(own.weights * ~own.is_positive))
        for own in placed
    ]
    scale = _design_effect(predictions, placed)
    expected = newcombe_variance(np.mean([own.area for own in placed]), sizes)
    if not predictions.cross_validated and expected > 1e-12:
        # Newcombe's variance is too small where the classes' scores differ in spread.
        scale *= max(np.square(_influence(placed, len(predictions.labels))).sum() / expected, 1)
    return sizes, float(scale)


def _design_effect(predictions: ClassPredictions, placed: list[_Placements]) -> float:
    weights = np.mean([own.weights.sum(axis=0) for own in placed], axis=0)
    return design_effect(predictions, _influence(placed, len(weights)), weights)


def _influence(placed: list[_Placements], n_rows: int) -> np.ndarray:
    parts = [(own.weights * (own.values - own.area)).sum(axis=0) for own in placed]
    return np.mean(parts, axis=0) if parts else np.full(n_rows, np.nan)


def _placements(predictions: ClassPredictions) -> Iterator[_Placements]:
    """Those of each scored class that has an AUC in some fold."""
    tested, sets = predictions.tested, predictions.ranked_sets[predictions.tested]
    for own in predictions.each_class():
        is_positive, scores = own.positive_scores()
        sides = 2 * sets + is_positive
        counts = np.bincount(sides, minlength=2 * sets.max(initial=0) + 2)
        alike, unlike = counts[sides], counts[sides ^ 1]
        below = (_ranks(scores, sets) - _ranks(scores, sides)) / np.maximum(unlike, 1)
        values, weights = np.zeros(tested.shape), np.zeros(tested.shape)
        values[tested] = np.where(is_positive, below, 1 - below)
        # A row counts for more where its side is small.
        weights[tested] = predictions.set_weights(alike, unlike) / alike
        if weights.any():
            weights /= weights.sum() / 2
            area = float((weights * values).sum() / 2)
            yield _Placements(area, values, weights, own.labels == own.positive)


def _mean_area(
    is_positive: np.ndarray, scores: np.ndarray, sets: np.ndarray, weigh: Any = np.multiply
) -> float:
    """Mann and Whitney's statistic, averaged over the sets that define it."""
    positives = np.bincount(sets, is_positive)
    wins = np.bincount(sets, _ranks(scores, sets) * is_positive) - positives * (positives + 1) / 2
    negatives = np.bincount(sets) - positives
    pairs = positives * negatives
    defined = (pairs > 0) & (np.bincount(sets, np.isnan(scores)) == 0)
    if not defined.any():
        return math.nan
    return float(
        np.average(wins[defined] / pairs[defined], weights=weigh(positives, negatives)[defined])
    )


def _ranks(scores: np.ndarray, sets: np.ndarray) -> np.ndarray:
    """Each score's rank from 1 in its set, from one sort. Equal scores share their mean rank."""
    order = np.lexsort((scores, sets))
    scores, sets = scores[order], sets[order]
    starts_tie = np.ones(len(scores), bool)
    starts_tie[1:] = (scores[1:] != scores[:-1]) | (sets[1:] != sets[:-1])
    tie, sizes = starts_tie.cumsum() - 1, np.bincount(sets)
    overall = (np.flatnonzero(starts_tie) + (np.bincount(tie) + 1) / 2)[tie]
    ranks = np.empty(len(scores))
    ranks[order] = overall - (sizes.cumsum() - sizes)[sets]
    return ranks
