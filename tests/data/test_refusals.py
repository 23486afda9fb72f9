"""A row unlike any seen gets a reason in place of a prediction, and a whole column a question."""

import numpy as np
import pandas as pd
import pytest

import covey
from covey._errors import CoveyWarning
from covey.data import remembered_columns

QUICK = {"model": "lasso", "folds": 2, "repeats": 1, "jobs": 1}
OUTCOMES = {
    "classes": ({"target": "died", "drop": ["stay", "cost"]}, "probability_yes"),
    "numeric": ({"target": "cost", "drop": ["stay", "died"]}, "prediction"),
    "survival": ({"target": "died", "time": "stay", "drop": ["cost"]}, "risk"),
}
USUAL = {"age": 61.0, "glucose": 110.0, "crp": 5.0, "male": 1.0, "smoker": "no"}


def cohort(seed, n_rows=300):
    random = np.random.default_rng(seed)
    z = random.normal(size=(4, n_rows))
    male, smokes = random.random((2, n_rows)) < 0.5
    risk = z[0] + z[1] + z[2] + male + smokes - 1
    table = {"age": (60 + 9 * z[0]).round(), "glucose": (110 + 18 * z[1]).round(1)}
    table |= {"crp": np.exp(1.5 + z[2]).round(2), "male": male * 1.0}
    table |= {"smoker": np.where(smokes, "yes", "no"), "cost": (50 + 5 * (risk + z[3])).round(2)}
    table["stay"] = (100 * random.exponential(np.exp(-risk / 2))).round(2) + 1
    table["died"] = np.where(risk + 2 * z[3] > 0, "yes", "no")
    return pd.DataFrame(table)


@pytest.fixture(scope="module", params=OUTCOMES)
def fitted(request):
    options, column = OUTCOMES[request.param]
    return covey.fit(cohort(0), **options, **QUICK), column


@pytest.fixture(scope="module")
def study():
    return covey.fit(cohort(0), **OUTCOMES["classes"][0], **QUICK)


@pytest.mark.filterwarnings("ignore::covey._errors.CoveyWarning")
@pytest.mark.parametrize("n_others", [0, 50])
def test_faulty_rows_get_their_reasons_alone_or_among_others(fitted, n_others):
    study, column = fitted
    faults = [{"age": 999}, {"age": 610}, {"glucose": 6.1}, {"crp": -9}, {"male": 2}]
    faults += [{"smoker": "1"}, dict.fromkeys(USUAL)]
    others = cohort(1)[list(USUAL)][:n_others].to_dict("records")
    for fault in faults:
        table = study.predict(pd.DataFrame([USUAL | fault, *others]))
        assert table[column].isna().tolist() == [True] + [False] * n_others, fault
        assert (f"'{next(iter(fault))}'" if len(fault) == 1 else "none") in table["note"][0]


@pytest.mark.filterwarnings("ignore::covey._errors.CoveyWarning")
def test_any_probe_of_an_array_may_go_below_zero():
    rng = np.random.default_rng(0)
    probes = pd.DataFrame(rng.normal(rng.uniform(0, 250, 1000), 100, (40, 1000))).add_prefix("p")
    study = covey.fit(probes[:20].assign(y=["no", "yes"] * 10), **QUICK | {"model": "logistic"})
    assert study.predict(probes[20:])["prediction"].notna().all()


def test_extreme_patients_are_predicted(fitted):
    study, column = fitted
    extremes = [{"age": 18}, {"age": 101}, {"glucose": 220}, {"crp": 250}, {"age": None}]
    table = study.predict(pd.DataFrame([USUAL | own for own in extremes]))
    assert table[column].notna().all()


def test_one_cell_makes_no_prediction_certain(study):
    with pytest.warns(CoveyWarning, match="No prediction"):
        table = study.predict(pd.DataFrame([USUAL | {"crp": 2.0**n} for n in (0, 3, 4, 6, 9, 14)]))
    assert table["probability_no"].min() > 1e-9
    assert table["probability_yes"][4] > 0.9
    assert "taken at the edge" in table["note"][4]


@pytest.mark.parametrize(
    "changed",
    [
        {"glucose": lambda table: table["glucose"] / 18},
        {"crp": lambda table: table["crp"] / 10},
        {"male": lambda table: table["male"] + 1},
        {"smoker": lambda table: table["smoker"].map({"no": "never", "yes": "daily"})},
    ],
)
def test_a_column_in_other_units_or_codes_is_a_question_at_every_door(study, changed):
    new = cohort(1, 80).assign(**changed)
    doors = [study.predict, study.validate, study.model.predict]
    for door in [*doors, lambda new: covey.validate(study.model, new, new["died"])]:
        with pytest.raises(covey.OpenQuestions) as error:
            door(new)
        assert [own.columns for own in error.value.questions] == [tuple(changed)]
    without = study.predict(new.drop(columns="died"), drop=list(changed))
    assert without["prediction"].notna().all()


def test_validation_and_the_model_itself_leave_the_same_rows_out(study):
    new = cohort(1, 80)
    new.loc[:2, "age"] = 999
    with pytest.warns(CoveyWarning, match="No prediction for 3 rows"):
        assert np.isnan(study.model.predict_proba(new)).all(axis=1).sum() == 3
    assert study.validate(new).summary()["n_rows"] == 77
    with pytest.warns(CoveyWarning, match="3 rows"):
        assert covey.validate(study.model, new, new["died"]).summary()["n_rows"] == 77


def test_a_model_remembers_no_extreme_and_no_rare_value(rng):
    X = pd.DataFrame(
        np.exp(rng.normal(size=(41, 30)) + np.arange(30) - 10) - rng.integers(2, size=30)
    )
    X["job"] = pd.Categorical(["mayor", *["nurse"] * 40])
    columns = remembered_columns(X)
    cells, low, high = X.iloc[:, :30].to_numpy(), *columns["quantiles"][[0, 3], :30]
    assert not np.isin(np.vstack([columns["quantiles"], columns["quartiles"]]), cells).any()
    assert np.mean((low < cells) & (cells < high)) > 0.99
    assert columns["categories"]["job"] == ["(other)", "nurse"]


def test_a_loaded_model_takes_log_cpm_exactly_once():
    counts = pd.DataFrame(np.random.default_rng(0).poisson(50, (30, 12))).add_prefix("g")
    counts.iloc[::2, 0] += 30
    data = covey.read(counts.assign(y=["a", "b"] * 15), log_cpm=True)
    model = covey.CoveyClassifier("logistic", cv=2, random_state=0).fit(data.X, data.y)
    logged = pd.DataFrame(data.X.to_numpy(), columns=counts.columns)
    np.testing.assert_allclose(model.predict_proba(counts * 2), model.predict_proba(logged))


def test_one_gene_without_reads_does_not_make_a_sample_wild():
    counts = pd.DataFrame(np.random.default_rng(0).poisson(50, (40, 12))).add_prefix("g")
    counts.iloc[::2, :3] += 30
    options = QUICK | {"model": "logistic", "log_cpm": True}
    study = covey.fit(counts.assign(y=["a", "b"] * 20), **options)
    assert study.predict(counts[:1].assign(g11=0))["prediction"].tolist() == ["a"]


def test_a_model_of_fractions_reads_percentages_as_fractions():
    table = pd.DataFrame({"ef": np.arange(30, 70) / 100, "y": list("aaba" * 5 + "bbab" * 5)})
    model = covey.CoveyClassifier("logistic", cv=2).fit(table[["ef"]], table["y"])
    shown = model.predict_proba(pd.DataFrame({"EF": ["55%"]}))
    np.testing.assert_allclose(shown, model.predict_proba(pd.DataFrame({"ef": [0.55]})))


@pytest.mark.filterwarnings("ignore::covey._errors.CoveyWarning")
def test_validation_scores_an_extreme_cell_as_it_is_predicted(study):
    new = cohort(1, 80)
    new.loc[0, [*USUAL, "died"]] = [*(USUAL | {"crp": 2.0**9}).values(), "no"]
    risks = study.predict(new)["probability_yes"]
    assert study.validate(new).predictions["probability_yes"][0] == pytest.approx(risks[0], 1e-9)
