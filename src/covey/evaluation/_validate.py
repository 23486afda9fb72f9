"""External validation: a finished model on labelled rows that it has never seen."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from covey import models
from covey._errors import CoveyError, CoveyWarning
from covey._files import MARKS_FILE
from covey._findings import Finding, OpenQuestions, ask
from covey._outcome import outcome_of_model
from covey._python_messages import speaking_python
from covey.data import (
    LEAKS,
    Task,
    as_pandas,
    as_read,
    columns_of,
    find_reliance,
    knows_own_rows,
    listing,
    make_task,
    make_task_for,
    without_own_rows,
)
from covey.evaluation._breakdowns import Breakdowns
from covey.evaluation._documents import describe_design
from covey.evaluation._out_of_fold import OutOfFold, of_one_model
from covey.evaluation._outer import data_hash
from covey.evaluation._parts import FurtherPredictions, divided
from covey.evaluation._populations import Populations
from covey.evaluation._recalibrating import (
    are_recalibration_rows,
    check_recalibration,
    recalibrate_on,
)
from covey.evaluation._result import Evaluation
from covey.evaluation._study_rows import StudyRows
from covey.fitted import Model
from covey.folds import fixed_seed
from covey.models import Procedure, describe, own_model, predict_rows
from covey.stats import CutOff, Predictions


def validate(
    model: Any,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    site: Any = None,
    by: Any = None,
    baseline: Any = None,
    metric: str | None = None,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    align: bool | None = None,
    recalibrate: bool = False,
    random_state: Any = 0,
) -> Evaluation:
    """Assess a fitted model on new labelled rows: an external validation.

    The model is not changed. Rows that it was fitted on are left out, if it is covey's and was
    fitted in this program or loaded from its run's folder. Otherwise see to that yourself. If
    the model comes from an estimator's ``fit``, and reads a column that seems to be known only
    with the outcome, this raises :class:`OpenQuestions`.

    Parameters
    ----------
    model : fitted estimator
        Such as :func:`covey.load` gives. Its positive class and its cut-off hold here too.
    X : table of shape (n_rows, n_features)
        A DataFrame's columns are matched by name, and it may have others.
    y : array-like of shape (n_rows,)
    groups : array-like of shape (n_rows,), optional
        Rows of one group, such as one patient, are related, which widens the intervals.
    site, by : str or array-like of shape (n_rows,), optional
        A column of `X`, or its values. Each value gets its own figures, and sites are pooled.
    baseline : fitted estimator, optional
        A rival, whose AUC is compared by DeLong's test. By default the one that
        ``covey fit --baseline`` saved with the model, if `X` has its columns.
    metric : {"accuracy", "balanced_accuracy", "roc_auc", "f1"}, optional
        The headline. By default that of a ``CoveyClassifier``, and otherwise accuracy.
    drop, keep, align
        The answers where a frame seems to be in other units: columns to predict without, columns
        that are right as they are, and whether to bring each to its scale in training.
    recalibrate : bool, default=False
        Also give a copy of one of covey's models a new intercept and slope. It is in
        the result's ``recalibrated``, with figures that are cross-validated on these rows.
    random_state : int, default=0
        Draws the folds of that cross-validation.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> import covey
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = covey.CoveyClassifier("logistic", random_state=0).fit(X[::2], y[::2])
    >>> result = covey.validate(model, X[1::2], y[1::2], recalibrate=True)
    >>> result.better_than_chance, list(result.calibration)
    (True, ['intercept', 'slope', 'observed_expected'])
    >>> result.recalibrated.model.predict(X[:3]).tolist()
    [0, 0, 0]
    """
    from sklearn.exceptions import NotFittedError  # the command validates without scikit-learn
    from sklearn.utils.validation import check_is_fitted

    fitted = {"model": model} | ({} if baseline is None else {"baseline": baseline})
    for name, given in fitted.items():
        try:
            check_is_fitted(given)
        except (NotFittedError, TypeError) as error:
            raise CoveyError(
                f"validate needs a fitted estimator as its {name}. Call fit, or covey.load."
            ) from error
    names = getattr(model, "feature_names_in_", ())
    if own_model(model) and isinstance(X, np.ndarray) and X.shape[1:] == (len(names),):
        X = pd.DataFrame(X, columns=names)  # so that it passes through the model's transforms
    breakdowns = Breakdowns.in_memory(X, site=site, by=by)
    has_columns = baseline is not None
    if baseline is None and hasattr(model, "baseline_"):
        baseline = model.baseline_
        has_columns = set(baseline.feature_names_in_) <= set(getattr(as_pandas(X), "columns", ()))
    if has_columns:
        breakdowns = replace(breakdowns, baseline=columns_of(baseline, X))
    with speaking_python():
        task, predictable = make_task_for(model, X, y, groups, drop=drop, keep=keep, align=align)
        task, unseen = without_own_rows(task, model)
        ask(_leaks_in(task, model, keep))
        rows = predictable[unseen]
        options = {"metric": metric, "recalibrate": recalibrate, "random_state": random_state}
        return validate_task(task, model, breakdowns.take(rows), baseline, **options)


def validate_task(
    task: Task,
    model: Any,
    breakdowns: Breakdowns,
    baseline: Any,
    *,
    metric: str | None = None,
    recalibrate: bool = False,
    random_state: Any = 0,
) -> Evaluation:
    """:func:`validate`. The fitted `baseline` is left out if `breakdowns` lacks its columns."""
    own, seed = own_model(model), fixed_seed(random_state)
    options = own.options if own else {}
    headline = task.outcome.assessment.headline(
        metric or options.get("metric"), within_batches=task.batches is not None
    )
    findings = [finding.worded() for finding in task.findings]
    if recalibrate:
        check_recalibration(own, task, seed)
    predictions, populations = _predictions_of(model, task.X, task), Populations.of(task, model)
    if (populations and populations.are_the_same()) or are_recalibration_rows(own, predictions):
        raise CoveyError(
            "These are the very rows that the model was fitted or recalibrated on, so every figure "
            "would flatter. Give rows that it has never seen."
        )
    is_unchecked = own is not None and "published" not in own.recipe and not knows_own_rows(own)
    is_aligned = any(finding.code == "aligned" for finding in task.findings)
    may_be_own = is_unchecked and not is_aligned
    if may_be_own and populations and populations.are_nearly_the_same(as_read(task.X)):
        raise CoveyError(
            "This table is far more like the one that the model was fitted on than other patients "
            "would be, so most of its rows must be the model's own. Give rows that it has never "
            f"seen, or use the model in its run's folder, where {MARKS_FILE} tells them apart."
        )
    further = FurtherPredictions(by=breakdowns.by)
    if baseline is not None:
        columns = [str(name) for name in getattr(baseline, "feature_names_in_", ["other model"])]
        if not task.outcome.is_like(outcome_of_model(baseline, task.y)):
            raise CoveyError(
                "The baseline has other classes, or another outcome. Fit it on the same."
            )
        if breakdowns.baseline is None:
            findings.append(f"The baseline is left out, as it needs {listing(columns)}.")
        else:
            rival = _predictions_of(baseline, breakdowns.baseline, task)
            further = replace(further, baseline=rival, baseline_columns=columns)
    if sites := breakdowns.site:
        further = replace(further, site=sites.name, sites=divided(predictions, sites))
    for finding in findings:
        warnings.warn(finding, CoveyWarning, stacklevel=3)
    record = {"repeat": 0, "fold": 0, "threshold": describe(model).threshold}
    used, is_named = task, hasattr(model, "feature_names_in_") and isinstance(task.X, pd.DataFrame)
    if is_named and hasattr(model, "used_features_"):
        used = replace(task, X=task.X.loc[:, task.X.columns.isin(model.used_features_)])
    procedure = describe_design(task, predictions) | {
        "estimator": _name_of(own) if own else models.outline(model),
        "model": Procedure(options["model"]).name(task.outcome) if "model" in options else None,
        "external": True,
        "seen_before": False,
        "overlap_unchecked": is_unchecked,
        "own_splits": False,
        "data_hash": data_hash(task),
        "seed": seed,
    }
    return Evaluation(
        headline.name,
        task.outcome,
        None,
        tuple(findings),
        OutOfFold(predictions, None, [record], 0.0, {}),
        task.index,
        used.feature_names,
        procedure,
        _reliance=find_reliance(task.X, predictions),
        _further=further,
        _rows=StudyRows.of(used, model),
        _cut_off=CutOff.among(options),
        development=getattr(model, "development_", None),
        populations=populations.by_column() if populations else None,
        recalibrated=recalibrate_on(task, own, seed) if recalibrate and own else None,
    )


def _leaks_in(task: Task, model: Any, keep: Sequence[str]) -> list[Finding]:
    """An estimator's own ``fit`` uses any column, so what a study would have asked is asked now."""
    if "metrics" in getattr(model, "development_", ()):
        return []
    X = as_pandas(task.X)
    if isinstance(X, pd.DataFrame) and hasattr(model, "used_features_"):
        X = X.loc[:, X.columns.isin(model.used_features_)]
    try:
        make_task(X, task.y, "none", kind=type(task.outcome), to_estimate=True, keep=keep)
    except CoveyError as error:  # any other doubt is about fitting on these rows, which nobody does
        return [
            replace(
                own,
                text=f"{own.text} If it comes too late, fit the model again without it.",
                answers=tuple(answer for answer in own.answers if "keep" in answer.options),
            )
            for own in (error.questions if isinstance(error, OpenQuestions) else ())
            if own.code in LEAKS
        ]
    return []


def _name_of(model: Model) -> str:
    return model.recipe.get("published") or model.outcome.learning.estimator_name


def _predictions_of(model: Any, X: Any, task: Task) -> Predictions:
    """What a fitted model says of `X`, whose rows are those of `task`."""
    estimator = None if own_model(model) else model
    return of_one_model(task, predict_rows(model, X, task.outcome), estimator)
