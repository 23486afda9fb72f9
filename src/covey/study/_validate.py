"""External validation: a finished model on a labelled table that it has never seen."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from covey._errors import CoveyError
from covey._options import ValidateOptions
from covey.data import (
    Dataset,
    Expected,
    Task,
    grouped_by_ids,
    marks_beside,
    task_for,
    within_batches,
    without_own_rows,
)
from covey.evaluation import Breakdowns, validate_task
from covey.fitted import as_estimator
from covey.models import own_model
from covey.study import _names as names
from covey.study._folder import files_among, write_set, written_in
from covey.study._origin import Origin
from covey.study._published import is_formula, read_published
from covey.study._reading import Table, asking, fitted_model, read_for, row_numbers
from covey.study._run import Run
from covey.study._workspace import workspace

# The fitted model, its task, the task's divisions, and the numbers of the rows that were read.
_Ready = tuple[Any, Task, Breakdowns, np.ndarray]


class Validated(NamedTuple):
    """There is a `model` only if one was recalibrated, and a `folder` if the `run` was written."""

    run: Run
    model: Any
    folder: Path | None


def validate_model(model: Any, data: Table, options: ValidateOptions) -> Validated:
    """`model` is a fitted one, the path of its file or of a formula, or None with ``risk``."""
    if (model is None) == (options.risk is None):
        raise CoveyError(
            "Give a model and a table; or only the table, and its column of risks with --risk."
        )
    if model is None or is_formula(model):
        prepare = partial(_prepare_published, model, data)
    else:
        prepare = partial(_prepare, fitted_model(model), data)
    fitted, task, breakdowns, rows = asking(prepare, options)
    origin = Origin.of("validate", [data] if model is None else [model, data], options)
    out = options.out
    inputs = files_among(model, data, options.labels)
    absent = () if options.recalibrate else (names.MODEL, *names.OF_A_FORMULA)
    with workspace(out, names.RUN, set(names.RUN.names).difference(absent), inputs):
        evaluation = validate_task(
            task,
            fitted,
            breakdowns,
            getattr(fitted, "baseline_", None),
            recalibrate=options.recalibrate,
            random_state=options.seed,
        )
        updated = evaluation.recalibrated.model if evaluation.recalibrated else None
        if updated is not None and "published" in (own := updated.fitted_).recipe:
            # It has seen no other rows, so these set the ranges that it accepts.
            updated.fitted_ = replace(own, recipe=replace(task, recipe=own.recipe).remembered())
        roles = {name: task.recipe[name] for name in ("target", "groups")}
        run = Run.of(evaluation, updated, task, rows, origin, ids=options.ids, **roles)
        if out:
            write_set(out, run.files, inputs)
    return Validated(run, updated, out)


def _prepare(model: Any, data: Table, options: ValidateOptions) -> _Ready:
    own = own_model(model)
    if options.horizon is not None:
        if own is None:
            raise CoveyError("Only covey's own models take --horizon. Leave it out.")
        model = as_estimator(own.outcome.learning.with_horizon(own, options.horizon))
    baseline = getattr(model, "baseline_", None)
    dataset = read_for(
        model,
        data,
        options,
        target=options.target,
        groups=options.groups,
        aside=(own.outcome.aside if own else {}) | options.columns_aside(),
        baseline=baseline and Expected.of(baseline),
    )
    task, _ = without_own_rows(_task(model, dataset, options), model)
    task = within_batches(task, dataset, options.batch)
    return model, task, Breakdowns.of_file(dataset, task), row_numbers(dataset)


def _prepare_published(path: Any, data: Table, options: ValidateOptions) -> _Ready:
    model, dataset, numbers = read_published(path and Path(path), data, options)
    task = _task(model, dataset, options)
    if path and Path(path).name in written_in(Path(path).parent, names.RUN):  # a run's own formula
        marks = marks_beside(Path(path).with_name(names.MODEL))
        task, _ = without_own_rows(task, replace(model.fitted_, row_marks=marks))
    task = within_batches(task, dataset, options.batch)
    return model, task, Breakdowns.of_file(dataset, task), numbers


def _task(model: Any, dataset: Dataset, options: ValidateOptions) -> Task:
    dataset = grouped_by_ids(dataset) if options.groups is None else dataset
    return task_for(model, dataset, **options.for_the_outcome())
