"""Which targets are numbers, and which columns give a number away."""

import numpy as np
import pandas as pd
import pytest

import covey
from covey.data import prepare, task_of
from tests.outcomes.numeric.tables import lungs

rng = np.random.default_rng(1)


def findings(table, *codes, **options):
    found = prepare(covey.read(table, target="fev", **options)).findings
    return [(own.kind, sorted(own.columns)) for own in found if own.code in codes]


@pytest.mark.parametrize(
    ("values", "outcome"),
    [
        (rng.normal(size=150).round(3), "numeric"),
        (rng.normal(60, 12, 150).round(), "numeric"),
        (np.arange(150) % 12 / 2, "numeric"),
        (np.arange(150) % 10, "classes"),
        (np.arange(150) % 3 / 2, "classes"),
        (np.arange(150) % 15, None),
        (np.arange(150) % 26 + 1, None),
    ],
)
def test_many_values_are_a_number_few_are_classes_and_the_middle_is_a_question(values, outcome):
    dataset = covey.read(lungs().assign(fev=values), target="fev")
    if outcome:
        assert task_of(dataset).outcome.name == outcome
        return
    with pytest.raises(covey.OpenQuestions) as asked:
        task_of(dataset)
    options = [answer.options for answer in asked.value.questions[0].answers]
    assert [task_of(dataset, **own).outcome.name for own in options] == ["numeric", "classes"]


def test_a_target_is_read_as_any_column_of_numbers_is(tmp_path):
    table = lungs().astype({"fev": object})
    expected = table["fev"].to_numpy(float)[1:]
    table["fev"] = [f"{value:.3f}".replace(".", ",") for value in table["fev"]]
    table.loc[0, "fev"] = "n/a"
    table.to_csv(tmp_path / "lungs.csv", sep=";", decimal=",", index=False)
    np.testing.assert_array_equal(task_of(covey.read(tmp_path / "lungs.csv")).labels, expected)

    table.loc[0, "fev"] = "<0,5"
    table.to_csv(tmp_path / "lungs.csv", sep=";", decimal=",", index=False)
    with pytest.raises(covey.OpenQuestions, match="<0,5"):
        task_of(covey.read(tmp_path / "lungs.csv"))


def test_what_cannot_be_a_number_is_refused():
    with pytest.raises(covey.CoveyError, match="holds words"):
        task_of(covey.read(lungs(), target="smoker"), outcome="numeric")
    with pytest.raises(covey.CoveyError, match="one value in all rows"):
        task_of(covey.read(lungs().assign(fev=2.5)), outcome="numeric")
    with pytest.raises(covey.CoveyError, match="no positive class"):
        task_of(covey.read(lungs()), "1", outcome="numeric")


def test_a_typo_in_the_target_is_a_question():
    table = lungs()
    table.loc[7, "fev"] *= 100
    with pytest.raises(covey.OpenQuestions, match="fev"):
        task_of(covey.read(table))


@pytest.mark.parametrize(
    "copy_of",
    [
        lambda fev: fev * 1000,
        lambda fev: (fev * 33.814 + 32).round(),
        lambda fev: np.log10(fev).round(3),
        lambda fev: np.exp(fev).round(1),
        lambda fev: (fev * 2.2).round(1).where(fev.index % 9 > 0),
        lambda fev: np.where(fev < 4, "low", "normal"),
        lambda fev: np.digitize(fev, [3.5, 4.2, 4.8]),
    ],
)
def test_the_outcome_in_another_form_is_left_out_unless_it_is_kept(copy_of):
    table = lungs()
    table.insert(2, "v12", copy_of(table["fev"]))
    assert findings(table, "afterwards", "parts") == [("done", ["v12"])]
    assert findings(table, "afterwards", "parts", keep=["v12"]) == []


@pytest.mark.parametrize(("noise", "expected"), [(0.04, [("question", ["v12"])]), (0.25, [])])
def test_only_a_measurement_that_is_nearly_the_same_is_asked_about(noise, expected):
    table = lungs()
    table.insert(2, "v12", (table["fev"] + rng.normal(0, noise, len(table))).round(3))
    assert findings(table, "afterwards", "parts") == expected


def test_columns_that_add_up_to_the_outcome_are_one_question():
    table, items = lungs(), [f"item{letter}" for letter in "abcdefgh"]
    table[items] = rng.integers(0, 7, (len(table), len(items))).astype(float)
    table.loc[::10, "itemb"] = np.nan
    table["fev"] = table[items].sum(axis=1)
    table.loc[3, "fev"] += 4
    assert findings(table, "parts") == [("question", items)]
    assert findings(table, "parts", drop=items) == findings(table, "parts", keep=items) == []


def test_a_ratio_is_asked_about_until_one_of_its_parts_is_dropped():
    table = lungs().assign(weight=rng.normal(75, 12, 150).round(1))
    table["fev"] = (table["weight"] / (table["height"] / 100) ** 2).round(1)
    assert findings(table, "parts") == [("question", ["height", "weight"])]
    assert findings(table, "parts", drop=["weight"]) == []


def test_of_the_public_tables_only_the_two_with_a_leak_draw_a_finding(shared):
    found = {
        path.name: leaks
        for path in (shared / "data" / "numeric").glob("*.gz")
        for table in [prepare(covey.read(path), "numeric")]
        if (leaks := [own.columns for own in table.findings if own.code in ("afterwards", "parts")])
    }
    assert found == {"lowbwt.csv.gz": [("LOW",)], "bodyfat.csv.gz": [("Density",)]}


@pytest.mark.parametrize("are_classes", [False, True])
def test_predictors_that_jump_about_leave_a_thin_tailed_target_in_doubt(are_classes):
    random = np.random.default_rng(0)
    y = np.repeat(np.arange(1, 14), [30, 4, 25, 3, 28, 9, 31, 2, 26, 8, 22, 4, 20])
    means = random.normal(size=(14, 3))[y] if are_classes else y[:, None] / 4
    table = pd.DataFrame(means + random.normal(size=(len(y), 3))).add_prefix("x").assign(y=y)
    asked = covey.check(table.sample(frac=1, random_state=0), target="y").questions
    assert [own.code for own in asked] == ["outcome"] * are_classes
