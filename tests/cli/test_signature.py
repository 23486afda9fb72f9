"""``signature.csv`` and ``formula.csv``, read as someone without covey would read them."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

from covey.cli import main

QUICK = ["--folds", "3", "--repeats", "1", "--jobs", "1", "--store", "none"]


def patients(n_rows=240, seed=0, n_classes=2):
    """Blanks in a number, often and tellingly in one category, and rarely in another."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.arange(n_rows) % n_classes)
    table = pd.DataFrame(rng.normal(size=(n_rows, 6))).add_prefix("noise")
    table["dose"] = 5000 + 400 * (rng.normal(size=n_rows) - 1.8 * labels)
    table["marker"] = 1e-3 * (rng.normal(size=n_rows) + labels)
    table["age"], table["sex"] = rng.integers(30, 80, n_rows), rng.choice(["f", "m"], n_rows)
    table["stage"] = np.array(["I", "II", "III", "IV"])[labels + rng.integers(2, size=n_rows)]
    table["scan"] = rng.choice(["clear", "shadow"], n_rows)
    table.loc[rng.random(n_rows) < np.where(labels == 1, 0.5, 0.05), "scan"] = None
    table.loc[3:5, "stage"], table.loc[::9, "marker"] = None, None
    return table.assign(outcome=np.array(["well", "died", "ill"])[labels])


def fit(folder, table, *options):
    table.to_csv(folder / "train.csv", index=False)
    assert (
        main(["fit", str(folder / "train.csv"), "--out", str(folder / "run"), *QUICK, *options])
        == 0
    )
    return folder / "run"


def predict(run, table, *options):
    new, out = run.parent / "new.csv", run.parent / "predicted.csv"
    table.to_csv(new, index=False)
    assert main(["predict", str(run / "model.covey"), str(new), "--out", str(out), *options]) == 0
    return pd.read_csv(out)


def sums_by_hand(formula, table):
    sums = {}
    for _, line in formula.iterrows():
        if pd.isna(line["column"]):
            term = np.ones(len(table))
        elif pd.isna(line["level"]):
            term = table[line["column"]].fillna(line["fill"]).to_numpy()
        else:
            term = (table[line["column"]] == line["level"]).to_numpy()
        sums[line["class"]] = sums.get(line["class"], 0) + line["coefficient"] * term
    return sums


@pytest.mark.parametrize(
    ("n_classes", "options"),
    [
        (2, []),
        (2, ["--positive", "well", "--covariates", "age,SEX,scan", "--max-features", "2"]),
        (3, ["--covariates", "age"]),
    ],
)
def test_the_formula_alone_recomputes_predict(tmp_path, n_classes, options):
    training, new = patients(n_classes=n_classes), patients(40, 1, n_classes)
    training.loc[0, "marker"], new.loc[1, "marker"] = 0.9, -0.03  # wild cells
    new.loc[2, "stage"], new.loc[6, ["dose", "age", "sex"]] = "never seen", None
    run = fit(tmp_path, training, "--model", "lasso", *options)
    formula = pd.read_csv(run / "formula.csv")
    assert " ".join(formula) == "class column level coefficient fill odds_ratio per_sd"
    assert {"dose", "stage", "scan"} <= set(formula["column"])
    steps = formula["per_sd"].fillna(1)
    assert set(formula["column"][steps != 1]) == {"dose"}
    np.testing.assert_allclose(formula["odds_ratio"], np.exp(steps * formula["coefficient"]))
    for wild, table in enumerate([training, new]):
        sums = sums_by_hand(formula, table)
        assert len(sums) == (1 if n_classes == 2 else 3)
        logits = np.column_stack(list(sums.values()))
        predicted = predict(run, table[formula["column"].dropna().unique()], "--keep", "stage")
        is_refused = predicted["prediction"].isna()
        assert set(predicted.index[is_refused]) <= {wild}
        np.testing.assert_allclose(
            (expit(logits) if n_classes == 2 else softmax(logits, axis=1))[~is_refused],
            predicted[[f"probability_{name}" for name in sums]][~is_refused],
            atol=1e-9,
        )
    assert "no valid p-values" in (run / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("model", ["logistic", "naive_bayes"])
def test_the_signature_is_all_that_predict_needs(tmp_path, model, capsys):
    table = patients()
    table.insert(0, "echo", -table["dose"] + np.random.default_rng(5).normal(0, 250, len(table)))
    run = fit(tmp_path, table, "--model", model, "--max-features", "1", "--covariates", "sex")
    assert "signature.csv" in capsys.readouterr().out
    signature = pd.read_csv(run / "signature.csv")
    assert signature[["feature", "share_of_folds", "role"]].to_numpy().tolist() == [
        ["dose", 1.0, "chosen"],
        ["sex", 1.0, "covariate"],
    ]
    positive = json.loads((run / "summary.json").read_text())["positive"]
    assert (
        signature["direction"][0] == {"died": "lower in died", "well": "higher in well"}[positive]
    )
    assert (
        signature["stand_ins"][0] == f"echo ({table['echo'].corr(table['dose'], 'spearman'):.2f})"
    )
    assert not (run / "formula.csv").exists()
    pd.testing.assert_frame_equal(predict(run, table[["sex", "dose"]]), predict(run, table))


def test_the_shares_and_the_curve_come_from_the_outer_folds(tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(60, 800))).add_prefix("g").assign(y=np.arange(60) % 2)
    run = fit(tmp_path, table, "--model", "logistic", "--max-features", "8")
    details, signature = (
        json.loads((run / "details.json").read_text()),
        pd.read_csv(run / "signature.csv"),
    )
    lists = [[f"g{at}" for at in own["panel"]["chosen"]] for own in details["records"]]
    shares = [np.mean([name in own for own in lists]) for name in signature["feature"]]
    np.testing.assert_allclose(signature["share_of_folds"], shares)
    assert np.mean(shares) < 0.6
    assert [own["size"] for own in details["panel_sizes"]] == [1, 2, 3, 5, 7, 8]
    assert max(own["estimate"] for own in details["panel_sizes"]) < 0.7  # these are noise


def test_a_lasso_that_keeps_nothing_still_has_its_files(tmp_path):
    table = pd.DataFrame({"a": [0, 0, 1, 1] * 15, "b": [0, 1] * 30, "y": list("pqqp") * 15})
    run = fit(tmp_path, table, "--model", "lasso")
    assert pd.read_csv(run / "signature.csv").empty
    [intercept] = pd.read_csv(run / "formula.csv")["coefficient"]
    np.testing.assert_allclose(predict(run, table).iloc[:, -1], expit(intercept), atol=1e-6)
    assert "The formula" in (run / "report.html").read_text(encoding="utf-8")


def test_covariates_come_from_the_sample_sheet_and_are_not_counts(tmp_path, capsys):
    sheet = patients(60)[["age", "stage", "outcome"]].assign(sample=[f"S{at}" for at in range(60)])
    levels = np.full((60, 30), 200.0)
    levels[:, 0] += 100 * (sheet["outcome"] == "died")
    counts = pd.DataFrame(np.random.default_rng(0).poisson(levels)).add_prefix("g")
    table = counts.assign(sample=sheet["sample"], weight=np.arange(60) % 7 + 70.5)
    sheet[::-1].to_csv(tmp_path / "sheet.csv", index=False)
    labels = ["--labels", str(tmp_path / "sheet.csv")]
    options = [
        "--model",
        "lasso",
        "--log-cpm",
        "--covariates",
        "age,stage,weight",
        "--target",
        "outcome",
    ]
    run = fit(tmp_path, table, *labels, *options)
    assert "needs every gene" in capsys.readouterr().err
    formula = pd.read_csv(run / "formula.csv")
    assert set(formula["column"][formula["units"].notna()]) <= set(counts)
    cpm = np.log2(1 + 1e6 * counts.div(counts.sum(axis=1), axis=0))
    [(name, sums)] = sums_by_hand(formula, cpm.join(sheet).join(table["weight"])).items()
    np.testing.assert_allclose(
        predict(run, table, *labels)[f"probability_{name}"], expit(sums), atol=1e-9
    )
    assert main(["predict", str(run / "model.covey"), str(tmp_path / "new.csv")]) != 0
    assert "--labels" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--covariates", "agee"], "--covariates"),
        (["--covariates", "outcome"], "cannot be"),
        (["--covariates", "age", "--drop", "age"], "cannot be"),
        (["--max-features", "0"], "at least 1"),
    ],
)
def test_a_bad_option_is_explained(tmp_path, capsys, options, words):
    patients().to_csv(tmp_path / "train.csv", index=False)
    assert main(["fit", str(tmp_path / "train.csv"), "--out", str(tmp_path / "run"), *options]) != 0
    assert words in capsys.readouterr().err
