"""External validation: a finished model on labelled rows that it has never seen."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import NotFittedError
from sklearn.utils.validation import check_is_fitted

from covey._errors import CoveyError, CoveyWarning
from covey.data import Task, as_pandas, columns_of, find_reliance, listing, make_task_for
from covey.evaluation._answers import Answers, divided
from covey.evaluation._documents import describe_validation
from covey.evaluation._out_of_fold import OutOfFold
from covey.evaluation._questions import Questions
from covey.evaluation._recalibrating import check_recalibration, recalibrate_on
from covey.evaluation._result import Evaluation
from covey.evaluation._study_rows import Populations, StudyRows
from covey.folds import fixed_seed
from covey.models import cut_off_of, describe, predict_rows
from covey.stats import ACCURACY, METRICS, ClassPredictions, headline_metric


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
    recalibrate: bool = False,
    random_state: Any = 0,
) -> Evaluation:
    """Assess a fitted model on new labelled rows: an external validation.

    The model is not changed. The figures flatter if it was fitted on any of these rows, or on
    other rows of their subjects.

    Parameters
    ----------
    model : fitted classifier
        Such as :func:`covey.load` gives. Its positive class and its cut-off hold here too.
    X : table of shape (n_rows, n_features)
        A DataFrame's columns are matched by name, and it may have others.
    y : array-like of shape (n_rows,)
    groups : array-like of shape (n_rows,), optional
        Rows of one group, such as one patient, are related, which widens the intervals.
    site, by : str or array-like of shape (n_rows,), optional
        A column of `X`, or its values. Each value gets its own figures, and sites are pooled.
    baseline : fitted classifier, optional
        A rival, whose AUC is compared by DeLong's test. By default the one that
        ``covey fit --baseline`` saved with the model, if `X` has its columns.
    metric : {"accuracy", "balanced_accuracy", "roc_auc", "f1"}, optional
        The headline. By default that of a ``CoveyClassifier``, and otherwise accuracy.
    recalibrate : bool, default=False
        Also give a copy of a two-class ``CoveyClassifier`` a new intercept and slope. It is in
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
    for name, given in {"model": model, "baseline": baseline}.items():
        try:
            if name == "model" or given is not None:
                check_is_fitted(given)
        except (NotFittedError, TypeError) as error:
            raise CoveyError(
                f"validate needs a fitted classifier as its {name}. Call fit, or covey.load."
            ) from error
    questions = Questions.in_memory(X, site=site, by=by)
    has_columns = baseline is not None
    if baseline is None and hasattr(model, "baseline_"):
        baseline = model.baseline_
        has_columns = set(baseline.feature_names_in_) <= set(getattr(as_pandas(X), "columns", ()))
    if has_columns:
        questions = replace(questions, baseline=columns_of(baseline, X))
    task = make_task_for(model, X, y, groups)
    options = {"metric": metric, "recalibrate": recalibrate, "random_state": random_state}
    return validate_task(task, model, questions, baseline, **options)


def validate_task(
    task: Task,
    model: Any,
    questions: Questions,
    baseline: Any,
    *,
    metric: str | None = None,
    recalibrate: bool = False,
    random_state: Any = 0,
) -> Evaluation:
    """:func:`validate`. The fitted `baseline` is left out if `questions` lacks its columns."""
    own_metric = getattr(model, "metric", None)
    headline = headline_metric(
        metric or (own_metric if own_metric in [*METRICS] else ACCURACY.name)
    )
    seed, findings = fixed_seed(random_state), [own.worded() for own in task.findings]
    if recalibrate:
        check_recalibration(model, task, seed)
    predictions = predictions_of(model, task.X, task)
    development = getattr(model, "development_", None)
    populations = Populations.of(task, model)
    is_seen = populations is not None and populations.are_the_same()
    is_seen = is_seen or _is_recalibration_table(development, predictions)
    if is_seen:
        findings.insert(
            0,
            "These seem to be the very rows that the model was fitted or recalibrated on. Then "
            "this is no validation, and every figure flatters. Give rows that it has never seen.",
        )
    answers = Answers(by=questions.by)
    if baseline is not None:
        columns = [str(name) for name in getattr(baseline, "feature_names_in_", ["other model"])]
        if list(baseline.classes_) != task.outcome.classes.tolist():
            raise CoveyError("The baseline has other classes than the model. Fit it on the same.")
        if questions.baseline is None:
            findings.append(f"The baseline is left out, as it needs {listing(columns)}.")
        else:
            rival = predictions_of(baseline, questions.baseline, task)
            answers = replace(answers, baseline=rival, baseline_columns=columns)
    if sites := questions.site:
        answers = replace(answers, site=sites.name, sites=divided(predictions, sites))
    for finding in findings:
        warnings.warn(finding, CoveyWarning, stacklevel=3)
    record = {"repeat": 0, "fold": 0, "threshold": describe(model).threshold}
    used, is_named = task, hasattr(model, "feature_names_in_") and isinstance(task.X, pd.DataFrame)
    if is_named and hasattr(model, "used_features_"):
        used = replace(task, X=task.X.loc[:, task.X.columns.isin(model.used_features_)])
    run = OutOfFold(predictions, None, [record], 0.0, {})
    return Evaluation(
        headline.name,
        task.outcome.classes,
        None,
        tuple(findings),
        run,
        task.index,
        used.feature_names,
        describe_validation(task, model, run) | {"seed": seed, "seen_before": is_seen},
        _reliance=find_reliance(task.X, predictions),
        _answers=answers,
        _rows=StudyRows.of(used, model),
        _cut_off=cut_off_of(model),
        development=development,
        populations=populations.by_column() if populations else None,
        recalibrated=recalibrate_on(task, model, seed) if recalibrate else None,
    )


def predictions_of(model: Any, X: Any, task: Task) -> ClassPredictions:
    """What a fitted model says of `X`, whose rows are those of `task`."""
    return ClassPredictions.of_one_model(
        task.labels,
        **predict_rows(model, X, task.outcome.classes),
        positive=task.outcome.positive,
        groups=task.groups,
        has_probabilities=hasattr(model, "predict_proba"),
    )


def _is_recalibration_table(
    development: dict[str, Any] | None, predictions: ClassPredictions
) -> bool:
    if not (marks := (development or {}).get("recalibrated_on")):
        return False
    risks = predictions.positive_scores()[1]
    return len(risks) == marks["n_rows"] and bool(np.isclose(risks.std(), marks["spread"], 1e-9, 0))
