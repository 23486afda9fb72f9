"""Models and results of each outcome, as the release that brought format 3 stored them."""

import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from sklearn.base import clone

import covey
from covey.cli import main

FIXTURES = Path(__file__).parents[1] / "fixtures"
MODELS = FIXTURES / "model-v3"
ROWS = MODELS / "rows.csv"


@pytest.mark.parametrize("path", sorted(MODELS.glob("*.covey")), ids=lambda path: path.stem)
def test_a_model_predicts_as_it_did(path, tmp_path):
    expected = pd.DataFrame(json.loads((MODELS / "predictions.json").read_text())[path.stem])
    assert main(["predict", str(path), str(ROWS), "--out", str(tmp_path / "out.csv")]) == 0
    found = pd.read_csv(tmp_path / "out.csv")[expected.columns]
    pd.testing.assert_frame_equal(found, expected, atol=1e-6)
    assert type(clone(covey.load(path))).__name__.startswith("Covey")


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("results-v3/*/")), ids=lambda own: own.name)
def test_results_render_with_their_figures(folder, tmp_path):
    copy = shutil.copytree(folder, tmp_path / "run")
    summary = json.loads((folder / "summary.json").read_text())
    assert main(["report", str(copy)]) == 0
    assert f"{summary['estimate']:.3f}".lstrip("-") in (copy / "report.html").read_text("utf-8")
    assert covey.Study.open(copy).summary() == summary


def test_prediction_imports_neither_scikit_learn_nor_numba(tmp_path):
    paths = [*MODELS.glob("*-auto.covey"), *MODELS.glob("*-recalibrated.covey")]
    script = f"""
import pickle, sys, covey, covey.cli, pandas
rows = pandas.read_csv({str(ROWS)!r})
rows.assign(ill=["yes", "no"] * 2 + ["no"], level=rows["age"]).to_csv("labelled.csv", index=False)
for path in {list(map(str, paths))!r}:
    assert covey.cli.main(["predict", path, "labelled.csv", "--explain"]) == 0
    model = covey.load(path)
    assert len(model.predict(rows)) == 5
assert not {{"sklearn", "numba"}} & set(sys.modules)
open("model.pickle", "wb").write(pickle.dumps(model))
assert isinstance(model, getattr(covey, model.fitted_.link.estimator.partition(":")[2]))
assert model.get_params()["model"] == "regression"
assert type(model).__name__.startswith("Covey")
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    assert (
        len(pickle.loads((tmp_path / "model.pickle").read_bytes()).predict(pd.read_csv(ROWS))) == 5
    )
