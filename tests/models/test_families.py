import re
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import load_wine

import covey
from covey._choices import FAMILIES
from covey.cli import main
from covey.models._family import all_families
from covey.outcomes.classes._learning import ClassLearning
from tests.models.toy_family import CENTROID_FAMILY

X, Y = load_wine(return_X_y=True, as_frame=True)


@pytest.fixture
def toy(monkeypatch):
    """The one line of registration."""
    monkeypatch.setattr(ClassLearning, "families", (*ClassLearning.families, CENTROID_FAMILY))


def test_a_new_family_is_fitted_reported_and_saved(toy, tmp_path, capsys):
    X.assign(kind=Y.map("abc".__getitem__)).to_csv(tmp_path / "wine.csv", index=False)
    options = ["--model", "centroid", "--folds", "3", "--repeats", "1", "--jobs", "1"]
    assert main(["fit", str(tmp_path / "wine.csv"), *options, "--out", str(tmp_path)]) == 0
    assert "centroid rule: shrunk by 0" in capsys.readouterr().out
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "The model was a nearest centroid rule, shrunk by 0 to 0.4 (Toy 2000)." in page
    assert "For the centroid rule, all 3 settings of a grid were tried, varying shrinkage" in page
    assert "on 4 inner folds" in page
    assert "A reference that only this test cites." in page
    assert covey.load(tmp_path / "model.covey").score(X, Y.map("abc".__getitem__)) > 0.95


def test_a_new_family_joins_the_blend_and_comparisons(toy):
    assert covey.CoveyClassifier(n_trials=2, cv=2).fit(X, Y).weights_["centroid"] >= 0.1
    compared = covey.compare(["centroid:grid", "centroid:default"], (X, Y), cv=3)
    assert compared.folds.test_error.mean() < 0.1


def test_a_family_refuses_more_rows_than_it_takes(toy):
    twice = np.tile(X, (2, 1)), np.tile(Y, 2)
    with pytest.raises(
        covey.CoveyError, match="'centroid' takes at most 200 training rows, not 356"
    ):
        covey.CoveyClassifier("centroid").fit(*twice)
    with pytest.raises(covey.CoveyError, match="at most 200 training rows"):
        covey.compare("centroid", twice)


def test_each_family_is_registered_under_its_own_name():
    assert [family.name for family in all_families()] == list(FAMILIES)


def test_the_engine_names_no_family():
    source = Path(covey.__file__).parent
    quoted = re.compile(rf"""(?<!`)["']({"|".join(FAMILIES)})["']""")
    naming = {
        path.name
        for package in ("folds", "models", "evaluation")
        for path in (source / package).rglob("*.py")
        for line in path.read_text(encoding="utf-8").splitlines()
        if quoted.search(line) and re.search(r"==|!=| in \(|\":", line) and ">>>" not in line
    }
    assert not naming
