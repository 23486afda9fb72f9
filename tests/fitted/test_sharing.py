"""Attempts to read patients out of every file that is meant for sharing."""

import html
import io
import re
import warnings
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import least_squares

import covey
from covey.data import make_task
from covey.fitted import BinaryTrees, Machine, may_hold_patients
from covey.learners._synthetic_centres import Clusters
from covey.learners._without_rows import _parts
from covey.models import Procedure
from tests.fitted.studies import MEASURED, OUTCOMES, patients

NUMBER = re.compile(r"-?\d+\.\d+(?:e-?\d+)?")


def contents(path):
    """All the text and all the arrays in a file, whatever its format."""
    parts = {path.name: path.read_bytes()}
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            parts = {name: archive.read(name) for name in archive.namelist()}
    arrays = [np.load(io.BytesIO(parts.pop(name))) for name in list(parts) if name[-4:] == ".npy"]
    texts = [own.decode(errors="ignore") for name, own in parts.items() if name[-4:] != ".png"]
    texts += [" ".join(own.ravel()) for own in arrays if own.dtype.kind == "U"]
    return html.unescape(" ".join(texts)), [own for own in arrays if own.dtype.kind in "fi"]


def shared_files(folder):
    listed = (folder / "what-to-share.txt").read_text().partition("SAFE TO SHARE")[2]
    paths = [folder / line.strip() for line in listed.splitlines()[1:] if line.strip()]
    return [own for path in paths for own in (path.iterdir() if path.is_dir() else [path])]


def n_found(cells, numbers, tolerance):
    """How many of the `cells` are among the `numbers`."""
    numbers = np.unique(np.r_[-np.inf, numbers[np.isfinite(numbers)], np.inf])
    above = numbers.searchsorted(cells)
    return np.count_nonzero(
        np.minimum(numbers[above] - cells, cells - numbers[above - 1]) < tolerance
    )


def inputs_of(model, X):
    values = model.encode_as_fitted(model.laid_out(X))
    return [(member, member.transform(values)) for member in model.predictor.members]


@pytest.mark.parametrize("outcome", OUTCOMES)
@pytest.mark.parametrize("model", ["auto", "lasso", "regression"])
def test_no_shared_file_has_a_patients_name_category_or_cell(studied, outcome, model):
    folder, table = studied(outcome, model).folder, patients()
    paths = shared_files(folder)
    assert {"model.covey", "report.html", "summary.json", "metrics.csv"} <= {p.name for p in paths}
    assert ("calculator.html" in [path.name for path in paths]) == (model != "auto")
    cells = table[[*MEASURED, "level", "days"]].stack().dropna().to_numpy()
    for path in paths:
        text, arrays = contents(path)
        assert not re.search("Patient-|astronaut|falconer", text), path.name
        numbers = np.concatenate([np.array(NUMBER.findall(text), float), *map(np.ravel, arrays)])
        assert n_found(cells, numbers, 1e-9) == 0, path.name


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_the_default_model_has_no_cell_in_any_scaling(studied, outcome):
    study, table = studied(outcome, "auto"), patients()
    model, (_, arrays) = study.model.fitted_, contents(study.folder / "model.covey")
    numbers = np.concatenate([own.ravel() for own in arrays if own.dtype.kind == "f"])
    for member, x in inputs_of(model, table):
        plain = member.transform.preprocessor
        if not len(plain.knots):
            own = x[:, : len(MEASURED)]
            cells, ordered = own[own != 0], np.sort(own, axis=0)
            assert n_found(cells, numbers, 1e-11) == 0
            # A tree's threshold lies half way between two rows, and three of those give all three.
            halves = ((ordered[1:] + ordered[:-1]) / 2).ravel()
            assert n_found(halves[halves != 0], numbers, 1e-11) == 0
    # Fences lie five spans beyond the extremes.
    low, high = model.fences[:, 0]
    assert abs(low + 5 * (high - low) / 11 - table[MEASURED[0]].min()) > 1e-3


def test_a_regression_tree_has_no_leaf_of_one_row(studied):
    model, outcomes = studied("numeric", "auto").model.fitted_, patients()["level"].to_numpy()
    leaves = np.concatenate([own.leaves.ravel() for own in _parts(model.predictor, BinaryTrees)])
    by_chance = n_found(outcomes + 0.01, leaves.astype(float), 1e-5)
    assert n_found(outcomes, leaves.astype(float), 1e-5) <= by_chance + 10


def fitted_on(X, y, model="svm", groups=None, **options):
    """The model as the folds have it, and as it is saved."""
    task, procedure = make_task(X, y, groups), Procedure(model, random_state=0, **options)
    return procedure.fit_in_unit(task)[0], procedure.fit(task)


@pytest.mark.parametrize("rows_each", [1, 3])
def test_no_path_of_a_class_tree_leads_to_one_patient(rows_each):
    rng, patient = np.random.default_rng(0), np.arange(60).repeat(rows_each)
    X = rng.normal(size=(60, 4))[patient] + rng.normal(size=(len(patient), 4)) / 10
    saved = fitted_on(X, patient % 2, "forest", groups=patient)[1]
    [(member, x)] = inputs_of(saved, X)
    [trees], visited = _parts(member, BinaryTrees), []

    def fewest(link, rows):
        if link < 0:
            return len(set(patient[rows]))
        visited.append(link)
        is_above = x[rows, trees.columns[link]] > trees.thresholds[link]
        return min(map(fewest, trees.children[link], [rows[~is_above], rows[is_above]]))

    assert min(fewest(root, np.arange(len(x))) for root in trees.roots) == 2
    assert len(visited) == len(trees.columns)


@pytest.mark.parametrize(("n_rows", "n_columns"), [(200, 8), (20, 30), (40, 1000)])
def test_no_centre_is_a_row_or_tells_where_the_rows_lie(n_rows, n_columns):
    rng, y = np.random.default_rng(0), np.arange(2 * n_rows) % 2
    X = rng.normal(size=(2 * n_rows, n_columns)) + np.outer(y, np.arange(n_columns) < 5)
    unsaved, saved = fitted_on(X[:n_rows], y[:n_rows], n_trials=1, selection="none")
    [(member, x)] = inputs_of(saved, X[:n_rows])
    assert isinstance(unsaved.predictor.members[0].scorer, Machine)
    centres = member.scorer.expansion.centres
    distances = np.linalg.norm(x[:, None] - centres, axis=2)
    assert distances.min() > 0.15 * np.median(distances)
    if n_columns > n_rows:  # a row would be the only such point in the span of centres made of rows
        assert np.linalg.matrix_rank(centres) > n_rows
    new = saved.encode_as_fitted(X[n_rows:])
    assert np.abs(saved.outputs(new) - unsaved.outputs(new)).mean() < (0.03 if n_rows > 20 else 0.1)


def test_few_rows_cannot_be_solved_for():
    """Even from their own positions, bumps that are fitted to the saved function move away."""
    rng, y = np.random.default_rng(0), np.arange(16) % 2
    X = rng.normal(size=(16, 3)) + y[:, None]
    unsaved, saved = fitted_on(X, y, n_trials=1)
    machine, expansion = (
        unsaved.predictor.members[0].scorer,
        saved.predictor.members[0].scorer.expansion,
    )
    probes = rng.normal(size=(400, 3)) * 1.5
    wanted = expansion.scores(probes)[:, 0]

    def errors(centres):
        squares = ((probes[:, None] - centres.reshape(-1, 3)) ** 2).sum(axis=2)
        bumps = np.column_stack([np.exp(-expansion.gamma * squares), np.ones(len(probes))])
        return bumps @ np.linalg.lstsq(bumps, wanted)[0] - wanted

    found = least_squares(errors, machine.vectors.ravel(), max_nfev=15).x.reshape(-1, 3)
    assert np.median(np.linalg.norm(found - machine.vectors, axis=1)) > 0.3


def test_a_cluster_has_five_subjects_however_many_rows_each_has():
    rng, subjects = np.random.default_rng(0), np.repeat(np.arange(43), 6)
    x = rng.normal(size=(43, 4))[subjects] + rng.normal(size=(258, 4)) / 100
    clusters = Clusters.of(x, np.arange(258), subjects)
    assert pd.Series(subjects).groupby(clusters.numbers).nunique().between(5, 9).all()


@pytest.mark.parametrize("model", ["mlp", "forest", "logistic"])
def test_a_saved_model_is_the_one_that_was_tested(model):
    table = patients()
    X, y = table[[*MEASURED, "job"]], table["ill"]
    with warnings.catch_warnings(action="ignore"):
        unsaved, saved = fitted_on(X[:120], y[:120], model, n_trials=1 if model == "mlp" else None)
    new = saved.encode_as_fitted(X[120:])
    assert np.abs(saved.outputs(new) - unsaved.outputs(new)).mean() < (
        1e-6 if model == "mlp" else 0.025
    )
    assert not np.isin(
        X[MEASURED][:120].min(), saved.predictor.members[0].transform.preprocessor.offset
    ).any()


def test_rare_and_new_categories_count_alike(studied):
    model, row = studied("classes", "auto").model, patients().iloc[[0] * 4]
    found = model.predict_proba(row.assign(job=["astronaut", "falconer", "baker", "nurse"]))[:, 0]
    assert found[0] == found[1] == found[2] != found[3]


def test_a_learner_that_needs_its_rows_says_so(tmp_path):
    table, options = patients()[[*MEASURED, "ill"]], {"folds": 2, "repeats": 1, "jobs": 1}
    with pytest.warns(covey.CoveyWarning, match="holds rows of the training table"):
        covey.fit(table, target="ill", model="ibk", out=tmp_path / "run", **options)
    assert tmp_path / "run" / "model.covey" not in shared_files(tmp_path / "run")
    model = covey.CoveyClassifier("svm", n_trials=1).fit(table[MEASURED], table["ill"])
    with warnings.catch_warnings(action="error"):
        covey.save(model, tmp_path / "svm.covey")
    assert not may_hold_patients((tmp_path / "svm.covey").read_bytes())
