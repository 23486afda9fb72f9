"""Every metric of held-out predictions, with a 95% interval that allows for cross-validation.

The functions share their arguments:

labels : array of shape (n_rows,)
    Class numbers.
predicted, folds : arrays of shape (n_repeats, n_rows)
    The class predicted for each row, and the number of its test fold, or -1 if it was not tested.
scores : array of shape (n_repeats, n_rows, n_classes)
    Probabilities, or any scores that rise with them.
positive : int or None
    The class of interest, or None to average each class against the rest, over those with rows.
groups : array of shape (n_rows,) or None
    Rows of one group count as one observation.
cross_validated : bool
    False if one finished model predicted new rows, whose results are then independent.
"""

import math
from dataclasses import dataclass

import numpy as np

from covey._errors import CoveyError
from covey.stats._curves import fold_aucs, fold_cells
from covey.stats._intervals import (
    auc_interval,
    effective_count,
    group_numbers,
    round_outward,
    share_interval,
    variance_between_folds,
    widened,
)

METRICS = ("accuracy", "balanced_accuracy", "roc_auc", "precision", "recall", "specificity", "f1")
_CLASS_SHARES = ("precision", "recall", "specificity", "f1")

# Folds share training rows, so their errors are correlated. Variances are multiplied by these
# factors, which simulation chose.
SHARE_INFLATION = 2.0
AUC_INFLATION = 2.5


@dataclass(frozen=True)
class Metric:
    """An estimate and its 95% interval. All three numbers are NaN where it is undefined."""

    estimate: float
    interval: tuple[float, float]


_UNDEFINED = Metric(math.nan, (math.nan, math.nan))


def summarise(
    labels: np.ndarray,
    predicted: np.ndarray,
    scores: np.ndarray,
    folds: np.ndarray,
    *,
    n_classes: int,
    positive: int | None,
    groups: np.ndarray | None = None,
    cross_validated: bool = True,
) -> dict[str, Metric]:
    """Each of `METRICS`, by name."""
    study = _Study(labels, predicted, scores, folds, groups, cross_validated)
    present = np.flatnonzero(np.bincount(labels[study.tested.any(axis=0)], minlength=n_classes))
    classes = present if positive is None else np.array([positive])
    return {
        "accuracy": study.share("accuracy", present),
        "balanced_accuracy": study.share("recall", present) if len(present) > 1 else _UNDEFINED,
        **study.figures(classes),
    }


def per_class(
    labels: np.ndarray,
    predicted: np.ndarray,
    scores: np.ndarray,
    folds: np.ndarray,
    *,
    n_classes: int,
    positive: int | None = None,
    groups: np.ndarray | None = None,
    cross_validated: bool = True,
) -> list[dict[str, Metric]]:
    """AUC, precision, recall, specificity and F-measure of each class, whichever is positive."""
    study = _Study(labels, predicted, scores, folds, groups, cross_validated)
    return [study.figures(np.array([label])) for label in range(n_classes)]


def confusion(
    labels: np.ndarray, predicted: np.ndarray, folds: np.ndarray, *, n_classes: int
) -> np.ndarray:
    """The mean count per repeat of each true class (row) and predicted class (column)."""
    return _fold_confusions(labels, predicted, folds, n_classes).sum(axis=1).mean(axis=0)


def chance(metric: str, labels: np.ndarray, n_classes: int, positive: int | None) -> float:
    """The best that a rule which ignores the features can expect."""
    _check_name(metric)
    shares = np.bincount(labels, minlength=n_classes) / len(labels)
    even = 1 / np.count_nonzero(shares)
    best = {"accuracy": shares.max(), "balanced_accuracy": even, "roc_auc": 0.5}
    if positive is None:
        best.update(precision=even, recall=even, specificity=1 - even, f1=even)
    else:
        share = shares[positive]
        best.update(precision=share, recall=1, specificity=1, f1=2 * share / (1 + share))
    return float(best[metric])


def better_than_chance(metrics: dict[str, Metric]) -> bool:
    """Whether the whole interval of the AUC lies above 0.5. False if the AUC is undefined."""
    return metrics["roc_auc"].interval[0] > 0.5


def fold_scores(
    metric: str,
    labels: np.ndarray,
    predicted: np.ndarray,
    scores: np.ndarray,
    folds: np.ndarray,
    *,
    n_classes: int,
    positive: int | None,
) -> np.ndarray:
    """The metric in each fold, of shape (n_repeats, n_folds). NaN where it is undefined."""
    _check_name(metric)
    if metric == "roc_auc":
        classes = range(n_classes) if positive is None else [positive]
        areas = np.array([fold_aucs(labels, scores, folds, label) for label in classes])
        return _ratio(np.nansum(areas, axis=0), np.isfinite(areas).sum(axis=0))
    counts = _fold_confusions(labels, predicted, folds, n_classes)
    hits = counts.diagonal(axis1=-2, axis2=-1)
    actual, called = counts.sum(axis=-1), counts.sum(axis=-2)
    total = actual.sum(axis=-1, keepdims=True)
    if metric == "accuracy":
        return _ratio(hits.sum(axis=-1), total[..., 0])
    parts = {
        "balanced_accuracy": (hits, actual),
        "precision": (hits, called),
        "recall": (hits, actual),
        "specificity": (total - actual - called + hits, total - actual),
        "f1": (2 * hits, actual + called),
    }
    values = _ratio(*parts[metric])
    if positive is not None and metric != "balanced_accuracy":
        return values[..., positive]
    n_present = np.count_nonzero(actual, axis=-1)
    return _ratio(np.nansum(values * (actual > 0), axis=-1), n_present * (n_present > 1))


class _Study:
    """Held-out predictions, and what their intervals must allow for."""

    def __init__(
        self,
        labels: np.ndarray,
        predicted: np.ndarray,
        scores: np.ndarray,
        folds: np.ndarray,
        groups: np.ndarray | None,
        cross_validated: bool,
    ) -> None:
        self.labels, self.predicted, self.scores, self.folds = labels, predicted, scores, folds
        self.tested = folds >= 0
        self.groups = group_numbers(groups)
        self.cross_validated = cross_validated

    def figures(self, classes: np.ndarray) -> dict[str, Metric]:
        shares = {name: self.share(name, classes, drifts=True) for name in _CLASS_SHARES}
        if self.cross_validated and len(classes) == 1:
            shares["f1"] = _spanning_recall(shares["f1"], shares["precision"], shares["recall"])
        return {"roc_auc": self.auc(classes), **shares}

    def share(self, name: str, classes: np.ndarray, *, drifts: bool = False) -> Metric:
        """The mean over `classes` of a metric that is the share of successes among some rows.

        A metric `drifts` if it follows how readily a model calls a class. On a weak signal that
        differs widely from fit to fit, and the final model is one more such fit.
        """
        counted, success = self._outcomes(name, classes)
        totals = counted.sum(axis=(1, 2))
        defined = totals > 0
        if not defined.any():
            return _UNDEFINED
        counted, success, totals = counted[defined], success[defined], totals[defined]
        shares = (counted & success).sum(axis=(1, 2)) / totals
        trials = self._count((counted / totals[:, None, None]).sum(axis=0))
        is_f1 = name == "f1"  # Its share is J = TP/(TP + FP + FN), and F = 2J/(1 + J).
        estimate = float(np.mean(2 * shares / (1 + shares) if is_f1 else shares))
        share = estimate / (2 - estimate) if is_f1 else estimate
        ends = share_interval(share, trials / (SHARE_INFLATION if self.cross_validated else 1))
        if drifts and self.cross_validated:
            ends = widened(share, ends, SHARE_INFLATION * self._drift(counted, success))
        low, high = (2 * end / (1 + end) if is_f1 else end for end in ends)
        # Leaving out a class that is never predicted would flatter. Its precision counts as 0,
        # and could be anything.
        known = float(defined.mean())
        return Metric(estimate * known, round_outward(low * known, high * known + 1 - known))

    def auc(self, classes: np.ndarray) -> Metric:
        """The mean over `classes` of the mean AUC of the folds that define it."""
        cells = fold_cells(self.folds)[0]
        means, sizes = [], []
        for label in classes:
            areas = fold_aucs(self.labels, self.scores, self.folds, label).ravel()
            defined = ~np.isnan(areas)
            if defined.any():
                means.append(areas[defined].mean())
                sizes.append(self._auc_sizes(self.labels == label, cells, defined))
        if not means:
            return _UNDEFINED
        area = float(np.mean(means))
        return Metric(area, auc_interval(area, sizes, AUC_INFLATION if self.cross_validated else 1))

    def _drift(self, counted: np.ndarray, success: np.ndarray) -> float:
        """The variance between the folds' models of the mean share over some classes."""
        cells = fold_cells(self.folds)[0]
        units = np.arange(len(self.labels)) if self.groups is None else self.groups
        units = np.broadcast_to(units, cells.shape)
        variances = [
            variance_between_folds(hits[rows], cells[rows], units[rows])
            for rows, hits in zip(counted, success, strict=True)
        ]
        return sum(variances) / len(variances) ** 2

    def _outcomes(self, name: str, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which rows count and which succeed, as (n_classes, n_repeats, n_rows) masks."""
        if name == "accuracy":
            return self.tested[None], (self.predicted == self.labels)[None]
        actual = self.labels == classes[:, None, None]
        called = self.predicted == classes[:, None, None]
        rows = {
            "precision": called,
            "recall": actual,
            "specificity": ~actual,
            "f1": actual | called,
        }
        return rows[name] & self.tested, actual == called

    def _auc_sizes(
        self, is_positive: np.ndarray, cells: np.ndarray, defined: np.ndarray
    ) -> tuple[float, float]:
        """The effective numbers of positive and negative rows in the folds that define an AUC."""
        used = self.tested & defined[cells]
        sides = [used & is_positive, used & ~is_positive]
        if self.groups is None:
            return self._count(sides[0]), self._count(sides[1])
        # Folds weigh alike, and groups make them unequal: a row of a small fold weighs more.
        for position, rows in enumerate(sides):
            sides[position] = np.zeros(rows.shape)
            sides[position][rows] = 1 / np.bincount(cells[rows])[cells[rows]]
        positives, negatives = self._count(sides[0]), self._count(sides[1])
        # A group with rows on both sides has been counted twice. Otherwise this factor is 1.
        once = self._count(sides[0] + sides[1]) * (1 / positives + 1 / negatives) / 4
        return positives * once, negatives * once

    def _count(self, weights: np.ndarray) -> float:
        return effective_count(weights, self.tested, self.groups)


def _spanning_recall(f1: Metric, precision: Metric, recall: Metric) -> Metric:
    """Stretch F's interval over all of recall's, at the observed precision.

    F falls steeply as recall nears 0, which a spread measured around its estimate misses.
    """
    if not (precision.estimate > 0 and recall.estimate >= 0):
        return f1
    ends = [2 * precision.estimate * end / (precision.estimate + end) for end in recall.interval]
    low, high = round_outward(*ends)
    return Metric(f1.estimate, (min(low, f1.interval[0]), max(high, f1.interval[1])))


def _fold_confusions(
    labels: np.ndarray, predicted: np.ndarray, folds: np.ndarray, n_classes: int
) -> np.ndarray:
    cells, n_folds = fold_cells(folds)
    shape = (len(folds), n_folds, n_classes, n_classes)
    entries = ((cells * n_classes + labels) * n_classes + predicted)[folds >= 0]
    return np.bincount(entries, minlength=math.prod(shape)).reshape(shape)


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.divide(part, whole, out=np.full(part.shape, np.nan), where=whole > 0)


def _check_name(metric: str) -> None:
    if metric not in METRICS:
        raise CoveyError(f"There is no metric {metric!r}. Choose from {', '.join(METRICS)}.")
