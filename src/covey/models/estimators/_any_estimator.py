"""Any scikit-learn estimator as a procedure that the outer loop can run."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline

from covey._errors import CoveyError, CoveyWarning
from covey.data import Task, group_codes, take_rows
from covey.folds import InnerFold, InnerLoop, Memo, make_splits
from covey.models._predicting import FittedEstimator, is_unchanged, predict_rows
from covey.models._procedure import AnyProcedure
from covey.models.estimators._base import CoveyEstimator
from covey.models.estimators._groups import groups_argument, warn_if_groups_ignored
from covey.models.estimators._pool import seeded
from covey.models.estimators._search_stages import columns_for
from covey.models.estimators._untuned import tunes_itself, without_tuning
from covey.stats import CutOff

_CUT_OFF_FOLDS = 5


def procedure_of(estimator: Any) -> AnyProcedure:
    """One of covey's own gives up its procedure, unless a user's subclass has changed it."""
    is_own = isinstance(estimator, CoveyEstimator)
    if is_own and is_unchanged(estimator, "fit", "predict", "predict_proba"):
        return estimator._procedure()
    return EstimatorProcedure(estimator, estimator._procedure().metric if is_own else None)


@dataclass(frozen=True)
class EstimatorProcedure:
    """Its methods are those of `AnyProcedure`."""

    estimator: Any
    metric: str | None = None
    cut_off: CutOff | None = None
    seed: int = 0

    @property
    def store(self) -> Any:
        """The one that was given to the estimator, or to a part of it."""
        return next((part.store for part in _parts_with_store(self.estimator) if part.store), None)

    def seeded(self, seed: int, cut_off: CutOff | None = None) -> Self:
        if cut_off and not hasattr(self.estimator, "predict_proba"):
            raise CoveyError(
                f"{cut_off.aim} needs probabilities, and {type(self.estimator).__name__} gives "
                "none. Wrap it in CalibratedClassifierCV, or leave the option out."
            )
        return replace(self, estimator=seeded(self.estimator, seed), cut_off=cut_off, seed=seed)

    def check(self, task: Task, n_rows: int = 0) -> None:
        warn_if_groups_ignored(self.estimator, task.groups)

    def describe(self, task: Task) -> dict[str, Any]:
        return {"estimator": outline(self.estimator), "tunes_itself": tunes_itself(self.estimator)}

    def prepared(self, task: Task) -> Task:
        return task

    def fold(self, task: Task, train: np.ndarray, test: np.ndarray) -> tuple[Task, Any]:
        """A precomputed kernel is cut along both axes."""
        X = columns_for(self.estimator, task.X, train)
        return replace(task, X=X).take(train), take_rows(X, test)

    def fit_in_unit(
        self, task: Task, memo: Memo | None = None, *, with_untuned: bool = False
    ) -> tuple[Any, Any]:
        model = clone(self.estimator)
        for part in _parts_with_store(model):
            part.store = memo
        default = without_tuning(model) if with_untuned else model
        fitted, twin = self._fit(task, model), None
        if default is not model:
            try:
                twin = self._fit(task, clone(default))
            except (ValueError, TypeError, AttributeError):  # a search may start from a template
                twin = None
        for part in _parts_with_store(model):
            part.store = None
        return fitted, twin

    def _fit(self, task: Task, estimator: Any) -> Any:
        """Any cut-off comes from inner folds of the `task`."""
        fitted = _fitted_on_labels(task, estimator)
        if self.cut_off is None:
            return fitted

        def inner() -> tuple[np.ndarray, np.ndarray]:
            groups = group_codes(task.groups, len(task))
            splits = make_splits(_CUT_OFF_FOLDS, task.strata, groups, self.seed)
            [by_fold] = InnerLoop(splits).run(_inner_scores, task, [EstimatorProcedure(estimator)])
            return np.vstack(by_fold), task.labels[np.concatenate([own.test for own in splits])]

        return FittedEstimator(fitted, self.cut_off.choose(task.outcome.positive, inner))


def _inner_scores(task: Task, fold: InnerFold, procedures: list[Any]) -> Iterator[np.ndarray]:
    for procedure in procedures:
        training, X_test = procedure.fold(task, *fold.split)
        yield predict_rows(procedure.fit_in_unit(training)[0], X_test, task.outcome)["scores"]


def fitted_on(task: Task, estimator: Any) -> Any:
    """`estimator` itself, after its own ``fit``, which gets the groups if it takes them."""
    X, y, groups = task.as_given
    estimator.fit(X, y, **groups_argument(estimator, groups))
    return estimator


class OnClassNumbers:
    """A classifier that was fitted on positions in `classes_`, and answers with the classes."""

    def __init__(self, model: Any, classes: np.ndarray) -> None:
        self._model, self.classes_ = model, classes

    def predict(self, X: Any) -> np.ndarray:
        return self.classes_[np.asarray(self._model.predict(X), int)]

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_model"), name)


def _fitted_on_labels(task: Task, model: Any) -> Any:
    """Nothing declares that a classifier takes only the numbers from 0, as XGBoost does."""
    try:
        return fitted_on(task, model)
    except (ValueError, TypeError, IndexError) as refusal:
        if not task.outcome.n_classes:
            raise
        present, numbers = np.unique(task.labels, return_inverse=True)
        classes = task.outcome.classes[present]
        if classes.dtype.kind in "iu" and classes.tolist() == list(range(len(classes))):
            raise
        try:
            numbered = fitted_on(replace(task, y=numbers), clone(model))
        except Exception:  # so the labels were not the cause
            raise refusal from None
    warnings.warn(
        f"{type(model).__name__} could not be fitted on the labels, so it got their numbers: "
        f"{dict(enumerate(classes.tolist()))}. Any of its settings that name a class mean these.",
        CoveyWarning,
        stacklevel=2,
    )
    return OnClassNumbers(numbered, classes)


def outline(estimator: Any) -> str:
    """Class names alone, as in ``GridSearchCV(Pipeline(StandardScaler, SVC))``."""
    parts = [step for _, step in estimator.steps] if isinstance(estimator, Pipeline) else []
    parts.append(estimator.get_params(deep=False).get("estimator"))
    inside = ", ".join(outline(part) for part in parts if isinstance(part, BaseEstimator))
    return type(estimator).__name__ + (f"({inside})" if inside else "")


def _parts_with_store(estimator: Any) -> Iterator[Any]:
    """covey's estimators that take a store, among the settings and fitted parts of `estimator`."""
    waiting, seen = [estimator], set()
    while waiting:
        part = waiting.pop()
        if not isinstance(part, BaseEstimator | dict | list | tuple) or id(part) in seen:
            continue
        seen.add(id(part))
        if isinstance(part, BaseEstimator):
            is_ours = any(kind.__module__.startswith("covey.") for kind in type(part).__mro__)
            if is_ours and "store" in vars(part):
                yield part
            part = vars(part)
        waiting += part.values() if isinstance(part, dict) else part
