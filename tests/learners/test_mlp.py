import itertools
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.utils.estimator_checks import parametrize_with_checks

from covey._errors import CoveyError
from covey.learners import MLP, _mlp_training
from covey.learners._mlp_training import MLPFold, MLPSetting

SHAPES = [
    MLPSetting(1),
    MLPSetting(16),
    MLPSetting(19, density=0.5),
    MLPSetting(4, n_layers=3),
    MLPSetting(17, n_layers=2, density=0.7),
]


def problem(n_rows=60, n_inputs=5):
    x = np.random.default_rng(0).random((n_rows, n_inputs))
    return x, np.digitize(x[:, 0] + x[:, 1], [0.8, 1.2])


def flattened(network):
    return np.concatenate(
        [array.ravel() for array in network.weights + network.biases], dtype=float
    )


def numerical_gradient(network, parameters, row, target):
    """Central differences of half the squared error, for all parameters at once."""
    nudges = 1e-6 * np.eye(len(parameters))
    arrays = network.weights + network.biases
    ends = np.cumsum([array.size for array in arrays])[:-1]
    parts = np.split(parameters + np.vstack([nudges, -nudges]), ends, axis=1)
    outputs = row[None]
    for layer, weights in enumerate(network.weights):
        net = outputs @ parts[layer].reshape(-1, *weights.shape)
        outputs = 1 / (1 + np.exp(-net - parts[len(network.weights) + layer][:, None]))
    above, below = np.square(outputs - target).sum(axis=(1, 2)).reshape(2, -1) / 2
    return (above - below) / 2e-6


@parametrize_with_checks([MLP(max_epochs=100, random_state=0)])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("n_inputs", "n_classes"), [(3, 2), (4, 18)])
def test_steps_follow_the_numerical_gradient_with_momentum(shape, n_inputs, n_classes):
    x, labels = problem(2, n_inputs)[0], np.array([n_classes - 1, 0])
    fold = MLPFold(x, labels, n_classes, validation_fraction=0)
    setting = replace(shape, learning_rate=0.5, momentum=0.6, max_epochs=2)
    (start,), (end,) = fold.train(replace(setting, learning_rate=0)), fold.train(setting)
    connected = flattened(start) != 0
    connected[-sum(map(len, start.biases)) :] = True
    misses = []
    for orders in itertools.product([(0, 1), (1, 0)], repeat=2):
        parameters, change = flattened(start), 0
        for row in itertools.chain(*orders):
            gradient = numerical_gradient(start, parameters, x[row], np.eye(n_classes)[labels[row]])
            change = 0.6 * change - 0.5 * gradient * connected
            parameters = parameters + change
        misses.append(np.abs(parameters - flattened(end)).max())
    assert min(misses) < 5e-6
    assert max(misses) > 1e-3


@pytest.mark.parametrize("setting", SHAPES)
def test_stored_networks_predict_as_the_kernel_does(setting):
    x, labels = problem()
    new = np.vstack([x, 30 * x - 15])
    fold = MLPFold(x, labels, 3, new)
    expected = [network.probabilities(new) for network in fold.train(setting, 2)]
    np.testing.assert_allclose(fold.probabilities(setting, 2), expected, atol=2e-4)


def test_a_result_depends_only_on_seed_and_repeat(monkeypatch):
    x, labels = problem()
    fold, setting = MLPFold(x, labels, 3, x, seed=1), SHAPES[-1]
    expected = fold.probabilities(setting, 3)
    assert not np.allclose(expected[0], expected[1])
    assert not np.allclose(MLPFold(x, labels, 3, x, seed=2).probabilities(setting), expected[0])
    fold.probabilities(SHAPES[0])
    monkeypatch.setattr(_mlp_training, "_WEIGHT_UPDATES_PER_CALL", 10_000)
    np.testing.assert_array_equal(fold.probabilities(setting, 2), expected[:2])


@pytest.mark.parametrize("momentum", [0, 1e-7, 0.1, 0.6, 0.9, 1])
@pytest.mark.parametrize(
    ("n_rows", "n_units", "fraction"), [(53, 37, 0.1), (23, 3, 0), (9, 16, 0.3)]
)
def test_keeping_multiples_of_rows_gives_the_same_networks(
    monkeypatch, momentum, n_rows, n_units, fraction
):
    fold = MLPFold(*problem(n_rows, 50), 3, validation_fraction=fraction)
    rate, n_epochs = (0.3, 12) if momentum < 0.9 else (0.02, 4)
    setting = MLPSetting(n_units, 1, 1.0, rate, momentum, n_epochs, patience=3)
    by_rows = fold.train(setting, 3)
    monkeypatch.setattr(_mlp_training, "_ROWS_PER_INPUT", 0)
    for own, plain in zip(by_rows, fold.train(setting, 3), strict=True):
        assert own.n_epochs == plain.n_epochs
        assert 0 < np.abs(flattened(own) - flattened(plain)).max() < 5e-5


def test_networks_that_train_side_by_side_do_not_affect_one_another(monkeypatch):
    fold, setting = MLPFold(*problem(40, 40), 3), MLPSetting(20, momentum=0.5, patience=5)
    together = fold.train(setting, 12)
    assert len({network.n_epochs for network in together}) > 2
    monkeypatch.setattr(_mlp_training, "_MOST_TOGETHER", 1)
    monkeypatch.setattr(_mlp_training, "_WEIGHT_UPDATES_PER_CALL", 1)
    for own, alone in zip(together, fold.train(setting, 12), strict=True):
        np.testing.assert_array_equal(flattened(own), flattened(alone))


def test_density_fixes_each_hidden_units_connections():
    model = MLP(20, n_layers=2, density=0.3, random_state=0).fit(*problem(n_inputs=10))
    for weights, n_connections in zip(model.networks_[0].weights, [3, 6, 20], strict=True):
        assert (np.count_nonzero(weights, axis=0) == n_connections).all()


def test_early_stopping_keeps_the_best_epoch_and_never_trains_on_held_out_rows():
    x, labels = problem()
    labels = np.random.default_rng(0).permutation(labels)
    fold = MLPFold(x, labels, 3)
    (stopped,) = fold.train(MLPSetting(8, patience=5))
    assert 5 < stopped.n_epochs < 100
    path = [fold.train(MLPSetting(8, max_epochs=n))[0] for n in range(1, stopped.n_epochs + 1)]

    def held_out_loss(network):
        outputs = x[fold.held_out]
        for weights, biases in zip(network.weights, network.biases, strict=True):
            outputs = 1 / (1 + np.exp(-outputs @ weights - biases))
        return np.square(outputs - np.eye(3)[labels[fold.held_out]]).sum()

    assert held_out_loss(stopped) == min(map(held_out_loss, path))
    x[fold.held_out] = 0
    (first,) = MLPFold(x, labels, 3).train(MLPSetting(8, max_epochs=1))
    np.testing.assert_array_equal(flattened(first), flattened(path[0]))


@pytest.mark.parametrize("seed", range(5))
def test_held_out_rows_are_stratified_and_obey_groups(seed):
    x, labels = problem(100)[0], np.repeat([0, 1], [70, 30])
    assert np.bincount(labels[MLPFold(x, labels, 2, seed=seed).held_out]).tolist() == [7, 3]
    groups = np.maximum(np.arange(100) // 5, 7)
    labels[-1] = 2
    held_out = MLPFold(x, labels, 3, groups=groups, seed=seed).held_out
    assert 5 <= held_out.sum() <= 15
    assert not set(groups[held_out]) & set(groups[~held_out])
    assert set(labels[~held_out]) == {0, 1, 2}


def test_fit_passes_groups_on():
    x, labels = problem()
    model = MLP(max_epochs=300, patience=1, random_state=0)
    assert model.fit(x, labels).n_epochs_ < 300
    assert model.fit(x, labels, groups=["one patient"] * 60).n_epochs_ == 300
    for groups in [1, 2], [None] * 60:
        with pytest.raises(CoveyError, match=r"one group per row|no group"):
            model.fit(x, labels, groups=groups)


def test_a_class_without_rows_has_no_probability():
    x, labels = problem()
    assert not MLPFold(x, labels, 4, x).probabilities(MLPSetting())[..., 3].any()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("rate", "n_layers"), [(1, 1), (1000, 6)])
def test_divergence_gives_poor_but_valid_predictions(rate, n_layers):
    x, y = load_wine(return_X_y=True)
    model = MLP(30, n_layers=n_layers, learning_rate=rate, momentum=1, random_state=0)
    model.set_params(validation_fraction=0).fit(x, y)
    np.testing.assert_allclose(model.predict_proba(np.vstack([x, x * 1e200])).sum(axis=1), 1)
    assert model.score(x, y) < 0.8


@pytest.mark.parametrize("n_layers", [1, 2, 3])
def test_it_learns_a_raw_table(n_layers):
    x, y = load_wine(return_X_y=True, as_frame=True)
    x["alcohol"] = pd.cut(x["alcohol"], 3, labels=["low", "middle", "high"])
    x.iloc[::7, :3] = np.nan
    model = MLP(n_layers=n_layers, n_repeats=3, random_state=0).fit(x[::2], y[::2])
    assert model.score(x[1::2], y[1::2]) > 0.9


@pytest.mark.parametrize(
    "option",
    [
        {"hidden_units": 0},
        {"hidden_units": 2.5},
        {"n_layers": 0},
        {"density": 0},
        {"learning_rate": np.nan},
        {"momentum": 1.1},
        {"max_epochs": None},
        {"validation_fraction": 0.9},
        {"n_repeats": "3"},
    ],
)
def test_bad_parameters_are_named(option):
    with pytest.raises(CoveyError, match=next(iter(option))):
        MLP(**option).fit(*problem())
