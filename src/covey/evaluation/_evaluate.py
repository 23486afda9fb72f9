"""Nested cross-validation of any estimator, for any outcome."""

import threading
import warnings
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np

from covey import models
from covey._choices import BLEND, REGRESSION
from covey._errors import CoveyError, CoveyWarning
from covey._outcome import outcome_named, outcome_of_estimator
from covey._python_messages import AS_SCIKIT_LEARN, speaking_python
from covey._sample_size import SampleSize
from covey.data import Task, as_pandas, as_read, count_parameters, find_reliance, make_task
from covey.evaluation._breakdowns import Breakdowns
from covey.evaluation._documents import as_json, describe_design
from covey.evaluation._fits import Fit
from covey.evaluation._out_of_fold import OutOfFold
from covey.evaluation._outer import Progress, data_hash, issue_warnings, run_units
from covey.evaluation._parts import FurtherPredictions
from covey.evaluation._result import Evaluation
from covey.evaluation._shuffling import shuffle_rows, shuffle_test
from covey.evaluation._sites import site_predictions, site_units
from covey.evaluation._study_rows import StudyRows
from covey.fitted import Model, as_estimator
from covey.folds import fixed_seed, make_splits
from covey.models import AnyProcedure, Procedure, Regression, remembering
from covey.optimize import check_count
from covey.runtime import forking
from covey.stats import CutOff, default_repeats


def evaluate(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    metric: str | None = None,
    positive: Any = None,
    horizon: float | None = None,
    threshold: float | None = None,
    sensitivity: float | None = None,
    specificity: float | None = None,
    baseline: Any = None,
    site: Any = None,
    by: Any = None,
    batch: Any = None,
    drop: Sequence[Any] = (),
    keep: Sequence[Any] = (),
    missing: Any = (),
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
    flatters the result. A frame or an array gets the checks of ``covey check``: related rows stay
    in one fold, and where the command would ask or leave out a column, this raises
    :class:`OpenQuestions`.

    Parameters
    ----------
    estimator : scikit-learn classifier, regressor, survival model, pipeline or search
        It is cloned. Each ``random_state`` in it that is None takes this call's seed.
    X : table, array or sparse matrix of shape (n_rows, n_features)
        Whatever `estimator` takes, such as a pandas, polars or Arrow table, or a square kernel.
    y : array-like of shape (n_rows,)
        Classes, numbers for a regressor, or events and times as scikit-survival takes them.
    groups : str or array-like of shape (n_rows,), optional
        Rows of one group, such as one patient, are never divided, here or in inner splits. A
        string names a column of `X`, and ``"none"`` says that the rows are unrelated.
    metric : str, optional
        The headline. For classes "accuracy", "balanced_accuracy", "roc_auc" or "f1": by default
        that of a ``CoveyClassifier``, and otherwise the first. For a number "r2", "rmse" or "mae".
    positive : label, optional
        The positive one of two classes. By default as the names say, or else the rarer.
    horizon : float, optional
        For a time to an event, the time by which its risk is judged.
    threshold, sensitivity, specificity : float, optional
        At most one, for two classes. A row is called positive from the probability `threshold`
        up, or from one that is chosen inside each training fold to give that sensitivity or
        specificity.
    baseline : list of str, or table, optional
        Columns of `X`, or the values themselves, such as an existing score. A regression on
        them is tested on the same folds, and its AUC, C or R² is compared.
    site : str or array-like of shape (n_rows,), optional
        Each site is also left out in turn. A column of `X` that is named here is no feature.
    by : str, list of str, or array-like of shape (n_rows,), optional
        Columns of `X`, or their values. Each value gets its own figures; a number is banded.
    batch : str or array-like of shape (n_rows,), optional
        A column of `X`, or its values. The headline then compares only rows of one batch.
    drop, keep, missing : list, optional
        Answers to questions: columns to leave out, columns that are as they should be, and codes
        to replace by NaN, such as ``"age=999"``. An array's columns are named by position.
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
    procedure, given = models.procedure_of(estimator), {"positive": positive, "horizon": horizon}
    reading = {name: value for name, value in given.items() if value is not None}
    if isinstance(estimator, models.CoveyEstimator):
        kind, reading = outcome_named(estimator._outcome_name), estimator._reading() | reading
    else:
        kind = outcome_of_estimator(estimator, y)
    by_accuracy = (metric or procedure.metric) in (None, "accuracy")
    with speaking_python(**AS_SCIKIT_LEARN):
        breakdowns = Breakdowns.in_memory(X, baseline=baseline, site=site, by=by)
        X = as_pandas(X).drop(columns=site) if isinstance(site, str) else X
        reading |= {"keep": keep, "batch": batch, "by_accuracy": by_accuracy}
        return evaluate_task(
            make_task(
                X, y, groups, kind=kind, to_estimate=True, drop=drop, missing=missing, **reading
            ),
            procedure,
            breakdowns,
            cut_off=CutOff.of(
                threshold=threshold, sensitivity=sensitivity, specificity=specificity
            ),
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
    procedure: AnyProcedure,
    breakdowns: Breakdowns | None = None,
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
    breakdowns, seed = breakdowns or Breakdowns(), fixed_seed(random_state)
    procedure = procedure.seeded(seed, cut_off)
    headline = task.outcome.assessment.headline(
        metric or procedure.metric, within_batches=task.batches is not None
    )
    check_count("n_permutations", n_permutations, 0)
    fit = Fit(procedure, seed, np.arange(len(task)), None)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", CoveyWarning)
        for finding in task.findings:
            warnings.warn(finding.worded(), CoveyWarning, stacklevel=1)
        n_repeats = count_repeats(cv, n_repeats, len(task))
        plans = _plans(task, fit, cv, n_repeats, n_permutations, with_model)
        sites = site_units(task, breakdowns.site, fit) if breakdowns.site else {}
        fits = [*plans[0], *sites.values(), *[fit] * with_model]
        procedure.check(task, max(len(unit.train) for unit in fits))
    for warning in caught:
        warnings.warn(warning.message, stacklevel=3)
    tasks, finals, rivals = [task], [fit] * with_model, []
    if (baseline := breakdowns.baseline_task(task)) is not None:
        plain = Procedure(task.outcome.learning.baseline_model, random_state=seed)
        rival = fit._replace(procedure=plain, task=1)
        rivals = [rival._replace(train=own.train, test=own.test) for own in plans[0]]
        tasks, finals = [task, baseline], [fit, rival] * with_model

    # The fit on all rows takes longest, so it starts first.
    batches = [finals, *plans, [*sites.values()], rivals]
    units = [unit for batch in batches for unit in batch]
    store = procedure.store if store is None else store
    hashes, ready = list(map(data_hash, tasks)), [procedure.prepared(task), *tasks[1:]]
    with forking() if _is_safe_to_fork(procedure, hashes[0]) else nullcontext():
        results = run_units(ready, hashes, units, store=store, n_jobs=n_jobs, progress=progress)
    noted = [str(warning.message) for warning in caught] + issue_warnings(results)
    remaining = iter(results)
    fitted, *tested, at_sites, of_rivals = (list(islice(remaining, len(own))) for own in batches)

    real, *shuffled = map(partial(OutOfFold.gather, task), plans, tested)
    design = {"own_splits": not isinstance(cv, Integral), "seed": seed, "data_hash": hashes[0]}
    permutations, aucs = shuffle_test(headline, real.predictions, [s.predictions for s in shuffled])
    further = FurtherPredictions(
        OutOfFold.gather(task, rivals, of_rivals).predictions if rivals else None,
        [str(name) for name in tasks[1].feature_names] if rivals else [],
        breakdowns.site.name if breakdowns.site else None,
        site_predictions(task, sites, at_sites) or None,
        breakdowns.by,
    )
    finished = [
        remembering(own.model, tasks[unit.task], unit.procedure)
        for unit, own in zip(finals, fitted, strict=True)
        if isinstance(unit.procedure, Procedure)
    ]
    evaluation = Evaluation(
        metric=headline.name,
        outcome=task.outcome,
        permutations=permutations,
        warnings=tuple(noted),
        _run=real,
        _index=task.index,
        _features=task.feature_names,
        _procedure=describe_design(task, real.predictions) | procedure.describe(ready[0]) | design,
        _final=fitted[0].record if fitted else None,
        _reliance=find_reliance(task.X, real.predictions),
        _shuffled_aucs=aucs,
        _further=further,
        _rows=StudyRows.of(task, as_estimator(finished[0]) if finished else None),
        _cut_off=procedure.cut_off,
        sample_size=_sample_size(task, fitted[0].record if fitted else {}),
    )
    return evaluation, as_estimator(_equipped(evaluation, *finished)) if finished else None


def _sample_size(task: Task, final: dict[str, Any]) -> SampleSize:
    count = len(task.feature_names)
    if "regression" in final:
        count = max(final["regression"]["n_parameters"], 1)
    elif (frame := as_read(task.X)) is not None:
        count = count_parameters(frame)
    return task.outcome.sample_size(task.labels, count)


def _equipped(evaluation: Evaluation, model: Model, baseline: Model | None = None) -> Model:
    """With all that a later validation sets beside its own figures."""
    figures = {name: getattr(evaluation, name) for name in ("metrics", "calibration", "threshold")}
    return replace(model, development=model.development | as_json(figures), baseline=baseline)


def _is_safe_to_fork(procedure: AnyProcedure, identity: str | None) -> bool:
    """Whether covey's own model meets data of a known kind, in a program with no other thread."""
    is_known = isinstance(procedure, Procedure) and identity is not None
    return is_known and threading.active_count() == 1


def _plain_formula(task: Task, procedure: AnyProcedure) -> Regression | None:
    """The regression that a blend should beat, where the outcome and the table allow one."""
    if not isinstance(procedure, Procedure) or procedure.name(task.outcome) != BLEND:
        return None
    rival = Regression(Procedure(REGRESSION))
    return rival if procedure.max_features is None and rival.is_a_fair_rival(task) else None


def _plans(
    task: Task, fit: Fit, cv: Any, n_repeats: int, n_permutations: int, with_model: bool
) -> list[list[Fit]]:
    """`fit` on each split of the real labels, and then of each shuffle."""
    strata, groups, seed = task.strata, task.groups, fit.seed
    splits = make_splits(
        cv, strata, groups, seed, n_repeats=n_repeats, announce=True, given=task.as_given
    )
    task.outcome.check_folds(task.labels, [split.train for split in splits])
    if cut_off := fit.procedure.cut_off:
        for train, _ in splits:
            task.outcome.learning.check_cut_off(cut_off, task.labels[train], "a training fold")
    n_examined = len(splits) // n_repeats * with_model
    rival = _plain_formula(task, fit.procedure) if with_model else None
    plans = [
        [
            fit._replace(train=train, test=test, examined=at < n_examined, rival=rival)
            for at, (train, test) in enumerate(splits)
        ]
    ]
    for number in range(n_permutations):
        shuffle = shuffle_rows(task, np.random.default_rng([seed, number, 1]))
        if isinstance(cv, Integral):
            splits = make_splits(cv, strata[shuffle], groups, seed, n_repeats=n_repeats)
        plans.append([fit._replace(train=a, test=b, shuffle=shuffle) for a, b in splits])
    return plans


def count_repeats(cv: Any, n_repeats: int | None, n_rows: int) -> int:
    check_count("n_repeats", n_repeats)
    if isinstance(cv, Integral):
        return n_repeats or default_repeats(n_rows)
    if n_repeats not in (None, 1):
        raise CoveyError("n_repeats needs a number of folds as cv. Or use a repeated splitter.")
    return 1
