"""The intervals that covey's are set beside: the three usual ones."""

import numpy as np
from scipy import special

from covey.stats import ClassPredictions

MAIN_METRICS = "accuracy", "balanced_accuracy", "roc_auc"
REFERENCE = "Nadeau-Bengio"
N_RESAMPLES = 200


def rival_intervals(predictions: ClassPredictions) -> dict[str, dict[str, tuple[float, float]]]:
    """By rule and metric. The t interval and the bootstrap get one repeat, as they assume."""
    by_fold = _fold_scores(predictions)
    rules = {
        "t over folds": [_t_interval(own[0], 0) for own in by_fold],
        REFERENCE: [_t_interval(own, 1 / (predictions.n_folds - 1)) for own in by_fold],
        "Bootstrap of rows": np.nanquantile(_resampled(predictions), [0.025, 0.975], axis=1).T,
    }
    return {rule: dict(zip(MAIN_METRICS, ends, strict=True)) for rule, ends in rules.items()}


def _t_interval(values: np.ndarray, test_share_ratio: float) -> tuple[float, float]:
    values = values[np.isfinite(values)]
    if len(values) < 2:
        return np.nan, np.nan
    error = values.std(ddof=1) * (1 / len(values) + test_share_ratio) ** 0.5
    reach = special.stdtrit(len(values) - 1, 0.975) * error
    return max(values.mean() - reach, 0), min(values.mean() + reach, 1)


def _fold_scores(predictions: ClassPredictions) -> np.ndarray:
    """Of shape (n_metrics, n_repeats, n_folds)."""
    in_fold = predictions.folds[:, None] == np.arange(predictions.n_folds)[:, None]
    return np.stack([_scores(predictions, *own) for own in enumerate(in_fold * 1.0)], axis=1)


def _resampled(predictions: ClassPredictions) -> np.ndarray:
    """Groups are resampled whole."""
    groups = predictions.group_numbers
    groups = np.arange(len(predictions.labels)) if groups is None else groups
    n_groups = groups.max() + 1
    drawn = np.random.default_rng(0).integers(n_groups, size=(N_RESAMPLES, n_groups))
    drawn += n_groups * np.arange(N_RESAMPLES)[:, None]
    counts = np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape)
    return _scores(predictions, 0, counts[:, groups] * 1.0)


def _scores(predictions: ClassPredictions, repeat: int, weights: np.ndarray) -> np.ndarray:
    """The main metrics of one repeat, under each row of `weights`. NaN where a class is absent."""
    hits = predictions.predicted[repeat] == predictions.labels
    members = predictions.labels[:, None] == np.arange(predictions.n_classes)
    sizes, total, areas = weights @ members, weights.sum(axis=1), []
    with np.errstate(invalid="ignore"):
        for label in predictions.scored_classes:
            scores, own = predictions.scores[repeat, :, label], members[:, label]
            others = np.sort(scores[~own])
            passed = np.zeros((len(weights), len(others) + 1))
            passed[:, 1:] = weights[:, ~own][:, np.argsort(scores[~own])].cumsum(axis=1)
            wins = sum(passed[:, others.searchsorted(scores[own], s)] for s in ("left", "right"))
            pairs = sizes[:, label] * (total - sizes[:, label])
            areas.append((weights[:, own] * wins).sum(axis=1) / 2 / pairs)
        recalls = weights @ (members & hits[:, None]) / sizes
    return np.array([weights @ hits / total, recalls.mean(axis=1), np.mean(areas, axis=0)])
