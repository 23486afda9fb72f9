"""Nested cross-validation of any classifier."""

import threading
import warnings
from contextlib import nullcontext
from functools import partial
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np

from covey._errors import CoveyError, CoveyWarning
from covey.data import Task, as_pandas, find_reliance, make_task
from covey.evaluation._answers import Answers
from covey.evaluation._documents import as_json, describe_procedure
from covey.evaluation._fits import Fit, own_store
from covey.evaluation._out_of_fold import OutOfFold
from covey.evaluation._outer import Progress, data_hash, issue_warnings, run_units
from covey.evaluation._questions import Questions
from covey.evaluation._result import Evaluation
from covey.evaluation._shuffling import shuffle_labels, shuffle_test
from covey.evaluation._sites import site_predictions, site_units
from covey.evaluation._study_rows import StudyRows
from covey.folds import fixed_seed, make_splits, warn_if_groups_ignored
from covey.models import CoveyClassifier, check_estimator, cut_off_of, seeded
from covey.optimize import check_count
from covey.runtime import forking
from covey.stats import ACCURACY, METRICS, CutOff, default_repeats, headline_metric


def evaluate(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    metric: str | None = None,
    positive: Any = None,
    threshold: float | None = None,
    sensitivity: float | None = None,
    specificity: float | None = None,
    baseline: Any = None,
    site: Any = None,
    by: Any = None,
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
    is dropped unasked and no groups are inferred.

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
    threshold, sensitivity, specificity : float, optional
        At most one, for two classes. A row is called positive from the probability `threshold`
        up, or from one that is chosen inside each training fold to give that sensitivity or
        specificity.
    baseline : list of str, or table, optional
        Columns of `X`, or the values themselves, such as an existing score. A logistic model of
        them is tested on the same folds, and its AUC is compared.
    site : str or array-like of shape (n_rows,), optional
        Each site is also left out in turn. A column of `X` that is named here is no feature.
    by : str or array-like of shape (n_rows,), optional
        A column of `X`, or its values. Each value gets its own figures.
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
    questions = Questions.in_memory(X, baseline=baseline, site=site, by=by)
    X = as_pandas(X).drop(columns=site) if isinstance(site, str) else X
    return evaluate_task(
        make_task(X, y, groups, positive, by_accuracy=by_accuracy),
        estimator,
        questions,
        cut_off=CutOff.of(threshold=threshold, sensitivity=sensitivity, specificity=specificity),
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
    questions: Questions | None = None,
    *,
    cut_off: CutOff | None = None,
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
    questions, fit = questions or Questions(), _fit(task, estimator, cut_off, random_state)
    procedure, cut_off = fit.procedure, cut_off or cut_off_of(estimator)
    if isinstance(procedure, CoveyClassifier):
        metric = metric or procedure.metric
    headline = headline_metric(metric or ACCURACY.name)
    check_count("n_permutations", n_permutations, 0)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", CoveyWarning)
        for finding in task.findings:
            warnings.warn(finding.worded(), CoveyWarning, stacklevel=1)
        warn_if_groups_ignored(procedure, task.groups)
        n_repeats = count_repeats(cv, n_repeats, len(task))
        plans = _plans(task, fit, cv, n_repeats, n_permutations, with_model)
        if cut_off:
            for unit in plans[0]:
                cut_off.check(task.labels[unit.train], task.outcome.positive, "a training fold")
        sites = site_units(task, questions.site, fit, cut_off) if questions.site else {}
    for warning in caught:
        warnings.warn(warning.message, stacklevel=3)
    tasks, finals, rivals = [task], [fit] * with_model, []
    if (baseline := questions.baseline_task(task)) is not None:
        logistic = _fit(baseline, CoveyClassifier("logistic"), None, fit.seed)._replace(task=1)
        rivals = [logistic._replace(train=own.train, test=own.test) for own in plans[0]]
        tasks, finals = [task, baseline], [fit, logistic] * with_model

    # The fit on all rows takes longest, so it starts first.
    batches = [finals, *plans, [*sites.values()], rivals]
    units = [unit for batch in batches for unit in batch]
    check_estimator(procedure, max(len(unit.train) for unit in units))
    store = own_store(procedure) if store is None else store
    hashes = list(map(data_hash, tasks))
    with forking() if _is_safe_to_fork(procedure, hashes[0]) else nullcontext():
        outcomes = run_units(tasks, hashes, units, store=store, n_jobs=n_jobs, progress=progress)
    noted = [str(warning.message) for warning in caught] + issue_warnings(outcomes)
    remaining = iter(outcomes)
    fitted, *tested, at_sites, of_rivals = (list(islice(remaining, len(own))) for own in batches)

    real, *shuffled = map(partial(OutOfFold.gather, task), plans, tested)
    design = {"own_splits": not isinstance(cv, Integral), "seed": fit.seed, "data_hash": hashes[0]}
    design["checked"] = hasattr(task.X, "columns")
    permutations, aucs = shuffle_test(headline, real.predictions, [s.predictions for s in shuffled])
    answers = Answers(
        OutOfFold.gather(task, rivals, of_rivals).predictions if rivals else None,
        [str(name) for name in tasks[1].feature_names] if rivals else [],
        questions.site.name if questions.site else None,
        site_predictions(task, sites, at_sites) or None,
        questions.by,
    )
    model = fitted[0].model if fitted else None
    evaluation = Evaluation(
        headline.name,
        task.outcome.classes,
        permutations,
        tuple(noted),
        real,
        task.index,
        task.feature_names,
        describe_procedure(task, procedure, real) | design,
        fitted[0].record if fitted else None,
        find_reliance(task.X, real.predictions),
        aucs,
        _answers=answers,
        _rows=StudyRows.of(task, model),
        _cut_off=cut_off,
    )
    if isinstance(model, CoveyClassifier):
        _equip(model, [outcome.model for outcome in fitted[1:]], tasks, evaluation)
    return evaluation, model


def _fit(task: Task, estimator: Any, cut_off: CutOff | None, random_state: Any) -> Fit:
    """The unit that fits on all rows, of which every other is a variant."""
    seed = fixed_seed(random_state)
    procedure = seeded(estimator, seed)
    if isinstance(procedure, CoveyClassifier):
        procedure.set_params(positive=task.outcome.positive_label)
        if cut_off:
            others = dict.fromkeys(["threshold", "sensitivity", "specificity"])
            procedure.set_params(**others | {cut_off.aim: cut_off.value})
        cut_off = None
    elif cut_off and not hasattr(procedure, "predict_proba"):
        raise CoveyError(
            f"{cut_off.aim} needs probabilities, and {type(procedure).__name__} gives none. Wrap "
            "it in CalibratedClassifierCV, or leave the option out."
        )
    check_estimator(procedure)
    return Fit(procedure, seed, np.arange(len(task)), None, cut_off=cut_off)


def _equip(
    model: CoveyClassifier, baselines: list[Any], tasks: list[Task], evaluation: Evaluation
) -> None:
    """Give the final model all that a later validation sets beside its own figures."""
    for own, task in zip([model, *baselines], tasks, strict=True):
        own._remember(task)
    figures = "metrics", "calibration", "threshold"
    model.development_ |= as_json({name: getattr(evaluation, name) for name in figures})
    if baselines:
        model.baseline_ = baselines[0]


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
    task.outcome.check_folds(labels, [split.train for split in splits])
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
