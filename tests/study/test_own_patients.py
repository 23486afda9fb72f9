"""Rows that a model was fitted on never count as its validation, and strangers always do."""

import pickle

import numpy as np
import pandas as pd
import pytest

import covey
from covey import CoveyError
from covey.cli import main
from covey.data import RowMarks
from tests.cohorts import cohort

pytestmark = pytest.mark.filterwarnings("ignore::covey.CoveyWarning")
OWN, NEW = cohort(120, 0), cohort(50, 1)


def symptoms(n_rows, n_columns, seed):
    """Yes or no answers that go together, so that many patients have the same."""
    rng = np.random.default_rng(seed)
    ill = rng.normal(size=(n_rows, 1))
    return pd.DataFrame((ill + rng.normal(size=(n_rows, n_columns)) > 1).astype(float))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    home = tmp_path_factory.mktemp("own")
    table = OWN.assign(id=range(1, 121))
    covey.fit(table, target="outcome", model="logistic", folds=3, repeats=1, jobs=1, out=home)
    return home


@pytest.mark.parametrize(
    "export",
    [
        lambda X: X,
        lambda X: X.round(2),
        lambda X: X.astype("float32").astype(float),
        lambda X: X.assign(a=X["a"] * 88.4),
        lambda X: X.mask(np.eye(*X.shape, dtype=bool)),
    ],
    ids=["as it is", "rounded", "single precision", "a column in other units", "some blanks"],
)
def test_own_rows_are_found_however_they_were_exported(export):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 8)), columns=list("abcdefgh"))
    mixed = table[250:].sample(frac=1, random_state=0)
    found = RowMarks.of(table[:300], None).found_in(export(mixed))
    assert found.tolist() == (mixed.index < 300).tolist()


@pytest.mark.parametrize("n_columns", [3, 6, 10, 16, 30])
@pytest.mark.parametrize("n_rows", [60, 1000])
def test_rows_that_agree_by_chance_are_not_own(n_rows, n_columns):
    for seed in range(4):
        marks = RowMarks.of(symptoms(n_rows, n_columns, seed), None)
        assert not marks.found_in(symptoms(500, n_columns, 100 + seed)).any()


def test_a_fifth_of_a_table_of_few_answers_is_recognised():
    for seed in range(4):
        table = pd.DataFrame(np.random.default_rng(seed).integers(2, size=(270, 11)))
        assert RowMarks.of(table[:150], None).found_in(table[120:])[:30].all()


def test_own_rows_that_cannot_be_told_from_others_are_refused():
    table = symptoms(2000, 12, 0)
    with pytest.raises(CoveyError, match="cannot tell which"):
        RowMarks.of(table, None).found_in(table[1:])


def test_validation_leaves_them_out_under_any_ids(run, tmp_path, capsys):
    mixed = pd.concat([OWN[:90], NEW]).sample(frac=1, random_state=0).assign(id=range(1, 141))
    mixed.to_csv(path := tmp_path / "mixed.csv", index=False)
    assert main(["validate", f"{run}/model.covey", str(path), "--out", f"{tmp_path}/v"]) == 0
    assert "90 of the 140 rows are patients that the model" in capsys.readouterr().err
    alone = covey.Study.open(run).validate(NEW.assign(id=range(1, 51))).summary()
    found = covey.Study.open(tmp_path / "v").summary()
    assert alone["n_rows"] == found["n_rows"] == 50
    assert found["estimate"] == pytest.approx(alone["estimate"])

    assert main(["predict", f"{run}/model.covey", str(path), "--out", f"{tmp_path}/p.csv"]) == 0
    assert "on 50 labelled rows" in capsys.readouterr().out
    assert len(pd.read_csv(tmp_path / "p.csv")) == 140


def test_too_few_others_are_refused(run, tmp_path, capsys):
    OWN[1:].to_csv(path := tmp_path / "own.csv", index=False)
    with pytest.raises(CoveyError, match="119 of the 119 rows"):
        covey.Study.open(run).validate(path)
    assert main(["predict", f"{run}/model.covey", str(path)]) == 0
    said = capsys.readouterr().err
    assert "no figures" in said
    assert "External validation" not in said


def test_a_recalibrated_model_knows_both_tables(run, tmp_path):
    covey.Study.open(run).validate(NEW, recalibrate=True).save(tmp_path)
    for table in (OWN, NEW):
        with pytest.raises(CoveyError, match="no validation"):
            covey.study.validate(tmp_path / "model.covey", table[1:])


@pytest.mark.parametrize("source", ["its folder", "memory", "an array"])
def test_the_function_validate_leaves_them_out_too(run, source):
    mixed = pd.concat([OWN[:90], NEW], ignore_index=True)
    if source == "its folder":
        model, X = covey.load(run / "model.covey"), mixed
    else:
        X, own = (table[["age", "marker", "noise"]] for table in (mixed, OWN))
        X, own = (X.to_numpy(), own.to_numpy()) if source == "an array" else (X, own)
        model = covey.CoveyClassifier("logistic", n_trials=1).fit(own, OWN["outcome"])
    summary = covey.validate(model, X, mixed["outcome"], by=mixed["sex"]).summary()
    assert summary["n_rows"] == sum(own["n_rows"] for own in summary["subgroups"].values()) == 50


def test_a_model_without_its_folder_says_what_it_cannot_know(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(5, size=(600, 8)), columns=[*"abcdefgh"])
    table["outcome"] = np.where(table["a"] + table.index % 3 > 6, "yes", "no")
    own, second, third = table[:200], table[200:400], table[400:]
    study = covey.fit(own, target="outcome", model="logistic", folds=3, repeats=1, jobs=1)
    covey.save(study.model, path := tmp_path / "sent.covey")
    with pytest.raises(CoveyError, match="most of its rows must be the model's own"):
        covey.study.validate(path, own[1:])
    assert not study.validate(second).summary()["procedure"]["overlap_unchecked"]
    sent = covey.study.validate(path, second, recalibrate=True)
    for validation in sent, sent.validate(third):
        assert "could not be checked" in " ".join(str(validation).split())


def test_a_pickle_holds_no_marks(run):
    model = covey.load(run / "model.covey")
    copied = pickle.loads(pickle.dumps(model))
    assert model.fitted_.row_marks
    assert not copied.fitted_.row_marks
    assert np.array_equal(copied.predict_proba(NEW), model.predict_proba(NEW))
