import numpy as np
import pandas as pd
import pytest

from covey.evaluation._divisions import Division

RNG = np.random.default_rng(0)


def subgroups(**columns):
    return Division.into_subgroups(pd.DataFrame(columns)).parts


def test_each_column_divides_all_rows_and_a_number_is_banded():
    age = np.r_[np.nan, RNG.uniform(35, 80, 299).round()]
    parts = subgroups(sex=["f", "m"] * 150, age=age)
    bands = ["under 50", "50 to under 70", "70 or more", "(blank)"]
    assert list(parts) == ["sex = f", "sex = m", *(f"age = {band}" for band in bands)]
    assert (
        parts["age = 50 to under 70"].tolist() == np.flatnonzero((age >= 50) & (age < 70)).tolist()
    )
    assert sum(map(len, parts.values())) == 600


@pytest.mark.parametrize(
    "values",
    [
        RNG.lognormal(0, 3, 200),
        RNG.normal(7.4, 0.01, 200),
        RNG.normal(0, 1e-4, 200),
        np.r_[np.zeros(150), RNG.exponential(5, 50)],
        pd.date_range("1980-01-01", "2020-01-01", 200),
    ],
)
def test_no_band_is_small(values):
    sizes = list(map(len, subgroups(x=values).values()))
    assert sum(sizes) == 200
    assert len(sizes) in (2, 3)
    assert min(sizes) >= 30


def test_codes_stay_as_they_are_and_rare_ones_are_pooled():
    assert len(subgroups(centre=np.arange(240) % 12)) == 12
    parts = subgroups(land=["a"] * 9 + ["b"] * 5 + ["c"] * 3 + ["d"] * 2)
    assert {name: len(rows) for name, rows in parts.items()} == {"a": 9, "b": 5, "(other)": 5}


def test_rare_values_join_a_value_that_is_already_called_other():
    parts = subgroups(job=["nurse"] * 9 + ["(other)"] * 6 + ["pilot", "diver"])
    assert {name: len(rows) for name, rows in parts.items()} == {"(other)": 8, "nurse": 9}
