import numpy as np
import pandas as pd
import pytest

from tests.data.studies import cohort, survival, with_first


def verdict(data, name):
    lines = [line for line in data.warnings if f"'{name}'" in line and "afterwards" in line]
    assert all("--keep" in line for line in lines)
    if name not in data.X:
        assert len(lines) == 1
        return "left out"
    return "warned" if lines else "silent"


@pytest.mark.parametrize(
    "name",
    [
        *("rfstime", "futime", "OS_MONTHS", "os.time", "PFS (days)", "Follow-up, years", "fu_days"),
        *("days_to_death", "days_to_last_follow_up", "time_to_event", "survival in months"),
        *("Überlebenszeit", "tiempo_seguimiento", "durée de suivi", "DiseaseFreeSurvival"),
    ],
)
def test_a_follow_up_time_is_left_out(checked, rng, name):
    table, days, event = survival(rng, closing="dropout")
    table = with_first(table, name, days).assign(y=event)
    assert verdict(checked(table), name) == "left out"
    assert verdict(checked(table, keep=name), name) == "silent"


@pytest.mark.parametrize(
    ("name", "target", "closing", "expected"),
    [
        ("time", "status", "dropout", "left out"),
        ("months", "DEATH_EVENT", "staggered", "left out"),
        ("Zeit", "verstorben", "staggered", "left out"),
        ("time", "y", "fixed", "left out"),
        ("time", "y", "staggered", "warned"),
        ("days_on_study", "y", "dropout", "left out"),
        ("person_years", "chd", "staggered", "left out"),
        ("TIMECVD", "CVD", "fixed, with dropout", "left out"),
        ("days_to_readmission", "readmitted", "dropout", "left out"),
        ("time to dialysis", "y", "staggered", "warned"),
        ("days_in_care", "relapse", "dropout", "warned"),
        ("los", "died", "dropout", "warned"),
        ("los", "readmitted", "dropout", "silent"),
        ("v7", "y", "fixed, with dropout", "warned"),
        ("v7", "died", "staggered", "warned"),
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
    assert verdict(checked(table), "sodium") == "warned"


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
        (lambda ill, luck: np.where(ill & (luck < 0.7), "yes", "no"), "warned"),
        (lambda ill, luck: np.where(ill & (luck < 0.7), (luck * 90).round(), 0), "warned"),
        (lambda ill, luck: np.where(ill & (luck < 0.4), luck, np.nan), "warned"),
        (lambda ill, luck: np.where(ill & (luck < 0.7), np.nan, luck * 7 % 1), "warned"),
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
    assert verdict(checked(pd.DataFrame({"x": x, "y": x > 0})), "x") == "warned"


def test_among_genes_a_recoded_label_is_found_and_a_marker_passes(checked, rng):
    ill = np.arange(60) % 2
    genes = pd.DataFrame(rng.normal(size=(60, 400)).round(3)).add_prefix("g")
    data = checked(genes.assign(g200=ill, g201=genes.g201 + 10 * ill, y=ill))
    assert (verdict(data, "g200"), verdict(data, "g201")) == ("left out", "silent")
