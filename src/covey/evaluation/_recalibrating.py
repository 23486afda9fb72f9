"""Recalibrating a finished model on new rows, and cross-validating that there."""

from dataclasses import dataclass, replace
from typing import Any

from covey._errors import CoveyError
from covey.data import Task
from covey.evaluation._fits import Fit
from covey.evaluation._out_of_fold import OutOfFold
from covey.evaluation._outer import Outcome, run_units
from covey.folds import Memo, Split, make_splits, subjects_by_class
from covey.models import CoveyClassifier, cut_off_of
from covey.stats import Figure, calibration_figures, default_repeats, summarise

_FOLDS = 10
# Two numbers are estimated, and ten rows of each class for them is already very few.
_FEWEST_OF_A_CLASS = 10


@dataclass(frozen=True, eq=False)
class Recalibrated:
    """A `model` whose logit is `intercept` + `slope` × that which it was developed with.

    Its `metrics` and `calibration` come from recalibrating inside each of `n_folds` folds.
    """

    model: CoveyClassifier
    intercept: float
    slope: float
    threshold: float | None
    n_folds: int
    n_repeats: int
    metrics: dict[str, Figure]
    calibration: dict[str, Figure] | None


class RecalibratingFit(Fit):
    """The procedure is the fitted model, and the task's table holds its probabilities."""

    def shared_work(self) -> list[Any]:
        return []

    def run(self, task: Task, memos: list[Memo]) -> Outcome:
        model = self.procedure._recalibrated(task.X[self.train], task.labels[self.train])
        scores = model._after_recalibration(task.X[self.test])
        return Outcome({"predicted": model._decide(scores), "scores": scores}, {})


def check_recalibration(model: Any, task: Task, seed: int) -> None:
    if not isinstance(model, CoveyClassifier):
        raise CoveyError(
            f"--recalibrate needs a model from covey fit or a CoveyClassifier, not a "
            f"{type(model).__name__}. Leave it out."
        )
    if task.outcome.positive is None:
        raise CoveyError(
            "--recalibrate needs two classes, as an intercept and a slope are those of one risk. "
            "Leave it out."
        )
    fewest = subjects_by_class(task.labels, task.groups).min()
    if fewest < _FEWEST_OF_A_CLASS:
        raise CoveyError(
            f"--recalibrate needs at least {_FEWEST_OF_A_CLASS} subjects of each class, and one "
            f"class has {fewest}. Leave it out, or add rows."
        )
    if cut_off := cut_off_of(model):
        for train, _ in _splits(task, seed):
            cut_off.check(
                task.labels[train], task.outcome.positive, "a training fold of the new rows"
            )


def recalibrate_on(task: Task, model: CoveyClassifier, seed: int) -> Recalibrated:
    probabilities = model._as_developed(task.X)
    final = model._recalibrated(probabilities, task.labels)
    risks = final._after_recalibration(probabilities)[:, task.outcome.positive]
    marks = {"n_rows": len(task), "spread": float(risks.std())}  # to know these rows again
    final.development_ = getattr(model, "development_", {}) | {"recalibrated_on": marks}
    of_risks = replace(task, X=probabilities)
    units = [RecalibratingFit(model, seed, *split) for split in _splits(task, seed)]
    outcomes = run_units([of_risks], [None], units, store=None, n_jobs=1)
    held_out = OutOfFold.gather(of_risks, units, outcomes).predictions
    return Recalibrated(
        final,
        final.recalibration_.intercept,
        final.recalibration_.slope,
        final.threshold_,
        held_out.n_folds,
        held_out.n_repeats,
        summarise(held_out),
        calibration_figures(held_out),
    )


def _splits(task: Task, seed: int) -> list[Split]:
    return make_splits(_FOLDS, task.labels, task.groups, seed, n_repeats=default_repeats(len(task)))
