import numpy as np
import pandas as pd
import pytest

import covey
from covey import CoveyError
from covey.data import prepare
from covey.models._batch_effects import evened_out
from tests.data.studies import found

N = 80
ROWS = np.arange(N)
ILL = ROWS < N // 2
PLATES = ROWS // 10
RUNS = np.where(ROWS % 8 == 0, ~ILL, ILL) * 1  # most cases are in one


def omics(rng, batches, signal=0.0, **facts):
    """A matrix of which a third differs by batch, and its sample sheet."""
    values = rng.normal(size=(N, 120))
    values[:, 80:] += rng.normal(0, 1.5, (batches.max() + 1, 40))[batches]
    values[:, :5] += signal * ILL[:, None]
    names = [f"S{n}" for n in ROWS]
    matrix = pd.DataFrame(values.round(3), names).add_prefix("g").T.reset_index(names="gene")
    return matrix, pd.DataFrame({"sample": names, **facts, "y": np.where(ILL, "case", "control")})


def checked(matrix, sheet, keep=(), **options):
    return prepare(covey.read(matrix, labels=sheet, target="y", keep=keep), **options)


@pytest.mark.parametrize(
    ("name", "levels"),
    [("run", [1, 2]), ("v3", ["B1", "B2"]), ("when", ["2020-01-05", "2020-03-09"])],
)
def test_a_plain_batch_is_found_whatever_it_is_called(rng, name, levels):
    tables = omics(rng, RUNS, **{name: np.take(levels, RUNS)}, sex=rng.choice(["f", "m"], N))
    data = checked(*tables)
    assert found(data) == [("done", "batch")] and (data.batches == RUNS).all()
    assert checked(*tables, batch=["none"]).batches is None


def test_a_doubtful_column_is_a_question_that_either_answer_settles(rng):
    tables = omics(rng, RUNS, v3=np.take(["Oslo", "Lima"], RUNS))
    (asked,) = checked(*tables).findings
    yes, no = (checked(*tables, **answer.options) for answer in asked.answers)
    assert (found(yes), found(no)) == ([("done", "batch")], [])


@pytest.mark.parametrize("name", ["stage", "v3"])
def test_a_stage_that_goes_with_the_disease_is_no_batch(rng, name):
    stages = np.where(ILL, rng.choice(["I", "II", "III"], N), "none")
    assert found(checked(*omics(rng, ROWS * 0, 2, **{name: stages}))) == []


def test_plates_of_one_class_each_are_held_out_whole(rng):
    data = checked(*omics(rng, PLATES, plate=PLATES))
    assert data.batches is None and (pd.factorize(data.groups)[0] == PLATES).all()
    assert "site" not in " ".join(data.warnings)


def test_a_batch_that_is_the_label_is_refused(rng):
    with pytest.raises(CoveyError, match="'batch' is the outcome under another name"):
        checked(*omics(rng, ILL * 1, batch=ILL * 1))


def test_a_batch_among_the_columns_of_a_wide_table_is_no_feature(rng):
    matrix, sheet = omics(rng, RUNS)
    table = matrix.set_index("gene").T.assign(plate=RUNS, y=sheet.y.to_numpy())
    data = prepare(covey.read(table))
    assert "plate" not in data.X and (data.batches == RUNS).all()


def test_failed_samples_are_named_only_on_the_screen(rng):
    matrix, sheet = omics(rng, ROWS * 0)
    matrix.iloc[:, 1:] = 2 ** (matrix.iloc[:, 1:] + rng.normal(15, 3, (120, 1)))
    matrix["S7"] /= 64
    matrix.loc[7:, "S9"] = np.nan
    (finding,) = [own for own in checked(matrix, sheet).findings if own.code == "failed-sample"]
    assert "times too low" in finding.text and "94% blank" in finding.text
    assert "'S7'" in finding.private and "S7" not in finding.worded()


def test_evening_out_keeps_each_columns_cells_and_their_order_within_a_batch(rng):
    values = rng.poisson(20 + 30 * RUNS[:, None], (N, 4)).astype(float)
    even = evened_out(values, np.arange(3), RUNS, ILL[:, None] * 1.0)
    np.testing.assert_array_equal(np.sort(even, axis=0), np.sort(values, axis=0))
    np.testing.assert_array_equal(even[:, 3], values[:, 3])
    assert abs(even[RUNS == 0, 0].mean() - even[RUNS == 1, 0].mean()) < 2
    before, after = values[RUNS == 0, 0], even[RUNS == 0, 0]
    assert (np.diff(after[np.lexsort((after, before))]) >= 0).all()


def fit(tables, **options):
    design = {"folds": 4, "repeats": 1, "jobs": 1, "model": "lasso", "trials": 1}
    return covey.fit(tables[0], labels=tables[1], target="y", **design | options)


def test_a_batch_does_not_pass_for_a_signal(rng):
    tables = omics(rng, RUNS, run=RUNS)
    summary = (study := fit(tables)).summary()
    assert (summary["batch"], summary["metric"]) == ("run", "roc_auc")
    assert not summary["better_than_chance"]
    curve = study._report.charts["roc"].marks[1]
    assert np.trapezoid(curve.y, curve.x) == pytest.approx(summary["estimate"], abs=0.01)
    assert fit(tables, batch="none").summary()["better_than_chance"]


def test_the_signature_holds_the_signal_and_works_on_a_new_batch(rng, tmp_path):
    study = fit(omics(rng, RUNS, 2.0, run=RUNS), max_features=5, trials=None, out=tmp_path)
    assert sum(int(name[1:]) < 5 for name in study.model.signature_) >= 3
    assert "Samples by batch" in (tmp_path / "report.html").read_text()
    matrix, sheet = omics(rng, ROWS // N + 1, 2.0)
    assert study.validate(matrix, labels=sheet).summary()["metrics"]["roc_auc"]["estimate"] > 0.9


def test_plates_that_are_named_as_sites_are_held_out_too(rng):
    summary = fit(omics(rng, PLATES, v=PLATES), site="v").summary()
    assert summary["batch"] == "v" and not summary["better_than_chance"]


@pytest.mark.parametrize("levels", [["F0", "F4"], ["A", "C"]])
def test_codes_that_may_be_a_clinical_score_are_only_asked_about(rng, levels):
    assert found(checked(*omics(rng, RUNS, v3=np.take(levels, RUNS)))) == [("question", "batch")]


@pytest.mark.filterwarnings("ignore::covey.CoveyWarning")
def test_the_batches_of_a_validation_do_not_pass_for_a_signal(rng):
    matrix, sheet = omics(rng, ROWS * 0, 2)
    model = covey.fit(matrix, labels=sheet, target="y", model="lasso", folds=2, repeats=1, jobs=1)
    matrix, sheet = omics(rng, ROWS * 0, run=RUNS)
    matrix.iloc[:5, 1:] += 2.0 * RUNS
    pooled, within = (
        covey.study.validate(model.model, matrix, labels=sheet, batch=own, align=False).summary()
        for own in ("none", None)
    )
    assert pooled["better_than_chance"] and not within["better_than_chance"]
    assert within["batch"] == "run"
