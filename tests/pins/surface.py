"""Lists covey's public surface, a line for each name, signature, attribute, flag and output key.

``surface.txt`` holds the lines that are promised. Before a release, run
``python -m tests.pins.surface``, which adds those that the manual or a public docstring now shows.
"""

import io
import json
import os
import pkgutil
import re
import tempfile
from contextlib import redirect_stdout
from importlib import import_module
from inspect import (
    Parameter,
    getattr_static,
    getdoc,
    getmembers,
    isclass,
    isfunction,
    isroutine,
    signature,
)
from pathlib import Path
from unittest import mock

import numpy as np
from sklearn.base import BaseEstimator

import covey
from covey.cli import main
from covey.cli._commands import COMMANDS
from tests.fitted.studies import OUTCOMES, table_for
from tests.mixed_tables import mixed_table

# What else scikit-learn's base classes offer differs between its versions.
INHERITED = {"get_params", "set_params", "score"}
PINNED = Path(__file__).with_suffix(".txt")
ROOT = Path(__file__).parents[2]


def packages():
    found = [module.name for module in pkgutil.iter_modules(covey.__path__) if module.ispkg]
    return [covey, *(import_module(f"covey.{name}") for name in found)]


def names():
    """Each name in an ``__all__``, with its signature and, for a class, its members."""
    described = set()
    for package in packages():
        for name in getattr(package, "__all__", []):
            value, path = getattr(package, name), f"{package.__name__}.{name}"
            is_error = isclass(value) and issubclass(value, Exception)
            yield path if is_error else path + arguments(value)
            if isclass(value) and name not in described:
                described.add(name)
                yield from members(name, value)


def arguments(function):
    """The signature without annotations, and with ``...`` for every default."""
    parameters = signature(function).parameters.values()
    if any(p.name[0] == "_" and p.default is p.empty for p in parameters):
        return ""  # only covey can call it
    plain = [
        Parameter(p.name, p.kind, default=p.empty if p.default is p.empty else ...)
        for p in parameters
        if p.name[0] != "_"
    ]
    return str(signature(lambda: None).replace(parameters=plain)).replace("Ellipsis", "...")


def members(title, kind):
    ours = [vars(base) for base in kind.__mro__ if base.__module__.startswith("covey")]
    for name in dir(kind):
        is_ours = any(name in own for own in ours) and not re.fullmatch("_.*|set_.*_request", name)
        if is_ours or name in INHERITED:
            is_method = isroutine(getattr(kind, name)) and not is_cached(getattr_static(kind, name))
            yield f"{title}.{name}" + (arguments(getattr(kind, name)) if is_method else "")


def is_cached(member):
    return type(member).__name__ == "cached_property"


def attributes():
    """What fitted estimators and returned results hold."""
    X, y = mixed_table(n_rows=40, n_classes=2, missing=0)
    X, y = X.select_dtypes("number"), y.astype(str)
    bayes, stump = covey.learners.NaiveBayes(), covey.learners.DecisionStump()
    learners = [getattr(covey.learners, name) for name in covey.learners.__all__]
    estimators = {kind.__name__: kind() for kind in learners if isclass(kind)} | {
        "CoveyClassifier[logistic]": covey.CoveyClassifier("logistic", n_trials=2, cv=2),
        "CoveyClassifier[j48]": covey.CoveyClassifier("j48"),
        "CoveySearchCV": covey.CoveySearchCV(covey.learners.SVM(), {"C": [1, 2]}, cv=2),
        "BlendClassifier": covey.BlendClassifier([("a", bayes), ("b", stump)], cv=2),
        "EvolvedBaggingClassifier": covey.EvolvedBaggingClassifier(),
        "HeterogeneousBoostingClassifier": covey.HeterogeneousBoostingClassifier(),
    }
    for title, estimator in estimators.items():
        if isinstance(estimator, BaseEstimator):
            yield from held_by(f"fitted {title}", estimator.fit(X, y))

    evaluation = covey.evaluate(
        covey.CoveyClassifier("logistic", n_trials=2, cv=2), X, y, cv=2, n_permutations=1
    )
    comparison = covey.compare(["naive_bayes", "one_r"], {"a": (X, y), "b": (X[5:], y[5:])}, cv=2)
    errors = np.random.default_rng(0).random((5, 3))
    results = {
        "evaluate": evaluation,
        "evaluate.metrics[name]": evaluation.metrics["accuracy"],
        "evaluate.tuning": evaluation.tuning,
        "evaluate.permutations": evaluation.permutations,
        "compare": comparison,
        "minimize": covey.minimize(covey.optimize.sphere, [(-1, 1)], max_iter=2),
        "corrected_t_test": covey.stats.corrected_t_test(errors[0], test_share_ratio=0.25),
        "friedman_test": covey.stats.friedman_test(errors),
        "nemenyi_test": covey.stats.nemenyi_test(errors),
    }
    for title, result in results.items():
        yield from held_by(f"result of {title}", result)
    yield from (f"column of evaluate.predictions: {name}" for name in evaluation.predictions)
    for table in ("table", "folds", "pairs", "standings", "grids"):
        yield from (f"column of compare.{table}: {name}" for name in getattr(comparison, table))


def held_by(title, value):
    if isinstance(value, tuple):  # a program may unpack it, so even a further field is a break
        yield f"{title} unpacks to {', '.join(value._fields)}"
    is_estimator = isinstance(value, BaseEstimator)
    for name in sorted(set(dir(value)) - set(dir(tuple))):
        if name[0] != "_" and (name[-1] == "_" or not is_estimator) and hasattr(value, name):
            yield f"{title}: {name}"


def commands():
    """Each command's flags, and the files, columns and keys that it writes."""
    for command in COMMANDS:
        with mock.patch.dict(os.environ, COLUMNS="300"):
            text = printed_by(command, "--help")
        flags = " ".join(re.findall(r"(?m)^\W+?((?:--[\w-]+ )+)", text)).split()
        yield from (f"covey {command} {flag}" for flag in flags)
    X, y = mixed_table(n_rows=40, n_classes=2)
    with tempfile.TemporaryDirectory() as scratch:
        data, run, compared = (Path(scratch, name) for name in ("data.csv", "run", "compared"))
        X.assign(patient=np.arange(40) // 2, label=y).to_csv(data, index=False)
        quick = "--folds", 2, "--repeats", 1, "--jobs", 1
        more = "--trials", 2, "--groups", "patient", "--permutations", 1
        printed_by("fit", data, *quick, *more, "--out", run)
        printed_by("compare", data, "--model", "one_r,ibk", *quick, "--out", compared)
        for command, folder in {"fit": run, "compare": compared}.items():
            written = sorted(path.name for path in folder.glob("[!.]*"))
            yield from (f"file of covey {command}: {name}" for name in written)
        documents = {
            "summary.json": (run / "summary.json").read_text(),
            "covey check --json": printed_by("check", data, "--json"),
        }
        tables = {
            "predictions.csv": (run / "predictions.csv").read_text(),
            "covey predict": printed_by("predict", run / "model.covey", data),
        }
        yield from held_by("result of read", covey.read(data))
    for title, text in documents.items():
        yield from (f"key of {title}: {key}" for key in keys(json.loads(text)))
    for title, text in tables.items():
        yield from (f"column of {title}: {name}" for name in text.splitlines()[0].split(","))


def studies():
    """For each outcome, what a study, its validation and its estimator hold and write."""
    for outcome, options in OUTCOMES.items():
        ours, theirs, steps = table_for(outcome), table_for(outcome, 1), []
        quick = {"model": "regression", "folds": 2, "repeats": 1, "jobs": 1}
        study = covey.fit(ours, **options, **quick, progress=steps.append)
        for command, own in {"fit": study, "validate": study.validate(theirs)}.items():
            title = f"{outcome} {command}"
            with tempfile.TemporaryDirectory() as folder:
                own.save(folder)
                written = sorted(path.name for path in Path(folder).glob("[!.]*"))
            yield from (f"file of {title}: {name}" for name in written)
            yield from (f"table of {title}: {name}" for name in own.tables)
            yield from (f"key of {title}: {key}" for key in own.summary())
            yield from (f"metric of {title}: {key}" for key in own.summary()["metrics"])
            yield from (f"column of {title}: {name}" for name in own.predictions)
        yield from (f"column of {outcome} predict: {name}" for name in study.predict(theirs))
    yield from held_by("result of fit", study)
    yield from held_by("step of fit", steps[0])

    X = ours[["age", "job"]]
    regressor = covey.CoveyRegressor("regression").fit(X, ours["days"])
    survival = covey.CoveySurvival("regression").fit(X, ours[["died", "days"]])
    yield from held_by("fitted CoveyRegressor", regressor)
    yield from held_by("fitted CoveySurvival", survival)

    check = covey.check(X.assign(died=ours["died"] + 1), target="died")
    yield from held_by("result of check", check)
    yield from held_by("question of check", check.questions[0])
    yield from held_by("answer of check", check.questions[0].answers[0])
    yield from held_by("raised OpenQuestions", covey.OpenQuestions(check.questions))


def printed_by(*words):
    with redirect_stdout(io.StringIO()) as output:
        assert main([str(word) for word in words]) == 0
    return output.getvalue()


def keys(document):
    for key, value in document.items():
        yield key
        # These two list the families that the data happened to favour.
        if isinstance(value, dict) and key not in ("chosen", "weights"):
            yield from (f"{key}.{inner}" for inner in keys(value))


def surface():
    return [*names(), *attributes(), *commands(), *studies()]


def shown_words():
    """What the manual sets as code, and what its reference lists: attributes and methods."""
    pages = [page.read_text("utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]]
    public = [getattr(own, name) for own in packages() for name in getattr(own, "__all__", [])]
    text = "\n".join([*pages, *map(getdoc, public)])
    code = re.findall(r"(?m)^```[^`]*```|`[^`\n]+`|^>>> .*|^[\w, ]+ : ", text)
    methods = [
        name
        for kind in filter(isclass, public)
        for name, method in getmembers(kind, isfunction)
        if method.__doc__
    ]
    return {*re.findall(r"\w+", " ".join(code)), *methods}


def is_shown(line, words):
    """Public names and flags all are. A member, file, key or column must be mentioned."""
    name = line.partition(": ")[2] or line.partition("(")[0].partition(".")[2]
    return line.startswith("covey") or set(re.findall(r"\w+", name)) <= words


if __name__ == "__main__":
    words = shown_words()
    shown = [line for line in surface() if is_shown(line, words)]
    lines = {line.partition("(")[0]: line for line in [*PINNED.read_text().splitlines(), *shown]}
    PINNED.write_text("".join(f"{line}\n" for line in lines.values()))
