from dataclasses import replace

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_diabetes, load_wine
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor, RandomForestClassifier

from covey._errors import CoveyError
from covey.learners import _forest
from covey.learners._forest import grow_forest, grow_regression_forest
from covey.learners._forest_trees import MAX_RANKS, rank_columns

both_kinds = pytest.mark.parametrize("randomised", [False, True])


def grow(x, labels, n_classes=3, **options):
    defaults = {"n_trees": 20, "randomised": False, "max_features": 2, "bootstrap": False}
    return grow_forest(x, labels, n_classes, **{**defaults, "seed": 0, **options})


def table(seed, n_rows=80):
    """Continuous, tied, two-valued and constant columns, and three noisy classes."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n_rows, 5))
    x[:, 1], x[:, 2], x[:, 3] = x[:, 1].round(), x[:, 2] > 0.5, 7.0
    return x, np.digitize(x[:, :3].sum(axis=1) + rng.normal(size=n_rows), [-0.5, 1])


def impurity(labels, right):
    sides = labels[right], labels[~right]
    return sum(len(side) - (np.bincount(side) ** 2).sum() / len(side) for side in sides)


def descend(trees, link, x, labels):
    """Each link of a tree, with the rows that reach it."""
    yield link, x, labels
    if link >= 0:
        right = x[:, trees.columns[link]] > trees.thresholds[link]
        for child, rows in zip(trees.children[link], (~right, right), strict=True):
            yield from descend(trees, child, x[rows], labels[rows])


@pytest.mark.parametrize("min_leaf", [1, 6])
@pytest.mark.parametrize("seed", range(3))
def test_every_split_is_the_best_and_every_leaf_holds_its_class_shares(seed, min_leaf):
    x, labels = table(seed)
    trees = grow(x, labels, n_trees=1, max_features=5, min_leaf=min_leaf)[0].trees
    for link, cells, classes in descend(trees, trees.roots[0], x, labels):
        cuts = [column > value for column in cells.T for value in np.unique(column)]
        allowed = [cut for cut in cuts if min_leaf <= cut.sum() <= len(cut) - min_leaf]
        if link < 0:
            assert len(set(classes)) == 1 or not allowed
            shares = np.bincount(classes, minlength=3) / len(classes)
            np.testing.assert_allclose(trees.leaves[~link], shares, rtol=1e-6)
        else:
            chosen = impurity(classes, cells[:, trees.columns[link]] > trees.thresholds[link])
            assert chosen == pytest.approx(min(impurity(classes, cut) for cut in allowed))


def test_random_thresholds_are_uniform_in_value_not_in_rank():
    x = np.array([[0.0], [1], [2], [100]])
    trees = grow(x, np.array([0, 1, 0, 1]), n_trees=2000, randomised=True)[0].trees
    quartiles = np.quantile(trees.thresholds[trees.roots], [0.25, 0.5, 0.75])
    np.testing.assert_allclose(quartiles, [25, 50, 75], atol=4)


@pytest.mark.parametrize(("count_constant", "least", "most"), [(False, 1, 1), (True, 0.4, 0.65)])
def test_constant_columns_count_only_if_asked(count_constant, least, most):
    labels = np.arange(40) % 2
    x = np.zeros((40, 30))
    x[:, 0], x[:, 1] = labels, np.arange(40)
    trees = grow(x, labels, n_trees=300, count_constant=count_constant)[0].trees
    assert least <= np.mean(trees.columns[trees.roots] == 0) <= most


@pytest.mark.parametrize("load", [load_wine, load_breast_cancer])
@pytest.mark.parametrize("peer", [RandomForestClassifier, ExtraTreesClassifier])
def test_probabilities_and_sizes_match_scikit_learn(load, peer):
    x, labels = load(return_X_y=True)
    theirs = peer(200, max_features=4, random_state=0).fit(x[::2], labels[::2])
    extra = peer is ExtraTreesClassifier
    options = {"n_trees": 1000, "max_features": 4, "randomised": extra, "bootstrap": not extra}
    ours, _ = grow(x[::2], labels[::2], labels.max() + 1, **options)
    assert np.abs(ours.probabilities(x[1::2]) - theirs.predict_proba(x[1::2])).mean() < 0.02
    n_splits = np.mean([tree.get_n_leaves() - 1 for tree in theirs.estimators_])
    assert len(ours.trees.columns) / 1000 == pytest.approx(n_splits, rel=0.06)


@both_kinds
def test_out_of_bag_predictions_never_saw_their_row(randomised):
    rng = np.random.default_rng(0)
    x, labels = rng.normal(size=(600, 4)), rng.integers(2, size=600)
    forest, held_out = grow(x, labels, 2, n_trees=60, bootstrap=True, randomised=randomised)
    assert np.mean(forest.probabilities(x).argmax(axis=1) == labels) > 0.98
    assert 0.42 < np.mean(held_out.argmax(axis=1) == labels) < 0.58


def test_a_row_that_was_never_out_gets_the_class_shares():
    x, labels = table(0, 1000)
    forest, held_out = grow(x, labels, n_trees=1, bootstrap=True)
    in_bag = np.isclose(held_out, np.bincount(labels) / 1000).all(axis=1)
    assert in_bag.mean() == pytest.approx(1 - np.exp(-1), abs=0.04)
    np.testing.assert_allclose(held_out[~in_bag], forest.probabilities(x[~in_bag]))
    assert grow(x, labels, n_trees=1)[1] is None


@both_kinds
def test_a_tree_depends_only_on_the_data_the_seed_and_its_number(randomised, monkeypatch):
    x, labels = table(1)
    options = {"bootstrap": True, "randomised": randomised, "min_leaf": 3}
    few = grow(x, labels, n_trees=7, **options)[0].trees
    other = grow(x, labels, n_trees=7, seed=1, **options)[0].trees
    monkeypatch.setattr(_forest, "_ROWS_PER_CALL", 3 * len(x))
    many = grow(x, labels, n_trees=20, **options)[0].trees
    np.testing.assert_array_equal(replace(many, roots=many.roots[:7]).total(x), few.total(x))
    assert not np.array_equal(other.total(x), few.total(x))


@both_kinds
@pytest.mark.parametrize(
    ("values", "labels", "expected"),
    [
        ([1], [1], [[0, 1]]),
        ([1, 2], [0, 0], [[1, 0]] * 2),
        ([3, 3, 3, 3], [0, 1, 1, 1], [[0.25, 0.75]] * 4),
        ([1, np.nextafter(1, 2), 5], [0, 1, 0], [[1, 0], [0, 1], [1, 0]]),
        ([-1.7e308, 1.6e308, 1.7e308], [0, 1, 0], [[1, 0], [0, 1], [1, 0]]),
    ],
)
def test_degenerate_tables(values, labels, expected, randomised):
    x = np.array(values, float)[:, None]
    x.flags.writeable = False
    forest, _ = grow(x, np.array(labels), 2, randomised=randomised)
    np.testing.assert_allclose(forest.probabilities(x), expected)


def test_ranks_bracket_their_values_and_a_common_value_keeps_its_own():
    columns = np.random.default_rng(0).normal(size=(3, 5000))
    columns[1], columns[2, :2000] = columns[1].round(), 0.0
    ranks = rank_columns(columns)
    np.testing.assert_array_equal(ranks.codes[1], np.unique(columns[1], return_inverse=True)[1])
    assert ranks.counts.max() == MAX_RANKS
    for values, codes, count, lowest, highest in zip(columns, *ranks, strict=True):
        assert np.all((lowest[codes] <= values) & (values <= highest[codes]))
        assert np.all(highest[: count - 1] < lowest[1:count])
    assert np.sum(ranks.codes[2] == ranks.codes[2, 0]) == 2000


def test_damaged_trees_are_refused():
    x, labels = table(0)
    trees = grow(x, labels)[0].trees
    with pytest.raises(CoveyError, match="damaged"):
        replace(trees, children=np.zeros_like(trees.children)).total(x)
    with pytest.raises(CoveyError):
        replace(trees, columns=trees.columns + 5).total(x)


def grow_on_numbers(x, numbers, **options):
    """With this share, every tree sees every row."""
    defaults = {"n_trees": 1, "randomised": False, "max_features": 5, "share": 1 - 1e-12}
    return grow_regression_forest(x, numbers, **{**defaults, "seed": 0, **options})


@both_kinds
@pytest.mark.parametrize("min_leaf", [2, 6])
def test_a_leaf_of_numbers_is_the_mean_of_enough_rows_and_a_split_the_best(randomised, min_leaf):
    def squares(numbers, right):
        return sum(side.var() * len(side) for side in (numbers[right], numbers[~right]))

    x, labels = table(0)
    outcome = labels + np.random.default_rng(0).normal(size=len(x))
    trees, _ = grow_on_numbers(x, outcome, min_leaf=min_leaf, randomised=randomised)
    for link, cells, numbers in descend(trees, trees.roots[0], x, outcome):
        if link < 0:
            assert len(numbers) >= min_leaf
            assert trees.leaves[~link, 0] == pytest.approx(numbers.mean(), abs=1e-6)
        elif not randomised:
            cuts = [column > value for column in cells.T for value in np.unique(column)]
            allowed = [cut for cut in cuts if min_leaf <= cut.sum() <= len(cut) - min_leaf]
            chosen = squares(numbers, cells[:, trees.columns[link]] > trees.thresholds[link])
            assert chosen == pytest.approx(min(squares(numbers, cut) for cut in allowed))


def test_extra_trees_on_numbers_match_scikit_learn():
    x, numbers = load_diabetes(return_X_y=True)
    numbers = (numbers - numbers.mean()) / numbers.std()
    theirs = ExtraTreesRegressor(200, max_features=5, min_samples_leaf=2, random_state=0)
    theirs.fit(x[::2], numbers[::2])
    ours, _ = grow_on_numbers(x[::2], numbers[::2], n_trees=1000, randomised=True)
    assert np.abs(ours.total(x[1::2])[:, 0] / 1000 - theirs.predict(x[1::2])).mean() < 0.05


def test_out_of_bag_numbers_never_saw_their_row():
    rng = np.random.default_rng(0)
    x, numbers = rng.normal(size=(600, 4)), rng.normal(size=600)
    trees, held_out = grow_on_numbers(x, numbers, n_trees=60, share=0.75)
    assert np.corrcoef(trees.total(x)[:, 0], numbers)[0, 1] > 0.8
    assert abs(np.corrcoef(held_out, numbers)[0, 1]) < 0.12


def test_equal_numbers_are_not_split():
    trees, held_out = grow_on_numbers(table(0)[0], np.full(80, 0.1), n_trees=3)
    assert len(trees.columns) == 0
    np.testing.assert_allclose(held_out, 0.1)
