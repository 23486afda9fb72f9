"""What other packages ask of any estimator. Only here is ``CoveyClassifier`` told from the rest."""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import clone

from covey._errors import CoveyWarning
from covey._model_names import model_name
from covey.data import Task, group_codes, take_rows
from covey.folds import InnerFold, InnerLoop, Results, class_scores, columns_for, make_splits
from covey.models._classifier import CoveyClassifier
from covey.models._panel import covariate_positions
from covey.models._training_set import fitted_on
from covey.models._untuned import tunes_itself, without_tuning
from covey.optimize import resolve_optimizer
from covey.stats import CutOff

_CUT_OFF_FOLDS = 5


def check_estimator(estimator: Any, n_rows: int = 0) -> None:
    """Refuse, before any work, a bad option or more training rows than the model takes."""
    if isinstance(estimator, CoveyClassifier):
        estimator._method().check_rows(n_rows)


def cut_off_of(estimator: Any) -> CutOff | None:
    """The cut-off that the estimator was asked to set for itself."""
    return estimator._cut_off if isinstance(estimator, CoveyClassifier) else None


def chosen_cut_off(cut_off: CutOff, fitted: Any, task: Task, seed: int) -> float:
    """For a model that sets none itself, from inner folds of the `task` that it was fitted on."""
    estimator = fitted._model if isinstance(fitted, OnClassNumbers) else fitted

    def inner() -> tuple[np.ndarray, np.ndarray]:
        splits = make_splits(_CUT_OFF_FOLDS, task.labels, group_codes(task.groups, len(task)), seed)
        [by_fold] = InnerLoop(splits).run(_inner_scores, task, [estimator])
        return np.vstack(by_fold), task.labels[np.concatenate([own.test for own in splits])]

    assert task.outcome.positive is not None
    return cut_off.choose(task.outcome.positive, inner)


def _inner_scores(task: Task, fold: InnerFold, estimators: list[Any]) -> Iterator[np.ndarray]:
    for estimator in estimators:
        training, X_test = fold_for(estimator, task, *fold.split)
        yield class_scores(fit_task(clone(estimator), training)[0], X_test, task.outcome.classes)


def describe_options(estimator: Any, task: Task) -> dict[str, Any]:
    """The model's part of ``procedure`` in ``summary.json``."""
    if not isinstance(estimator, CoveyClassifier):
        return {"tunes_itself": tunes_itself(estimator)}
    covariates = covariate_positions(estimator.covariates, task.feature_names)
    return {
        "model": model_name(estimator.model),
        "optimizer": type(resolve_optimizer(estimator.optimizer)).__name__.lower(),
        "n_trials": estimator.n_trials,
        "decision_rule": estimator.metric,
        "selection": estimator.selection,
        "max_features": estimator.max_features,
        "covariates": [str(task.feature_names[at]) for at in covariates],
        **estimator._method().describe(task),
    }


def fit_task(model: Any, task: Task, *, with_untuned: bool = False) -> tuple[Any, Any]:
    """`model`, fitted. And if asked, and if it tunes something, its untuned twin; else None."""
    if _inherits(model, "fit"):
        return model, model._fit_task(task, with_untuned=with_untuned)
    default = without_tuning(model) if with_untuned else model
    fitted = _fitted_on_labels(task, model)
    if default is model:
        return fitted, None
    try:
        return fitted, _fitted_on_labels(task, clone(default))
    except (ValueError, TypeError, AttributeError):  # a search may start from a mere template
        return fitted, None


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


def fold_for(estimator: Any, task: Task, train: np.ndarray, test: np.ndarray) -> tuple[Task, Any]:
    """The training task and the test table. A precomputed kernel is cut along both axes."""
    X = columns_for(estimator, task.X, train)
    return replace(task, X=X).take(train), take_rows(X, test)


def predict_rows(model: Any, X: Any, classes: np.ndarray) -> Results:
    """The ``predicted`` positions in the sorted `classes`, and the ``scores`` of each."""
    scores = class_scores(model, X, classes)
    if not _inherits(model, "predict"):
        return {"predicted": np.searchsorted(classes, model.predict(X)), "scores": scores}
    known = np.searchsorted(classes, model.classes_)
    return {"predicted": known[model._decide(scores[:, known])], "scores": scores}


def predict_by_family(model: Any, X: Any, classes: np.ndarray) -> dict[str, Results]:
    """:func:`predict_rows` for each family of a blend on its own. Other models have none."""
    if not isinstance(model, CoveyClassifier) or len(model.searches_) < 2:
        return {}
    known = np.searchsorted(classes, model.classes_)
    by_family = zip(model.searches_, model.mixture_.by_family(model._read_rows(X)), strict=True)
    widen = np.eye(len(classes))[known]
    return {
        family: {"predicted": known[model._decide(own)], "scores": own @ widen}
        for family, own in by_family
    }


def _inherits(model: Any, method: str) -> bool:
    """Whether a shortcut may stand in for the method. A user's subclass may have changed it."""
    return getattr(type(model), method, None) is getattr(CoveyClassifier, method)
