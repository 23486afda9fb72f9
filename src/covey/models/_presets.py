"""The ensembles and classic learners that ``CoveyClassifier`` runs with their published options."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
from sklearn.base import clone

from covey import learners
from covey._model_names import LEARNERS
from covey.data import Task
from covey.folds import InnerFold, InnerLoop, class_scores
from covey.models._bagging import EvolvedBaggingClassifier
from covey.models._boosting import HeterogeneousBoostingClassifier
from covey.models._description import InnerFolds
from covey.models._family import Shape
from covey.models._panel import best_panel, tune_method
from covey.models._training_set import InnerProbabilities, Learned, TrainingSet, fitted_on


@dataclass(frozen=True)
class Preset:
    """How ``CoveyClassifier`` fits a model that it does not tune. The fields are its options."""

    model: str
    selection: str
    max_features: int | None
    cv: Any
    store: Any
    n_jobs: int | None

    def check_rows(self, n_rows: int) -> None:
        """None of these models has a limit."""

    def describe(self, task: Task) -> dict[str, Any]:
        return {}

    def fit(self, rows: TrainingSet, *, with_untuned: bool) -> tuple[Learned, Learned | None]:
        """The fit. If asked, bagging adds the same ensemble without evolution."""
        fit = partial(self._fit, rows=rows, design=self._tune_selection(rows))
        if self.model in LEARNERS:
            return fit(getattr(learners, LEARNERS[self.model])()), None
        if self.model == "boosting":
            return fit(HeterogeneousBoostingClassifier(random_state=rows.seed)), None
        evolved = EvolvedBaggingClassifier(
            store=self.store, n_jobs=self.n_jobs, random_state=rows.seed
        )
        evolved.cv = evolved.cv if self.cv is None else self.cv
        plain = clone(evolved).set_params(n_generations=0)
        return fit(evolved), fit(plain) if with_untuned else None

    def _tune_selection(self, rows: TrainingSet) -> InnerFolds:
        if self.max_features is None:
            return {}
        splits = rows.inner_splits(self.cv)
        shape = Shape.of(rows.table, self.selection, self.max_features)
        return rows.inner_design(splits, tune_method(shape, partial(rows.held_out, splits))[0])

    def _fit(self, estimator: Any, rows: TrainingSet, design: InnerFolds) -> Learned:
        task = rows.for_estimators

        def chosen_on(train: np.ndarray) -> Task:
            """The whole task, in the columns that the rows `train` choose."""
            if self.max_features is None:
                return task
            panel = best_panel(rows, train, str(design["selection"]), self.max_features)
            return replace(task, X=task.X.take(panel.columns, axis=1))

        @cache
        def inner() -> InnerProbabilities:
            splits = rows.inner_splits(self.cv)
            [by_fold] = InnerLoop(splits).run(_probabilities, chosen_on, [estimator])
            tested = np.concatenate([split.test for split in splits])
            return InnerProbabilities(np.vstack(by_fold), task.labels[tested])

        fitted = fitted_on(chosen_on(np.arange(len(task))), clone(estimator))
        return Learned({"estimator_": fitted, "searches_": {}, "inner_": design}, inner)


def _probabilities(
    chosen_on: Callable[[np.ndarray], Task], fold: InnerFold, estimators: list[Any]
) -> list[np.ndarray]:
    task = chosen_on(fold.split.train)
    train, test = map(task.take, fold.split)
    return [
        class_scores(fitted_on(train, clone(e)), test.X, task.outcome.classes) for e in estimators
    ]
