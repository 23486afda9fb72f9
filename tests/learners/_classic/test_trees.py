"""J48, PART, REPTree and DecisionStump as their users see them."""

import gzip
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

from covey._errors import CoveyError
from covey.data import read
from covey.learners import J48, PART, DecisionStump, REPTree

each_learner = pytest.mark.parametrize("learner", [J48, PART, REPTree, DecisionStump])


@pytest.fixture
def weather():
    """The example of Quinlan (1993), whose C4.5 tree is well known."""
    sky = ["sunny", "overcast", "rainy"]
    X = pd.DataFrame(
        {
            "outlook": pd.Categorical.from_codes([0, 0, 1, 2, 2, 2, 1, 0, 0, 2, 0, 1, 1, 2], sky),
            "humidity": [85, 90, 86, 96, 80, 70, 65, 95, 70, 80, 70, 90, 75, 91],
            "windy": np.array(["no", "yes"])[[0, 1, 0, 0, 0, 1, 1, 0, 0, 0, 1, 1, 0, 1]],
        }
    )
    return X, np.array(["stay", "play"])[[0, 0, 1, 1, 1, 0, 1, 0, 1, 1, 1, 1, 1, 0]]


def test_j48_prints_the_textbook_tree(weather):
    tree = J48().fit(*weather)
    assert str(tree).splitlines() == [
        "outlook = sunny",
        "|   humidity <= 75: play (2)",
        "|   humidity > 75: stay (3)",
        "outlook = overcast: play (4)",
        "outlook = rainy",
        "|   windy = no: play (3)",
        "|   windy = yes: stay (2)",
    ]
    assert (tree.n_leaves_, tree.n_nodes_, repr(tree)) == (5, 8, "J48()")


def test_a_missing_value_blends_the_branches(weather):
    row = pd.DataFrame({"outlook": [None], "humidity": [90], "windy": ["no"]})
    np.testing.assert_allclose(J48().fit(*weather).predict_proba(row), [[9 / 14, 5 / 14]])


def test_part_prints_its_rules(weather):
    rules = PART().fit(*weather)
    assert str(rules).splitlines() == [
        "if outlook = overcast: play (4)",
        "else if windy = yes: stay (4/1)",
        "else if outlook = sunny: stay (3/1)",
        "otherwise: play (3)",
    ]
    assert rules.n_rules_ == 4


def test_the_stump_prints_three_branches(weather):
    assert DecisionStump().fit(*weather).to_text().splitlines() == [
        "outlook = overcast: play (4)",
        "outlook != overcast: play (10/5)",
        "outlook is missing: play (0)",
    ]


def test_rep_tree_cuts_at_the_midpoint_and_obeys_its_depth():
    x, y = np.arange(12.0)[:, None], [0] * 6 + [1] * 4 + [0] * 2
    tree = REPTree(1, prune=False).fit(x, y)
    assert tree.to_text() == "x0 < 5.5: 0 (6)\nx0 >= 5.5: 1 (6/2)"
    assert tree.predict([[5.5]]) == 1
    assert REPTree(prune=False).fit(x, y).n_leaves_ == 3


@pytest.mark.parametrize("learner", [J48, PART])
def test_options_shrink_the_model(learner):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(3, size=(400, 6))).astype("category")
    y = (X[0] == 0) ^ (rng.random(400) < 0.3)
    options = {"prune": False}, {"confidence": 0.4}, {"confidence": 0.01}, {"min_leaf_weight": 201}
    sizes = [learner(**option).fit(X, y).model_.n_leaves for option in options]
    assert sizes[0] > sizes[1] > sizes[2] > sizes[3] == 1


@pytest.mark.parametrize(
    "learner",
    [
        J48(0),
        J48(0.6),
        J48(subtree_raising="no"),
        PART(min_leaf_weight=0),
        PART(prune=None),
        REPTree(-1),
        REPTree(n_folds=1),
        REPTree(seed=0.5),
    ],
    ids=repr,
)
def test_a_bad_option_is_named(learner, weather):
    with pytest.raises(CoveyError, match=f"{type(learner).__name__}'s .* must be"):
        learner.fit(*weather)


@each_learner
def test_an_unfitted_learner_prints_as_its_repr(learner):
    assert str(learner()) == f"{learner.__name__}()"
    with pytest.raises(NotFittedError):
        learner().to_text()


@each_learner
@pytest.mark.parametrize(
    ("column", "y"),
    [
        ([1.0], ["a"]),
        ([1.0, 2, 3, 4, 5, 6], ["a"] * 6),
        ([np.nan] * 6, list("aaaabb")),
        (pd.Categorical([None] * 6, categories=["u", "v"]), list("aaaabb")),
        (pd.Categorical([None] * 6), list("aaaabb")),
    ],
)
def test_with_nothing_to_split_it_gives_the_class_shares(learner, column, y):
    X = pd.DataFrame({"x": column})
    model = learner().fit(X, y)
    shares = np.unique(y, return_counts=True)[1] / len(y)
    np.testing.assert_allclose(model.predict_proba(X), [shares] * len(y))
    assert ": a (" in str(model)


@each_learner
@pytest.mark.parametrize("pair", [(-1e307, 1e307), (1e15, 1e15 + 0.125)])
def test_extreme_neighbours_are_separated(learner, pair):
    x, y = np.repeat(pair, 6)[:, None], np.repeat([0, 1], 6)
    np.testing.assert_array_equal(learner().fit(x, y).predict(x), y)


def test_a_tree_deeper_than_the_recursion_limit():
    x, y = np.arange(4400.0)[:, None], np.arange(4400) // 2 % 2
    tree = REPTree(prune=False).fit(x, y)
    np.testing.assert_array_equal(tree.predict(x), y)
    assert "|   " * 1100 in tree.to_text()
    np.testing.assert_allclose(tree.predict_proba([[np.nan]]), [[0.5, 0.5]])


@pytest.mark.parametrize("learner", [J48, PART, REPTree])
def test_many_declared_values(learner):
    codes = np.arange(3000) % 300
    X = pd.DataFrame({"code": pd.Categorical(codes, categories=range(5000))})
    assert learner().fit(X, codes % 3).score(X, codes % 3) > 0.99


def test_j48_passes_over_a_many_valued_column_unless_another_can_split():
    codes = np.arange(20) % 6
    X = pd.DataFrame({"code": pd.Categorical(codes), "other": 1.0})
    assert J48().fit(X, codes % 2).n_leaves_ == 1
    X["other"] = pd.Categorical(np.arange(20) < 10)
    assert J48().fit(X, codes % 2).n_leaves_ == 6


def test_a_damaged_tree_is_refused(weather):
    tree = J48().fit(*weather).model_
    with pytest.raises(CoveyError, match="damaged"):
        replace(tree, targets=tree.targets * 0).probabilities(np.zeros((1, 3)))
    with pytest.raises(IndexError):
        replace(tree, targets=tree.targets + 99).probabilities(np.zeros((1, 3)))


def test_sizes_match_weka(shared):
    for path in sorted((shared / "data" / "uci").glob("*.arff")):
        data = read(path)
        splits = json.loads((shared / "weka" / "splits" / f"{path.stem}.json").read_text())
        packed = (shared / "weka" / "predictions" / f"{path.stem}.json.gz").read_bytes()
        weka = json.loads(gzip.decompress(packed))["learners"]
        for split, rows in enumerate(splits["train"][:3]):
            X, y = data.X.iloc[rows], data.y.iloc[rows]
            tree = J48().fit(X, y)
            assert tree.n_leaves_ == weka["J48"]["leaves"][split], path.stem
            assert tree.n_nodes_ == weka["J48"]["nodes"][split], path.stem
            assert PART().fit(X, y).n_rules_ == weka["PART"]["rules"][split], path.stem
