import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import ElasticNet, Ridge
from sklearn.preprocessing import scale

from covey.fitted import AdditiveBasis
from covey.learners import LassoPath, Loss, ladder
from tests.r import from_r


def sample(n_rows, n_columns, seed=0):
    """Correlated columns, a number, and whole times with many ties, some of them zero."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n_rows, n_columns)) + 0.7 * rng.normal(size=(n_rows, 1))
    signal = x[:, :3] @ [0.8, -0.6, 0.3]
    event, censoring = rng.exponential(8 * np.exp(-signal)), rng.exponential(15, n_rows)
    y = 50 + 10 * (signal + rng.normal(size=n_rows))
    x = x * rng.uniform(0.5, 20, n_columns) + 30
    return x, y, np.floor(np.minimum(event, censoring)), event < censoring


def efron_gradient(x, times, is_event, scores):
    ratios, gradient = np.exp(scores), x[is_event].sum(axis=0)
    for time in np.unique(times[is_event]):
        tied = is_event & (times == time)
        for gone in range(tied.sum()):
            weights = ratios * ((times >= time) - tied * gone / tied.sum())
            gradient -= weights @ x / weights.sum()
    return gradient / len(x)


@pytest.mark.parametrize("shape", [(90, 8), (40, 100)])
def test_the_squared_loss_matches_scikit_learn(shape):
    x, y, _, _ = sample(*shape)
    theirs = {0.0: Ridge(0.1 * len(x)), 0.5: ElasticNet(0.1, tol=1e-10, max_iter=10**5)}
    for l1_ratio, model in theirs.items():
        path = LassoPath(x, Loss.squared(y), [1, 0.3, 0.1], l1_ratio, tolerance=1e-13)
        expected = model.fit(scale(x), scale(y)).predict(scale(x)) * y.std() + y.mean()
        np.testing.assert_allclose(path.model(2).scores(x)[:, 0], expected, atol=2e-3)
        np.testing.assert_allclose(path.scores(x, [2])[0], path.model(2).scores(x))


@pytest.mark.parametrize("l1_ratio", [1.0, 0.3, 0.0])
@pytest.mark.parametrize("shape", [(150, 10), (60, 200)])
def test_every_cox_fit_is_optimal(shape, l1_ratio):
    x, _, times, is_event = sample(*shape)
    free, spreads = np.arange(shape[1]) == 4, np.where(np.arange(shape[1]) % 2, 0.5, 1.0)
    alphas = ladder(0.03, 1.0, per_halving=1, top=1.0)
    loss = Loss.cox(times, is_event)
    path = LassoPath(x, loss, alphas, l1_ratio, free=free, spreads=spreads, tolerance=1e-13)
    for step, alpha in enumerate(alphas):
        model = path.model(step)
        weights, penalty = model.weights[:, 0] * x.std(axis=0) / spreads, alpha * ~free
        pull = efron_gradient(scale(x) * spreads, times, is_event, model.scores(x)[:, 0])
        pull -= penalty * (1 - l1_ratio) * weights
        limit = penalty * l1_ratio
        gaps = np.where(weights == 0, abs(pull) - limit, abs(pull - limit * np.sign(weights)))
        assert gaps.max() < 2e-5
        assert model.scores(x).mean() == pytest.approx(0, abs=1e-9)


def test_cox_coefficients_match_r():
    x, _, times, is_event = sample(200, 6)
    program = """x <- as.matrix(d[1:6]); y <- Surv(d$time + 1, d$event)
    lasso <- glmnet(x, y, "cox", lambda = c(0.2, 0.1, 0.05), thresh = 1e-14)
    result <- c(coef(coxph(y ~ x)), as.matrix(coef(lasso))[, 3])"""
    frame = pd.DataFrame(x).assign(time=times, event=is_event.astype(int))
    efron, lasso = from_r(["survival", "glmnet"], program, frame).reshape(2, 6) * x.std(axis=0)
    plain = LassoPath(x, Loss.cox(times, is_event), [1], free=np.ones(6, bool), tolerance=1e-12)
    np.testing.assert_allclose(plain.coefficients([0])[1][:-1].ravel(), efron, atol=1e-4)
    breslow = LassoPath(x, Loss.cox(times, is_event, efron=False), [0.05], tolerance=1e-12)
    np.testing.assert_allclose(breslow.model(0).weights[:, 0] * x.std(axis=0), lasso, atol=1e-4)


def test_rows_without_an_event_give_the_empty_model():
    x, _, times, _ = sample(20, 3)
    assert not LassoPath(x, Loss.cox(times, times < 0), [0.1], 0.0).model(0).weights.any()


def test_the_additive_basis_follows_a_bend_and_bounds_a_wild_cell():
    rng = np.random.default_rng(0)
    x = np.column_stack([rng.lognormal(size=300), rng.random(300) < 0.4])
    y = np.log(x[:, 0]) ** 2
    basis = AdditiveBasis.fit(x)
    assert basis.spreads(2, [5, 4, 3, 2]).tolist() == [5, 1, 4, 3, 2]
    model = Ridge(1e-3).fit(basis.transform(x), y)
    assert model.score(basis.transform(x), y) > 0.75
    assert basis.transform(np.array([[1e9, 0.0]])).max() < 2 * x.max()


@pytest.mark.parametrize("n_rows", [3, 20, 23, 61, 500])
def test_no_knot_is_a_rows_value(n_rows):
    x = np.random.default_rng(0).normal(size=(n_rows, 4))
    basis = AdditiveBasis.fit(x)
    assert not np.isin(basis.knots, x).any()
    assert basis.transform(x).shape == (n_rows, 4 if n_rows < 20 else 16)
