from dataclasses import replace

import numpy as np
import pytest
from scipy import special
from sklearn import metrics as reference

from covey._errors import CoveyError
from covey.stats import (
    AUC,
    METRICS,
    RECALL,
    ClassPredictions,
    auc,
    better_than_chance,
    calibration_curve,
    calibration_figures,
    confusion_values,
    decision_rule,
    describe_intervals,
    precision_recall_curve,
    roc_curve,
    summarise,
)
from covey.stats.classes._shares import OF_THE_CLASS, OVERLAP, _changes, fold_drift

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
    return summarise(ClassPredictions(*arrays, has_probabilities=False, **options))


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
        "npv": np.mean([np.mean(labels[predicted != k] != k) for k in classes]),
        "average_precision": np.mean(
            [reference.average_precision_score(labels == k, scores[:, k]) for k in classes]
        ),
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
    assert list(found) == list(pooled)
    for name, metric in found.items():
        assert metric.estimate == pytest.approx(pooled[name])
        assert metric.interval[0] < metric.estimate < metric.interval[1]
        each = METRICS[name].by_fold(ClassPredictions(*arrays, **options))
        assert each.ravel() == pytest.approx([fold[name] for fold in by_fold])
    counts = reference.confusion_matrix(np.tile(labels, 2), predicted.ravel())
    assert ClassPredictions(*arrays).confusion() == pytest.approx(counts / 2)
    del pooled["roc_auc"], pooled["average_precision"]
    assert confusion_values(counts / 7, positive) == pytest.approx(pooled)


def test_models_that_call_one_class_or_the_other_leave_recall_unknown():
    labels, _, scores, folds = study((100, 100), n_folds=10)
    found = figures(labels, folds % 2, scores, folds, positive=1)
    assert found["recall"].interval == found["specificity"].interval == (0, 1)
    assert width(found["balanced_accuracy"]) < 0.25


def test_folds_that_differ_by_chance_do_not_stretch_accuracy():
    labels, _, scores, _ = study((20, 40))
    folds = np.arange(60) % 5
    is_right = np.arange(60) // 5 < np.array([7, 10, 12, 12, 6])[folds]
    found = figures(labels, (labels == is_right)[None].astype(int), scores, folds[None], positive=1)
    assert width(found["accuracy"]) < 0.5


@pytest.mark.parametrize(
    ("share", "true_share"), [(OF_THE_CLASS, lambda r: r), (OVERLAP, lambda r: r / (1 + r))]
)
def test_the_drift_that_folds_show_is_the_variance_of_their_true_shares(share, true_share):
    rng = np.random.default_rng(0)
    labels, folds = np.arange(20_000) % 2, np.array([rng.permutation(20_000) % 40 for _ in "ab"])
    rates = rng.uniform(0.3, 0.7, (2, 40))  # at which each fit calls rows positive, on noise
    ranks = rng.random(20_000)
    called = (ranks < np.take_along_axis(rates, folds, axis=1)) * 1
    noise = ClassPredictions(labels, called, np.eye(2)[called], folds, positive=1)
    [counted], [success] = share.trials(noise)
    seen, _ = fold_drift(noise, *_changes(noise, counted, success))
    # A change from the mean of two repeats is half their difference, and partly the other fit's.
    assert 4 * seen == pytest.approx(true_share(rates).var(), rel=0.2)


def test_one_repeat_of_a_large_table_is_nearly_as_sure_as_a_new_file():
    rng = np.random.default_rng(0)
    risks = special.expit(rng.normal(scale=2, size=(1, 4000)))
    arrays = (rng.random(4000) < risks[0]) * 1, (risks > 0.5) * 1, np.dstack([1 - risks, risks])
    held_out = ClassPredictions(*arrays, np.arange(4000)[None] % 10, positive=1)
    new = replace(held_out, cross_validated=False)
    assert width(AUC.figure(held_out)) < 1.3 * width(AUC.figure(new))
    assert calibration_figures(held_out)["slope"].interval == pytest.approx((1, 1), abs=0.15)


def test_leave_one_out_cannot_show_a_model_to_be_worse_than_a_guess():
    """Each model predicts the majority of the other rows, and so is always wrong."""
    labels = np.arange(40) % 2
    risks = (20 - labels[None]) / 39
    arrays = labels, 1 - labels[None], np.dstack([1 - risks, risks]), np.arange(40)[None]
    found = figures(*arrays, positive=1)
    for name in "accuracy", "balanced_accuracy", "roc_auc":
        assert found[name].estimate == 0
        assert found[name].interval[1] > 0.5


def test_what_a_groups_rows_share_does_not_flatter_the_auc():
    """Each fold is one patient, whose diseased sample scores just above the healthy one."""
    labels, patients = np.arange(40) % 2, np.arange(40) // 2
    risks = (np.random.default_rng(0).random(20)[patients] * 0.9 + 0.01 * labels)[None]
    arrays = labels, (risks > 0.5) * 1, np.dstack([1 - risks, risks]), patients[None]
    assert figures(*arrays, positive=1)["roc_auc"].estimate == 1
    assert 0.5 < figures(*arrays, positive=1, groups=patients)["roc_auc"].estimate < 0.56


def test_one_mistake_gets_the_poisson_bound():
    labels = np.arange(50) % 2
    new = ClassPredictions.of_one_model(labels, np.r_[1, labels[1:]], np.eye(2)[labels])
    assert METRICS["accuracy"].figure(new).interval[1] == pytest.approx(1 + np.log(0.95) / 50)


def test_perfect_predictions_leave_doubt():
    found = figures(*study((20, 20), signal=50), positive=1)
    for metric in found.values():
        assert (metric.estimate, metric.interval[1]) == pytest.approx((1, 1))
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
        assert copied[name].interval == pytest.approx(metric.interval, abs=0.01)


def test_untested_rows_are_ignored():
    labels, predicted, scores, folds = study((30, 30))
    kept = folds[0] < 3
    alone = labels[kept], predicted[:, kept], scores[:, kept], folds[:, kept]
    folds[:, ~kept], predicted[:, ~kept], scores[:, ~kept] = -1, -1, np.nan
    found = figures(labels, predicted, scores, folds, positive=1)
    for name, metric in figures(*alone, positive=1).items():
        assert found[name].interval == pytest.approx(metric.interval)
        assert found[name].estimate == pytest.approx(metric.estimate)


def test_folds_are_pooled_only_if_they_cannot_be_ranked_singly():
    labels, predicted, scores, _ = study((10, 10))
    pooled = reference.roc_auc_score(labels, scores[0, :, 1])
    for folds in np.arange(20), np.arange(20) % 19:  # one row in each, or but for one pair
        one_out = ClassPredictions(labels, predicted, scores, folds[None], positive=1)
        assert AUC.value(one_out) == pytest.approx(pooled)
        assert np.trapezoid(*roc_curve(one_out)[::-1]) == pytest.approx(pooled)
    rare = study((40, 2))
    areas = AUC.by_fold(ClassPredictions(*rare, positive=1))
    assert np.isfinite(areas).sum() == 2
    assert figures(*rare, positive=1)["roc_auc"].estimate == np.nanmean(areas)


def test_new_rows_may_lack_a_class():
    found = figures(*study((30, 0), n_folds=1), positive=1, cross_validated=False)
    undefined = {name for name, metric in found.items() if np.isnan(metric.estimate)}
    assert undefined == {"balanced_accuracy", "roc_auc", "recall", "average_precision"}
    arrays = study((20, 0, 20), n_folds=1)
    recalls = [RECALL.value(ClassPredictions(*arrays, positive=label)) for label in range(3)]
    assert np.isnan(recalls[1])
    found = figures(*arrays, positive=None)
    assert found["balanced_accuracy"].estimate == pytest.approx(np.nanmean(recalls))


def test_a_class_never_predicted_lowers_the_mean_precision():
    labels, _, scores, folds = study((20, 20, 20))
    found = figures(labels, np.minimum(labels, 1)[None], scores, folds, positive=None)
    assert found["precision"].estimate == pytest.approx((1 + 0.5 + 0) / 3)


def test_chance():
    rare = ClassPredictions(*study((80, 20)), positive=1)
    levels = [metric.chance_level(rare) for metric in METRICS.values()]
    assert levels == pytest.approx(
        [0.8, 0.5, 0.5, 0.2, 1, 1, 1 / 3, 0.8, 0.2, 0.16, 0.5004], abs=1e-4
    )
    assert METRICS["f1"].chance_level(ClassPredictions(*study((2, 1, 0, 1)))) == pytest.approx(
        1 / 3
    )
    with pytest.raises(CoveyError, match="Choose from accuracy, balanced_accuracy, roc_auc, f1"):
        decision_rule("recall")


def test_a_small_subgroup_is_not_ranked_across_the_folds_models():
    """A model leans away from the subgroup's rows that it lacks, so pooling would give under ½."""
    rng, labels, found = np.random.default_rng(0), np.arange(200) % 2, []
    rows = np.arange(200) < 30
    for _ in range(40):
        folds = np.array([rng.permutation(200) % 10 for _ in range(3)])
        risks = np.array([[labels[rows & (own != at)].mean() for at in own] for own in folds])
        whole = ClassPredictions(labels, 1 * (risks > 0.5), np.dstack([-risks, risks]), folds, 1)
        found.append(AUC.value(whole.subset(rows)))
    assert found == pytest.approx([0.5] * 40)


def test_a_subset_keeps_its_folds():
    whole = ClassPredictions(*study((100, 100), n_repeats=2), positive=1)
    half = whole.subset(np.arange(200) % 2 == 0)
    assert np.array_equal(half.folds, whole.folds[:, ::2])
    assert describe_intervals(whole.subset(np.arange(0, 200, 9)))["intervals"]["instability"] > 0


@pytest.mark.parametrize("rows", [[], [0], [0, 1, 2], [0, 1, 40], [40, 41]])
@pytest.mark.parametrize("sizes", [(30, 30), (20, 20, 20)])
@pytest.mark.parametrize("groups", [None, np.arange(60) // 2])
def test_tiny_subsets_give_wide_or_undefined_figures(rows, sizes, groups):
    positive = 1 if len(sizes) == 2 else None
    part = ClassPredictions(*study(sizes, n_repeats=3), positive, groups=groups)
    part = replace(part, scores=special.softmax(part.scores, axis=2)).subset(rows)
    found = summarise(part)
    assert np.isnan(found["roc_auc"].estimate) == (len(set(part.labels)) < 2)
    assert np.isnan(found["accuracy"].estimate) == (not rows)
    assert not width(found["accuracy"]) < 0.5


def test_the_area_under_the_roc_curve_is_the_estimate():
    arrays = study((37, 18), n_repeats=3)
    x, y = roc_curve(ClassPredictions(*arrays, positive=1))
    assert (x[0], y[0], x[-1], y[-1]) == (0, 0, 1, 1)
    assert np.diff(y).min() > -1e-12
    estimate = figures(*arrays, positive=1)["roc_auc"].estimate
    assert np.trapezoid(y, x) == pytest.approx(estimate)


def test_curves_match_scikit_learn():
    from sklearn import calibration

    labels, predicted, scores, folds = study((70, 50))
    scores = np.exp(scores) / np.exp(scores).sum(axis=2, keepdims=True)
    column, predictions = scores[0, :, 1], ClassPredictions(labels, predicted, scores, folds, 1)
    precision, recall, _ = reference.precision_recall_curve(labels, column)
    found = precision_recall_curve(predictions)
    np.testing.assert_allclose(found, [recall[-2::-1], precision[-2::-1]])
    observed, stated = calibration.calibration_curve(labels, column, n_bins=6, strategy="quantile")
    found = calibration_curve(predictions)
    np.testing.assert_allclose(found[:2], [stated, observed])
    assert found[2].sum() == 120
    assert auc(labels, column) == pytest.approx(reference.roc_auc_score(labels, column))


def test_decisions_that_change_at_random_leave_sensitivity_an_interval():
    """As with a few of many columns, each repeat ranks the rows anew, but calls as many."""
    rng, labels = np.random.default_rng(0), np.arange(100) % 2
    risks = rng.random((3, 100))
    folds = np.array([rng.permutation(100) // 10 for _ in range(3)])
    arrays = labels, 1 * (risks > 0.5), np.stack([1 - risks, risks], axis=2), folds
    low, high = RECALL.figure(ClassPredictions(*arrays, positive=1)).interval
    assert 0.15 < low < 0.5 < high < 0.85
