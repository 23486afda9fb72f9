"""External validation: a finished model on a labelled table that it has never seen."""

from functools import partial
from typing import Any

import numpy as np

from covey._options import ValidateOptions
from covey.data import Expected, Task, task_for, without_own_rows
from covey.evaluation import Breakdowns, validate_task
from covey.models import own_model
from covey.study import _names as names
from covey.study._folder import files_among
from covey.study._origin import Origin
from covey.study._reading import Table, asking, fitted_model, read_for, row_numbers
from covey.study._study import Study, study_of
from covey.study._workspace import workspace


def validate_study(model: Any, data: Table, options: ValidateOptions) -> Study:
    """`model` is a fitted one, or the path of its file."""
    fitted = fitted_model(model)
    task, breakdowns, rows = asking(partial(_prepare, fitted, data), options)
    origin, out = Origin.of("validate", [model, data], options), options.out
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
        roles = {name: task.recipe[name] for name in ("target", "groups")}
        study = study_of(evaluation, updated, task, rows, origin, ids=options.ids, **roles)
        if out:
            study._write(out, inputs)
    return study


def _prepare(
    model: Any, data: Table, options: ValidateOptions
) -> tuple[Task, Breakdowns, np.ndarray]:
    baseline = getattr(model, "baseline_", None)
    own = own_model(model)
    aside = {"site": options.site, "by": options.by, **(own.outcome.aside if own else {})}
    dataset = read_for(
        model,
        data,
        options,
        target=options.target,
        groups=options.groups,
        aside=aside | ({"time": options.time} if options.time else {}),
        baseline=baseline and Expected.of(baseline),
    )
    status = {name: getattr(options, name) for name in ("positive", "competing", "censored")}
    task = task_for(model, dataset, groups_from_ids=options.groups is None, **status)
    task, _ = without_own_rows(task, model)
    return task, Breakdowns.of_file(dataset, task), row_numbers(dataset)
