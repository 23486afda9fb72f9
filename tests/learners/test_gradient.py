import numpy as np
import pytest
from scipy.special import softmax
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import log_loss

from covey.learners import _gradient
from covey.learners._gradient import boost


def slow_tree(x, gradient, curvature, depth, l2=2.0, min_leaf=4):
    """Each row's Newton step, from trying every cut."""

    def merit(rows):
        return (gradient[rows].sum(axis=0) ** 2).sum() / (curvature[rows].mean(axis=1).sum() + l2)

    steps = np.tile(gradient.sum(axis=0) / (curvature.sum(axis=0) + l2), (len(x), 1))
    cuts = [column > value for column in x.T for value in np.unique(column)]
    cuts = [cut for cut in cuts if depth and min_leaf <= cut.sum() <= len(x) - min_leaf]
    cut = max(cuts, key=lambda cut: merit(cut) + merit(~cut), default=None)
    if cut is not None and merit(cut) + merit(~cut) > merit(slice(None)):
        for side in (cut, ~cut):
            steps[side] = slow_tree(x[side], gradient[side], curvature[side], depth - 1)
    return steps


@pytest.mark.parametrize("n_classes", [2, 3, 7])
def test_rounds_match_exhaustive_newton_boosting_when_every_value_has_a_bin(n_classes):
    rng = np.random.default_rng(n_classes)
    x = rng.integers(10, size=(300, 3)).astype(float)
    labels = ((x[:, 0] + x[:, 1] + rng.integers(8, size=300)) * n_classes // 26).astype(int)
    options = {"learning_rate": 0.3, "max_depth": 2, "min_leaf": 4, "l2": 2, "subsample": 1}
    booster = boost(x, labels, n_classes, n_rounds=5, max_features=3, seed=0, **options)
    scores = np.tile(booster.start, (300, 1))
    free = slice(1 if n_classes == 2 else 0, None)
    for _ in range(5):
        p = softmax(scores, axis=1)
        gradient, curvature = np.eye(n_classes)[labels] - p, p * (1 - p)
        scores[:, free] += 0.3 * slow_tree(x, gradient[:, free], curvature[:, free], 2)
    np.testing.assert_allclose(booster.scores(x), scores, atol=1e-5)


@pytest.mark.parametrize("load", [load_breast_cancer, load_digits])
def test_log_loss_is_close_to_scikit_learn_or_better(load):
    x, labels = load(return_X_y=True)
    train, test = slice(0, None, 3), slice(1, None, 3)
    ours = boost(x[train], labels[train], labels.max() + 1, seed=0).scores(x[test])
    theirs = HistGradientBoostingClassifier(max_iter=50).fit(x[train], labels[train])
    peer_loss = log_loss(labels[test], theirs.predict_proba(x[test]))
    assert log_loss(labels[test], softmax(ours, axis=1)) < 1.1 * peer_loss


def test_shifted_bins_find_a_step_between_any_two_values():
    x = np.arange(500.0)[:, None]
    labels = (x[:, 0] > 136).astype(int)
    np.testing.assert_array_equal(boost(x, labels, 2, seed=0).scores(x).argmax(axis=1), labels)


def test_the_seed_alone_settles_the_result(monkeypatch):
    x, labels = load_breast_cancer(return_X_y=True)
    first, other = (boost(x, labels, 2, n_rounds=9, seed=seed).scores(x) for seed in (0, 1))
    monkeypatch.setattr(_gradient, "_UPDATES_PER_CALL", 1)
    np.testing.assert_array_equal(boost(x, labels, 2, n_rounds=9, seed=0).scores(x), first)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("labels", "n_classes"), [([0], 1), ([1], 2), ([0, 0, 0], 2), ([0, 2, 2, 2, 2, 2], 3)]
)
def test_constant_columns_and_absent_classes_give_the_majority(labels, n_classes):
    x = np.ones((len(labels), 2))
    scores = boost(x, np.array(labels), n_classes, l2=0, seed=0).scores(x)
    assert scores.shape == (len(labels), n_classes)
    assert np.isfinite(scores).all()
    assert set(scores.argmax(axis=1)) == {labels[-1]}
