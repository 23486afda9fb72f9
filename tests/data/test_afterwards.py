import numpy as np
import pandas as pd
import pytest

from tests.data.studies import cohort, found, survival, with_first


def verdict(data, name):
    leaks = [own for own in data.findings if own.code in ("afterwards", "follow-up")]
    kinds = [own.kind for own in leaks if name in own.columns]
    assert (kinds == ["done"]) == (name not in data.X)
    return {(): "silent", ("done",): "left out", ("question",): "asked"}[tuple(kinds)]


@pytest.mark.parametrize(
    "name",
    [
        *("rfstime", "futime", "OS_MONTHS", "os.time", "PFS (days)", "Follow-up, years", "fu_days"),
        *("days_to_death", "days_to_last_follow_up", "time_to_event", "survival in months"),
        *("Überlebenszeit", "tiempo_seguimiento", "durée de suivi", "DiseaseFreeSurvival"),
    ],
)
def test_a_follow_up_time_is_a_question(checked, rng, name):
    table, days, event = survival(rng, closing="dropout")
    table = with_first(table, name, days).assign(y=event)
    assert verdict(checked(table), name) == "asked"
    assert verdict(checked(table, keep=name), name) == "silent"


@pytest.mark.parametrize(
    ("name", "target", "closing", "expected"),
    [
        ("time", "status", "dropout", "asked"),
        ("months", "DEATH_EVENT", "staggered", "asked"),
        ("Zeit", "verstorben", "staggered", "asked"),
        ("time", "y", "fixed", "asked"),
        ("time", "y", "staggered", "asked"),
        ("days_on_study", "y", "dropout", "asked"),
        ("person_years", "chd", "staggered", "asked"),
        ("TIMECVD", "CVD", "fixed, with dropout", "asked"),
        ("days_to_readmission", "readmitted", "dropout", "asked"),
        ("time to dialysis", "y", "staggered", "asked"),
        ("days_in_care", "relapse", "dropout", "asked"),
        ("los", "died", "dropout", "asked"),
        ("v7", "y", "fixed, with dropout", "asked"),
        ("v7", "died", "staggered", "asked"),
    ],
)
def test_a_vaguer_name_needs_the_content(checked, rng, name, target, closing, expected):
    table, days, event = survival(rng, 300, closing)
    assert (
        verdict(checked(with_first(table, name, days).assign(**{target: event})), name) == expected
    )


INNOCENT = {
    "prothrombin_time": lambda rng, ill: rng.gamma(9, 1.5 - 0.3 * ill).round(1),
    "months_since_diagnosis": lambda rng, ill: rng.exponential(30 - 15 * ill).round(),
    "age_years": lambda rng, ill: rng.normal(50 - 8 * ill, 12).round().clip(1),
    "symptom_duration": lambda rng, ill: rng.uniform(0, 100 - 40 * ill).round(),
    "survival_score": lambda rng, ill: rng.normal(50 - 8 * ill, 12).round().clip(1),
    "receptor": lambda rng, ill: rng.lognormal(4 - ill, 1.2).round(),
    "mmse": lambda rng, ill: (30 - rng.poisson(1 + 6 * ill)).clip(0),
    "monos": lambda rng, ill: rng.normal(30 - 15 * ill, 8).round().clip(0),
    "strong": lambda rng, ill: rng.normal(3 * ill).round(2),
    "rare_sign": lambda rng, ill: (ill & (rng.random(len(ill)) < 0.2)) * 1,
    "therapy": lambda rng, ill: np.where(rng.random(len(ill)) < 0.3 + 0.3 * ill, "yes", "no"),
    "lactate": lambda rng, ill: np.where(rng.random(len(ill)) < 0.6, np.nan, rng.normal(2 + ill)),
}


@pytest.mark.parametrize("name", INNOCENT)
def test_what_is_known_beforehand_passes(checked, rng, name):
    table = cohort(rng, 200)
    ill = table.pop("outcome").to_numpy() == "case"
    table = with_first(table, name, INNOCENT[name](rng, ill)).assign(died=ill * 1)
    assert verdict(checked(table), name) == "silent"


def test_a_label_that_marks_both_ends_of_a_number_is_suspected(checked, rng):
    table, sodium = cohort(rng), rng.normal(140, 5, 120).round()
    table = with_first(table, "sodium", sodium).assign(outcome=np.abs(sodium - 140) > 5)
    assert verdict(checked(table), "sodium") == "asked"


SOURCES = {
    "at the median": lambda rng, n: (x := rng.normal(6.3, 1, n).round(2), x >= 6.5),
    "in a tail": lambda rng, n: (x := rng.normal(26, 4, n).round(1), x >= 29),
    "skewed": lambda rng, n: (x := rng.lognormal(1, 1, n).round(2), x > 4),
    "before rounding": lambda rng, n: ((x := rng.normal(130, 20, n)).round(), x > 140.2),
    "a score": lambda rng, n: (x := rng.binomial(27, 0.35, n), x >= 10),
    "a short scale": lambda rng, n: (x := rng.integers(5, size=n), x > 0),
    "three classes": lambda rng, n: (x := rng.normal(27, 4, n).round(1), np.digitize(x, [25, 30])),
    "some blank": lambda rng, n: (np.where(np.arange(n) % 15, x := rng.random(n), np.nan), x > 0.6),
}


@pytest.mark.parametrize("n", [80, 500])
@pytest.mark.parametrize("kind", SOURCES)
def test_the_number_from_which_the_label_was_cut_is_left_out(checked, rng, kind, n):
    number, label = SOURCES[kind](rng, n)
    table = with_first(cohort(rng, n), "v", number).assign(outcome=label * 1)
    assert verdict(checked(table), "v") == "left out"


@pytest.mark.parametrize("n", [40, 200])
@pytest.mark.parametrize("shape", [np.positive, np.exp])
@pytest.mark.parametrize("effect", [4, 5, 8])
def test_a_marker_that_is_merely_very_strong_stays(checked, rng, effect, shape, n):
    table = cohort(rng, n, effect)
    assert "marker" in checked(table.assign(marker=shape(table.marker).round(2))).X


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (lambda ill, luck: ill * 1, "left out"),
        (lambda ill, luck: np.where(ill, np.where(luck < 0.5, "II", "III"), "none"), "left out"),
        (lambda ill, luck: np.where(ill, luck, np.nan), "left out"),
        (lambda ill, luck: np.where(ill & (luck < 0.7), "yes", "no"), "asked"),
        (lambda ill, luck: np.where(ill & (luck < 0.7), (luck * 90).round(), 0), "asked"),
        (lambda ill, luck: np.where(ill & (luck < 0.4), luck, np.nan), "asked"),
        (lambda ill, luck: np.where(ill & (luck < 0.7), np.nan, luck * 7 % 1), "asked"),
    ],
    ids=["copy", "stage", "presence", "treatment", "dose", "filled in some", "blank in some"],
)
def test_a_consequence_of_the_outcome(checked, rng, cells, expected):
    table = cohort(rng, 150)
    table = with_first(table, "v", cells(table.outcome == "case", rng.random(150)))
    assert verdict(checked(table), "v") == expected
    assert checked(table, keep="v").warnings == ()


def test_the_only_column_is_never_left_out(checked, rng):
    x = rng.normal(size=60)
    assert verdict(checked(pd.DataFrame({"x": x, "y": x > 0})), "x") == "asked"


def test_among_genes_a_recoded_label_is_found_and_a_marker_passes(checked, rng):
    ill = np.arange(60) % 2
    genes = pd.DataFrame(rng.normal(size=(60, 400)).round(3)).add_prefix("g")
    data = checked(genes.assign(g200=ill, g201=genes.g201 + 10 * ill, y=ill))
    assert (verdict(data, "g200"), verdict(data, "g201")) == ("left out", "silent")


def test_a_protein_that_only_one_class_shows_is_a_marker(checked, rng):
    ill = np.arange(60) % 2
    genes = pd.DataFrame(rng.normal(size=(60, 400)).round(3)).add_prefix("g")
    assert verdict(checked(genes.assign(g9=genes.g9.where(ill == 1), y=ill)), "g9") == "silent"


def test_a_near_copy_of_a_follow_up_time_goes_with_it(checked, rng):
    table, days, event = survival(rng)
    other = np.where(rng.random(len(days)) < 0.1, days // 2, days) / 30
    table = table.assign(futime=days, v=other.round(2), y=event)
    assert verdict(checked(table, drop="futime"), "v") == "left out"


def test_a_near_copy_of_any_dropped_column_is_a_question_if_it_matters(checked, rng):
    table = cohort(rng, 200)
    table = with_first(with_first(table, "v", np.log(table.marker)), "w", table.bmi * 2)
    data = checked(table, drop=["marker", "bmi"])
    assert (verdict(data, "v"), verdict(data, "w")) == ("asked", "silent")


@pytest.mark.parametrize("unit", [1, 7, 30.4])
def test_a_duration_up_to_the_last_date_is_a_question_but_an_age_is_not(checked, rng, unit):
    table = cohort(rng, 200)
    ill = table.pop("outcome") == "case"
    table["age"] += 8 * ill
    days = rng.normal(200 + 60 * ill, 50).round()
    seen = pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.integers(900, size=200), "D")
    born = seen - pd.to_timedelta((table.age * 365.25).round(), "D")
    left = seen + pd.to_timedelta(days, "D")
    data = checked(table.assign(a=born, b=seen, c=left, v=(days / unit).round(1), y=ill * 1))
    assert (verdict(data, "v"), verdict(data, "age")) == ("asked", "silent")


def test_two_dates_beside_a_status_are_a_follow_up(checked, rng):
    table, days, event = survival(rng)
    entry = pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.integers(900, size=200), "D")
    table = table.assign(entry=entry, last=entry + pd.to_timedelta(days, "D"), y=event)
    assert found(checked(table), "follow-up") == [("question", "follow-up")]
    assert found(checked(table, drop="last"), "follow-up") == []


@pytest.mark.parametrize(
    ("start", "per_day"),
    [(42_000, 1), (20_000, 1), (1.37e10, 86_400), (1.5e12, 86_400_000), (2015, 1 / 365)],
    ids=["Excel", "Stata", "SPSS", "milliseconds", "years"],
)
@pytest.mark.parametrize("is_measured", [False, True])
def test_a_date_without_its_format_is_asked_about(checked, rng, start, per_day, is_measured):
    table, days, event = survival(rng)
    table["y"] = (event + rng.normal(0, 0.5, len(table))).round(2) if is_measured else event
    seen = start + per_day * (days + rng.integers(900, size=len(table)))
    assert verdict(checked(with_first(table, "v1", seen)), "v1") == "asked"
    assert verdict(checked(with_first(table, "v1", rng.permutation(seen))), "v1") == "silent"


def test_an_unnamed_follow_up_is_found_where_entry_never_closed(checked, rng):
    until_event, until_end = rng.exponential(50, 800), rng.uniform(0, 60, 800)
    table = cohort(rng, 800).assign(outcome=1 * (until_event < until_end))
    months = np.minimum(until_event, until_end).round(1)
    assert verdict(checked(with_first(table, "v1", months)), "v1") == "asked"


def test_last_years_value_is_not_removed_with_this_years(checked, rng):
    gift = rng.integers(5, 80, 300)
    earlier = np.where(rng.random(300) < 0.75, gift, rng.integers(5, 80, 300))
    table = cohort(rng, 300).assign(gift=gift, earlier=earlier, y=1 * (gift > 40))
    data = checked(table)
    assert (verdict(data, "gift"), verdict(data, "earlier")) == ("left out", "asked")


def test_days_that_count_the_rows_are_not_taken_for_an_id(checked, rng):
    days = np.arange(1, 201)
    table = pd.DataFrame({"obs": days, "day": days, "x": rng.normal(size=200)})
    data = checked(table.assign(y=np.where(days + rng.normal(0, 80, 200) > 100, "yes", "no")))
    assert verdict(data, "day") == "asked" and data.ids.name == "obs"
