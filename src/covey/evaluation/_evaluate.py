"""Nested cross-validation of any classifier."""

import warnings
from collections.abc import Callable, Sequence
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from covey._errors import CoveyError, CoveyWarning
from covey.data import encode_labels, group_codes, positive_class
from covey.evaluation._documents import describe_procedure
from covey.evaluation._out_of_fold import OutOfFold
from covey.evaluation._outer import Study, Unit, issue_warnings, run_units
from covey.evaluation._result import Evaluation, Permutations
from covey.evaluation._shuffling import shuffle_labels
from covey.folds import Split, fingerprint, fixed_seed, make_splits, warn_if_groups_ignored
from covey.models import CoveyClassifier, check_metric, seeded
from covey.optimize import check_count
from covey.stats import permutation_p_value

MAX_REPEATED_ROWS = 300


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
    flatters the result.

    Parameters
    ----------
    estimator : scikit-learn classifier, pipeline or search
        It is cloned. Each ``random_state`` in it that is None takes this call's seed.
    X : DataFrame, array or sparse matrix of shape (n_rows, n_features)
    y : array-like of shape (n_rows,)
    groups : array-like of shape (n_rows,), optional
        Rows of one group, such as one patient, are never divided, here or in inner splits.
    metric : {"accuracy", "balanced_accuracy", "roc_auc", "f1"}, optional
        The headline. By default that of a ``CoveyClassifier``, and otherwise accuracy.
    positive : label, optional
        The positive one of two classes. By default the rarer.
    cv : int, splitter or iterable of (train, test), default=10
        A number gives stratified, shuffled folds.
    n_repeats : int, optional
        How often that number of folds is drawn. By default 3 up to 300 rows, and otherwise 1.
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
    """
    return evaluate_and_fit(**locals())[0]


def evaluate_and_fit(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    groups: Any,
    metric: str | None,
    positive: Any,
    cv: Any,
    n_repeats: int | None,
    n_permutations: int,
    store: Any,
    n_jobs: int | None,
    random_state: Any,
    with_model: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> tuple[Evaluation, Any]:
    """:func:`evaluate`; `with_model` adds the fit on all rows and the columns' importance."""
    if isinstance(estimator, CoveyClassifier):
        estimator._check_options()
        metric = metric or estimator.metric
        positive = estimator.positive if positive is None else positive
    metric = metric or "accuracy"
    check_metric(metric)
    check_count("n_permutations", n_permutations, 0)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", CoveyWarning)
        study = make_study(estimator, X, y, groups, positive, fixed_seed(random_state))
        n_rows = len(study.labels)
        plans = _plans(study, cv, count_repeats(cv, n_repeats, n_rows), n_permutations, with_model)
    for warning in caught:
        warnings.warn(warning.message, stacklevel=3)

    # The fit on all rows takes longest, so it starts first.
    units = [Unit(np.arange(n_rows), None)] * with_model + [unit for plan in plans for unit in plan]
    store = getattr(estimator, "store", None) if store is None else store
    outcomes = run_units(study, units, store=store, n_jobs=n_jobs, progress=progress)
    noted = [str(warning.message) for warning in caught] + issue_warnings(outcomes)
    remaining = iter(outcomes)
    final = next(remaining) if with_model else None
    real, *shuffled = (OutOfFold.gather(study, p, list(islice(remaining, len(p)))) for p in plans)
    is_frame = isinstance(X, pd.DataFrame)
    evaluation = Evaluation(
        metric,
        study.classes,
        _permutations(real, shuffled, metric),
        tuple(noted),
        real,
        X.index if is_frame else pd.RangeIndex(n_rows),
        X.columns.tolist() if is_frame else list(range(np.prod(np.shape(X[:1])))),
        describe_procedure(study, real, own_splits=not isinstance(cv, Integral)),
        final.record if final else None,
    )
    return evaluation, final.model if final else None


def make_study(estimator: Any, X: Any, y: Any, groups: Any, positive: Any, seed: int) -> Study:
    """Check the data, and fix all that the folds must have in common."""
    X = X.tocsr() if sparse.issparse(X) else X
    classes, labels = encode_labels(y, X.shape[0] if hasattr(X, "shape") else len(X))
    if len(classes) < 2:
        raise CoveyError("A classifier needs at least two classes, but y has one class.")
    positive = positive_class(classes, labels, positive)
    groups = group_codes(groups, len(labels))
    estimator = seeded(estimator, seed)
    if isinstance(estimator, CoveyClassifier) and positive is not None:
        estimator.set_params(positive=classes.tolist()[positive])
    warn_if_groups_ignored(estimator, groups)
    is_categorical = isinstance(getattr(y, "dtype", None), pd.CategoricalDtype)
    y = pd.Series(y) if is_categorical else classes[labels]
    return Study(
        estimator, X, y, groups, classes, labels, positive, seed, fingerprint(X, y, groups)
    )


def _plans(
    study: Study, cv: Any, n_repeats: int, n_permutations: int, with_importance: bool
) -> list[list[Unit]]:
    """The units of the real labels, and then of each shuffle."""
    labels, groups, seed = study.labels, study.groups, study.seed
    splits = make_splits(cv, labels, groups, seed, n_repeats=n_repeats, announce=True)
    check_training_classes(splits, labels, study.classes)
    n_measured = len(splits) // n_repeats * with_importance
    plans = [[Unit(*split, with_importance=at < n_measured) for at, split in enumerate(splits)]]
    for number in range(n_permutations):
        shuffle = shuffle_labels(labels, groups, np.random.default_rng([seed, number, 1]))
        if isinstance(cv, Integral):
            splits = make_splits(cv, labels[shuffle], groups, seed, n_repeats=n_repeats)
        plans.append([Unit(*split, shuffle) for split in splits])
    return plans


def count_repeats(cv: Any, n_repeats: int | None, n_rows: int) -> int:
    check_count("n_repeats", n_repeats)
    if isinstance(cv, Integral):
        return n_repeats or (3 if n_rows <= MAX_REPEATED_ROWS else 1)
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


def _permutations(real: OutOfFold, shuffled: list[OutOfFold], metric: str) -> Permutations | None:
    if not shuffled:
        return None
    estimates = [run.metrics()[metric].estimate for run in shuffled]
    return Permutations(permutation_p_value(real.metrics()[metric].estimate, estimates), estimates)
