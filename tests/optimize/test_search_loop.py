import time

import numpy as np
import pytest
from scipy.stats import loguniform, poisson, randint

from covey import CoveyError
from covey.optimize import GA, Random
from covey.optimize._names import OPTIMIZERS
from covey.optimize._search import search
from covey.optimize._space import Space, setting_key

GRID = Space({"C": 2.0 ** np.arange(-5, 16), "gamma": 2.0 ** np.arange(-15, 4)})
MIXED = Space(
    [
        {"C": loguniform(0.01, 100), "kernel": ["rbf", "linear", "poly"]},
        {"C": [1, 2], "degree": randint(2, 5)},
    ]
)
every_optimizer = pytest.mark.parametrize("optimizer", OPTIMIZERS)


class Bowl:
    """Lowest at C = 2^3.4; remembers its batches."""

    def __init__(self):
        self.batches = []

    def __call__(self, settings):
        self.batches.append(settings)
        return [
            (np.log2(s["C"]) - 3.4) ** 2 + (np.log2(s.get("gamma", 1)) + 6) ** 2 for s in settings
        ]


@every_optimizer
@pytest.mark.parametrize(("space", "n_trials"), [(GRID, 1), (GRID, 37), (GRID, 398), (MIXED, 60)])
def test_exactly_the_budget_of_distinct_settings(optimizer, space, n_trials):
    bowl = Bowl()
    trials = search(bowl, space, optimizer=optimizer, n_trials=n_trials, random_state=0)
    assert [setting for batch in bowl.batches for setting in batch] == trials.settings
    assert len(set(map(setting_key, trials.settings))) == len(trials.losses) == n_trials
    assert all(space.within(setting) is not None for setting in trials.settings)
    assert optimizer not in ("grid", "random") or len(bowl.batches) == 1
    again = search(Bowl(), space, optimizer=optimizer, n_trials=n_trials, random_state=0)
    assert again.settings == trials.settings


@every_optimizer
def test_a_small_space_is_exhausted(optimizer):
    space = Space([{"C": [1, 2, 2]}, {"C": randint(2, 5)}])
    trials = search(Bowl(), space, optimizer=optimizer)
    assert [setting["C"] for setting in trials.settings] == [1, 2, 3, 4]


@every_optimizer
def test_an_endless_space_with_few_likely_values_ends(optimizer):
    space = Space({"C": poisson(0.5, loc=1)})
    assert (
        3
        < len(search(Bowl(), space, optimizer=optimizer, n_trials=50, random_state=0).settings)
        < 15
    )


@pytest.mark.parametrize("optimizer", ["pso", "aco", "csa", "ga"])
def test_populations_beat_random_search_on_a_smooth_surface(optimizer):
    def mean_loss(name):
        runs = [search(Bowl(), GRID, optimizer=name, random_state=seed) for seed in range(20)]
        return np.mean([trials.losses.min() for trials in runs])

    assert mean_loss(optimizer) < mean_loss("random")


@every_optimizer
def test_first_settings_lead_count_and_are_not_repeated(optimizer):
    first = [{"C": 1, "gamma": 0.3}, {"gamma": 1, "C": 1}]
    trials = search(Bowl(), GRID, optimizer=optimizer, n_trials=395, first=first, random_state=0)
    assert trials.settings[:2] == first
    assert len(trials.settings) == 395
    assert trials.settings.count(first[1]) == 1


def test_a_full_grid_comes_on_top_of_a_first_setting_outside_it():
    trials = search(Bowl(), GRID, optimizer="grid", first=[{"C": 1, "gamma": 0.3}])
    assert trials.settings[1:] == list(GRID)


def test_nan_never_wins_and_ties_go_to_the_earliest():
    space = Space({"C": [1, 2, 3, 4]})
    assert search(lambda _: [np.nan, np.inf, np.inf, np.nan], space).best == 1


def test_the_published_rule_neither_restarts_nor_tries_the_default():
    first = [{"C": 1, "gamma": 0.3}]
    options = {"max_iter": 20, "first": first, "random_state": 0}
    trials = search(Bowl(), GRID, optimizer=GA(population=5), **options)
    assert first[0] not in trials.settings
    assert len(trials.settings) < 30
    assert 75 < len(search(Bowl(), GRID, optimizer=Random(population=5), **options).settings) < 100


@every_optimizer
def test_refinement_improves_between_the_winners_neighbours(optimizer):
    trials = search(Bowl(), GRID, optimizer=optimizer, n_trials=399, refine=60, random_state=0)
    assert len(trials.settings) == 459
    assert trials.best >= 399
    assert all(4 <= s["C"] <= 16 and 2**-7 <= s["gamma"] <= 2**-5 for s in trials.settings[399:])


@every_optimizer
def test_callback_and_timeout_stop_the_search(optimizer):
    options = {"optimizer": optimizer, "n_trials": 300, "refine": 5, "random_state": 0}
    trials = search(Bowl(), GRID, callback=lambda trials: len(trials.losses) >= 40, **options)
    assert 40 <= len(trials.settings) < 80

    def slow(settings):
        time.sleep(0.002)
        return [0.0] * len(settings)

    assert len(search(slow, GRID, timeout=0.001, **options).settings) == 1


@pytest.mark.parametrize(
    "options",
    [{"n_trials": 0}, {"max_iter": 1.5}, {"refine": -1}, {"timeout": 0}, {"optimizer": "tpe"}],
)
def test_bad_options_are_named(options):
    with pytest.raises(CoveyError, match=next(iter(options))):
        search(Bowl(), GRID, **options)


def test_a_continuous_grid_needs_a_budget():
    with pytest.raises(CoveyError, match="n_trials"):
        search(Bowl(), MIXED, optimizer="grid")
