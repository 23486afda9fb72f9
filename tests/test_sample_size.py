import warnings

import numpy as np
import pandas as pd
import pytest

import covey
from covey.outcomes.classes._sample_size import for_classes
from covey.outcomes.numeric._sample_size import for_numbers
from covey.outcomes.survival._sample_size import for_events
from tests.models.test_regression import QUICK, cohort


def test_the_published_worked_examples():
    binary = for_classes([174, 826], 24, r2=0.288)
    assert binary == {"shrinkage": 623, "optimism": 662, "risk": 221}
    assert max(for_events(0.065, 2.07, 2, 25, r2=0.051).values()) == 4286
    assert max(for_numbers(1.9, 0.6, 25, r2=0.2).values()) == 918


def test_a_third_class_takes_more_rows():
    assert for_classes([50, 50, 50], 5)["shrinkage"] > for_classes([75, 75], 5)["shrinkage"]


def test_check_remarks_on_few_non_events():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 17))).add_prefix("x")
    check = covey.check(table.assign(ill=["yes"] * 165 + ["no"] * 35), target="ill")
    size = check.summary()["sample_size"]
    assert (size["n_parameters"], size["n_events"]) == (17, 35)
    assert size["required"] > 1000
    assert "there are only 200: 2.1 events per parameter" in repr(check)


def test_check_counts_the_parameters_that_the_regression_has():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"age": rng.normal(60, 9, 90), "nodes": rng.poisson(0.5, 90) % 3})
    table["ward"] = rng.permutation([*"a" * 43, *"b" * 43, *"ccdd"])
    table["ill"] = rng.choice(["no", "yes"], 90)
    options = {"target": "ill", "model": "regression", "spline": ["age", "nodes"]}
    with warnings.catch_warnings(action="ignore"):
        studies = (
            covey.check(table, **options),
            covey.fit(table, **options, folds=2, repeats=1, jobs=1),
        )
    assert [own.summary()["sample_size"]["n_parameters"] for own in studies] == [2 + 1 + 2] * 2


@pytest.mark.parametrize("target", ["ill", "weight"])
def test_a_default_study_tells_its_size_its_stability_and_the_formula(target, tmp_path):
    table = cohort(150).drop(columns={"ill", "weight"} - {target})
    summary = covey.fit(table, target=target, out=tmp_path, **QUICK).summary()
    assert summary["sample_size"] == covey.check(table, target=target).summary()["sample_size"]
    assert summary["sample_size"]["n_parameters"] == 5
    moves = summary["instability"]
    assert 0 < moves["usual_range"] < moves["large_range"]
    assert all(own["low"] < own["mean"] < own["high"] for own in moves["bands"])
    plain = covey.fit(table, target=target, model="regression", **QUICK).summary()["metrics"]
    expected = plain["r2" if target == "weight" else "roc_auc"]["estimate"]
    assert summary["plain_formula"]["estimate"] == pytest.approx(expected)
    page = (tmp_path / "report.html").read_text("utf-8")
    for words in "Was the study large enough?", "Would a plain formula do?", "Riley RD":
        assert words in page
