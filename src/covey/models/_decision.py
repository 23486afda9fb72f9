"""Decision rules: the predicted class is the one with the largest probability over its divisor."""

from collections.abc import Callable
from typing import Any

import numpy as np

from covey._errors import CoveyError

METRICS = ("accuracy", "balanced_accuracy", "roc_auc", "f1")


def check_metric(metric: Any) -> None:
    if metric not in METRICS:
        raise CoveyError(f"There is no metric {metric!r}. Choose from {', '.join(METRICS)}.")


def divisors(
    metric: str,
    shares: np.ndarray,
    positive: int | None,
    held_out: Callable[[], tuple[np.ndarray, np.ndarray]],
) -> np.ndarray:
    """The rule that serves `metric`. `held_out` gives inner probabilities and their labels."""
    if metric == "balanced_accuracy":
        return shares
    if metric != "f1" or len(shares) < 2:
        return np.ones(len(shares))
    probabilities, labels = held_out()
    if positive is None:
        rules = [shares**power for power in (0, 0.25, 0.5, 0.75, 1)]
        return max(rules, key=lambda rule: _macro_f1((probabilities / rule).argmax(axis=1), labels))
    threshold = _best_threshold(probabilities[:, positive], labels == positive)
    return np.where(np.arange(2) == positive, threshold, 1 - threshold)


def _macro_f1(predicted: np.ndarray, labels: np.ndarray) -> float:
    n_classes = max(predicted.max(), labels.max()) + 1
    hits = np.bincount(labels[predicted == labels], minlength=n_classes)
    sizes = np.bincount(np.r_[labels, predicted], minlength=n_classes)
    return float(np.mean(2 * hits / np.maximum(sizes, 1)))


def _best_threshold(probabilities: np.ndarray, is_positive: np.ndarray) -> float:
    """Halfway between the two probabilities at which a cut gives the largest F-measure."""
    order = np.argsort(-probabilities, kind="stable")
    ranked = np.append(probabilities[order], 0.0)
    f1 = np.cumsum(is_positive[order]) / (np.arange(1, len(order) + 1) + is_positive.sum())
    cut = np.where(ranked[:-1] > ranked[1:], f1, -1).argmax()
    return float(np.clip(ranked[cut : cut + 2].mean(), 1e-9, 1 - 1e-9))
