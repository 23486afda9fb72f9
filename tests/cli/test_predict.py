import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import covey
from covey.cli import main
from covey.data import remembered_columns
from covey.data.checks._prepare import prepare
from covey.learners import SVM, NaiveBayes


def fit_as_the_command_does(path, **options):
    data = prepare(covey.read(path, **options))
    model = covey.CoveyClassifier("svm", n_trials=30, cv=3, random_state=0).fit(data.X, data.y)
    recipe = data.recipe | {"columns": remembered_columns(data.X)}
    model.fitted_ = replace(model.fitted_, recipe=recipe)
    covey.save(model, path.with_suffix(".covey"))
    return path.with_suffix(".covey"), model.predict_proba(data.X)


@pytest.fixture(scope="module")
def patients():
    random = np.random.default_rng(0)
    is_ill = np.arange(80) % 2 == 0
    return pd.DataFrame(
        {
            "id": [f"{n:03}" for n in range(80)],
            "glucose": random.normal(100 + 30 * is_ill, 20).round(),
            "stage": random.choice(["1", "2a", "2b"], 80),
            "sex": random.choice(["Male", "Female"], 80),
            "outcome": np.where(is_ill, "+", "-"),
        }
    )


@pytest.fixture(scope="module")
def fitted(patients, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "train.csv"
    patients.to_csv(path, index=False)
    return fit_as_the_command_does(path)


@pytest.fixture
def predict(fitted, tmp_path, capsys):
    def predict(table, *options, model=fitted[0], status=0):
        text = table if isinstance(table, str) else table.to_csv(index=False)
        (tmp_path / "new.csv").write_text(text, newline="")
        assert main(["predict", str(model), str(tmp_path / "new.csv"), *options]) == status
        out, err = capsys.readouterr()
        return pd.read_csv(io.StringIO(out), dtype={"id": str}) if out else None, err

    return predict


def test_columns_match_by_name_and_values_despite_case_and_padding(patients, fitted, predict):
    new = patients.assign(sex=" " + patients["sex"].str.upper(), extra="<0.1").iloc[:, ::-1]
    out, err = predict(new.drop(columns="outcome").rename(columns={"glucose": "GLUCOSE"}))
    assert out.columns.tolist() == ["id", "prediction", "probability_+", "probability_-"]
    assert out["id"].tolist() == patients["id"].tolist()
    np.testing.assert_allclose(out.iloc[:, 2:], fitted[1])
    assert err == ""


def test_one_row_is_read_with_the_models_types(patients, fitted, predict):
    row = patients.index[patients["stage"] == "1"][0]
    out, _ = predict(patients.loc[[row]].assign(stage="1.0"))
    np.testing.assert_allclose(out.iloc[:, 2:], fitted[1][[row]])


def test_an_empty_row_keeps_its_place_and_the_rows_are_numbered(patients, fitted, predict):
    out, err = predict(patients.drop(columns="outcome")[:4].drop(index=1).reindex(range(4)))
    assert out["row"].tolist() == [1, 2, 3, 4]
    np.testing.assert_allclose(out.iloc[[0, 2, 3], 3:5], fitted[1][[0, 2, 3]])
    assert out["prediction"].isna().tolist() == out["note"].notna().tolist() == [0, 1, 0, 0]
    assert "No prediction for 1 row" in err


def test_doubled_line_ends_make_no_empty_rows(patients, predict):
    with_gap = patients[:6].drop(index=2).reindex(range(6))
    for table in patients, with_gap:
        doubled = table.to_csv(index=False, lineterminator="\r\r\n")
        pd.testing.assert_frame_equal(predict(doubled)[0], predict(table)[0])


def test_an_unseen_value_is_a_question_and_if_kept_counts_as_missing(patients, predict):
    assert "Is 'sex' misspelt" in predict(patients[:1].assign(sex="other"), status=2)[1]
    out, err = predict(patients[:3].assign(sex="other"), "--keep", "sex")
    assert "'other'" in err
    pd.testing.assert_frame_equal(out, predict(patients[:3].assign(sex=""))[0])


def test_missing_columns_and_stray_cells_are_errors(patients, predict):
    assert "'glucose', 'sex'" in predict(patients[["id", "stage"]], status=2)[1]
    assert "Row 2 has 'high'" in predict(patients.assign(glucose="high"), status=2)[1]


@pytest.mark.parametrize("factor", [18, 1 / 18])
def test_a_change_of_units_is_a_question(patients, predict, factor):
    new = patients.assign(glucose=patients["glucose"] * factor)
    assert "Is 'glucose' in other units" in predict(new, status=2)[1]
    assert predict(new, "--drop", "glucose")[0]["prediction"].notna().all()
    assert predict(new, "--keep", "glucose")[0]["prediction"].isna().mean() > 0.9


def test_labels_give_an_external_validation(patients, predict):
    new = patients.assign(outcome=["", "odd", *patients["outcome"][2:]])
    out, err = predict(new)
    assert len(out) == 80
    assert "79 labelled rows" in err
    assert "does not know the labels 'odd'" in err
    assert f"accuracy           {(out['prediction'] == new['outcome'])[1:].mean():.3f}" in err
    out, err = predict(patients)
    expected = roc_auc_score(patients["outcome"] == "+", out["probability_+"])
    assert float(err.split("  AUC")[1].split()[0]) == pytest.approx(expected, abs=0.00051)


def test_out_gets_inert_text_and_never_replaces_an_input(patients, predict, tmp_path):
    new = patients[:1].drop(columns="outcome").assign(id="=1+1")
    predict(new, "--out", str(tmp_path / "out.csv"))
    assert (tmp_path / "out.csv").read_text().splitlines()[1][:7] in ("'=1+1,+", "'=1+1,-")
    assert "replace" in predict(new, "--out", str(tmp_path / "new.csv"), status=2)[1]


def test_log_cpm_is_remembered_and_either_orientation_is_read(predict, tmp_path):
    counts = pd.DataFrame(np.random.default_rng(0).poisson(50, (20, 30))).add_prefix("g")
    counts = counts.add_prefix("s", axis=0).assign(never=0)
    counts.assign(y=["a", "b"] * 10).to_csv(tmp_path / "counts.csv")
    model, expected = fit_as_the_command_does(tmp_path / "counts.csv", log_cpm=True)
    for text in [(counts * 3).to_csv(), counts.T[::-1].to_csv()]:
        out, _ = predict(text, model=model)
        np.testing.assert_allclose(out.iloc[:, 2:], expected)
        assert out["id"].tolist() == counts.index.tolist()
    out, _ = predict(counts.drop(columns="never"), model=model)
    np.testing.assert_allclose(out.iloc[:, 1:], expected)


def test_genes_that_the_model_does_not_use_may_be_absent(predict, tmp_path):
    genes = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 1500))).add_prefix("g")
    genes.iloc[::2, :4] += 3
    genes.assign(y=["a", "b"] * 15).to_csv(tmp_path / "genes.csv", index=False)
    model, expected = fit_as_the_command_does(tmp_path / "genes.csv")
    used = covey.load(model).used_features_
    assert len(used) < 1500
    np.testing.assert_allclose(predict(genes[used], model=model)[0].iloc[:, 1:], expected)


def test_a_libsvm_file_may_stop_before_the_last_feature(predict, tmp_path):
    rows = [f"{n % 2} 1:{n * 7 % 11 + n % 2} 2:{n % 3}\n" for n in range(30)]
    (tmp_path / "train").write_text("".join(rows))
    model, expected = fit_as_the_command_does(tmp_path / "train")
    np.testing.assert_allclose(predict("0 1:0\n", model=model)[0].iloc[:, 1:], expected[:1])


def test_a_model_from_python_with_booleans_and_whole_labels(patients, predict, tmp_path):
    X = patients[["glucose", "stage"]].assign(male=patients["sex"] == "Male")
    y = (patients["outcome"] == "+").astype(int)
    model = NaiveBayes().fit(X, y)
    covey.save(model, tmp_path / "m.covey")
    out, err = predict(X.assign(y=y), "--target", "y", model=tmp_path / "m.covey")
    np.testing.assert_allclose(out.iloc[:, 1:], model.predict_proba(X))
    assert f"accuracy           {model.score(X, y):.3f}" in err


def test_a_model_without_names_or_probabilities(patients, predict, tmp_path):
    X = patients[["glucose"]].to_numpy() / 100
    model = SVM().fit(X, patients["outcome"])
    covey.save(model, tmp_path / "m.covey")
    new = pd.DataFrame({"anything": X[:, 0], "y": patients["outcome"]})
    assert "taken in order" in predict(new, model=tmp_path / "m.covey", status=2)[1]
    out, err = predict(new, "--target", "y", model=tmp_path / "m.covey")
    assert out.to_dict("list") == {"prediction": model.predict(X).tolist()}
    assert "AUC" in err
