"""What other packages ask of any estimator. Only here is ``CoveyClassifier`` told from the rest."""

from typing import Any

import numpy as np
from sklearn.base import clone

from covey._model_names import model_name
from covey.data import Task
from covey.folds import Results, class_scores
from covey.models._classifier import CoveyClassifier
from covey.models._panel import covariate_positions
from covey.models._training_set import fitted_on
from covey.optimize import resolve_optimizer


def check_estimator(estimator: Any, n_rows: int = 0) -> None:
    """Refuse, before any work, a bad option or more training rows than the model takes."""
    if isinstance(estimator, CoveyClassifier):
        estimator._method().check_rows(n_rows)


def describe_options(estimator: Any, task: Task) -> dict[str, Any]:
    """The model's part of ``procedure`` in ``summary.json``."""
    if not isinstance(estimator, CoveyClassifier):
        return {}
    covariates = covariate_positions(estimator.covariates, task.feature_names)
    return {
        "model": model_name(estimator.model),
        "optimizer": type(resolve_optimizer(estimator.optimizer)).__name__.lower(),
        "n_trials": estimator.n_trials,
        "decision_rule": estimator.metric,
        "max_features": estimator.max_features,
        "covariates": [str(task.feature_names[at]) for at in covariates],
        **estimator._method().describe(task),
    }


def fit_task(model: Any, task: Task, *, with_untuned: bool = False) -> Any:
    """Fit `model` in place. If asked, and if it tunes something, return its untuned twin."""
    if _inherits(model, "fit"):
        return model._fit_task(task, with_untuned=with_untuned)
    fitted_on(task, model)
    if not (with_untuned and hasattr(model, "best_params_") and hasattr(model, "estimator")):
        return None
    try:
        return fitted_on(task, clone(model.estimator))
    except (ValueError, TypeError, AttributeError):  # a search may start from a mere template
        return None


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
