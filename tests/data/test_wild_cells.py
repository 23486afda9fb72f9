import numpy as np
import pandas as pd
import pytest

from covey.data import fenced, tamed
from tests.data.studies import cohort


def tame(column):
    values = np.asarray(column, float)[:, None]
    given = values.copy()
    result, fences = fenced(values, np.array([True]))
    np.testing.assert_array_equal(values, given)
    np.testing.assert_array_equal(tamed(values, fences), result)
    return result[:, 0]


@pytest.mark.parametrize("n", [40, 1000])
@pytest.mark.parametrize(
    ("name", "value", "rows"),
    [
        ("marker", 99999, [17]),
        ("marker", 769, [3]),
        ("marker", 1e20, [3, 8]),
        ("marker", -999, range(0, 40, 5)),
        ("age", 999, [5, 6, 30]),
        ("age", -1, [5, 6, 30]),
        ("age", -9, [11]),
        ("age", 640, [0]),
        ("bmi", 999.9, [39]),
        ("bmi", -2650, [39]),
    ],
)
def test_a_wild_cell_is_named_with_its_column_and_row(checked, rng, n, name, value, rows):
    table = cohort(rng, n)
    table.loc[list(rows), name] = value
    (warning,) = [line for line in checked(table).warnings if "fewer rows" not in line]
    assert f"{value:g} " in warning
    assert f"'{name}' (row{'s' * (len(rows) > 1)} {rows[0] + 2}" in warning  # as in a spreadsheet


@pytest.mark.parametrize(("scale", "code"), [(2, 9), (5, 9), (5, 99), (7, -9), (5, -1), (3, 999)])
def test_a_code_on_a_short_scale_is_missing_or_a_question(checked, rng, scale, code):
    answers = np.where(np.arange(120) % 20, rng.integers(scale, size=120) + 1, code)
    table = cohort(rng).assign(bmi=answers)
    (finding,) = [own for own in checked(table).findings if own.code == "missing-code"]
    assert finding.kind == ("done" if code > 90 else "question")
    options = finding.answers[0].options if finding.kind == "question" else {}
    data = checked(table, **options)
    assert data.X["bmi"].isna().sum() == 6 and f"bmi={code}" in data.recipe["missing"]
    assert checked(table, keep="bmi").X["bmi"].notna().all()


def test_a_zero_that_lies_apart_is_a_question(checked, rng):
    table = cohort(rng)
    (finding,) = checked(table.assign(bmi=table.bmi.mask(table.index % 9 == 0, 0))).findings
    assert finding.kind == "question" and finding.answers[0].options == {"missing": ["bmi=0"]}


def test_a_typo_is_quoted_only_on_the_screen(checked, rng):
    table = cohort(rng)
    (finding,) = checked(table.assign(age=table.age.mask(table.index == 3, 641))).findings
    assert "641" in finding.private and "641" not in f"{finding.worded()} {finding.evidence}"


def test_a_word_for_unknown_is_missing_unless_it_is_half_the_answers(checked, rng):
    words = {"sex": rng.choice(["f", "m", "Unknown"], 120), "v": rng.choice(["a", "unknown"], 120)}
    X = checked(cohort(rng).assign(**words), target="outcome").X
    assert (X["sex"].nunique(), X["v"].nunique()) == (2, 2)


MEASUREMENTS = {
    "crp": lambda rng, ill: rng.lognormal(1 + ill, 1.3).round(1),
    "ferritin": lambda rng, ill: rng.lognormal(5 + ill, 1).round(),
    "admissions": lambda rng, ill: rng.negative_binomial(1, 0.4, len(ill)),
    "pack_years": lambda rng, ill: (rng.random(len(ill)) < 0.3) * rng.gamma(2, 12 + ill).round(),
    "dose": lambda rng, ill: rng.choice([0, 1, 10, 100], len(ill)),
    "saturation": lambda rng, ill: 99 - rng.poisson(2 + ill),
    "change": lambda rng, ill: rng.normal(0, 4 + ill).round(),
    "trend": lambda rng, ill: rng.integers(-1, 2, len(ill)),
    "hcg": lambda rng, ill: (
        rng.normal(3, 0.5, len(ill)) * np.where(ill & (ill.cumsum() < 4), 900, 1)
    ),
}


@pytest.mark.parametrize("n", [50, 600])
@pytest.mark.parametrize("name", MEASUREMENTS)
def test_a_skewed_measurement_is_no_typo(checked, rng, name, n):
    table = cohort(rng, n)
    table["bmi"] = MEASUREMENTS[name](rng, table.outcome.to_numpy() == "case")
    assert "'bmi' (row" not in " ".join(checked(table).warnings)


def test_among_genes_only_a_cell_beyond_them_all_is_named(checked, rng):
    genes = pd.DataFrame(rng.lognormal(rng.normal(5, 1, 500), 1, (40, 500)).round(1)).add_prefix(
        "g"
    )
    genes.loc[4, "g250"], genes.loc[9, "g100"] = -999, 50 * genes.g100.max() % genes.max().max()
    (warning,) = checked(genes.assign(y=np.arange(40) % 2)).warnings
    assert "'g250' (row 6)" in warning and "g100" not in warning


@pytest.mark.parametrize("n", [20, 2000])
def test_ordinary_columns_are_not_touched(rng, n):
    values = np.column_stack([rng.normal(size=n), rng.integers(2, size=n), np.ones(n)])
    values = np.column_stack([values, rng.choice([0, 1, 10, 100], n), np.full(n, np.nan)])
    result, fences = fenced(values, np.ones(5, bool))
    assert result is values and tamed(values, fences) is values


@pytest.mark.parametrize("n", [30, 2000])
def test_codes_become_missing_and_typos_stop_at_a_fence(rng, n):
    clean = np.r_[0.0, 10, np.nan, rng.uniform(0, 10, n)]
    result = tame([*clean, 765, 4e9, -310, *[-999] * (n // 4)])
    np.testing.assert_array_equal(result, [*clean, 15, 15, -5, *[np.nan] * (n // 4)])


@pytest.mark.parametrize("mostly", [np.nan, 0.0])
def test_a_typo_is_found_in_a_column_that_is_nearly_empty(rng, mostly):
    column = np.full(4000, mostly)
    column[1:41] = [*rng.normal(70, 5, 39), 7012]
    assert np.nanmax(tame(column)) < 130


@pytest.mark.parametrize("values", [[9, 10, 11], [9, 12, 14, 16, 20], [1, 2, 3, 4, 7, 7, 7]])
def test_a_seven_or_a_nine_may_be_an_ordinary_value(checked, rng, values):
    table = cohort(rng).assign(bmi=np.resize(values, 120))
    assert not [own for own in checked(table).findings if own.code == "missing-code"]


def test_a_pile_of_a_code_just_beyond_the_values_is_asked_about(checked, rng):
    score = rng.normal(55, 15, 200).clip(10, 93).round(1)
    score[:2], score[-16:] = (10, 93), 99
    [asked] = [own for own in checked(cohort(rng, 200).assign(y=score)).findings if own.answers]
    assert (asked.kind, asked.answers[0].options) == ("question", {"missing": ["y=99"]})
