"""Validating somebody else's model: a formula that was typed from a paper, or a column of risks."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import special
from sklearn.metrics import brier_score_loss, r2_score, roc_auc_score

import covey
from covey.cli import main
from covey.data import read_cells
from covey.fitted import Published
from tests.fitted.studies import OUTCOMES, table_for

FLAGS = {
    "classes": ["--target", "ill"],
    "numeric": ["--target", "level"],
    "survival": ["--target", "died", "--time", "days"],
}
TERMS = "age,,0.08\nage,>=70,-0.2\njob,nurse,0.9\n"


def sums(table):
    return 0.08 * table["age"] - 0.2 * (table["age"] >= 70) + 0.9 * (table["job"] == "nurse")


@pytest.fixture
def validate(tmp_path, capsys):
    """The summary and the predictions; or if it is refused, the message."""

    def run(table, formula, *flags, encoding="utf-8"):
        table.to_csv(tmp_path / "rows.csv", index=False)
        paths = [str(tmp_path / "rows.csv")]
        if formula is not None:
            (tmp_path / "formula.csv").write_text(formula, encoding)
            paths.insert(0, str(tmp_path / "formula.csv"))
        if main(["validate", *paths, *flags, "--out", str(tmp_path / "out")]):
            return " ".join(capsys.readouterr().err.split())
        summary = json.loads((tmp_path / "out" / "summary.json").read_text())
        return summary, pd.read_csv(tmp_path / "out" / "predictions.csv")

    return run


def figures(summary):
    return {name: own["estimate"] for name, own in summary["metrics"].items() if own}


def test_a_logistic_formula_is_judged_as_published(validate):
    table = table_for("classes")
    risks, is_ill = special.expit(sums(table) - 4), table["ill"] == "yes"
    summary, predictions = validate(
        table, f"column,level,coefficient\n,,-4\n{TERMS}", *FLAGS["classes"]
    )
    np.testing.assert_allclose(predictions["probability_yes"], risks)
    assert figures(summary)["roc_auc"] == pytest.approx(roc_auc_score(is_ill, risks))
    assert figures(summary)["brier"] == pytest.approx(brier_score_loss(is_ill, risks))
    as_column = validate(table.assign(score=risks), None, "--risk", "score", *FLAGS["classes"])[0]
    assert figures(as_column) == pytest.approx(figures(summary))


def test_a_linear_formula_is_judged_as_published(validate):
    table = table_for("numeric")
    summary, _ = validate(
        table, f"column,level,coefficient\nIntercept,,16\n{TERMS}", *FLAGS["numeric"]
    )
    assert figures(summary)["r2"] == pytest.approx(r2_score(table["level"], sums(table) + 16))
    as_column = validate(
        table.assign(guess=sums(table) + 16), None, "--risk", "guess", *FLAGS["numeric"]
    )[0]
    assert figures(as_column) == pytest.approx(figures(summary))


def test_a_cox_formula_is_judged_as_published(validate):
    table = table_for("survival")
    risks = 1 - 0.6 ** np.exp(sums(table) - 5)
    formula = f"column,level,coefficient\n,,-5\n{TERMS}baseline survival,500,0.6\n"
    summary, predictions = validate(table, formula, *FLAGS["survival"])
    assert summary["horizon"] == 500
    np.testing.assert_allclose(predictions["risk"], risks)
    flags = "--risk", "score", *FLAGS["survival"]
    assert "--horizon" in validate(table.assign(score=risks), None, *flags)
    as_column = validate(table.assign(score=risks), None, *flags, "--horizon", "500")[0]
    assert figures(as_column) == pytest.approx(figures(summary))
    assert "--time" in validate(table, formula, "--target", "died")


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_coveys_own_formula_predicts_as_its_model_does(studied, validate, outcome):
    study, table = studied(outcome, "regression"), table_for(outcome, seed=1)
    formula = (study.folder / "formula.csv").read_text("utf-8")
    predictions = validate(table, formula, *FLAGS[outcome])[1]
    column = {"classes": "probability_yes", "numeric": "prediction", "survival": "risk"}[outcome]
    np.testing.assert_allclose(predictions[column], study.predict(table)[column], atol=1e-9)


def test_a_formula_may_be_typed_as_papers_and_spreadsheets_have_it(validate):
    table = table_for("classes")
    formula = (
        "Variable;Level;Transform;Beta;Odds ratio;Centre\r\n"
        "(Intercept);;;–0,5;;\r\nAGE;;;0,08;;60\r\nmarker;;ln;;2,5;\r\njob;Nurse;;0,9;;\r\n"
    )
    summary, predictions = validate(table, formula, *FLAGS["classes"], encoding="utf-8-sig")
    known = table.dropna()
    logits = -0.5 + 0.08 * (known["age"] - 60) + np.log(2.5) * np.log(known["marker"])
    risks = special.expit(logits + 0.9 * (known["job"] == "nurse"))
    np.testing.assert_allclose(predictions["probability_yes"], risks)
    assert f"blank in 'marker': {len(table) - len(known)} rows" in " ".join(summary["warnings"])


def test_a_papers_table_of_hazard_ratios_may_be_copied_as_it_stands(validate):
    table = table_for("survival").dropna()
    formula = (
        "Risk factor,Category,Adjusted HR (95% CI),p\n"
        "age,<50,Reference,\n,50–59,1.5 (1.1–2.0),0.01\n,60 to 69,2·0*,\n,≥70,3 [2; 5],<0.001\n"
        "job,,,\n,nurse,2.5,\nmarker,per doubling,1.2,\nmarker,per 10,1.1,\nS0(t),500,90%,\n"
    )
    ratios = pd.cut(table["age"], [0, 50, 60, 70, 200], right=False, labels=[1, 1.5, 2, 3])
    ratios = ratios.astype(float) * 2.5 ** (table["job"] == "nurse")
    ratios *= 1.2 ** np.log2(table["marker"]) * 1.1 ** (table["marker"] / 10)
    predictions = validate(table, formula, *FLAGS["survival"])[1]
    np.testing.assert_allclose(predictions["risk"], 1 - 0.9**ratios)


def test_a_blank_category_is_no_reference_and_the_checklist_claims_nothing_undone(
    validate, tmp_path
):
    table = table_for("classes")
    table.loc[:6, "job"] = None
    summary, predictions = validate(table, f"column,level,beta\n,,-4\n{TERMS}", *FLAGS["classes"])
    assert len(predictions) == len(table) - 7
    assert "blank in 'job': 7 rows" in " ".join(summary["warnings"])
    assert "Beside development" not in (tmp_path / "out" / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("age,,0.08", "no intercept"),
        (",,-4\nweight,,0.1", "no column 'weight' for the formula"),
        (",,-4\njob,nures,0.9", "Spell them alike"),
        (",,-4\njob,,0.9", "takes 'job' as a number"),
        (",,-4\nage,per SD,0.9", "a step such as per 10"),
        (",,-4\nage,10,0.9", "for a step write per 10"),
        (",,-4\nage,,0.08 to 0.1", "Line 3 of formula.csv needs a number"),
        (",,-4\nage,,0.08\nage,,0.1", "repeats"),
    ],
)
def test_a_mistyped_formula_is_refused(validate, lines, message):
    formula = f"column,level,coefficient\n{lines}\n"
    assert message in validate(table_for("classes"), formula, *FLAGS["classes"])


TYPED = pd.DataFrame(
    {
        "cells": [800, 1000, 1500, 2000],
        "salt": [0.5, 0.65, 1.0, 1.4],
        "age": [45, 59.5, 60, 80],
        "sex": [0, 1, 1, 0],
        "stage": pd.Categorical(["I", "II", "III", "III"]),
    }
)


def typed_sums(tmp_path, lines):
    path = tmp_path / "formula.csv"
    rows = [own + ";" * (4 - own.count(";")) for own in [";;0", *lines.splitlines()]]
    path.write_text("\n".join(["column;level;coefficient;transform;centre", *rows]), "utf-8")
    paper = Published.of(read_cells(path, None), path)
    formula, schema, _ = paper.formula(TYPED[paper.columns])
    return formula.sums(schema.encode(TYPED[paper.columns]))[:, 0], paper.baseline


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ("cells;>1,000;0.5", [0, 0, 0.5, 0.5]),
        ("cells;<=1.000;Ref.\n;>1.000;0,5", [0, 0, 0.5, 0.5]),
        ("cells;per 1,000;1.0", [0.8, 1, 1.5, 2]),
        ("cells;>1000;1,125", [0, 0, 1.125, 1.125]),
        ("cells;>1000;1,125\nsex;;0,5\nstage;II;0.25", [0, 0.75, 1.625, 1.125]),
        ("cells;>1000;1,125\nsex;;0.5", [0, 0.5, 1125.5, 1125]),
        ("salt;0.3-0.6;1\n;>=1.3;2", [1, 0, 0, 2]),
        ("salt;0,3-0,6;1,5\n;0,7-1,2;2", [1.5, 1.5, 2, 0]),
        ("age;50-59;1\n;>60;2", [0, 1, 1, 2]),
        ("sex;;1\n;;2;^2", [0, 3, 3, 0]),
        ("sex;0;ref\n;1;1\n;2;5", [0, 1, 1, 0]),
        ("stage;II;1\n;III;2\n;IV;3", [0, 1, 2, 2]),
    ],
)
def test_each_patient_meets_the_lines_that_the_paper_means(tmp_path, lines, expected):
    np.testing.assert_allclose(typed_sums(tmp_path, lines)[0], expected)


def test_a_recalibrated_formula_of_bands_can_be_read_again(validate, tmp_path):
    formula = "column,level,coefficient\n,,-1\nage,50-59,0.5\nage,>=60,1.5\n"
    validate(table_for("classes"), formula, *FLAGS["classes"], "--recalibrate")
    written = (tmp_path / "out" / "formula.csv").read_text("utf-8-sig")
    rows, model = table_for("classes", seed=1), covey.load(tmp_path / "out" / "model.covey")
    risks = validate(rows, written, *FLAGS["classes"])[1]["probability_yes"]
    np.testing.assert_allclose(risks, model.predict_proba(rows)[:, 1])


def test_the_time_of_a_baseline_may_have_a_separator_of_thousands(tmp_path):
    assert typed_sums(tmp_path, "age;;0.1\nS0(t);1,826;0.66")[1] == {"": {1826: 0.66}}


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("stage;I;ref\n;II;1\n;IIII;2", "coefficient for 'IIII'"),
        ("sex;0;ref\n;2;1\n;;0.3;blank", "coefficient for '2'"),
        ("sex;2;1", "coefficient for '2'"),
        ("age;45-54;ref\n;55-64;1", "leave out the value 80"),
        ("age;;1;^2;60", "has a centre"),
        ("age;>=70;1;log", "which holds numbers"),
    ],
)
def test_no_slip_of_typing_is_taken_for_the_reference(tmp_path, lines, message):
    with pytest.raises(covey.CoveyError, match=message):
        typed_sums(tmp_path, lines)


def test_a_formula_with_rare_codes_reads_them_as_categories(validate):
    table = table_for("classes")
    table["ward"] = [9, 10, *np.resize([7, 8], len(table) - 2)]
    formula = "column,level,coefficient\n,,0\nward,7,0\nward,8,1\nward,(other),2\n"
    risks = validate(table, formula, *FLAGS["classes"])[1]["probability_yes"]
    np.testing.assert_allclose(risks[:4], special.expit([2, 2, 0, 1]))


def test_what_a_column_of_risks_leaves_open_is_asked(validate):
    table = table_for("classes")
    table["score"] = 100 * special.expit(sums(table) - 4)
    flags = "--risk", "score", *FLAGS["classes"]
    assert "--percent" in validate(table, None, *flags)
    predictions = validate(table, None, *flags, "--percent")[1]
    np.testing.assert_allclose(predictions["probability_yes"], table["score"] / 100)
    coded = table.replace({"ill": {"yes": "A", "no": "B"}})
    assert "--positive" in validate(coded, None, *flags, "--percent")
    assert validate(coded, None, *flags, "--percent", "--positive", "A")[0]["positive"] == "A"


def test_a_recalibrated_formula_is_written_out(validate, tmp_path):
    formula = f"column,level,coefficient\n,,-3\n{TERMS}"
    summary, _ = validate(table_for("classes"), formula, *FLAGS["classes"], "--recalibrate")
    line, new = summary["recalibrated"], pd.read_csv(tmp_path / "out" / "formula.csv")
    expected = line["slope"] * np.array([-3, 0.08, -0.2, 0.9]) + [line["intercept"], 0, 0, 0]
    np.testing.assert_allclose(new["coefficient"][new["coefficient"] != 0], expected)
    page = (tmp_path / "out" / "calculator.html").read_text("utf-8")
    assert "recalibrated on 160 rows" in page
    assert "Points chart" in page
    assert "falconer" not in page + str(new) + json.dumps(summary)
    rows = table_for("classes", seed=1)[:2].assign(age=[60, np.nan])
    predicted = covey.load(tmp_path / "out" / "model.covey").fitted_.predictions(rows)
    assert predicted["note"].tolist() == ["", "'age' is blank, and the formula needs it."]
