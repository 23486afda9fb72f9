"""The contract that every optimizer keeps, and what is particular to each."""

import dataclasses
import pickle

import numpy as np
import pytest
from scipy.optimize import Bounds, rosen
from sklearn.base import clone

from covey import CoveyError, minimize, optimize
from covey.optimize import ACO, CSA, GA, PSO, Grid, Random, sphere
from covey.optimize._names import OPTIMIZERS

BOX = np.array([(-5.0, 3.0), (10.0, 11.0), (2.0, 2.0)])
every_optimizer = pytest.mark.parametrize("optimizer", OPTIMIZERS.values(), ids=OPTIMIZERS)


@every_optimizer
def test_points_stay_in_the_box_whatever_the_losses(optimizer):
    run = optimizer.start(BOX, budget=500, random_state=0)
    rng = np.random.default_rng(0)
    while run.progress < 1:
        points = run.ask()
        assert run.ask() is points
        assert ((BOX[:, 0] <= points) & (points <= BOX[:, 1])).all()
        run.tell(rng.choice([np.nan, np.inf, -np.inf, 0.0, 1.0], len(points)))


@every_optimizer
def test_a_seed_fixes_the_run_and_the_budget_is_exact(optimizer):
    seen = []

    def recorded(x):
        seen.append(sphere(x))
        x[:] = np.nan
        return seen[-1]

    one = minimize(recorded, BOX, optimizer=optimizer, max_evals=203, random_state=1)
    other = minimize(
        sphere, BOX, optimizer=optimizer, max_evals=203, vectorized=True, random_state=1
    )
    assert len(seen) == one.nfev == 203
    assert one.fun == min(seen) == sphere(one.x) == one.history[-1]
    np.testing.assert_allclose(one.history, other.history)


@every_optimizer
def test_finds_an_off_centre_minimum_beside_a_region_of_nan(optimizer):
    def bowl(x):
        return np.where(x[:, 0] < 0, np.nan, sphere(x - [1.3, -2.1]))

    result = minimize(bowl, [(-5, 5)] * 2, optimizer=optimizer, vectorized=True, random_state=0)
    assert result.fun < (0.1 if isinstance(optimizer, Grid | Random) else 1e-3)


@every_optimizer
def test_a_configuration_is_a_value(optimizer):
    configured = dataclasses.replace(optimizer, population=7)
    assert minimize(sphere, BOX, optimizer=configured, max_iter=3).nit == 3
    assert configured == pickle.loads(pickle.dumps(configured)) == clone(configured, safe=False)
    assert configured == eval(repr(configured), vars(optimize)) != optimizer


@every_optimizer
def test_misuse_of_ask_and_tell_is_refused(optimizer):
    run = optimizer.start(BOX)
    with pytest.raises(CoveyError, match="ask"):
        run.tell([1.0])
    run.ask()
    with pytest.raises(CoveyError, match="one loss for each"):
        run.tell([1.0])


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (PSO, "population", 1),
        (PSO, "max_velocity", 0),
        (ACO, "q", "0.1"),
        (GA, "mutation_rate", 1.5),
        (GA, "tournament", 2.5),
        (CSA, "lifetime", 0),
    ],
)
def test_bad_settings_are_named(kind, name, value):
    with pytest.raises(CoveyError, match=name):
        kind(**{name: value})


@pytest.mark.parametrize("bounds", [[], (0, 1), [(1, 0)], [(0, np.inf)], [(0, None)], [(0, 1, 2)]])
def test_bad_bounds_are_refused(bounds):
    with pytest.raises(CoveyError, match="bounds"):
        minimize(sphere, bounds)


def test_no_particle_outruns_the_maximum_velocity():
    run = PSO(max_velocity=0.7, relative_velocity=False).start([(-100, 100)] * 3, random_state=0)
    path = []
    for _ in range(20):
        path.append(run.ask())
        run.tell(sphere(path[-1]))
    assert np.abs(np.diff(path, axis=0)).max() == pytest.approx(0.7)


def test_ants_scatter_around_the_guide_by_xi_times_its_mean_distance():
    run = ACO(population=20_000, archive=4, q=1e-4, xi=0.01).start([(0, 1)] * 2, random_state=0)
    archive = run.ask()
    run.tell([3, 0, 1, 2])
    deviation = 0.01 * np.abs(archive - archive[1]).sum(axis=0) / 3
    np.testing.assert_allclose(run.ask().mean(axis=0), archive[1], atol=1e-3)
    np.testing.assert_allclose(run.ask().std(axis=0), deviation, rtol=0.03)


def test_sixty_iterations_of_csa_take_the_published_7000_evaluations():
    result = minimize(sphere, BOX, optimizer="csa", max_iter=60, vectorized=True)
    assert result.nfev == pytest.approx(7000, rel=0.03)


def test_antibodies_that_do_not_improve_die_at_their_lifetime():
    run = CSA(population=2, lifetime=3, step=1e-9).start([(0, 1)], random_state=0)
    places = []
    for _ in range(6):
        places.append(run.ask()[0, 0])
        run.tell([1.0, 1.0])
    assert (np.abs(np.diff(places)) > 1e-6).tolist() == [False, False, False, True, False]


def test_mutations_vanish_as_the_budget_ends():
    run = GA(crossover_rate=0, mutation_rate=1).start([(0, 1)], random_state=0)
    for progress, copied in [(0.0, False), (1.0, True)]:
        parents = run.ask()
        run.tell(sphere(parents))
        run.progress = progress
        assert np.isin(run.ask(), parents).all() == copied


def test_a_grid_is_a_full_lattice():
    points = Grid(population=27).start([(0, 3)] * 3, budget=27).ask()
    assert len(np.unique(points, axis=0)) == 27
    assert np.unique(points).tolist() == [0.5, 1.5, 2.5]


def test_a_callback_stops_the_search():
    assert minimize(sphere, Bounds([0], [1]), callback=lambda result: result.nit == 4).nit == 4


def test_a_function_that_is_never_finite_is_no_success():
    assert not minimize(lambda x: np.nan, BOX, max_evals=20).success


def test_functions_equal_their_textbook_forms():
    x = np.random.default_rng(0).uniform(-5, 5, (20, 6))
    squares, cosines = (x**2).sum(axis=1), np.cos(2 * np.pi * x).sum(axis=1)
    expected = {
        optimize.sphere: squares,
        optimize.rosenbrock: rosen(x.T),
        optimize.rastrigin: 60 + squares - 10 * cosines,
        optimize.ackley: 20 + np.e - 20 * np.exp(-0.2 * (squares / 6) ** 0.5) - np.exp(cosines / 6),
    }
    for function, values in expected.items():
        np.testing.assert_allclose(function(x), values)
    assert optimize.schaffer_f6([0, 0]) == 0
    assert optimize.schaffer_f6([3.1385, 0]) == pytest.approx(0.009716, abs=1e-6)
