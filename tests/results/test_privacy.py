import numpy as np
import pytest

from covey._privacy import FEWEST_ROWS
from covey.results import shareable_details, shareable_summary


def profile(counts):
    return {"counts": counts, "n_rows": sum(counts.values()), "n_missing": 0}


@pytest.mark.parametrize("seed", range(30))
def test_no_line_of_a_table_stands_for_fewer_than_five_rows(seed):
    rng = np.random.default_rng(seed)
    by_class = rng.poisson(rng.choice([0.7, 20], rng.integers(2, 7)))
    by_class = np.array([by_class + np.eye(len(by_class), dtype=int)[0] * 5, rng.poisson(by_class)])
    names = [f"value {at}" for at in range(by_class.shape[1])]
    whole, *strata = (
        profile(dict(zip(names, own.tolist(), strict=True))) for own in [sum(by_class), *by_class]
    )
    details = shareable_details({"characteristics": [{"all": whole, "by_class": strata}]})
    [pooled] = details["characteristics"]
    assert min(pooled["all"]["counts"].values()) >= FEWEST_ROWS
    assert sum(pooled["all"]["counts"].values()) == whole["n_rows"]
    for name, count in whole["counts"].items():
        assert (name in str(pooled)) == (count >= FEWEST_ROWS)
    assert shareable_details(details) == details


def test_few_values_get_no_quartiles_and_others_lose_their_digits():
    spread = {"quartiles": [1.23456, 98.7654, 1234.56], "usual": [0.5, 2000], "n_missing": 0}
    few = spread | {"n_rows": 20, "n_missing": 17}
    column = {"all": spread | {"n_rows": 43}, "by_class": [few]}
    [own] = shareable_details({"characteristics": [column]})["characteristics"]
    assert own["all"] == {"quartiles": [1.23, 98.8, 1235], "n_rows": 43, "n_missing": 0}
    assert own["by_class"] == [{"n_rows": 20, "n_missing": 17}]


def test_small_sites_are_counted_but_not_shown():
    summary = shareable_summary({"sites": {"A": {"n_rows": 5}, "B": {"n_rows": 4}}})
    assert summary == {"sites": {"A": {"n_rows": 5}}, "n_withheld": {"sites": 1}}
    assert shareable_summary(summary) == summary


def test_a_small_class_cannot_be_had_by_subtraction():
    counts = [{"f": 30, "m": 30}, {"f": 0, "m": 2}, {"f": 20, "m": 20}]
    column = {"all": profile({"f": 50, "m": 52}), "by_class": list(map(profile, counts))}
    details = shareable_details({"characteristics": [column]})
    assert details["characteristics"][0]["by_class"] == [profile(counts[0]), None, None]
    assert shareable_details(details) == details
