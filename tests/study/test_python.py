"""Python gives what the command gives, and says it in its own words."""

import inspect
import io
import json
import re
import threading
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

import covey
from covey._options import FitOptions, PredictOptions
from covey._python_messages import in_python
from covey.cli import main
from tests.cohorts import cohort
from tests.study.test_folder import visible

pytestmark = pytest.mark.filterwarnings("ignore::covey.CoveyWarning")
QUICK = {"target": "outcome", "model": "lasso", "folds": 3, "repeats": 1, "jobs": 1}
AMBIGUOUS = "dose;outcome\n" + "".join(f"1,{100 + n * n % 47};{'ny'[n % 2]}\n" for n in range(40))


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("doors")
    table = cohort(90).assign(patient=[f"{n:03}" for n in range(90)])
    table.to_csv(home / "t.csv", index=False)
    words = FitOptions.of(QUICK | {"out": home / "run", "id": "patient"}).arguments()
    assert main(["fit", str(home / "t.csv"), *words]) == 0
    return home


@pytest.fixture(scope="module")
def study(home):
    return covey.fit(home / "t.csv", id="patient", **QUICK)


def test_a_saved_study_is_the_commands_folder(study, home, tmp_path):
    expected = visible(home / "run")
    del expected["results.sqlite"]
    study.save(tmp_path / "saved")
    covey.Study.open(home / "run").save(tmp_path / "copy")
    assert visible(tmp_path / "saved") == visible(tmp_path / "copy") == expected


def test_a_frame_gives_the_files_figures(study, home):
    summary = covey.fit(pd.read_csv(home / "t.csv"), id="patient", **QUICK).summary()
    assert summary["metrics"] == study.summary()["metrics"]


def test_tables_have_the_ids_and_a_notebook_shows_the_report(study):
    assert study.predictions["patient"][:2].tolist() == ["000", "001"]
    assert {"metrics", "formula", "predictions"} <= study.tables.keys()
    assert "Predicting outcome" in study._repr_html_()


def test_predictions_are_the_commands_in_any_order_of_columns(study, home, tmp_path):
    new = cohort(20, 1).drop(columns="outcome").set_axis(range(100, 120))
    new.to_csv(tmp_path / "new.csv", index=False)
    words = [home / "run/model.covey", tmp_path / "new.csv", "--out", tmp_path / "p.csv"]
    assert main(["predict", *map(str, words)]) == 0
    found, expected = study.predict(new.iloc[:, ::-1]), pd.read_csv(tmp_path / "p.csv")
    assert found.index.equals(new.index)
    assert found["probability_yes"].tolist() == pytest.approx(expected["probability_yes"].tolist())


def test_a_runs_formula_is_not_validated_on_its_own_patients(home):
    with pytest.raises(covey.CoveyError, match="no validation"):
        covey.study.validate(home / "run/formula.csv", home / "t.csv", target="outcome")


def test_a_cancelled_study_resumes(home, study, tmp_path):
    stop, events = threading.Event(), []
    options = QUICK | {"id": "patient", "out": tmp_path}
    with pytest.raises(covey.Cancelled):
        covey.fit(
            home / "t.csv", progress=lambda e: e.done == 3 and stop.set(), cancel=stop, **options
        )
    assert not (tmp_path / "summary.json").exists()
    resumed = covey.fit(home / "t.csv", progress=events.append, **options)
    assert [event.stage for event in events[:2] + events[-1:]] == ["reading", "fitting", "writing"]
    assert events[1].done == 2
    assert resumed.summary() == study.summary()


def test_questions_at_each_door(tmp_path, capsys, monkeypatch):
    (path := tmp_path / "t.csv").write_text(AMBIGUOUS)
    with pytest.raises(covey.OpenQuestions, match="decimal=','"):
        covey.fit(path)
    [question] = covey.check(path).questions
    assert not covey.check(path, **question.answers[0].options).questions

    assert main(["fit", str(path), "--out", str(tmp_path / "run")]) == 2
    assert "--decimal" in capsys.readouterr().err
    assert not (tmp_path / "run").exists()
    main(["check", str(path), "--json"])
    [asked] = json.loads(capsys.readouterr().out)["questions"]
    assert asked["answers"][0]["options"] == question.answers[0].arguments

    typed = io.StringIO("\n7\n1\n")
    typed.isatty = lambda: True
    monkeypatch.setattr("sys.stdin", typed)
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    quick = "--model", "one_r", "--folds", "2", "--jobs", "1", "--out", str(tmp_path / "run")
    assert main(["fit", str(path), *quick]) == 0
    [command] = (line for line in capsys.readouterr().err.splitlines() if "covey fit" in line)
    assert all(word in command for word in (*quick, *question.answers[0].arguments))


@pytest.mark.parametrize(
    ("command", "python"),
    [
        ("Yes: --keep age | No: --drop 'a b'", "Yes: keep=['age'] | No: drop=['a b']"),
        ("Name it with --target.", "Name it with target=."),
        ("Give --groups none, or --folds 5.", "Give groups='none', or folds=5."),
        ("Use --log-cpm or --missing age=999.", "Use log_cpm=True or missing=['age=999']."),
        ("The column '--keep' and pip --upgrade.", "The column '--keep' and pip --upgrade."),
    ],
)
def test_options_are_spelled_for_python(command, python):
    assert in_python(command) == python


def test_every_door_spells_its_own_keywords(tmp_path):
    (path := tmp_path / "t.csv").write_text("a,b,y\n1,2,x\n3,4,z\n")
    with pytest.raises(covey.CoveyError, match="'name' for ids="):
        covey.read(path, ids="name")
    with pytest.raises(covey.CoveyError, match="'name' for id="):
        covey.check(path, id="name")
    X, y = [[row, row % 7] for row in range(40)], [0, 1] * 20
    model = covey.CoveyClassifier("regression", max_features=1)
    for call in model.fit, lambda X, y: covey.evaluate(model, X, y, groups="none"):
        with pytest.raises(covey.CoveyError, match=r"no max_features=\..*use model='lasso'"):
            call(X, y)


def test_errors_name_keywords(home):
    with pytest.raises(covey.CoveyError, match="for target="):
        covey.fit(home / "t.csv", target="absent")
    with pytest.raises(covey.CoveyError, match="folds= takes a whole number"):
        covey.fit(home / "t.csv", folds="3")
    with pytest.raises(TypeError, match="Did you mean max_features"):
        covey.fit(home / "t.csv", max_feature=3)
    assert FitOptions.declared().keys() <= inspect.signature(covey.fit).parameters.keys()


def test_validate_reads_a_frame_of_raw_counts_as_the_command_does():
    rng = np.random.default_rng(0)
    is_ill = np.arange(100) % 2 == 0
    means = rng.uniform(50, 500, 30) * rng.uniform(1, 5, (100, 1))
    means[is_ill, :8] *= 1.08
    table = pd.DataFrame(rng.poisson(means)).add_prefix("g")
    table["outcome"] = np.where(is_ill, "yes", "no")
    study = covey.fit(table[:60], log_cpm=True, **QUICK | {"model": "logistic"})
    new = table[60:]
    found = covey.validate(study.model, new.iloc[:, -2::-1], new["outcome"]).summary()
    assert found["metrics"] == study.validate(new).summary()["metrics"]
    assert found["better_than_chance"]
    of_array = covey.validate(study.model, new.iloc[:, :-1].to_numpy(), new["outcome"])
    assert of_array.summary()["metrics"] == found["metrics"]


@pytest.mark.parametrize("model", [covey.CoveyClassifier("logistic", n_trials=1), GaussianNB()])
@pytest.mark.parametrize("leak", ["copy", "followup_days"])
def test_validate_asks_about_a_leak_that_an_estimator_was_given(model, leak):
    rng, y = np.random.default_rng(0), np.arange(200) % 2
    days = np.where(y, rng.exponential(200, 200), rng.uniform(300, 2000, 200)).round()
    X = pd.DataFrame(rng.normal(size=(200, 3)), columns=[*"abc"])
    X[leak] = y if leak == "copy" else days
    model.fit(X[:100], y[:100])
    with pytest.raises(covey.OpenQuestions) as asked:
        covey.validate(model, X[100:], y[100:])
    [answer] = asked.value.questions[0].answers
    assert covey.validate(model, X[100:], y[100:], **answer.options).better_than_chance


def printed_figure(text, name):
    return [float(own) for own in re.findall(r"-?\d\.\d{3}", re.search(f"  {name} .*", text)[0])]


@pytest.mark.parametrize(("outcome", "name"), [("classes", "AUC"), ("numeric", "R²")])
@pytest.mark.parametrize("relation", ["patient_id", "batch"])
def test_the_figures_of_predict_allow_for_related_rows_as_a_validation_does(
    outcome, name, relation
):
    rng = np.random.default_rng(0)

    def samples(n_rows, n_columns):
        amount = rng.normal(size=n_rows)
        run = (amount + rng.normal(0, 0.7, n_rows) > 0) * 1
        genes = pd.DataFrame(rng.normal(size=(n_rows, n_columns))).add_prefix("g")
        genes.iloc[:, : n_columns // 3] += 2.0 * run[:, None]
        y = amount if outcome == "numeric" else np.where(amount > 0, "yes", "no")
        return genes.assign(y=y), np.take(["B1", "B2"], run)

    n_columns = 120 if relation == "batch" else 3
    fitted = covey.fit(samples(60, n_columns)[0], model="lasso", folds=2, repeats=1, jobs=1)
    new, runs = samples(80, n_columns)
    new[relation] = runs if relation == "batch" else [f"P{n}" for n in range(80)]
    new = new if relation == "batch" else pd.concat([new] * 3)
    summary = fitted.validate(new).summary()
    assert summary["batch" if relation == "batch" else "groups"] == relation
    figure = summary["metrics"]["roc_auc" if outcome == "classes" else "r2"]
    text = covey.study.predict_table(fitted.model, new, PredictOptions()).figures
    expected = [figure["estimate"], *figure["interval"]]
    assert printed_figure(text, name) == pytest.approx(expected, abs=0.00051)
    assert "accuracy" not in text or relation != "batch"


def test_the_predictions_of_chosen_rows_keep_the_frames_index(study):
    new = cohort(30, 1).set_axis(range(130, 100, -1))
    chosen = study.predict(new, where="age>60", explain=np.False_)
    assert chosen.index.equals(new.index[new["age"] > 60])
    expected = study.predict(new).loc[chosen.index]
    pd.testing.assert_frame_equal(chosen[expected.columns], expected)


def test_a_doubt_about_the_times_costs_predict_only_its_figures():
    example = covey.study.EXAMPLES["survival"]
    table = example.make()
    model = covey.fit(table[:100], **example.options, model="regression", folds=2, jobs=1).model
    new = table[100:200].astype({"months": object})
    predict = partial(covey.study.predict_table, model, options=PredictOptions())
    whole, untimed = predict(new), predict(new.drop(columns="months"))
    with pytest.warns(covey.CoveyWarning, match="'months' holds numbers, but also words"):
        mistyped = predict(new.assign(months=["n.k.", *new["months"][1:]]))
    assert "C-index" in whole.figures and not untimed.figures and not mistyped.figures
    assert whole.table.equals(untimed.table) and whole.table.equals(mistyped.table)
