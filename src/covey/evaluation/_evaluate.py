"""Nested cross-validation of any classifier."""

import threading
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np

from covey._errors import CoveyError, CoveyWarning
from covey.data import Task, find_reliance, make_task
from covey.evaluation._documents import describe_procedure
from covey.evaluation._fits import Fit, own_store
from covey.evaluation._out_of_fold import OutOfFold
from covey.evaluation._outer import Progress, data_hash, issue_warnings, run_units
from covey.evaluation._result import Evaluation
from covey.evaluation._shuffling import shuffle_labels, shuffle_test
from covey.folds import Split, fixed_seed, forking, make_splits, warn_if_groups_ignored
from covey.models import CoveyClassifier, check_estimator, seeded
from covey.optimize import check_count
from covey.stats import ACCURACY, METRICS, default_repeats, headline_metric


def evaluate(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    metric: str | None = None,
    positive: Any = None,
    cv: Any = 10,
    n_repeats: int | None = None,
    n_permutations: int = 0,
    store: Any = None,
    n_jobs: int | None = None,
    random_state: Any = 0,
) -> Evaluation:
    """Estimate how well `estimator`, fitted on all rows, will do on new ones.

    Everything that ``estimator.fit`` does, tuning included, is repeated inside each training fold.
    Whatever was learned from `X` and `y` beforehand, such as a choice of genes, is not covered and
    flatters the result. A DataFrame gets the checks of ``covey check`` as warnings, but no column
    is dropped and no groups are inferred.

    Parameters
    ----------
    estimator : scikit-learn classifier, pipeline or search
        It is cloned. Each ``random_state`` in it that is None takes this call's seed.
    X : table, array or sparse matrix of shape (n_rows, n_features)
        Whatever `estimator` takes, such as a pandas, polars or Arrow table, or a square kernel.
    y : array-like of shape (n_rows,)
    groups : array-like of shape (n_rows,), optional
        Rows of one group, such as one patient, are never divided, here or in inner splits.
    metric : {"accuracy", "balanced_accuracy", "roc_auc", "f1"}, optional
        The headline. By default that of a ``CoveyClassifier``, and otherwise accuracy.
    positive : label, optional
        The positive one of two classes. By default as the names say, or else the rarer.
    cv : int, splitter or iterable of (train, test), default=10
        A number gives stratified, shuffled folds. A splitter gets `X`, `y` and `groups`.
    n_repeats : int, optional
        How often that number of folds is drawn. By default 3 up to 500 rows, 2 up to 1,000, else 1.
    n_permutations : int, default=0
        How often to repeat the whole procedure on shuffled labels, for a p-value.
    store : path, optional
        A file that keeps finished work, so that another call resumes or reuses it. By default
        the estimator's own.
    n_jobs : int, optional
        Worker processes for the outer folds. The result does not depend on it.
    random_state : int, default=0

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> import covey
    >>> X, y = load_iris(return_X_y=True)
    >>> result = covey.evaluate(covey.CoveyClassifier("logistic"), X, y, cv=5, n_repeats=1)
    >>> round(result.chance, 2), result.better_than_chance
    (0.33, True)
    """
    if isinstance(estimator, CoveyClassifier) and positive is None:
        positive = estimator.positive
    headline = metric or getattr(estimator, "metric", None)
    by_accuracy = headline == ACCURACY.name or headline not in list(METRICS)
    return evaluate_task(
        make_task(X, y, groups, positive, by_accuracy=by_accuracy),
        estimator,
        metric=metric,
        cv=cv,
        n_repeats=n_repeats,
        n_permutations=n_permutations,
        store=store,
        n_jobs=n_jobs,
        random_state=random_state,
    )[0]


def evaluate_task(
    task: Task,
    estimator: Any,
    *,
    metric: str | None = None,
    cv: Any = 10,
    n_repeats: int | None = None,
    n_permutations: int = 0,
    store: Any = None,
    n_jobs: int | None = None,
    random_state: Any = 0,
    with_model: bool = False,
    progress: Progress | None = None,
) -> tuple[Evaluation, Any]:
    """:func:`evaluate`; `with_model` adds the fit on all rows and the columns' importance."""
    seed = fixed_seed(random_state)
    procedure = seeded(estimator, seed)
    if isinstance(procedure, CoveyClassifier):
        procedure.set_params(positive=task.positive_label)
        metric = metric or procedure.metric
    check_estimator(procedure)
    headline = headline_metric(metric or ACCURACY.name)
    check_count("n_permutations", n_permutations, 0)
    final_fit = Fit(procedure, seed, np.arange(len(task)), None)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", CoveyWarning)
        for finding in task.findings:
            warnings.warn(finding, CoveyWarning, stacklevel=1)
        warn_if_groups_ignored(procedure, task.groups)
        n_repeats = count_repeats(cv, n_repeats, len(task))
        plans = _plans(task, final_fit, cv, n_repeats, n_permutations, with_model)
    for warning in caught:
        warnings.warn(warning.message, stacklevel=3)

    # The fit on all rows takes longest, so it starts first.
    units = [final_fit] * with_model + [unit for plan in plans for unit in plan]
    check_estimator(procedure, max(len(unit.train) for unit in units))
    store = own_store(procedure) if store is None else store
    identity = data_hash(task)
    with forking() if _is_safe_to_fork(procedure, identity) else nullcontext():
        outcomes = run_units(
            [task], [identity], units, store=store, n_jobs=n_jobs, progress=progress
        )
    noted = [str(warning.message) for warning in caught] + issue_warnings(outcomes)
    remaining = iter(outcomes)
    final = next(remaining) if with_model else None
    real, *shuffled = (OutOfFold.gather(task, p, list(islice(remaining, len(p)))) for p in plans)
    design = {"own_splits": not isinstance(cv, Integral), "seed": seed, "data_hash": identity}
    design["checked"] = hasattr(task.X, "columns")
    permutations, aucs = shuffle_test(headline, real.predictions, [s.predictions for s in shuffled])
    evaluation = Evaluation(
        headline.name,
        task.classes,
        permutations,
        tuple(noted),
        real,
        task.index,
        task.feature_names,
        describe_procedure(task, procedure, real) | design,
        final.record if final else None,
        find_reliance(task.X, real.predictions),
        aucs,
    )
    return evaluation, final.model if final else None


def _is_safe_to_fork(procedure: Any, identity: str | None) -> bool:
    """Whether covey's own model meets data of a known kind, in a program with no other thread."""
    is_known = type(procedure) is CoveyClassifier and identity is not None
    return is_known and threading.active_count() == 1


def _plans(
    task: Task, fit: Fit, cv: Any, n_repeats: int, n_permutations: int, with_importance: bool
) -> list[list[Fit]]:
    """`fit` on each split of the real labels, and then of each shuffle."""
    labels, groups, seed = task.labels, task.groups, fit.seed
    splits = make_splits(
        cv, labels, groups, seed, n_repeats=n_repeats, announce=True, given=task.as_given
    )
    check_training_classes(splits, labels, task.classes)
    n_measured = len(splits) // n_repeats * with_importance
    plans = [
        [
            fit._replace(train=train, test=test, with_importance=at < n_measured)
            for at, (train, test) in enumerate(splits)
        ]
    ]
    for number in range(n_permutations):
        shuffle = shuffle_labels(labels, groups, np.random.default_rng([seed, number, 1]))
        if isinstance(cv, Integral):
            splits = make_splits(cv, labels[shuffle], groups, seed, n_repeats=n_repeats)
        plans.append([fit._replace(train=a, test=b, shuffle=shuffle) for a, b in splits])
    return plans


def count_repeats(cv: Any, n_repeats: int | None, n_rows: int) -> int:
    check_count("n_repeats", n_repeats)
    if isinstance(cv, Integral):
        return n_repeats or default_repeats(n_rows)
    if n_repeats not in (None, 1):
        raise CoveyError("n_repeats needs a number of folds as cv. Or use a repeated splitter.")
    return 1


def check_training_classes(
    splits: Sequence[Split], labels: np.ndarray, classes: np.ndarray
) -> None:
    counts = np.array([np.bincount(labels[train], minlength=len(classes)) for train, _ in splits])
    absent = classes[(counts == 0).any(axis=0)].tolist()
    if (np.count_nonzero(counts, axis=1) < 2).any():
        raise CoveyError(
            f"A training fold has only one class, because all rows of {absent} fall in one test "
            "fold. Each class needs at least two rows, in different groups."
        )
    if absent:
        warnings.warn(
            f"All rows of {absent} fall in one test fold, whose model cannot predict them. "
            "Merge so rare a class with another, or collect more rows.",
            CoveyWarning,
            stacklevel=4,
        )
