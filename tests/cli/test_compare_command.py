import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification

import covey
from covey.cli import main

MARKUP = "<img src=x>&"


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, name in enumerate(["first", "R&D"]):
        X, y = make_classification(48, 5, class_sep=0.5, random_state=seed)
        table = pd.DataFrame(X).add_prefix("x").assign(patient=np.arange(48) // 2)
        table.insert(0, "outcome", np.array(["well", MARKUP])[y])
        table.to_csv(f"{name}.csv", index=False)
    return ["first.csv", "R&D.csv", "--target", "outcome", "--groups", "patient", "--jobs", "1"]


def test_a_question_names_its_table_and_the_commands_options(files, capsys):
    table = pd.read_csv("first.csv")
    table.assign(x1=table["x1"] / 9 + (table["outcome"] == "well")).to_csv("first.csv", index=False)
    assert main(["compare", *files, "--model", "j48"]) == 2
    asked = capsys.readouterr().err
    assert "first: 'x1'" in asked
    assert "--drop x1" in asked


def test_compare_writes_what_report_rebuilds(files, tmp_path, capsys):
    models = ["--model", "svm:grid,svm:pso", "--model", "j48", "--positive", MARKUP]
    design = ["--folds", "3", "--variant", "2/1", "--runs", "2", "--out", "out"]
    assert main(["compare", *files, *models, *design]) == 0
    folder = tmp_path / "out"
    result = covey.Comparison.load(folder)
    assert (result.models, result.datasets) == (["svm:grid", "svm:pso", "j48"], ["first", "R&D"])
    assert capsys.readouterr().out.startswith(str(result))
    assert "48 rows in 24 groups, 5 features" in str(result)
    assert (folder / "comparison.csv").read_text() == result.to_csv()
    assert r"R\&D" in (folder / "comparison.tex").read_text()
    assert len(pd.read_csv(folder / "pairs.csv")) == 6

    page = (folder / "report.html").read_bytes()
    assert b"<img" not in page and b"&lt;img src=x&gt;&amp;" in page
    assert page.count(b"<figure") == 5
    (folder / "report.html").unlink()
    assert main(["report", "out", "--figures", "svg"]) == 0
    assert (folder / "report.html").read_bytes() == page
    assert len(list((folder / "figures").iterdir())) == 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "--model"),
        (["--model", "svm:swarm"], "no optimizer 'swarm'"),
        (["--model", "svm", "--model", "svm"], "named twice"),
        (["--model", "svm", "--positive", "ill"], "first: "),
        (["absent.csv", "--model", "svm"], "absent.csv"),
    ],
)
def test_a_faulty_design_writes_nothing(files, tmp_path, capsys, options, message):
    assert main(["compare", *files, *options]) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "covey-comparison").exists()
