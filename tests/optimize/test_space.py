from collections import Counter

import numpy as np
import pytest
from scipy.stats import expon, loguniform, randint, uniform
from sklearn.model_selection import ParameterGrid

from covey import CoveyError
from covey.optimize._space import Space


def along(space, name, shares):
    points = np.repeat(np.array(shares, dtype=float)[:, None], space.n_coordinates, axis=1)
    return [setting[name] for setting in space.decode(points)]


def test_a_finite_space_lists_what_parameter_grid_does():
    given = [{"b": [3, 1, 2], "a": ["x", None, {0: 2}]}, {"c": [(1, 2), (3,)]}, {}]
    space = Space(given)
    assert list(space) == [space.at(i) for i in range(space.size)] == list(ParameterGrid(given))


def test_numbers_are_ordered_and_their_types_kept_apart():
    assert along(Space({"a": [10, 1, 5]}), "a", [0, 0.5, 1]) == [1, 5, 10]
    assert Space({"a": [1, 1.0, True, np.int64(1)]}).size == 3


def test_unordered_values_are_equally_likely():
    space = Space({"a": ["x", "y", None, 3]})
    settings = space.decode(np.random.default_rng(0).random((4000, space.n_coordinates)))
    assert all(900 < count < 1100 for count in Counter(s["a"] for s in settings).values())


def test_the_walls_of_the_cube_are_inside_every_distribution():
    space = Space({"few": randint(2, 5), "many": randint(1, 10**7), "rate": expon()})
    assert along(space, "few", [0, 1]) == [2, 4]
    assert all(type(v) is int and 1 <= v < 10**7 for v in along(space, "many", [0, 1]))
    assert all(0 < value < np.inf for value in along(space, "rate", [0, 1]))


def test_within_finds_the_spaces_own_version():
    space = Space({"C": loguniform(1, 100), "depth": [None, 3], "k": [1, 5]})
    own = {"C": 1, "depth": None, "k": 5.0, "other": 0}
    assert repr(space.within(own)) == "{'C': 1.0, 'depth': None, 'k': 5}"
    assert space.within(own | {"C": 0.5}) is None
    assert space.within(own | {"C": "scale"}) is None


def test_edges_need_a_range_with_an_inside():
    space = Space({"a": [1, 2, 3], "b": [1, 2], "c": uniform(), "d": ["x", "y", "z"]})
    assert space.edges({"a": 1, "b": 2, "c": 0.999, "d": "z"}) == {"a": "lowest", "c": "highest"}


@pytest.mark.parametrize(
    ("values", "winner", "expected"),
    [
        ([0.1, 1, 10, 100], 1, [0.1, 1, 10]),
        ([0.1, 0.2, 0.3, 0.4], 0.4, [0.3, 0.35, 0.4]),
        ([0.25, 1.0, 4.0, 16.0], 3.0, [1, 2, 4]),
        ([2, 4, 6, 8], 4, [2, 4, 6]),
    ],
)
def test_around_spans_the_neighbours_on_the_lists_own_scale(values, winner, expected):
    near = Space({"a": values, "b": ["x", "y"]}).around({"a": winner, "b": "y"})
    found = along(near, "a", [0, 0.5, 1])
    assert found == pytest.approx(expected, rel=1e-4)
    assert type(found[0]) is type(values[0])
    assert along(near, "b", [0, 1]) == ["y", "y"]


@pytest.mark.parametrize(
    "given", [[], "C", {"C": 1}, {"C": "rbf"}, {"C": []}, {"C": loguniform}, {"C": uniform(0, -1)}]
)
def test_bad_spaces_are_refused(given):
    with pytest.raises(CoveyError):
        Space(given)
