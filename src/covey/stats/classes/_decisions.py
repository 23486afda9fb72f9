"""Decision rules: the predicted class is the one with the largest probability over its divisor."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

# Gives inner held-out probabilities and their labels. It may be slow, so rules call it at need.
InnerPredictions = Callable[[], tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class DecisionRule:
    """How probabilities become classes.

    `divisors` takes the classes' training shares, the positive class or None, and the inner
    predictions. `sentence` is for the methods paragraph, and `sentence_for_many` replaces it where
    there are more than two classes.
    """

    divisors: Callable[[np.ndarray, int | None, InnerPredictions], np.ndarray]
    sentence: str
    sentence_for_many: str = ""

    def words(self, *, two_classes: bool) -> str:
        return self.sentence if two_classes else self.sentence_for_many or self.sentence


def _equal(shares: np.ndarray, positive: int | None, inner: InnerPredictions) -> np.ndarray:
    return np.ones(len(shares))


def _shares(shares: np.ndarray, positive: int | None, inner: InnerPredictions) -> np.ndarray:
    """By Bayes' rule, these give the probabilities that equally common classes would have."""
    return shares


def _best_for_f1(shares: np.ndarray, positive: int | None, inner: InnerPredictions) -> np.ndarray:
    if len(shares) < 2:
        return np.ones(len(shares))
    probabilities, labels = inner()
    if positive is None:
        # From the rule for accuracy (power 0) to that for balanced accuracy (power 1).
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


MOST_PROBABLE = DecisionRule(_equal, "The most probable class was predicted.")
AS_IF_BALANCED = DecisionRule(
    _shares, "The class with the largest probability over its training share was predicted."
)
BEST_F_MEASURE = DecisionRule(
    _best_for_f1,
    "The decision threshold was that with the best F-measure on inner predictions.",
    "The class with the largest probability over a power of its training share was predicted, the "
    "power being that with the best F-measure on inner predictions.",
)
