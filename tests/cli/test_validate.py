import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import covey
from covey.cli import main
from tests.cohorts import cohort

QUICK = ["--model", "logistic", "--folds", "4", "--repeats", "1", "--jobs", "1"]
QUESTIONS = ["--sensitivity", "0.9", "--baseline", "age,sex", "--site", "hospital", "--by", "sex"]
FIXTURES = Path(__file__).parents[1] / "fixtures"


def run(*arguments):
    return main([str(argument) for argument in arguments])


def summary_in(folder):
    return json.loads(Path(folder, "summary.json").read_text())


@pytest.fixture(scope="module")
def developed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    table = cohort(240, n_sites=5)
    table.loc[:3, "outcome"] = None
    table.to_csv(folder / "first.csv", index=False)
    assert run("fit", folder / "first.csv", *QUICK, *QUESTIONS, "--out", folder / "dev") == 0
    return folder / "dev"


@pytest.fixture
def second(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = cohort(300, 1, shift=-1)
    table.to_csv("second.csv", index=False)
    return table


@pytest.mark.filterwarnings("ignore::covey.CoveyWarning")
def test_the_command_and_python_answer_alike(developed):
    table = pd.read_csv(developed.parent / "first.csv").dropna()
    result = covey.evaluate(
        covey.CoveyClassifier("logistic"),
        table.drop(columns="outcome"),
        table.outcome,
        sensitivity=0.9,
        baseline=["age", "sex"],
        site="hospital",
        by="sex",
        cv=4,
        n_repeats=1,
    ).summary()
    saved = summary_in(developed)
    for key in "metrics", "baseline", "sites", "pooled_sites", "subgroups", "net_benefit":
        assert saved[key] == result[key], key
    assert saved["threshold"] == covey.load(developed / "model.covey").threshold_
    assert saved["flow"] == {"n_read": 240, "n_unlabelled": 4, "n_used": 236, "n_incomplete": 0}


def test_every_question_together_fits_one_screen(second, capsys):
    assert run("fit", "second.csv", "--model", "lasso", *QUICK[2:], *QUESTIONS) == 0
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) <= 24, "\n".join(lines)
    assert {"Cut-off", "Risks", "Baseline", "Sites", "Subgroups"} <= {
        at[:10].strip() for at in lines
    }


def test_tables_are_saved_with_numbers_as_numbers(developed):
    summary = summary_in(developed)
    sites = pd.read_csv(developed / "tables" / "sites.csv", index_col=0)
    own = summary["sites"]["B"]["metrics"]["roc_auc"]
    assert sites.loc["B", ["AUC", "AUC, low", "AUC, high"]].tolist() == pytest.approx(
        [own["estimate"], *own["interval"]], abs=1e-6
    )
    calibration = pd.read_csv(developed / "tables" / "calibration.csv", index_col=0)
    assert calibration.loc["Calibration intercept", "Estimate, low"] < 0
    first = pd.read_csv(developed / "tables" / "characteristics.csv")
    assert first.columns[2] == "All (236)"
    assert first.Column.dropna().tolist() == ["age", "sex", "marker", "noise"]


def test_validate_writes_a_whole_run_and_a_recalibrated_model(developed, second, capsys):
    model = developed / "model.covey"
    before = model.read_bytes()
    assert run("validate", model, "second.csv", "--recalibrate", "--by", "sex", "--out", "ext") == 0
    printed, summary = capsys.readouterr().out, summary_in("ext")
    assert "too high here" in printed
    assert model.read_bytes() == before
    assert summary.keys() == summary_in(developed).keys()
    assert summary["development"]["metrics"] == summary_in(developed)["metrics"]
    assert (summary["baseline"]["columns"], summary["baseline"]["verdict"]) == (
        ["age", "sex"],
        "better",
    )

    assert run("predict", model, "second.csv", "--out", "plain.csv") == 0
    auc = summary["metrics"]["roc_auc"]
    assert "{:.3f}  (95% interval {:.3f} to".format(auc["estimate"], auc["interval"][0]) in (
        capsys.readouterr().out
    )
    plain, saved = pd.read_csv("plain.csv"), pd.read_csv("ext/predictions.csv")
    assert saved.columns.tolist() == pd.read_csv(developed / "predictions.csv").columns.tolist()
    pd.testing.assert_frame_equal(saved[plain.columns], plain)

    assert run("predict", "ext/model.covey", "second.csv", "--out", "mended.csv") == 0
    observed = (second.outcome == "yes").mean()
    assert pd.read_csv("mended.csv").probability_yes.mean() == pytest.approx(observed, abs=1e-6)

    page = Path("ext/report.html").read_text("utf-8")
    assert run("report", "ext", "--figures", "svg") == 0
    assert Path("ext/report.html").read_text("utf-8") == page
    assert {"calibration", "decision-curve", "subgroups"} <= {
        path.stem for path in Path("ext/figures").iterdir()
    }

    assert run("validate", model, "second.csv", "--out", "ext") == 0
    assert not Path("ext/model.covey").exists()
    assert not Path("ext/tables/subgroups.csv").exists()


def test_repeated_ids_widen_a_validation_unless_told_otherwise(developed, second, capsys):
    thrice = second.assign(patient_id=np.arange(300)).loc[np.repeat(np.arange(100), 3)]
    thrice.to_csv("visits.csv", index=False)
    widths = []
    for option in [], ["--groups", "none"]:
        assert run("validate", developed / "model.covey", "visits.csv", *option) == 0
        widths.append(np.ptp(summary_in("covey-validation")["interval"]))
    assert capsys.readouterr().err.count("'patient_id' repeats") == 1
    assert widths[0] == pytest.approx(widths[1] * 3**0.5, rel=0.1)


def test_users_text_stays_text(developed, second):
    second["ward"] = np.where(second.hospital == "A", "<script>$x_$", "=SUM(A1)")
    second.to_csv("second.csv", index=False)
    options = ["--site", "ward", "--by", "ward", "--out", "ext"]
    assert run("validate", developed / "model.covey", "second.csv", *options) == 0
    page = Path("ext/report.html").read_text("utf-8")
    assert "&lt;script&gt;$x_$" in page
    assert "<script" not in page
    assert "\n'=SUM(A1)," in Path("ext/tables/sites.csv").read_text("utf-8")


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda d: d.drop(columns="outcome"), [], "no labels"),
        (lambda d: d[d.outcome == "no"], [], "at least two classes"),
        (lambda d: d.drop(columns="marker"), [], "'marker'"),
        (lambda d: d, ["--by", "ward"], "ward"),
        (lambda d: d, ["--by", "outcome"], "is the target"),
        (lambda d: d.assign(hospital="A"), ["--site", "hospital"], "divides the rows"),
    ],
)
def test_a_file_that_cannot_validate_is_refused(
    developed, second, capsys, change, options, message
):
    change(second).to_csv("second.csv", index=False)
    assert run("validate", developed / "model.covey", "second.csv", *options) == 2
    assert message in capsys.readouterr().err
    assert not Path("covey-validation").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--baseline", "stage"], "stage"),
        (["--baseline", "same"], "columns that vary"),
        (["--site", "same"], "divides the rows"),
        (["--specificity", "0.999"], "out of reach"),
        (["--threshold", "0.2", "--sensitivity", "0.9"], "Give one of them"),
    ],
)
def test_fit_refuses_an_impossible_question_before_any_work(second, capsys, options, message):
    second.assign(same=1).to_csv("second.csv", index=False)
    assert run("fit", "second.csv", "--target", "outcome", *options) == 2
    printed = capsys.readouterr().err
    assert message in printed
    assert "Fitting" not in printed


def test_few_groups_suggest_sites(second, capsys):
    assert run("check", "second.csv", "--groups", "hospital") == 0
    assert "--site" in "".join(capsys.readouterr())


def test_a_validation_never_replaces_a_fit(developed, second, capsys):
    other = Path(shutil.copytree(developed, "other"))
    assert run("validate", developed / "model.covey", "second.csv", "--out", developed) == 2
    assert "would replace the input" in capsys.readouterr().err
    assert run("validate", developed / "model.covey", "second.csv", "--out", other) == 0
    assert summary_in(other / "earlier-1") == summary_in(developed)
    assert (other / "earlier-1" / "model.covey").exists()


def test_a_model_of_format_1_is_validated_with_what_it_holds(tmp_path):
    path = FIXTURES / "model-v1" / "from_command.covey"
    model, rng = covey.load(path), np.random.default_rng(0)
    columns = model.recipe_["columns"]
    table = pd.DataFrame(
        {
            name: rng.choice(columns["categories"][name], 80)
            if name in columns["categories"]
            else rng.uniform(*columns["quantiles"][1:3, at], 80)
            for at, name in enumerate(columns["names"])
        }
    )
    table[model.recipe_["target"]] = np.resize(model.classes_, 80)
    table.to_csv(tmp_path / "new.csv", index=False)
    assert run("validate", path, tmp_path / "new.csv", "--out", tmp_path / "ext") == 0
    assert summary_in(tmp_path / "ext")["development"] is None
    page = (tmp_path / "ext" / "report.html").read_text("utf-8")
    assert "holds no figures of its development" in page
    assert "5th and 95th percentiles" in page


def test_cleveland_in_hungary(shared, tmp_path, capsys):
    folder = shared / "data" / "clinical"
    assert run("fit", folder / "heart_cleveland.csv", *QUICK, "--out", tmp_path / "dev") == 0
    arguments = tmp_path / "dev" / "model.covey", folder / "heart_hungarian.csv"
    assert run("validate", *arguments, "--out", tmp_path / "ext") == 0
    assert "too high here" in capsys.readouterr().out
    assert run("predict", *arguments) == 0
    assert "'ca' 99% (2% in development), 'thal' 90%" in capsys.readouterr().err
