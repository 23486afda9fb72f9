import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine

import covey
from covey.cli import main
from covey.data import task_of
from covey.evaluation import _budget
from covey.models import Procedure
from covey.study._folder import write_set

QUICK = ["--model", "svm", "--folds", "3", "--repeats", "1", "--jobs", "1"]


@pytest.fixture
def wine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bundled = load_wine(as_frame=True)
    table = bundled.data.assign(kind=np.where(bundled.target == 0, "-1", "+1"))
    table.insert(0, "sample", [f"s{number:03}" for number in range(len(table))])
    table.to_csv("wine.csv", index=False)
    return table


def test_fit_writes_its_results_and_predict_uses_them(wine, tmp_path, capsys):
    options = ["--trials", "5", "--id", "sample", "--positive", "-1", "--out", "run"]
    assert main(["fit", "wine.csv", *QUICK, *options]) == 0
    printed = capsys.readouterr().out
    summary = json.loads((tmp_path / "run" / "summary.json").read_text())
    assert summary["classes"] == {"+1": 119, "-1": 59}
    assert (summary["n_rows"], summary["n_features"]) == (178, 13)
    assert summary["chance"] == pytest.approx(119 / 178)
    assert summary["interval"][0] < summary["estimate"] <= summary["interval"][1]
    assert summary["tuning"].keys() == {"verdict", "difference", "interval"}
    for words in ("kind", "positive class is -1", f"accuracy {summary['estimate']:.3f}", "C = "):
        assert words in printed

    out_of_fold = pd.read_csv("run/predictions.csv", dtype=str)
    assert out_of_fold["sample"].tolist() == wine["sample"].tolist()
    assert out_of_fold.label.tolist() == wine.kind.tolist()
    assert (out_of_fold.label == out_of_fold.prediction).mean() == pytest.approx(
        summary["estimate"]
    )

    wine.iloc[:, -2::-1].to_csv("new.csv", index=False)
    assert main(["predict", "run/model.covey", "new.csv", "--out", "new-labels.csv"]) == 0
    expected = covey.load("run/model.covey").predict_proba(wine.iloc[:, 1:-1])
    np.testing.assert_allclose(pd.read_csv("new-labels.csv").iloc[:, -2:], expected, atol=1e-6)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fit", "absent.csv"], "absent.csv"),
        (["fit", "wine.csv", "--target", "knd"], "knd"),
        (["fit", "wine.csv", "--target", "alcohol", "--outcome", "classes"], "alcohol"),
        (["fit", "one.csv"], "class"),
        (["fit", "wine.csv", "--model", "svn"], "Choose from"),
        (["fit", "wine.csv", "--positive", "red"], "not among the classes"),
        (["fit", "wine.csv", "--folds", "1"], "at least 2 folds"),
        (["fit", "wine.csv", "--seed", "-1"], "seed"),
        (["fit", "wine.csv", "--time-limit", "0"], "positive number"),
        (["predict", "wine.csv", "wine.csv"], "not a covey model"),
    ],
)
def test_faults_exit_with_2_and_leave_the_old_model(wine, tmp_path, capsys, arguments, message):
    wine.assign(kind="same").to_csv("one.csv", index=False)
    old = tmp_path / "covey-run" / "model.covey"
    old.parent.mkdir()
    write_set(old.parent, {"summary.json": b"{}", old.name: b"old"})
    assert main(arguments) == 2
    captured = capsys.readouterr()
    assert message in captured.err.splitlines()[-1]
    assert not captured.out
    assert old.read_text() == "old"


def test_a_time_limit_becomes_one_saved_budget(wine, tmp_path, monkeypatch):
    budgets = iter([7, 3])
    monkeypatch.setattr(_budget, "_measure", lambda *_: next(budgets))
    for limit, expected in [("5", 7), ("5", 7), ("6", 3)]:
        assert main(["fit", "wine.csv", *QUICK, "--time-limit", limit]) == 0
        details = json.loads((tmp_path / "covey-run" / "details.json").read_text())
        records = [*details["records"], details["final"]]
        assert {len(record["searches"]["svm"]["losses"]) for record in records} == {expected}


def test_a_budget_follows_the_measured_pace(wine, monkeypatch):
    """On this clock a fit takes a second, and a tenth more for each further trial."""
    clock = [0.0]

    def fit(self, *_):
        clock[0] += 0.9 + self.n_trials / 10

    monkeypatch.setattr(Procedure, "fit_in_unit", fit)
    monkeypatch.setattr(_budget.time, "perf_counter", lambda: clock[0])
    arguments = 10, Procedure("svm"), task_of(covey.read("wine.csv", ids="sample"))
    assert _budget._measure(53.3, *arguments) == 41
    with pytest.warns(covey.CoveyWarning, match="nothing is tuned"):
        assert _budget._measure(5, *arguments) == 1


def test_the_demo_runs_the_main_job(tmp_path, capsys):
    assert main(["demo", "--out", str(tmp_path)]) == 0
    assert "The positive class is malignant" in capsys.readouterr().out
    assert json.loads((tmp_path / "summary.json").read_text())["estimate"] > 0.95
    assert (tmp_path / "report.html").exists()
