"""The study itself: read, check, evaluate, fit and write."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from covey._choices import REGRESSION
from covey._errors import CoveyError
from covey._findings import Answer, done, note
from covey._options import FitOptions
from covey.data import Task, task_of
from covey.evaluation import Breakdowns, evaluate_task, saved_budget
from covey.models import Procedure, family_named
from covey.stats import CutOff
from covey.study import _names as names
from covey.study._folder import files_among, write_set
from covey.study._origin import Origin
from covey.study._progress import Watcher
from covey.study._reading import Table, asking, prepared, read_study, row_numbers
from covey.study._run import Run
from covey.study._study import Study
from covey.study._workspace import store_path, workers, workspace

# Above this many rows five folds estimate as well as ten, in half the time.
PLENTIFUL_ROWS = 5000


def fit_study(data: Table, options: FitOptions, watch: Watcher) -> Study:
    """Everything that could be refused or asked comes before the first fit."""
    procedure = _procedure(options)
    watch("reading")
    task, breakdowns, rows = asking(partial(_prepare, data), options)
    procedure = replace(procedure, covariates=task.recipe["covariates"] or None)
    procedure.check(task, len(task))
    task, n_folds = _with_folds(_with_log_cpm_caveat(task, options), options)
    origin, out = Origin.of("fit", [data], options), options.out
    inputs = files_among(data, options.labels)
    with workspace(out, names.RUN, _files_of(options), inputs), workers(options) as n_jobs:
        design: dict[str, Any] = {
            "cv": n_folds,
            "n_repeats": options.repeats,
            "n_permutations": options.permutations,
            "random_state": options.seed,
            "n_jobs": n_jobs,
        }
        if options.time_limit is not None:
            n_sites = len(breakdowns.site.values) if breakdowns.site else 0
            job = options.time_limit, procedure, task, n_sites
            n_trials = saved_budget(out and out / names.BUDGET, *job, **design)
            procedure = replace(procedure, n_trials=n_trials)
        evaluation, model = evaluate_task(
            task,
            procedure,
            breakdowns,
            store=store_path(out, options.store),
            with_model=True,
            progress=partial(watch, "fitting"),
            **design,
        )
        watch("writing")
        roles = {"target": str(task.recipe["target"]), "groups": task.recipe["groups"]}
        run = Run.of(evaluation, model, task, rows, origin, ids=options.ids, **roles)
        if out:
            write_set(out, run.files, inputs)
    return Study(run, model, out)


def _prepare(data: Table, options: FitOptions) -> tuple[Task, Breakdowns, np.ndarray]:
    dataset = read_study(data, options)
    task = task_of(ready := prepared(dataset, options))
    groups = None if ready.groups is None else str(ready.groups.name)
    task = replace(task, recipe=task.recipe | {"groups": task.recipe["groups"] or groups})
    return task, Breakdowns.of_file(ready, task), row_numbers(dataset)


def _procedure(options: FitOptions) -> Procedure:
    if options.trials is not None and options.time_limit is not None:
        raise CoveyError("--trials and --time-limit both set the budget. Give one of them.")
    aims = {"sensitivity": options.sensitivity, "specificity": options.specificity}
    return Procedure(
        options.model,
        cut_off=CutOff.of(threshold=options.threshold, **aims),
        metric=options.metric,
        optimizer=options.optimizer,
        n_trials=options.trials,
        selection=options.selection,
        max_features=options.max_features,
        spline=options.spline or None,
        log=options.log or None,
        reference=options.reference or None,
        omics=_omics(options),
    )


def _omics(options: FitOptions) -> dict[str, Any] | None:
    given = options.keywords()
    steps = {"kind": given.get("omics")}
    steps |= {own: given.get(own) for own in ("min_detected", "transform", "normalise", "blanks")}
    return {name: value for name, value in steps.items() if value is not None} or None


def _has_formula(options: FitOptions) -> bool:
    name = options.model.lower()
    return name == REGRESSION or family_named(name).has_formula


def _files_of(options: FitOptions) -> list[str]:
    absent = () if _has_formula(options) else names.OF_A_FORMULA
    return [name for name in names.RUN.names if name not in absent]


def _with_folds(task: Task, options: FitOptions) -> tuple[Task, int]:
    if options.folds is not None or len(task) <= PLENTIFUL_ROWS:
        return task, 10 if options.folds is None else options.folds
    text = "Using 5 folds, not 10, as rows are plentiful."
    finding = done("five-folds", text, Answer.of("Use 10", folds=10))
    return replace(task, findings=(*task.findings, finding)), 5


def _with_log_cpm_caveat(task: Task, options: FitOptions) -> Task:
    is_short = options.max_features is not None or _has_formula(options)
    if not (is_short and task.recipe.get("log_cpm")):
        return task
    caveat = (
        "With --log-cpm a sample's total needs every gene, so new files must hold them all, not "
        "only the signature. For an assay of a few genes, normalise the table yourself, by genes "
        "that the assay will hold too."
    )
    return replace(task, findings=(*task.findings, note("whole-matrix", caveat)))
