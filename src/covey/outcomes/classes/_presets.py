"""The ensembles and classic learners, which run with their published options."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
from sklearn.base import clone

from covey import learners
from covey._choices import LEARNERS
from covey.data import Task
from covey.fitted import Learner, Model, Panel
from covey.folds import InnerFold, InnerLoop
from covey.models import (
    EvolvedBaggingClassifier,
    HeterogeneousBoostingClassifier,
    InnerFolds,
    Procedure,
    TrainingSet,
    best_panel,
    class_scores,
    fitted_on,
    tune_method,
)
from covey.outcomes.classes._decisions import class_link


@dataclass(frozen=True)
class Preset:
    """The method for a model that is neither tuned nor calibrated."""

    procedure: Procedure

    def check(self, task: Task, n_rows: int) -> None:
        """None of these models has a limit."""

    def describe(self, rows: TrainingSet) -> dict[str, Any]:
        return {}

    def fit(self, rows: TrainingSet, *, with_untuned: bool) -> tuple[Model, Model | None]:
        """If asked, bagging adds the same ensemble without evolution."""
        options = self.procedure
        fit = partial(self._fit, rows=rows, design=self._tune_selection(rows))
        if options.model in LEARNERS:
            return fit(getattr(learners, LEARNERS[options.model])()), None
        if options.model == "boosting":
            return fit(HeterogeneousBoostingClassifier(random_state=rows.seed)), None
        evolved = EvolvedBaggingClassifier(
            store=options.store, n_jobs=options.n_jobs, random_state=rows.seed
        )
        evolved.cv = evolved.cv if options.cv is None else options.cv
        plain = clone(evolved).set_params(n_generations=0)
        return fit(evolved), fit(plain) if with_untuned else None

    def _tune_selection(self, rows: TrainingSet) -> InnerFolds:
        options = self.procedure
        if options.max_features is None:
            return {}
        splits, shape = (
            rows.inner_splits(options.cv),
            rows.shape(options.selection, options.max_features),
        )
        return rows.inner_design(
            splits, tune_method(rows, shape, partial(rows.held_out, splits))[0]
        )

    def _fit(self, estimator: Any, rows: TrainingSet, design: InnerFolds) -> Model:
        options, labels = self.procedure, rows.table.labels
        X: Any = rows.table.values
        if rows.encoded.is_frame:  # these encode it again, and bound its wild cells
            X = rows.schema.decode(rows.cells(), rows.names)
        task = replace(rows.task, X=X, outcome=rows.outcome, labels=labels, groups=rows.groups)

        def chosen_on(train: np.ndarray) -> tuple[Task, Panel | None]:
            """The whole task, in the columns that the rows `train` choose."""
            if options.max_features is None:
                return task, None
            panel = best_panel(rows, train, str(design["selection"]), options.max_features)
            return replace(task, X=task.X.take(panel.columns, axis=1)), panel

        @cache
        def inner() -> tuple[np.ndarray, np.ndarray]:
            splits = rows.inner_splits(options.cv)
            [by_fold] = InnerLoop(splits).run(_probabilities, chosen_on, [estimator])
            return np.vstack(by_fold), labels[np.concatenate([split.test for split in splits])]

        narrowed, panel = chosen_on(np.arange(len(task)))
        fitted = fitted_on(narrowed, clone(estimator))
        if hasattr(fitted, "store"):
            fitted.store = None
        order = np.searchsorted(fitted.classes_, rows.outcome.classes)
        predictor = Learner(fitted, panel.columns if panel else np.arange(X.shape[1]), order)
        link = class_link(rows.outcome, labels, inner, options.metric, options.cut_off)
        return rows.model(predictor, fences=None, link=link, inner=design, panel=panel)


def _probabilities(
    chosen_on: Callable[[np.ndarray], tuple[Task, Any]], fold: InnerFold, estimators: list[Any]
) -> list[np.ndarray]:
    train, test = map(chosen_on(fold.split.train)[0].take, fold.split)
    classes = train.outcome.classes
    return [class_scores(fitted_on(train, clone(own)), test.X, classes) for own in estimators]
