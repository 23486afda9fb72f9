"""The model against scikit-learn's, and what the optimizer gains by it."""

import numpy as np
import pytest
from joblib import parallel_config
from scipy import integrate, stats
from sklearn.datasets import load_iris
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from covey import CoveySearchCV, minimize
from covey.optimize import GP, Space, search, setting_key, sphere
from covey.optimize._surrogate import Surrogate, normal_scores

GRID = {"C": list(range(21)), "gamma": list(range(19))}
MIXED = Space(
    [
        {"kernel": ["linear"], "C": stats.loguniform(0.01, 100)},
        {
            "kernel": ["rbf", "poly", "sigmoid"],
            "C": stats.loguniform(0.01, 100),
            "degree": stats.randint(1, 9),
            "shrink": [True, False],
            "cache": stats.poisson(3),
        },
    ],
    ladder="C",
)


def valley(settings):
    return [abs(s["C"] + s["gamma"] - 20) + 0.1 * abs(s["gamma"] - 7) for s in settings]


@pytest.fixture
def fitted():
    rng = np.random.default_rng(0)
    points, model = rng.random((30, 3)), Surrogate(3)
    losses = np.sin(6 * points[:, 0]) + points[:, 1]
    for _ in range(5):
        model.fit(points, losses)
    *lengths, noise = np.exp(model.logs)
    kernel = ConstantKernel(model.variance) * (Matern(lengths, nu=1.5) + WhiteKernel(noise))
    reference = GaussianProcessRegressor(kernel, alpha=1e-6 * model.variance, optimizer=None)
    return model, reference.fit(points, normal_scores(losses) - 1), rng.random((20, 3))


def test_the_likelihoods_slope_is_scikit_learns_and_finds_the_idle_coordinate(fitted):
    model, reference, _ = fitted
    slope = reference.log_marginal_likelihood(reference.kernel_.theta, eval_gradient=True)[1]
    np.testing.assert_allclose(model.likelihood_slope(), slope[1:], rtol=1e-4)
    assert model.logs[2] > model.logs[0] + 1


def test_a_forecast_is_scikit_learns_also_with_assumed_points(fitted):
    model, reference, candidates = fitted
    forecast = model.forecast(candidates)
    for at in (3, 7, 11):
        means, deviations = reference.predict(candidates, return_std=True)
        noise = model.variance * np.exp(model.logs[-1])
        np.testing.assert_allclose(forecast.means, means, atol=1e-6)
        np.testing.assert_allclose(forecast.deviations**2 + noise, deviations**2, rtol=1e-5)
        forecast.assume(at)
        reference.fit(
            np.vstack([reference.X_train_, candidates[at]]), [*reference.y_train_, means[at]]
        )


def test_expected_improvement_is_its_integral(fitted):
    model, reference, candidates = fitted
    forecast, to_beat = model.forecast(candidates), reference.y_train_.min() - 0.15
    scores = np.linspace(to_beat - 6, to_beat, 6001)[:, None]
    gains = (to_beat - scores) * stats.norm.pdf(scores, forecast.means, forecast.deviations)
    expected = integrate.simpson(gains, dx=1e-3, axis=0)
    assert expected.max() > 1e-4
    np.testing.assert_allclose(forecast.improvements(), expected, rtol=1e-4, atol=1e-12)


def test_scores_are_by_rank_with_ties_shared():
    losses = np.array([3.0, np.inf, -1.0, 3.0, np.inf])
    expected = stats.norm.ppf((stats.rankdata(losses) - 0.5) / 5)
    np.testing.assert_allclose(normal_scores(losses), expected)


def test_auto_is_the_model_in_a_search_and_the_swarm_elsewhere():
    def tried(optimizer, **limit):
        return search(valley, Space(GRID), optimizer=optimizer, random_state=0, **limit).settings

    assert tried("auto", n_trials=20) == tried("gp", n_trials=20) != tried("pso", n_trials=20)
    assert tried("auto", max_iter=3) == tried("pso", max_iter=3)
    auto, swarm = (minimize(sphere, [(0, 1)], optimizer=o, random_state=0) for o in ("auto", "pso"))
    assert auto.history.tolist() == swarm.history.tolist()


def test_a_mixed_space_with_failures_is_searched_better_than_by_the_swarm():
    def losses(settings):
        return [
            np.nan
            if s["kernel"] == "sigmoid"
            else abs(np.log10(s["C"]) - 1)
            + (s["kernel"] != "poly")
            + abs(s.get("degree", 0) - 3) / 4
            for s in settings
        ]

    def runs(optimizer):
        options = {"optimizer": optimizer, "n_trials": 60}
        return np.array([search(losses, MIXED, random_state=s, **options).losses for s in range(8)])

    own, swarms = runs("gp"), runs("pso")
    assert np.nanmin(own, axis=1).mean() < np.nanmin(swarms, axis=1).mean() / 2
    assert np.isnan(own[:, 20:]).mean() < 1 / 9  # random draws fail one time in six


def test_snapping_keeps_the_setting_and_gives_it_one_point():
    points = np.random.default_rng(0).random((500, MIXED.n_coordinates))
    points[:, MIXED.ladders] = 0.3
    settings, snapped = MIXED.decode(points), MIXED.snap(points)
    assert MIXED.decode(snapped) == settings
    assert len(np.unique(snapped, axis=0)) == len(set(map(setting_key, settings))) < 300


def test_a_ladder_makes_a_search_climb_less():
    def rungs(ladder, seed):
        space = Space({"C": list(range(21)), "gamma": stats.uniform(0, 18)}, ladder)
        tried = search(valley, space, n_trials=50, random_state=seed).settings
        return sum({s["gamma"]: s["C"] for s in sorted(tried, key=lambda s: s["C"])}.values())

    shared, apart = (sum(rungs(ladder, seed) for seed in range(8)) for ladder in ("C", None))
    assert shared < 0.9 * apart


def test_a_long_search_models_few_points_and_still_homes_in(monkeypatch):
    sizes, fit = [], Surrogate.fit
    monkeypatch.setattr(Surrogate, "fit", lambda *a: sizes.append(len(a[1])) or fit(*a))
    options = {"max_evals": 1500, "vectorized": True, "random_state": 0}
    assert minimize(lambda x: sphere(x - 1), [(-5, 5)] * 3, optimizer=GP(), **options).fun < 1e-3
    assert max(sizes) == 128


def test_the_threads_of_blas_change_nothing():
    def tried(n_threads):
        with threadpool_limits(n_threads):
            return search(valley, Space(GRID, "C"), n_trials=150, random_state=0).settings

    assert tried(1) == tried(2)


@pytest.mark.filterwarnings("ignore:The best setting is at the edge")
def test_any_number_of_workers_gives_the_same_search():
    space = {"C": stats.loguniform(0.01, 100), "gamma": [0.01, 0.1, 1.0, 10.0]}

    def results(n_jobs):
        searched = CoveySearchCV(SVC(), space, n_trials=30, cv=3, n_jobs=n_jobs, random_state=0)
        with parallel_config("threading"):
            found = searched.fit(*load_iris(return_X_y=True)).cv_results_
        assert searched.n_iter_ > 5
        return found["params"], found["mean_test_score"].tolist()

    assert results(1) == results(2) == results(7)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("loss", [np.nan, np.inf, 0.5])
def test_a_search_that_learns_nothing_still_spends_its_budget(loss):
    trials = search(lambda batch: [loss] * len(batch), MIXED, n_trials=40, random_state=0)
    assert len(set(map(setting_key, trials.settings))) == 40


def test_over_a_thousand_trials_are_distinct_and_find_the_best_setting():
    space = Space(GRID | {"n_genes": list(range(4))}, "C")
    trials = search(valley, space, n_trials=1200, random_state=0)
    assert len(set(map(setting_key, trials.settings))) == 1200
    assert trials.losses[:100].min() == 0
