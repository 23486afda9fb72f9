"""The tables and tests of a finished comparison, and the forms in which it is written."""

import io
import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.datasets import make_classification
from sklearn.dummy import DummyClassifier

import covey
from covey import Comparison, CoveyError

SAVED = Path(__file__).with_name("comparison-1.json")
AWKWARD = "=50%_a&b\x1b[31m"


def tables(count):
    """So easy that covey would ask whether a column gives the label away."""
    made = (make_classification(80, 6, class_sep=2, random_state=seed) for seed in range(count))
    names = list("abcdef")
    frames = (pd.DataFrame(X, columns=names).assign(y=y) for X, y in made)
    return [covey.read(frame, target="y", keep=names) for frame in frames]


@pytest.fixture(scope="module")
def result():
    models = {"random": "svm:random", "grid": "svm:grid", AWKWARD: DummyClassifier()}
    return covey.compare(models, tables(3), n_runs=4, published=True, max_iter=1, variant="2/1")


def test_t_tests_count_folds_and_not_runs(result):
    folds = result.folds[result.folds.dataset == "data 1"]
    errors = folds.pivot_table("test_error", "fold", "model")
    pairs = result.pairs[result.pairs.dataset == "data 1"]
    for pair in pairs[pairs.second == AWKWARD].itertuples():
        gaps = errors[pair.first] - errors[pair.second]
        statistic = gaps.mean() / np.sqrt((1 / 10 + 1 / 9) * gaps.var())
        assert pair.statistic == pytest.approx(statistic)
        assert pair.p_value == pytest.approx(2 * stats.t.sf(abs(statistic), 9))
    assert pairs.p_holm.min() == pytest.approx(3 * pairs.p_value.min())


def test_standings_and_ranks(result):
    outcomes = result.standings[["wins", "ties", "losses"]].to_numpy().tolist()
    assert outcomes == [[3, 3, 0], [3, 3, 0], [0, 0, 6]]
    assert result.standings.mean_rank[2] == 3
    assert result.nemenyi.critical_difference == pytest.approx(2.343 * np.sqrt(2 / 3), abs=1e-3)


def test_figures_of_a_model_that_always_predicts_one_class(result):
    row = result.table.iloc[2]
    assert (row.auc, row.balanced_accuracy) == pytest.approx((0.5, 0.5), abs=0.03)
    assert row.recall + row.specificity == pytest.approx(2 * row.balanced_accuracy)


def test_grid_figures(result):
    grids = [record["grid"] for record in result._document["datasets"][0]["results"]["grid"]]
    validation, test = (np.array([g[f"{k}_error"] for g in grids]) for k in ("validation", "test"))
    row = result.grids.iloc[0]
    assert (len(result.grids), row.n_settings) == (3, 399)
    assert row.test_median == pytest.approx(np.median(test.mean(axis=0)))
    assert row.validation_max == pytest.approx(validation.mean(axis=0).max())
    correlations = [stats.pearsonr(*fold)[0] for fold in zip(validation, test, strict=True)]
    assert row.correlation == pytest.approx(np.mean(correlations))


def test_a_grid_with_a_budget_is_not_called_whole():
    assert covey.compare("svm:grid", tables(1), cv=2, n_trials=10).grids.empty


def test_names_stay_text(result):
    assert "\x1b" not in str(result)
    assert r"=50\%\_a\&b {[}31m" in result.to_latex()
    assert pd.read_csv(io.StringIO(result.to_csv())).model[2] == f"'{AWKWARD}"


@pytest.mark.parametrize("protocol", "ABC")
def test_a_and_b_are_labelled_optimistic_everywhere(protocol):
    models = ["svm:grid", "one_r"]
    result = covey.compare(models, tables(1), protocol=protocol, cv=3, variant="1/1")
    captions = [line for line in result.to_latex().splitlines() if line.startswith(r"\caption")]
    frames = [result.table, result.folds, result.pairs, result.standings, result.grids]
    texts = [str(result), repr(result), result._repr_html_(), *result.to_csv().splitlines()[1:]]
    texts += captions + [frame.protocol.iloc[0] for frame in frames]
    assert len(captions) == 5
    assert {"optimistic" in text for text in texts} == {protocol != "C"} == {result.optimistic}


def test_saving_loses_nothing(result, tmp_path):
    result.save(tmp_path)
    loaded = Comparison.load(tmp_path / "comparison.json")
    assert str(loaded) == str(result) and loaded.to_csv() == result.to_csv()
    assert "NaN" not in (tmp_path / "comparison.json").read_text()


def test_format_1_stays_readable(tmp_path):
    shutil.copy(SAVED, tmp_path / "comparison.json")
    saved = Comparison.load(tmp_path)
    assert (saved.models, saved.datasets, saved.optimistic) == (
        ["svm:grid", "j48"],
        ["iris"],
        False,
    )
    assert saved.table.test_error.tolist() == pytest.approx(np.array([10, 7]) / 150)
    assert len(saved.grids) == 1 and saved._repr_html_().count("<figure") == 2


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: text.replace("test_error", "other"), "damaged"),
        (lambda text: "[]", "not a saved comparison"),
        (lambda text: json.dumps({"format_version": 2}), "newer covey"),
    ],
)
def test_unreadable_files(tmp_path, change, message):
    (tmp_path / "comparison.json").write_text(change(SAVED.read_text()))
    with pytest.raises(CoveyError, match=message):
        Comparison.load(tmp_path)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_the_latex_compiles_and_fits_the_page(tmp_path):
    names = [r"50%_a&b#$x^2{y}~\z", '[a] *b* <c>|"d" --', "IFN-γ ≥5 µg Müller", "long_name_" * 7]
    models = dict(zip(names, [DummyClassifier(), "one_r", "svm:grid", "logistic"], strict=True))
    result = covey.compare(models, tables(2), cv=2, variant="1/1")
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "paper.tex").write_text(
        f"{preamble}\n{result.to_latex()}\\end{{document}}", "utf-8"
    )
    command = ["pdflatex", "-draftmode", "-interaction=nonstopmode", "paper.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stdout
    assert b"Overfull" not in done.stdout
