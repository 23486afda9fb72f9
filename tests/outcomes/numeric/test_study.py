"""A number, from the file to the report and on to new rows."""

import json

import numpy as np
import pandas as pd
import pytest

import covey
from covey.cli import main
from covey.report import open_report
from tests.outcomes.numeric.tables import lungs

QUICK = ["--folds", "3", "--repeats", "2", "--jobs", "1"]


def summary_of(folder):
    return json.loads((folder / "summary.json").read_text())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("numeric")
    lungs().assign(clinic=np.arange(150) % 3, family=np.arange(150) // 2).to_csv(
        folder / "lungs.csv", index=False
    )
    questions = ["--baseline", "age", "--site", "clinic", "--by", "smoker", "--groups", "family"]
    arguments = ["--target", "fev", "--permutations", "2", "--out", str(folder / "run")]
    assert main(["fit", str(folder / "lungs.csv"), *arguments, *questions, *QUICK]) == 0
    return folder


def test_every_question_is_answered(folder):
    summary = summary_of(folder / "run")
    assert (summary["outcome"], summary["metric"]) == ("numeric", "r2")
    assert summary["better_than_chance"]
    assert summary["metrics"]["rmse"]["estimate"] < summary["guessing"]["rmse"]["interval"][0]
    assert summary["baseline"]["verdict"] == "better"
    assert summary["procedure"]["n_groups"] == 75
    assert summary["pooled_sites"]["estimate"] == pytest.approx(summary["estimate"], abs=0.15)
    assert list(summary["subgroups"]) == ["no", "yes"]
    assert max(summary["permutations"]["estimates"]) < 0.15


def test_the_reported_coverage_is_that_of_the_held_out_rows(folder):
    rows = pd.read_csv(folder / "run" / "predictions.csv")
    held = rows["observed"].between(rows["low"], rows["high"]).mean()
    reported = summary_of(folder / "run")["prediction_intervals"]["coverage"]["estimate"]
    assert reported == pytest.approx(held, abs=0.005)


def test_the_report_speaks_of_a_number_and_draws_no_single_row(folder):
    page = (folder / "run" / "report.html").read_text("utf-8")
    for words in "additive elastic net", "conformal", "jackknife", "Observed against predicted":
        assert words in page
    for words in "logistic", "AUC", "log-loss", "isclassif", " nan":
        assert words not in page
    details = open_report(folder / "run").account.details
    assert min(band.n_rows for band in details.bands) >= 5
    assert len(details.residuals) <= 150 / 5


def test_new_rows_get_a_prediction_and_its_interval(folder):
    lungs(30, seed=1).drop(columns="fev").to_csv(folder / "new.csv", index=False)
    paths = [str(folder / name) for name in ("run/model.covey", "new.csv", "predicted.csv")]
    assert main(["predict", *paths[:2], "--out", paths[2]]) == 0
    rows = pd.read_csv(paths[2])
    assert ((rows["low"] < rows["prediction"]) & (rows["prediction"] < rows["high"])).all()
    assert np.corrcoef(rows["prediction"], lungs(30, seed=1)["fev"])[0, 1] > 0.7


def test_recalibration_mends_a_model_for_another_instrument(folder):
    other, unseen = (
        own.assign(fev=0.7 * own["fev"] + 2.5) for own in (lungs(200, seed=2), lungs(500, seed=3))
    )
    other.to_csv(folder / "other.csv", index=False)
    paths = [str(folder / name) for name in ("run/model.covey", "other.csv", "checked")]
    assert main(["validate", *paths[:2], "--recalibrate", "--out", paths[2]]) == 0
    summary = summary_of(folder / "checked")
    assert summary["calibration"]["intercept"]["interval"][0] > 1
    assert summary["estimate"] < 0 < summary["recalibrated"]["metrics"]["r2"]["interval"][0]
    assert summary["recalibrated"]["slope"] == pytest.approx(0.7, abs=0.12)
    [path] = (folder / "checked").glob("*.covey")
    low, high = covey.load(path).predict_interval(unseen).T
    assert 0.9 < unseen["fev"].between(low, high).mean() < 0.99


def test_python_gives_the_commands_figures_and_refuses_a_cut_off(folder):
    options = {"target": "fev", "groups": "family", "drop": ["clinic"], "folds": 3, "repeats": 2}
    study = covey.fit(folder / "lungs.csv", jobs=1, **options)
    assert study.summary()["metrics"] == summary_of(folder / "run")["metrics"]
    with pytest.raises(covey.CoveyError, match="no meaning"):
        covey.fit(folder / "lungs.csv", threshold=0.5, **options)
