"""Recalibrating a finished model on new rows, and cross-validating that there."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from covey._errors import CoveyError
from covey.data import Task, with_marks_of
from covey.evaluation._out_of_fold import OutOfFold
from covey.evaluation._outer import UnitResult
from covey.fitted import Model, as_estimator
from covey.folds import Results, Split, make_splits
from covey.models import as_table
from covey.stats import CutOff, Figure, Predictions, default_repeats

_FOLDS = 10


@dataclass(frozen=True, eq=False)
class Recalibrated:
    """A `model` whose linear predictor is `intercept` + `slope` × that which it was developed with.

    Its `metrics` and `calibration` come from recalibrating inside each of `n_folds` folds.
    """

    model: Any
    intercept: float
    slope: float
    threshold: float | None
    n_folds: int
    n_repeats: int
    metrics: dict[str, Figure]
    calibration: dict[str, Figure] | None


def check_recalibration(model: Model | None, task: Task, seed: int) -> None:
    if model is None:
        raise CoveyError(
            "--recalibrate needs a model from covey fit, or one of its estimators such as "
            "CoveyClassifier. Leave it out."
        )
    learning = task.outcome.learning
    learning.check_recalibration(task.labels, task.groups)
    if cut_off := CutOff.among(model.options):
        for train, _ in _splits(task, seed):
            learning.check_cut_off(cut_off, task.labels[train], "a training fold of the new rows")


def recalibrate_on(task: Task, model: Model, seed: int) -> Recalibrated:
    learning, assessment = task.outcome.learning, task.outcome.assessment
    values = model.encode_as_fitted(as_table(task.X))
    outputs = replace(model, recalibration=None).outputs(values)

    def fitted_on(train: Any, test: Any) -> tuple[Model, Results]:
        own = learning.recalibrated(model, outputs[train], task.labels[train])
        return own, own.link.apply(own.recalibration.apply(outputs[test]), values[test])

    final, results = fitted_on(slice(None), slice(None))
    marks = {"n_rows": len(task), "spread": float(results["scores"][:, 0].std())}
    final = replace(final, development=model.development | {"recalibrated_on": marks})
    splits = _splits(task, seed)
    by_split = [UnitResult(fitted_on(*split)[1], {}) for split in splits]
    held_out = OutOfFold.of_splits(task, splits, by_split, None).predictions
    line: Any = final.recalibration
    return Recalibrated(
        as_estimator(with_marks_of(task, final)),
        float(np.ravel(line.intercept)[0]),
        float(np.ravel(line.slope)[0]),
        getattr(final.link, "threshold", None),
        held_out.n_folds,
        held_out.n_repeats,
        assessment.figures(held_out),
        assessment.calibration(held_out),
    )


def are_recalibration_rows(model: Model | None, predictions: Predictions) -> bool:
    if not (marks := model and model.development.get("recalibrated_on")):
        return False
    own = predictions.scores[0, :, 0]
    return len(own) == marks["n_rows"] and bool(np.isclose(own.std(), marks["spread"], 1e-9, 0))


def _splits(task: Task, seed: int) -> list[Split]:
    return make_splits(_FOLDS, task.strata, task.groups, seed, n_repeats=default_repeats(len(task)))
