"""How far held-out results depend on one another: through shared training rows, and groups.

The constants come from the simulation in benchmarks/intervals.py. docs/methods.md has the rule.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from covey.stats._intervals import effective_count
from covey.stats.classes._predictions import ClassPredictions

# A single repeat cannot measure instability. That of noise is assumed, and half of it with so much
# evidence of a signal.
_INSTABILITY_OF_NOISE, _HALVING_EVIDENCE = 0.45, 30
# The worst case of groups counts for as much as the evidence of so many groups.
_PRIOR_GROUPS = 10


class Stability(NamedTuple):
    """What cross-validation showed of the procedure.

    `instability` is the share of the variance of rows' ranks, within their classes, that changes
    with the folds: 0 if every repeat ranks them alike, and 1 if the rankings are unrelated.
    `signal` is 2·AUC − 1 of the same ranks, or 0 if that is negative. `evidence` is its square
    times the number of rows, or groups, that equal classes would need to be as informative.
    """

    instability: float
    signal: float
    evidence: float
    is_measured: bool


@lru_cache(maxsize=1)  # every metric of one record asks in turn
def stability(predictions: ClassPredictions) -> Stability:
    tested = predictions.tested
    rows = np.nonzero(tested)[1]
    labels, is_measured = predictions.labels[rows], _has_repeats(predictions)
    sizes = np.bincount(labels, minlength=predictions.n_classes)
    between, total, signals = 0.0, 0.0, []
    for label in predictions.scored_classes:
        scores = predictions.scores[..., label]
        ranks = np.concatenate([_ranks(own[at]) for own, at in zip(scores, tested, strict=True)])
        means = np.bincount(labels, ranks, len(sizes)) / np.maximum(sizes, 1)
        if 0 < sizes[label] < len(labels):
            # By Mann and Whitney, the two sides' mean ranks differ by AUC − ½.
            signals.append(2 * (means[label] - ranks[labels != label].mean()))
        if is_measured:
            centred = (ranks - means[labels]).reshape(tested.shape)
            between += centred.var(axis=0, ddof=1).mean()
            total += np.square(centred).mean()
    signal = max(float(np.mean(signals)), 0.0) if signals else 0.0
    size = _balanced_size(predictions) if signal else 0.0
    evidence = signal**2 * size
    if is_measured:
        instability = min(between / total, 1.0) if total > 0 else 1.0
    else:
        # A few rows among many columns can be unstable even where the signal is strong.
        instability = _INSTABILITY_OF_NOISE * doubt(min(evidence, size / 5))
    return Stability(float(instability), signal, evidence, is_measured)


def doubt(evidence: float) -> float:
    """1 on noise, falling to 0 as the rows leave a model less to guess."""
    return 1 / (1 + evidence / _HALVING_EVIDENCE)


def _balanced_size(predictions: ClassPredictions) -> float:
    tested = np.atleast_2d(predictions.tested.any(axis=0))
    weights = tested / np.maximum(predictions.class_sizes, 1)[predictions.labels]
    return effective_count(weights, tested, predictions.group_numbers)


@dataclass(frozen=True)
class Allowance:
    """The factors on a variance that allow for folds sharing their training rows.

    With u the instability and g the signal, the end that would flatter the model if it were wrong
    gets ``worse[0] + worse[1]·u``. The other gets ``better[0] + u·(better[1] + better[2]·g)``,
    because the final model of an unstable procedure is often better than its folds suggest.
    """

    worse: tuple[float, float]
    better: tuple[float, float, float]

    def factors(self, predictions: ClassPredictions) -> tuple[float, float]:
        """For the worse end and the better. One model's results on new rows need none."""
        if not predictions.cross_validated:
            return 1.0, 1.0
        u, g, *_ = stability(predictions)
        return (
            self.worse[0] + self.worse[1] * u,
            self.better[0] + u * (self.better[1] + self.better[2] * g),
        )


def design_effect(predictions: ClassPredictions, errors: np.ndarray, weights: np.ndarray) -> float:
    """By how much groups multiply the variance of a weighted mean over rows.

    The measured effect (Kish 1965) is unreliable with few groups, so it is drawn towards the worst
    case, in which a group's rows are all right or all wrong together.

    Parameters
    ----------
    errors, weights : arrays of shape (n_rows,)
        Each row's weight, and that times the deviation of its result, on a scale of 0 to 1.
    """
    groups = predictions.group_numbers
    if groups is None:
        return 1.0
    squares, of_groups = weights @ weights, np.square(np.bincount(groups, weights)).sum()
    worst, n_groups = of_groups / squares, weights.sum() ** 2 / of_groups
    # Where no row erred there is nothing to measure. Half an error of the worst kind stands in.
    prior = (squares / weights.sum()) ** 2 / 2
    together = np.square(np.bincount(groups, errors)).sum()
    measured = max((together + prior * worst) / (errors @ errors + prior), 1.0)
    return float(measured + max(worst - measured, 0) * _PRIOR_GROUPS / (_PRIOR_GROUPS + n_groups))


def _has_repeats(predictions: ClassPredictions) -> bool:
    """Repeats with the same folds, as when each group is a fold, say nothing about stability."""
    folds = predictions.folds
    if len(folds) < 2 or not predictions.tested.all():
        return False
    pairs = np.unique(folds[0] * predictions.n_folds + folds[1])
    return len(pairs) > len(np.unique(folds[0]))


def _ranks(values: np.ndarray) -> np.ndarray:
    """Ranks as shares of their number, with equal values sharing their mean."""
    _, level, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - counts / 2)[level] / max(len(values), 1)
