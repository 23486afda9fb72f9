import numpy as np
import pytest
from scipy import optimize
from sklearn import metrics as reference

from covey._errors import CoveyError
from covey.stats import (
    AUC,
    METRICS,
    RECALL,
    Predictions,
    auc,
    better_than_chance,
    calibration_curve,
    headline_metric,
    precision_recall_curve,
    roc_curve,
    summarise,
    wilson_interval,
)

pytestmark = pytest.mark.filterwarnings("error")


def study(sizes, n_repeats=1, n_folds=5, signal=1.0, seed=0):
    """Labels, predictions, scores with ties, and stratified folds."""
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    scores = rng.normal(size=(n_repeats, len(labels), len(sizes)))
    scores = (scores + signal * np.eye(len(sizes))[labels]).round(1)
    orders = [np.lexsort((rng.random(len(labels)), labels)) for _ in range(n_repeats)]
    return labels, scores.argmax(axis=2), scores, np.array(orders) % n_folds


def figures(*arrays, **options):
    return summarise(Predictions(*arrays, **options))


def outward(low, high):
    return np.floor(low * 100) / 100, np.ceil(high * 100) / 100


def wilson(share, trials):
    return outward(*wilson_interval(share * trials, trials))


def width(metric):
    return metric.interval[1] - metric.interval[0]


def expected_scores(labels, predicted, scores, positive):
    classes = range(scores.shape[1]) if positive is None else [positive]
    chosen = {"labels": list(classes), "average": "macro", "zero_division": 0}
    return {
        "accuracy": reference.accuracy_score(labels, predicted),
        "balanced_accuracy": reference.balanced_accuracy_score(labels, predicted),
        "roc_auc": np.mean([reference.roc_auc_score(labels == k, scores[:, k]) for k in classes]),
        "precision": reference.precision_score(labels, predicted, **chosen),
        "recall": reference.recall_score(labels, predicted, **chosen),
        "specificity": np.mean([np.mean(predicted[labels != k] != k) for k in classes]),
        "f1": reference.f1_score(labels, predicted, **chosen),
    }


@pytest.mark.parametrize(("sizes", "positive"), [((22, 41), 0), ((41, 22), 1), ((9, 30, 24), None)])
def test_estimates_match_scikit_learn(sizes, positive):
    labels, predicted, scores, folds = arrays = study(sizes, n_repeats=2, n_folds=3)
    options = {"positive": positive}
    by_fold = [
        expected_scores(labels[rows], predicted[repeat, rows], scores[repeat, rows], positive)
        for repeat in range(2)
        for rows in folds[repeat] == np.arange(3)[:, None]
    ]
    pooled = expected_scores(np.tile(labels, 2), predicted.ravel(), np.vstack(scores), positive)
    pooled["roc_auc"] = np.mean([fold["roc_auc"] for fold in by_fold])
    found = figures(*arrays, **options)
    assert list(found) == list(METRICS)
    for name, metric in found.items():
        assert metric.estimate == pytest.approx(pooled[name])
        assert metric.interval[0] < metric.estimate < metric.interval[1]
        each = METRICS[name].by_fold(Predictions(*arrays, **options))
        assert each.ravel() == pytest.approx([fold[name] for fold in by_fold])
    counts = reference.confusion_matrix(np.tile(labels, 2), predicted.ravel())
    assert Predictions(*arrays).confusion() == pytest.approx(counts / 2)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("validated", "factor", "auc_factor"), [(True, 2, 2.5), (False, 1, 1)])
def test_intervals_follow_their_formulas(seed, validated, factor, auc_factor):
    labels, predicted, _, folds = arrays = study((70, 23), n_repeats=3, seed=seed)
    found = figures(*arrays, positive=1, cross_validated=validated)
    (_, alarms), (misses, hits) = Predictions(*arrays).confusion()
    trials = {"accuracy": 93, "balanced_accuracy": 4 * 70 * 23 / 93}
    for name, count in trials.items():
        assert found[name].interval == wilson(found[name].estimate, count / factor)

    def drifting(counted, count):
        """Wilson's ends, each pushed out by the covariance of two rows that share a model."""
        counted, right = np.broadcast_to(counted, folds.shape), predicted == labels
        share, models = right[counted].mean(), (folds + 5 * np.arange(3)[:, None])[counted]
        pairs = (models[:, None] == models) & ~np.eye(len(models), dtype=bool)
        drift = max(np.outer(*[right[counted] - share] * 2)[pairs].mean(), 0) * validated
        ends = np.array(wilson_interval(share * count / factor, count / factor))
        reach = np.sqrt((ends - share) ** 2 + 1.96**2 * factor * drift)
        return np.clip(share + reach * [-1, 1], 0, 1)

    assert found["recall"].interval == outward(*drifting(labels == 1, 23))
    assert found["specificity"].interval == outward(*drifting(labels == 0, 70))
    assert found["precision"].interval == outward(*drifting(predicted == 1, hits + alarms))
    ends = drifting((labels == 1) | (predicted == 1), hits + alarms + misses)
    assert found["f1"].interval == outward(*(2 * ends / (1 + ends)))

    area = found["roc_auc"].estimate

    def excess(t):
        variance = t * (1 - t) * (1 + (93 / 2 - 1) * ((1 - t) / (2 - t) + t / (1 + t))) / (70 * 23)
        return (area - t) ** 2 - auc_factor * 1.96**2 * variance

    roots = optimize.brentq(excess, 0, area), optimize.brentq(excess, area, 1)
    assert found["roc_auc"].interval == outward(*roots)


def test_models_that_call_one_class_or_the_other_leave_recall_unknown():
    labels, _, scores, folds = study((100, 100), n_folds=10)
    found = figures(labels, folds % 2, scores, folds, positive=1)
    assert found["recall"].interval == found["specificity"].interval == (0, 1)
    assert found["f1"].interval[0] == 0
    assert width(found["balanced_accuracy"]) < 0.25


def test_f_can_be_zero_if_recall_can():
    labels, predicted, scores, folds = study((100, 100), n_folds=10, signal=0)
    found = figures(labels, predicted * (folds > 2), scores, folds, positive=1)
    assert found["recall"].interval[0] == found["f1"].interval[0] == 0


def test_perfect_predictions_leave_doubt():
    found = figures(*study((20, 20), signal=50), positive=1)
    for metric in found.values():
        assert metric.estimate == metric.interval[1] == 1
        assert metric.interval[0] < 0.95
    assert better_than_chance(found)


@pytest.mark.parametrize(("sizes", "positive"), [((20, 30), 1), ((10, 20, 30), None)])
def test_copies_within_a_group_add_nothing(sizes, positive):
    labels, *rest = study(sizes, n_repeats=2)
    options = {"positive": positive}
    rows = np.repeat(np.arange(len(labels)), 4)
    names = np.array([f"patient {row}" for row in rows], object)
    copied = figures(labels[rows], *(array[:, rows] for array in rest), groups=names, **options)
    for name, metric in figures(labels, *rest, **options).items():
        assert copied[name].interval == metric.interval


def test_one_large_group_counts_for_little():
    groups = np.maximum(np.arange(100), 49)
    found = figures(*study((50, 50)), positive=1, groups=groups)["accuracy"]
    assert found.interval == wilson(found.estimate, 100**2 / (50**2 + 50) / 2)


def test_a_group_with_both_classes_counts_once():
    labels, predicted, scores, _ = study((40, 40))
    pairs = np.tile(np.arange(40), 2)
    arrays = labels, predicted, scores, pairs[None] % 5
    found = figures(*arrays, positive=1, groups=pairs)
    balanced = found["balanced_accuracy"]
    assert balanced.interval == wilson(balanced.estimate, 40 / 2)
    apart = figures(*arrays, positive=1)
    assert width(found["roc_auc"]) > 1.2 * width(apart["roc_auc"])


def test_untested_rows_are_ignored():
    labels, predicted, scores, folds = study((30, 30))
    kept = folds[0] < 3
    alone = labels[kept], predicted[:, kept], scores[:, kept], folds[:, kept]
    folds[:, ~kept], predicted[:, ~kept], scores[:, ~kept] = -1, -1, np.nan
    found = figures(labels, predicted, scores, folds, positive=1)
    for name, metric in figures(*alone, positive=1).items():
        assert found[name].interval == metric.interval
        assert found[name].estimate == pytest.approx(metric.estimate)


def test_auc_needs_a_fold_with_both_classes():
    one_out = figures(*study((10, 10), n_folds=20), positive=1)
    assert np.isnan([one_out["roc_auc"].estimate, *one_out["roc_auc"].interval]).all()
    assert not better_than_chance(one_out)
    rare = study((40, 2))
    areas = AUC.by_fold(Predictions(*rare, positive=1))
    assert np.isfinite(areas).sum() == 2
    assert figures(*rare, positive=1)["roc_auc"].estimate == np.nanmean(areas)


def test_new_rows_may_lack_a_class():
    found = figures(*study((30, 0), n_folds=1), positive=1, cross_validated=False)
    undefined = {name for name, metric in found.items() if np.isnan(metric.estimate)}
    assert undefined == {"balanced_accuracy", "roc_auc", "recall"}
    arrays = study((20, 0, 20), n_folds=1)
    recalls = [RECALL.value(Predictions(*arrays, positive=label)) for label in range(3)]
    assert np.isnan(recalls[1])
    found = figures(*arrays, positive=None)
    assert found["balanced_accuracy"].estimate == pytest.approx(np.nanmean(recalls))


def test_a_class_never_predicted_lowers_the_mean_precision():
    labels, _, scores, folds = study((20, 20, 20))
    found = figures(labels, np.minimum(labels, 1)[None], scores, folds, positive=None)
    assert found["precision"].estimate == pytest.approx((1 + 0.5 + 0) / 3)


def test_chance():
    rare = Predictions(*study((80, 20)), positive=1)
    levels = [metric.chance_level(rare) for metric in METRICS.values()]
    assert levels == pytest.approx([0.8, 0.5, 0.5, 0.2, 1, 1, 1 / 3])
    assert METRICS["f1"].chance_level(Predictions(*study((2, 1, 0, 1)))) == pytest.approx(1 / 3)
    with pytest.raises(CoveyError, match="Choose from accuracy, balanced_accuracy, roc_auc, f1"):
        headline_metric("recall")


def test_a_large_subset_keeps_its_folds_and_a_small_one_pools_them():
    whole = Predictions(*study((100, 100), n_repeats=2), positive=1)
    half = whole.subset(np.arange(200) % 2 == 0)
    assert np.array_equal(half.folds, whole.folds[:, ::2])
    rows = [0, 1, 2, 100, 101]
    pooled = [reference.roc_auc_score(whole.labels[rows], own[rows, 1]) for own in whole.scores]
    assert AUC.value(whole.subset(rows)) == pytest.approx(np.mean(pooled))


@pytest.mark.parametrize("rows", [[], [0], [0, 1, 2], [0, 1, 40], [40, 41]])
@pytest.mark.parametrize("sizes", [(30, 30), (20, 20, 20)])
@pytest.mark.parametrize("groups", [None, np.arange(60) // 2])
def test_tiny_subsets_give_wide_or_undefined_figures(rows, sizes, groups):
    positive = 1 if len(sizes) == 2 else None
    part = Predictions(*study(sizes, n_repeats=3), positive, groups).subset(rows)
    found = summarise(part)
    assert np.isnan(found["roc_auc"].estimate) == (len(set(part.labels)) < 2)
    assert np.isnan(found["accuracy"].estimate) == (not rows)
    assert not width(found["accuracy"]) < 0.5


def test_the_area_under_the_roc_curve_is_the_estimate():
    arrays = study((37, 18), n_repeats=3)
    x, y = roc_curve(Predictions(*arrays, positive=1))
    assert (x[0], y[0], x[-1], y[-1]) == (0, 0, 1, 1)
    assert np.diff(y).min() > -1e-12
    estimate = figures(*arrays, positive=1)["roc_auc"].estimate
    assert np.trapezoid(y, x) == pytest.approx(estimate)


def test_curves_match_scikit_learn():
    from sklearn import calibration

    labels, predicted, scores, folds = study((70, 50))
    scores = np.exp(scores) / np.exp(scores).sum(axis=2, keepdims=True)
    column, predictions = scores[0, :, 1], Predictions(labels, predicted, scores, folds, 1)
    precision, recall, _ = reference.precision_recall_curve(labels, column)
    found = precision_recall_curve(predictions)
    np.testing.assert_allclose(found, [recall[-2::-1], precision[-2::-1]])
    observed, stated = calibration.calibration_curve(labels, column, n_bins=4, strategy="quantile")
    found = calibration_curve(predictions, n_bins=4)
    np.testing.assert_allclose(found[:2], [stated, observed])
    assert found[2].sum() == 120
    assert auc(labels, column) == pytest.approx(reference.roc_auc_score(labels, column))
