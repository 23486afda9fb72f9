"""The ensembles and classic learners that ``CoveyClassifier`` runs with their published options."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from sklearn.base import clone

from covey import learners
from covey._model_names import LEARNERS
from covey.data import Task
from covey.folds import InnerFold, InnerLoop, class_scores
from covey.models._bagging import EvolvedBaggingClassifier
from covey.models._boosting import HeterogeneousBoostingClassifier
from covey.models._training_set import InnerProbabilities, Learned, TrainingSet, fitted_on


@dataclass(frozen=True)
class Preset:
    """How ``CoveyClassifier`` fits a model that it does not tune. The fields are its options."""

    model: str
    cv: Any
    store: Any
    n_jobs: int | None

    def check_rows(self, n_rows: int) -> None:
        """None of these models has a limit."""

    def describe(self, task: Task) -> dict[str, Any]:
        return {}

    def fit(self, rows: TrainingSet, *, with_untuned: bool) -> tuple[Learned, Learned | None]:
        """The fit. If asked, bagging adds the same ensemble without evolution."""
        if self.model in LEARNERS:
            return self._fit(getattr(learners, LEARNERS[self.model])(), rows), None
        if self.model == "boosting":
            return self._fit(HeterogeneousBoostingClassifier(random_state=rows.seed), rows), None
        evolved = EvolvedBaggingClassifier(
            store=self.store, n_jobs=self.n_jobs, random_state=rows.seed
        )
        evolved.cv = evolved.cv if self.cv is None else self.cv
        plain = clone(evolved).set_params(n_generations=0)
        return self._fit(evolved, rows), self._fit(plain, rows) if with_untuned else None

    def _fit(self, estimator: Any, rows: TrainingSet) -> Learned:
        task = rows.for_estimators

        @cache
        def inner() -> InnerProbabilities:
            splits = rows.inner_splits(self.cv)
            [by_fold] = InnerLoop(splits).run(_probabilities, task, [estimator])
            tested = np.concatenate([split.test for split in splits])
            return InnerProbabilities(np.vstack(by_fold), task.labels[tested])

        fitted = fitted_on(task, clone(estimator))
        return Learned({"estimator_": fitted, "searches_": {}, "inner_": {}}, inner)


def _probabilities(task: Task, fold: InnerFold, estimators: list[Any]) -> list[np.ndarray]:
    train, test = map(task.take, fold.split)
    return [class_scores(fitted_on(train, clone(e)), test.X, task.classes) for e in estimators]
