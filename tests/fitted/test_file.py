import json
import math
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import KFold
from sklearn.svm import SVC

import covey
from covey import BlendClassifier, CoveyClassifier, CoveyError
from covey._choices import all_models
from covey.cli import main
from covey.fitted import _file
from covey.learners import MLP, SVM, NaiveBayes
from covey.optimize import PSO

FIXTURES = Path(__file__).parents[1] / "fixtures"


def iris():
    """Iris with a nominal column and a missing cell."""
    bundled = load_iris(as_frame=True)
    X = bundled.data.assign(size=np.where(bundled.data.iloc[:, 0] > 5.8, "large", "small"))
    X.iloc[3, 1] = np.nan
    return X, bundled.target_names[bundled.target]


@pytest.fixture
def saved(tmp_path):
    covey.save(CoveyClassifier("svm", n_trials=2).fit(*iris()), tmp_path / "model.covey")
    return tmp_path / "model.covey"


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(entries["manifest.json"])
    change(manifest, entries)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in (entries | {"manifest.json": json.dumps(manifest)}).items():
            archive.writestr(name, content)


def test_every_kind_of_model_predicts_identically_in_a_new_process(tmp_path):
    X, y = iris()
    models = [CoveyClassifier(name, n_trials=2) for name in all_models() if name != "regression"]
    models += [
        CoveyClassifier("svm", optimizer=PSO(population=4), n_trials=6, cv=KFold(3, shuffle=True)),
        BlendClassifier([("bayes", NaiveBayes()), MLP()]),
    ]
    for number, model in enumerate(models):
        covey.save(model.fit(X, y), tmp_path / f"{number}.covey")
    X.to_csv(tmp_path / "rows.csv", index=False)
    script = (
        "import covey, numpy, pandas; X = pandas.read_csv('rows.csv'); numpy.save('out', "
        f"[covey.load(f'{{n}}.covey').predict_proba(X) for n in range({len(models)})])"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    expected = [model.predict_proba(X) for model in models]
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), expected)


@pytest.mark.parametrize("labels", [[3, 7], [False, True], ["=1", "é"], [0.0, 1.0]])
def test_labels_and_categories_keep_their_types(tmp_path, labels):
    X = pd.DataFrame({"x": np.arange(20.0), "band": pd.cut(np.arange(20), 3)})
    y = np.repeat(labels, 10)
    covey.save(CoveyClassifier("logistic").fit(X, y), tmp_path / "m")
    predicted = covey.load(tmp_path / "m").predict(X)
    assert predicted.dtype == y.dtype
    np.testing.assert_array_equal(predicted, y)


def test_values_that_json_lacks_come_back_from_strict_json():
    values = [math.inf, -math.inf, np.int64(3), np.float32(0.5), (1, "a"), {2: (None,)}]
    text = json.dumps(_file._Encoder().encode(values), allow_nan=False)
    assert _file._decode(json.loads(text), {}) == values


def test_a_bare_svm_keeps_its_options(tmp_path):
    X, y = load_iris(return_X_y=True)
    model = SVM(C=2, kernel="poly", class_weight={0: 2.0}).fit(X, y)
    covey.save(model, tmp_path / "m")
    loaded = covey.load(tmp_path / "m")
    assert loaded.get_params() == model.get_params()
    np.testing.assert_array_equal(loaded.decision_function(X), model.decision_function(X))


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("model-v[12]/*.covey")), ids=lambda p: p.stem)
def test_files_of_every_released_format_predict_as_they_did(path):
    expected = json.loads(path.with_name("probabilities.json").read_text())[path.stem]
    probabilities = covey.load(path).predict_proba(iris()[0].iloc[3::24])
    np.testing.assert_allclose(probabilities, expected, atol=1e-6)


@pytest.mark.parametrize("folder", sorted(FIXTURES.glob("model-v[12]")), ids=lambda path: path.name)
def test_predict_reads_new_files_by_the_recipe_of_every_released_format(folder, tmp_path, capsys):
    rows, out = tmp_path / "rows.csv", tmp_path / "out.csv"
    X, y = iris()
    X.assign(species=y, size=X["size"].str.upper()).iloc[3::24, ::-1].to_csv(rows, index=False)
    assert main(["predict", str(folder / "from_command.covey"), str(rows), "--out", str(out)]) == 0
    expected = json.loads((folder / "probabilities.json").read_text())["from_command"]
    np.testing.assert_allclose(pd.read_csv(out).iloc[:, -3:], expected, atol=1e-6)
    assert "on 7 labelled rows" in capsys.readouterr().out


def test_a_recalibrated_model_of_format_2_keeps_all_that_it_held():
    model = covey.load(FIXTURES / "model-v2" / "recalibrated.covey")
    assert model.development_["classes"] == {"other": 50, "versicolor": 25}
    assert 0 < model.development_["metrics"]["roc_auc"]["estimate"] <= 1
    assert model.baseline_.feature_names_in_.tolist() == ["sepal width (cm)"]
    X = iris()[0]
    risks = model.predict_proba(X)[:, 1]
    assert ((model.predict(X) == "versicolor") == (risks >= model.threshold_)).all()
    assert model.formula_["column"].dropna().unique().tolist() == model.signature_
    assert model.recalibration_.slope != 1


def test_the_current_format_has_fixtures():
    assert (FIXTURES / f"model-v{_file.FORMAT_VERSION}" / "classes-auto.covey").exists()


def test_other_estimators_are_refused_by_name_and_the_old_file_stays(saved):
    X, y = load_iris(return_X_y=True)
    before = saved.read_bytes()
    for model in (SVC().fit(X, y), BlendClassifier([SVC()]).fit(X, y)):
        with pytest.raises(CoveyError, match="Cannot save a SVC"):
            covey.save(model, saved)
    with pytest.raises(CoveyError, match="not fitted"):
        covey.save(CoveyClassifier(), saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_mutated_file_is_refused_or_unharmed(saved):
    X, original, rng = iris()[0], saved.read_bytes(), np.random.default_rng(0)
    expected, n_refused = covey.load(saved).predict_proba(X), 0
    for _ in range(200):
        at, length = rng.integers(len(original)), rng.integers(1, 9)
        tail = original[at + rng.choice([0, length, len(original)]) :]
        saved.write_bytes(original[:at] + rng.bytes(length) + tail)
        try:
            loaded = covey.load(saved)
        except CoveyError:
            n_refused += 1
        else:
            np.testing.assert_array_equal(loaded.predict_proba(X), expected)
    assert n_refused > 100


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest, _: manifest.update(format_version=99), "Upgrade covey"),
        (lambda manifest, _: manifest["model"]["estimator"].pop("fitted"), "checksum"),
        (lambda _, entries: entries.pop("arrays/0.npy"), "checksum"),
        (lambda manifest, _: manifest.clear(), "damaged"),
    ],
)
def test_an_edited_file_is_refused(saved, change, message):
    rewrite(saved, change)
    with pytest.raises(CoveyError, match=message):
        covey.load(saved)


def test_a_file_that_expands_too_far_is_refused_unread(saved, monkeypatch):
    rewrite(saved, lambda _, entries: entries.update({"arrays/big.npy": bytes(2**21)}))
    monkeypatch.setattr(_file, "MAX_BYTES", 2**20)
    with pytest.raises(CoveyError, match="would expand"):
        covey.load(saved)


def test_a_model_too_large_to_load_is_not_saved(saved, monkeypatch):
    model = covey.load(saved)
    monkeypatch.setattr(_file, "MAX_BYTES", 100)
    with pytest.raises(CoveyError, match="too large"):
        covey.save(model, saved)
