import json

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import covey
from covey.cli import main
from covey.outcomes.survival._censoring import incidence
from covey.outcomes.survival._cox import RiskSets
from tests.outcomes.survival.cohorts import cohort
from tests.r import from_r

pytestmark = pytest.mark.filterwarnings("ignore::covey.CoveyWarning")

QUICK = {"time": "months", "horizon": 36, "folds": 3, "repeats": 1, "jobs": 1}
PREDICTORS = ["age", "marker", "stage", "noise"]


def fit(frame, **options):
    return covey.fit(frame, target="status", **QUICK | options)


def holds(figure, value):
    return figure["interval"][0] < value < figure["interval"][1]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A study that asks every question, on enough rows for the forest to join the blend."""
    root = tmp_path_factory.mktemp("survival")
    cohort(660).assign(centre=list("ABC") * 220).to_csv(root / "cohort.csv", index=False)
    questions = {"baseline": "stage", "site": "centre", "by": "stage", "permutations": 2}
    fit(root / "cohort.csv", out=root / "run", sensitivity=0.8, **questions)
    return root / "run"


def test_a_study_has_every_figure_with_an_interval(folder):
    summary = json.loads((folder / "summary.json").read_text())
    assert (summary["outcome"], summary["horizon"]) == ("survival", 36)
    assert list(summary["weights"]) == ["additive", "forest"]
    for name in "concordance", "uno_concordance", "roc_auc", "brier", "scaled_brier":
        assert holds(summary["metrics"][name], summary["metrics"][name]["estimate"])
    assert holds(summary["metrics"]["concordance"], 0.71)
    assert holds(summary["metrics"]["recall"], 0.8)
    assert all(holds(summary["calibration"][name], 1) for name in ("slope", "observed_expected"))
    assert summary["baseline"]["verdict"] == "better"
    assert (list(summary["sites"]), len(summary["subgroups"])) == (["A", "B", "C"], 3)
    assert max(summary["permutations"]["estimates"]) < 0.56
    low, _, high = summary["risk_groups"]["groups"]
    assert low["observed"]["interval"][1] < high["observed"]["interval"][0]
    assert low["at_risk"][0] == low["n_rows"] == 220


def test_the_report_names_its_methods_and_is_drawn_again_alike(folder):
    page = (folder / "report.html").read_text("utf-8")
    for words in "Efron", "Kaplan–Meier curves", "proportional hazards", "Decision curve":
        assert words in page
    assert "odds" not in page.replace("odds of the cut-off", "")
    assert main(["report", str(folder)]) == 0
    assert (folder / "report.html").read_text("utf-8") == page


def test_a_saved_model_predicts_risks_and_holds_no_time(folder, tmp_path):
    new = cohort(150, seed=1)
    new.to_csv(tmp_path / "new.csv", index=False)
    model, out = str(folder / "model.covey"), tmp_path / "risks.csv"
    assert main(["predict", model, str(tmp_path / "new.csv"), "--out", str(out)]) == 0
    found, loaded = pd.read_csv(out), covey.load(model)
    np.testing.assert_allclose(found["risk"], loaded.predict_risk(new), atol=1e-6)
    assert found.sort_values("score")["risk"].is_monotonic_increasing
    np.testing.assert_allclose(loaded.fitted_.link.times[:20], 36 * np.arange(1, 21) / 20)


def test_validation_reads_other_codes_and_units_and_recalibrates(folder):
    new, model = cohort(500, seed=2), covey.Study.open(folder)
    plain = model.validate(new).summary()
    respelled = new.assign(status=np.where(new["status"], "dead", "alive"))
    respelled["years"] = respelled.pop("months") / 12
    assert model.validate(respelled, time="years").summary()["estimate"] == plain["estimate"]
    sicker = new.assign(months=new["months"] / 2)
    updated = model.validate(sicker, recalibrate=True)
    assert updated.summary()["calibration"]["observed_expected"]["interval"][0] > 1.1
    observed = incidence(sicker[["months", "status"]].to_numpy(), np.array([36]))[0].item()
    assert updated.predict(sicker)["risk"].mean() == pytest.approx(observed, abs=0.03)
    with pytest.raises(covey.CoveyError, match="does not support a horizon of 36 months"):
        model.validate(new.assign(months=new["months"] / 4))


@pytest.mark.parametrize("model", ["auto", "lasso", "forest"])
def test_competing_events_give_the_cumulative_incidence(model):
    frame = cohort(400, competing=True)
    summary = fit(frame, model=model, positive=1, competing=2).summary()
    labels = frame[["months", "status"]].to_numpy()
    ignored = incidence(labels * np.c_[[1] * 400, labels[:, 1] == 1], np.array([36]))[0].item()
    assert summary["mean_risk"]["observed"] < ignored - 0.04
    assert summary["mean_risk"]["predicted"] == pytest.approx(
        summary["mean_risk"]["observed"], abs=0.025
    )
    assert summary["better_than_chance"]


def test_cumulative_incidences_match_r():
    frame = cohort(2000, competing=True)
    frame["months"] += np.random.default_rng(0).random(2000)
    program = """fit <- CSC(Hist(months, status) ~ age + stage, d)
    result <- predictRisk(fit, d[1:20, ], times = 36, cause = 1)"""
    theirs = from_r(["survival", "prodlim", "riskRegression"], program, frame)
    model = covey.CoveySurvival("regression", horizon=36)
    model.fit(frame[["age", "stage"]], frame[["status", "months"]])
    np.testing.assert_allclose(model.predict_risk(frame[:20]), theirs, atol=0.004)


def test_a_signature_finds_its_genes_and_leaves_covariates_unshrunk():
    frame, rng = cohort(250, effect=1.5), np.random.default_rng(0)
    genes = pd.DataFrame(rng.normal(size=(250, 300))).add_prefix("g")
    genes["g7"] = np.log(frame["marker"])
    X, y = genes.assign(age=frame["age"]), frame[["status", "months"]]
    assert covey.CoveySurvival(max_features=3, covariates=["age"]).fit(X, y).signature_[0] == "g7"
    lasso = covey.CoveySurvival("lasso", covariates=["age"], random_state=0).fit(X, y)
    assert "g7" in lasso.signature_
    sets = RiskSets.of(frame["months"].to_numpy(), frame["status"].to_numpy() == 1)
    assert sets.fit(X[["age"]].to_numpy(), offset=lasso.predict(X)) == pytest.approx(0, abs=1e-4)
    assert covey.CoveySurvival(random_state=0).fit(X, y).weights_["lasso"] > 0.2


def test_the_lassos_formula_gives_its_risks():
    frame = cohort(200)
    X = frame[["age", "marker"]]
    model = covey.CoveySurvival("lasso", horizon=24).fit(X, frame[["status", "months"]])
    intercept, *_, survival = model.formula_["coefficient"]
    terms = model.formula_.set_index("column")["coefficient"]
    sums = intercept + X @ terms[["age", "marker"]]
    np.testing.assert_allclose(1 - survival ** np.exp(sums), model.predict_risk(X))


def test_a_wide_ridge_is_the_same_in_principal_components(monkeypatch):
    frame, rng = cohort(60), np.random.default_rng(0)
    X, y = rng.normal(size=(60, 50)) * rng.uniform(1, 9, 50), frame[["status", "months"]]
    model = covey.CoveySurvival("additive", n_trials=1, covariates=[3], random_state=0)
    rotated = clone(model).fit(X, y).predict(X)
    monkeypatch.setattr("covey.outcomes.survival._solvers._TERMS_PER_ROW", np.inf)
    np.testing.assert_allclose(model.fit(X, y).predict(X), rotated, atol=0.01)


def test_the_estimator_takes_scikit_survivals_y():
    frame = cohort(200)
    y = np.rec.fromarrays([frame["status"] > 0, frame["months"]], names="died,months")
    model = covey.CoveySurvival(horizon=24, random_state=0)
    assert cross_val_score(model, frame[PREDICTORS], y, cv=3).mean() > 0.65
    risks = model.fit(frame[PREDICTORS], y).predict_risk(frame, [0, 12, 24, 48])
    assert (risks[:, 0] == 0).all() and (np.diff(risks) > 0).all()
    np.testing.assert_allclose(risks[:, 2], model.predict_risk(frame))
    with pytest.raises(covey.CoveyError, match="subtract 1"):
        model.fit(frame[PREDICTORS], frame[["status", "months"]] + 1)


def test_late_entrants_and_noise_are_no_result():
    frame = cohort(400, effect=0)
    frame["year"] = 2010 + np.arange(400) % 9
    is_cut = frame["months"] > 12 * (2019 - frame["year"])
    frame["months"] = frame["months"].mask(is_cut, 12 * (2019 - frame["year"]))
    summary = fit(frame.assign(status=frame["status"] * ~is_cut), repeats=2).summary()
    assert not summary["better_than_chance"]
    assert holds(summary["metrics"]["concordance"], 0.5)


def test_crossing_hazards_are_noticed():
    frame = cohort(500, effect=0)
    spread = np.where(frame["stage"] == "I", 2.0, 0.6)
    frame = frame.assign(months=30 * (frame["months"] / 60 + 0.01) ** spread, status=1)
    summary = fit(frame, horizon=12).summary()
    tests = summary["proportional_hazards"]["columns"]
    assert tests.pop("stage") < 1e-6 < 0.01 < min(tests.values())


def test_the_published_validation_is_reproduced(shared):
    """Against R's survival and riskRegression, whose coefficients are not shrunk."""
    folder, options = shared / "data" / "clinical", {"time": "days", "horizon": 1826}
    study = covey.fit(folder / "breast_rotterdam.csv", model="regression", **QUICK | options)
    summary = study.validate(folder / "breast_germany.csv").summary()
    metrics = {name: own["estimate"] for name, own in summary["metrics"].items()}
    expected = {"concordance": 0.663, "roc_auc": 0.724, "brier": 0.2235, "scaled_brier": 0.106}
    assert {name: metrics[name] for name in expected} == pytest.approx(expected, abs=0.002)
    assert summary["metrics"]["roc_auc"]["interval"] == pytest.approx([0.671, 0.777], abs=0.002)
    assert summary["mean_risk"] == pytest.approx({"observed": 0.508, "predicted": 0.435}, abs=0.002)


def test_a_cohort_with_a_shorter_follow_up_is_validated_at_an_earlier_horizon(folder):
    new = cohort(900, seed=5)
    new = new.assign(status=new.status * (new.months < 20), months=new.months.clip(upper=20))
    with pytest.raises(covey.CoveyError, match="that both"):
        covey.study.validate(folder / "model.covey", new)
    summary = covey.study.validate(folder / "model.covey", new, horizon=18).summary()
    assert summary["horizon"] == 18 and holds(summary["calibration"]["observed_expected"], 1)
    assert list(summary["development"]["metrics"]) == ["concordance"]


def test_a_censored_time_is_not_taken_for_a_number():
    (asked,) = covey.check(cohort(), target="months").questions
    survival, number = (
        covey.check(cohort(), **{"target": "months"} | own.options) for own in asked.answers
    )
    assert (survival.summary()["outcome"], number.summary()["outcome"]) == ("survival", "numeric")
    assert not covey.check(
        cohort().rename(columns={"status": "marital_status"}), target="months"
    ).questions


def test_one_part_of_a_composite_event_is_asked_about():
    frame = cohort()
    frame["d2"] = frame.status * (frame.index % 2)
    (asked,) = covey.check(frame, target="status", time="months").questions
    assert list(asked.columns) == ["d2"]
