import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks

import covey
from covey.learners import Lasso, LassoPath, Loss, _lasso_path


def sample(n_rows, n_columns, n_classes, seed=0):
    """Correlated columns on different scales, of which the first few matter."""
    rng = np.random.default_rng(seed)
    labels = np.arange(n_rows) % n_classes
    x = rng.normal(size=(n_rows, n_columns)) + 0.7 * rng.normal(size=(n_rows, 1))
    x[:, :4] += rng.normal(size=(n_classes, 4))[labels]
    return x * rng.uniform(0.1, 50, n_columns) + rng.normal(0, 100, n_columns), labels


def worst_violation(x, labels, linear, alpha, l1_ratio, free=False):
    """Of the conditions of optimality, computed plainly in double precision."""
    residuals = np.eye(labels.max() + 1)[labels] - softmax(linear.scores(x), axis=1)
    logits = slice(int(labels.max() == 1), None)
    weights = (linear.weights * x.std(axis=0)[:, None])[:, logits]
    penalty = alpha * ~np.broadcast_to(free, x.shape[1])[:, None]
    pull = scale(x).T @ residuals[:, logits] / len(x) - penalty * (1 - l1_ratio) * weights
    limit = penalty * l1_ratio
    gaps = np.where(weights == 0, np.abs(pull) - limit, np.abs(pull - limit * np.sign(weights)))
    return max(gaps.max(), np.abs(residuals.mean(axis=0)).max())


@parametrize_with_checks([Lasso(cv=3)])
def test_it_is_a_scikit_learn_classifier(estimator, check):
    check(estimator)


@pytest.mark.parametrize("l1_ratio", [1.0, 0.4])
@pytest.mark.parametrize(("shape", "n_classes"), [((90, 8), 2), ((40, 60), 2), ((75, 12), 3)])
def test_coefficients_match_scikit_learn(shape, n_classes, l1_ratio):
    x, labels = sample(*shape, n_classes)
    ours = Lasso(0.04, l1_ratio=l1_ratio, tol=1e-12).fit(x, labels)
    theirs = LogisticRegression(
        C=1 / (0.04 * len(x)), l1_ratio=l1_ratio, solver="saga", tol=1e-9, max_iter=100_000
    )
    # Older releases read l1_ratio only under this name for the penalty.
    if theirs.get_params().get("penalty") == "l2":
        theirs.set_params(penalty="elasticnet")
    theirs.fit(scale(x), labels)
    assert 0 < np.count_nonzero(theirs.coef_) < theirs.coef_.size
    np.testing.assert_allclose(ours.coef_ * x.std(axis=0), theirs.coef_, atol=1e-4)
    np.testing.assert_array_equal(ours.coef_ != 0, theirs.coef_ != 0)
    np.testing.assert_allclose(ours.predict_proba(x), theirs.predict_proba(scale(x)), atol=1e-4)


@pytest.mark.parametrize("seed", range(8))
def test_every_fit_of_a_path_is_optimal(seed):
    """Screening must never lose a column, however coarse the steps."""
    n_classes, l1_ratio = 2 + seed % 3, [1.0, 0.3][seed % 2]
    x, labels = sample(50, 400, n_classes, seed)
    free = np.arange(400) >= (398 if seed > 3 else 400)
    alphas = _lasso_path.ladder(0.01, l1_ratio, per_halving=1 + 3 * (seed % 4))
    loss = Loss.logistic(labels, n_classes)
    path = LassoPath(x, loss, alphas, l1_ratio, free=free, tolerance=1e-11)
    for step, alpha in enumerate(alphas):
        model = path.model(step)
        assert worst_violation(x, labels, model, alpha, l1_ratio, free) < 2e-5
        np.testing.assert_allclose(path.scores(x, [step])[0], model.scores(x), atol=1e-9)
    assert path.model(0).weights[free].any(axis=1).all()


def test_a_fit_does_not_depend_on_what_was_asked_before():
    x, labels = sample(40, 300, 3)
    alphas = _lasso_path.ladder(0.005, 1.0)
    at_once, by_steps = (LassoPath(x, Loss.logistic(labels, 3), alphas) for _ in range(2))
    at_once.model(len(alphas) - 1)
    for step in range(len(alphas)):
        np.testing.assert_array_equal(by_steps.model(step).weights, at_once.model(step).weights)


def test_separable_rows_stop_with_finite_coefficients():
    x = np.r_[-np.arange(1.0, 11), np.arange(1.0, 11)][:, None]
    labels = (x[:, 0] > 0).astype(int)
    weak, weaker = (Lasso(alpha).fit(x, labels) for alpha in (2.0**-20, 2.0**-40))
    assert 0 < weak.coef_[0, 0] == weaker.coef_[0, 0] < 20
    unpenalised = LassoPath(x, Loss.logistic(labels, 2), [0.1], free=np.array([True])).model(0)
    assert 0 < unpenalised.weights[0, 1] < 50


@pytest.mark.parametrize("n_classes", [2, 3])
def test_copies_and_constants_change_nothing(n_classes):
    x, labels = sample(60, 5, n_classes)
    padded = np.column_stack([x, x, np.full(60, 0.1)])
    plain, copied = (Lasso(0.02, tol=1e-12).fit(own, labels) for own in (x, padded))
    np.testing.assert_allclose(copied.predict_proba(padded), plain.predict_proba(x), atol=1e-4)
    assert not copied.coef_[:, -1].any()


def test_constant_columns_alone_give_the_class_shares():
    model = Lasso().fit(np.ones((20, 2)), [0] * 15 + [1] * 5)
    np.testing.assert_allclose(model.predict_proba([[1, 7]]), [[0.75, 0.25]], atol=1e-4)
    assert model.used_features_ == []


def test_the_tuned_penalty_keeps_signal_and_drops_noise():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 300))
    labels = rng.random(200) < expit(2 * x[:, 0] - 2 * x[:, 1])
    used = Lasso().fit(x, labels).used_features_
    assert used[:2] == [0, 1]
    assert len(used) < 50
    on_noise = [Lasso().fit(x, rng.permutation(labels)).used_features_ for _ in range(7)]
    assert np.median([len(own) for own in on_noise]) < 5


def test_a_category_is_contrasted_with_its_commonest_value(tmp_path):
    stage = np.repeat(["I", "II", "III"], [40, 80, 40])
    ill = np.r_[np.arange(40) < 10, np.arange(80) < 40, np.arange(40) < 32]
    X = pd.DataFrame({"stage": stage})
    model = Lasso(1e-7).fit(X, ill)
    odds = model.formula_.set_index("level")["odds_ratio"]
    np.testing.assert_allclose(odds[["I", "II", "III"]], [1 / 3, 1, 4], rtol=1e-3)
    assert np.isnan(model.coef_).all()
    covey.save(model, tmp_path / "model.covey")
    pd.testing.assert_frame_equal(covey.load(tmp_path / "model.covey").formula_, model.formula_)


@pytest.mark.parametrize(
    "options",
    [{"alpha": 0}, {"alpha": []}, {"alpha": "a"}, {"l1_ratio": 0}, {"l1_ratio": 2}, {"cv": 1}],
)
def test_a_bad_option_is_named(options):
    with pytest.raises(covey.CoveyError, match=next(iter(options))):
        Lasso(**options).fit(*sample(20, 4, 2))
