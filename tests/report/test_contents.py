import re
from collections import ChainMap
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, load_wine
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, balanced_accuracy_score, confusion_matrix
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from covey import (
    BlendClassifier,
    CoveyClassifier,
    CoveySearchCV,
    EvolvedBaggingClassifier,
    HeterogeneousBoostingClassifier,
    evaluate,
)
from covey.models import all_families
from covey.optimize import PSO
from covey.outcomes.classes._families import _forest
from covey.outcomes.classes._learning import ClassLearning
from covey.report import open_report, report_of
from covey.report._answers import data_answer, verdicts
from covey.report.methods._references import REFERENCES

pytestmark = pytest.mark.filterwarnings("ignore::covey.CoveyWarning")
X, Y = load_iris().data[50::2], load_iris().target[50::2] - 1
POOL = [GaussianNB(), DecisionTreeClassifier(max_depth=1)]


def run(estimator, x=X, y=Y, **options):
    return evaluate(estimator, x, y, **{"cv": 3, "n_repeats": 1, **options})


def report_on(evaluation):
    return report_of(evaluation.summary(), evaluation._details())


def said(*arguments, **options):
    return report_on(run(*arguments, **options))


def methods_of(page):
    return " ".join(page.methods.values())


def table(page, title):
    parts = (part for section in page.sections for part in section.parts)
    found = next(part for part in parts if part.title.startswith(title))
    return [[cell.text for cell in row] for row in found.cells]


def wide_table():
    rng = np.random.default_rng(0)
    y = np.arange(36) % 2
    genes = pd.DataFrame(rng.normal(size=(36, 300))).add_prefix("g")
    return genes.assign(g7=genes["g7"] + 6 * y), y


SVC_GRID = {"svc__C": [0.1, 1, 10], "svc__gamma": [0.01, 0.1, "scale"]}
SCALED_SVC = make_pipeline(StandardScaler(), SVC())


@pytest.mark.parametrize(
    ("estimator", "present", "absent"),
    [
        (
            CoveyClassifier(n_trials=4),
            ["a blend of", "5 inner folds", "out-of-bag", "Caruana", "the best 3 were averaged"],
            ["ranked by", "groups"],
        ),
        (
            CoveyClassifier("svm", n_trials=5, optimizer="aco", metric="balanced_accuracy"),
            [
                "5 settings were tried",
                "grid of 399",
                "ant colony",
                "10 inner folds",
                "its training share",
            ],
            ["blend", "swarm"],
        ),
        (
            CoveyClassifier("svm", n_trials=1),
            ["No setting was tuned"],
            ["nested", "swarm", "Nadeau"],
        ),
        (CoveyClassifier("mlp", n_trials=2, cv=2), ["2 inner folds", "10 trainings"], ["z-scores"]),
        (CoveyClassifier("logistic", metric="f1"), ["all 22 settings", "threshold"], ["swarm"]),
        (CoveyClassifier("forest"), ["500 trees", "out-of-bag"], ["inner folds", "nested"]),
        (CoveyClassifier("j48"), ["WEKA's J48"], ["Platt", "nested", "missing"]),
        (
            CoveyClassifier("bagging", cv=2),
            ["genetic", "2 inner folds", "without evolution"],
            ["Platt"],
        ),
        (
            EvolvedBaggingClassifier(POOL, n_generations=0),
            ["bagged"],
            ["genetic", "WEKA", "nested"],
        ),
        (HeterogeneousBoostingClassifier(POOL, n_rounds=3), ["SAMME", "3 rounds"], ["nested"]),
        (BlendClassifier(POOL), ["BlendClassifier", "Caruana"], ["nested"]),
        (SVC(), ["was SVC."], ["Platt", "nested", "most probable"]),
        (
            GridSearchCV(SCALED_SVC, SVC_GRID, cv=2),
            ["GridSearchCV(Pipeline(StandardScaler, SVC))", "9 candidate", "2 inner", "nested"],
            ["Platt"],
        ),
        (
            CoveySearchCV(SVC(), {"C": [1, 2]}, scoring=["f1_macro", "accuracy"], refit="f1_macro"),
            ["by their f1_macro"],
            ["Platt"],
        ),
    ],
    ids=lambda value: getattr(value, "model", type(value).__name__),
)
def test_every_model_displays_and_its_methods_say_what_ran(estimator, present, absent):
    evaluation = run(estimator)
    assert f"{evaluation.estimate:.3f}" in evaluation._repr_html_()
    page = report_on(evaluation)
    methods = methods_of(page)
    assert [words for words in present if words not in methods] == []
    assert [words for words in [*absent, "final model", "None"] if words in methods] == []
    years = set(re.findall(r"[a-z.] ((?:19|20)\d\d)[;)]", methods))
    assert years == set(re.findall(r"\((\d{4})\)\.", " ".join(page.references)))


def test_a_citation_names_its_references_first_author_and_year():
    families = (family.references for family in all_families())
    for citation, reference in ChainMap(REFERENCES, *families).items():
        assert reference.startswith(citation.split()[0])
        assert all(f"({year})" in reference for year in re.findall(r"\d{4}", citation))


@pytest.mark.parametrize("n_trials", [21, 22, 23])
def test_the_optimizer_is_named_only_if_it_ran(monkeypatch, n_trials):
    starts, start = [], PSO.start
    monkeypatch.setattr(PSO, "start", lambda *a, **k: starts.append(1) or start(*a, **k))
    methods = methods_of(
        said(CoveyClassifier("logistic", n_trials=n_trials, optimizer="pso", cv=2))
    )
    assert ("particle swarm" in methods) == bool(starts) == (n_trials == 21)


def test_groups_change_the_methods():
    groups = np.arange(len(Y)) // 5
    methods = methods_of(said(CoveyClassifier("forest"), groups=groups, random_state=7))
    for words in ("None of the 10 groups", "inner folds", "design effect", "seed 7"):
        assert words in methods
    assert "out-of-bag" not in methods


def test_genes_are_counted_across_folds():
    page = said(CoveyClassifier("svm", n_trials=6, selection="tnom", cv=3), *wide_table())
    frequency, names = table(page, "Selected most often")[0]
    assert frequency == "3 of 3"
    assert "g7" in names.split(", ")
    assert "Ben-Dor" in methods_of(page)
    assert "Nogueira" in methods_of(page)


def test_a_forest_selects_no_genes_even_on_a_wide_table():
    page = said(CoveyClassifier("forest"), *wide_table())
    assert "ranked" not in methods_of(page)
    assert "features" not in [section.name for section in page.sections]


def test_a_forest_that_must_select_genes_is_calibrated_on_inner_folds(monkeypatch):
    monkeypatch.setattr("covey.models._family.Shape.gene_counts", lambda *_: [20])
    methods = methods_of(said(CoveyClassifier("forest"), *wide_table()))
    assert "the random forest used the best 20" in methods
    assert "5 inner folds" in methods
    assert "out-of-bag" not in methods


def test_tables_agree_with_scikit_learn():
    x, y = load_wine(return_X_y=True, as_frame=True)
    evaluation = run(GaussianNB(), x.iloc[:, :3], y)
    page, held_out = report_on(evaluation), evaluation.predictions
    counts = [list(map(int, row[1:])) for row in table(page, "Confusion")]
    assert counts == confusion_matrix(held_out["label"], held_out["prediction"]).tolist()
    wrong = held_out[held_out["label"] != held_out["prediction"]]
    confidence = wrong.filter(like="probability").max(axis=1).nlargest(10)
    listed = table(replace(page, ids=True), "The worst mistakes")
    assert [row[3] for row in listed] == [f"{p:.3g}" for p in confidence]
    assert listed[0][0] == str(confidence.index[0] + 1)


def test_a_familys_own_score_is_that_of_the_family_alone(monkeypatch):
    family = _forest.FOREST_FAMILY
    as_in_blend = replace(family, plan=lambda shape: family.plan_in_blend(shape, None))
    families = [as_in_blend if own is family else own for own in ClassLearning.families]
    monkeypatch.setattr(ClassLearning, "families", families)
    # These splits list their test rows out of order.
    splits = list(ShuffleSplit(2, test_size=0.4, random_state=0).split(X))
    page = said(CoveyClassifier(n_trials=2), cv=splits)
    alone = run(CoveyClassifier("forest"), cv=splits)
    truth, predicted = alone.predictions["label"], alone.predictions["prediction"]
    scores = accuracy_score(truth, predicted), balanced_accuracy_score(truth, predicted)
    expected = [f"{score:.3f}" for score in (*scores, alone.metrics["roc_auc"].estimate)]
    assert ["Random forest", *expected] in table(page, "Each family alone (descriptive)")
    assert "2 custom splits" in methods_of(page)


def test_the_inner_score_is_marked_optimistic(saved):
    page = open_report(saved)
    inner = np.mean([record.inner.score for record in page.account.details.records])
    assert table(page, "The inner score") == [
        ["Inner folds (optimistic)", f"{inner:.3f}"],
        ["Held-out rows (honest)", f"{page.account.figure('accuracy').estimate:.3f}"],
    ]


def test_a_guess_is_not_called_better_than_chance():
    page = said(DummyClassifier())
    assert verdicts(page.account)[0].verdict == "Not shown"
    assert data_answer(page.account).verdict == "Nothing found"


@pytest.mark.parametrize("metric", ["accuracy", "roc_auc"])
def test_an_undefined_auc_gives_no_verdict_and_no_curve(metric):
    options = {"metric": metric}
    test = np.flatnonzero(Y[0] == Y)[:5]
    splits = [(np.setdiff1d(np.arange(len(Y)), test), test)]
    evaluation = run(LogisticRegression(), X, Y, cv=splits, **options)
    html = evaluation._repr_html_()
    assert "No verdict" in html
    assert "<h3>ROC curve" not in html
    assert not re.search(r"\b(nan|None)\b", html)
