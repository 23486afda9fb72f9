"""A blend of any classifiers, weighted by their held-out predictions."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone

from covey._errors import CoveyError, CoveyWarning
from covey._outcome import outcome_named
from covey._storable import storable
from covey.data import Task, group_codes, take_rows
from covey.fitted import log_scores
from covey.folds import InnerFold, InnerLoop, Split, fingerprint, fixed_seed, make_splits
from covey.learners import TableClassifier, calibrate
from covey.models._class_scores import class_scores
from covey.models._description import Description
from covey.models._weighting import class_weighting
from covey.models.estimators._any_estimator import fitted_on
from covey.models.estimators._groups import warn_if_groups_ignored
from covey.models.estimators._pool import named_pool, seeded


@storable("blend")
class BlendClassifier(TableClassifier):
    """Calibrate each of a pool of classifiers, and weight them, on inner folds.

    Half the weight is shared equally, and half goes by greedy selection on the held-out Brier
    score. This is how ``CoveyClassifier(model="auto")`` combines its families.

    Parameters
    ----------
    estimators : list of classifiers, or of (name, classifier) pairs
        Each gets `X` as it is, so it may be a pipeline. It may give probabilities, decision values
        or only classes. One that fails is dropped, with a warning.
    cv : int or splitter, default=5
    store : path, optional
        A file in which held-out predictions are kept for later fits.
    n_jobs : int, optional
    random_state : int, optional
        Seeds the folds, and each classifier whose own ``random_state`` is None.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
    estimators_ : dict
        The classifiers by name, fitted on all rows.
    weights_ : dict
        Their weights, which sum to 1.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from covey.learners import DecisionStump, NaiveBayes
    >>> blend = BlendClassifier([NaiveBayes(), DecisionStump()], random_state=0)
    >>> weights = blend.fit(*load_wine(return_X_y=True)).weights_
    >>> max(weights, key=weights.get)
    'NaiveBayes'
    """

    _stored = (*TableClassifier._stored, "estimators_", "calibrations_", "weighting_")
    _has_fences = False  # its members read the cells themselves

    def __init__(
        self,
        estimators: list[Any],
        *,
        cv: Any = 5,
        store: Any = None,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.estimators = estimators
        self.cv = cv
        self.store = store
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit the pool. Rows with equal `groups` stay on one side of every inner split."""
        pool = named_pool(self.estimators)
        table = self._read_training(X, y)
        if table.n_classes < 2:
            raise CoveyError("A blend needs at least two classes, but y has one class.")
        given, codes = (X, y, groups), group_codes(groups, len(table))
        X = X if isinstance(X, pd.DataFrame) else table.values
        y = y if isinstance(y, pd.Series) else self.classes_[table.labels]
        task = Task(
            X,
            y,
            outcome_named("classes").of_estimator(self, y),
            table.labels,
            codes,
            own_groups=groups,
        )
        seed = fixed_seed(self.random_state)
        for estimator in pool.values():
            warn_if_groups_ignored(estimator, groups)
        splits = make_splits(self.cv, table.labels, codes, seed, given=given)
        labels = table.labels[np.concatenate([split.test for split in splits])]

        self.estimators_, self.calibrations_, probabilities, failures = {}, {}, [], {}
        found = self._run(task, [seeded(estimator, seed) for estimator in pool.values()], splits)
        for name, results in zip(pool, found, strict=True):
            if errors := [result for result in results if isinstance(result, Exception)]:
                failures[name] = f"{name} failed with {type(errors[0]).__name__}: {errors[0]}"
                continue
            self.estimators_[name], scores = results[-1], np.vstack(results[:-1])
            self.calibrations_[name] = calibrate(scores, labels)[0]
            probabilities.append(self.calibrations_[name].apply(scores))
        if not probabilities:
            raise CoveyError(f"No classifier of the pool works. {next(iter(failures.values()))}")
        for failure in failures.values():
            warnings.warn(f"Left out of the blend: {failure}", CoveyWarning, stacklevel=2)
        self.weighting_ = class_weighting(np.array(probabilities), labels)
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each row's class probabilities, in the order of ``classes_``."""
        values = self._read_rows(X)
        X = X if isinstance(X, pd.DataFrame) else values
        probabilities = [
            self.calibrations_[name].apply(_scores(model, X, self.classes_))
            for name, model in self.estimators_.items()
        ]
        return self.weighting_.combine(np.array(probabilities))

    @property
    def weights_(self) -> dict[str, float]:
        return dict(zip(self.estimators_, self.weighting_.weights.tolist(), strict=True))

    def _description(self) -> Description:
        return Description(weights=self.weights_ if len(self.weights_) > 1 else None)

    def _run(self, task: Task, pool: list[Any], splits: list[Split]) -> list[list[Any]]:
        """For each classifier, its scores on each split and then its model, or else errors."""
        rows = np.arange(len(task))
        loop = InnerLoop([*splits, Split(rows, rows[:0])])
        with loop.stored_in(self.store, "blend", *task.as_given):
            identities = map(fingerprint, pool)
            return loop.run(
                _attempt, task, pool, identities=identities, n_lanes=len(pool), n_jobs=self.n_jobs
            )


def _attempt(task: Task, fold: InnerFold, pool: list[Any]) -> list[Any]:
    """Each lane has one classifier. Without test rows, the result is the fitted model."""
    [estimator], (train, test) = pool, fold.split
    try:
        model = fitted_on(task.take(train), clone(estimator))
        if not len(test):
            return [model]
        scores = _scores(model, take_rows(task.X, test), task.outcome.classes)
        return [scores if np.isfinite(scores).all() else ValueError("its scores are not finite")]
    except Exception as error:  # whatever a user's classifier raises
        return [error]


def _scores(model: Any, X: Any, classes: np.ndarray) -> np.ndarray:
    scores = class_scores(model, X, classes)
    return log_scores(scores) if hasattr(model, "predict_proba") else scores
