"""The task of labelled rows that a finished model has never seen."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._findings import Answer, Finding, ask, done
from covey._outcome import Labelled, outcome_of_model
from covey.data._dataset import Dataset
from covey.data._task import Task, group_codes
from covey.data._wording import counted, listing, quoted
from covey.data.checks._frames_and_arrays import out_of_order
from covey.data.checks._related_rows import tidy_groups
from covey.data.formats._frames import as_pandas
from covey.data.new_rows._alignment import aligned
from covey.data.new_rows._differences import differences
from covey.data.new_rows._expected import Expected
from covey.data.new_rows._matching import match_values
from covey.data.new_rows._reading import frame_for
from covey.data.new_rows._refusals import refusals
from covey.data.new_rows._screening import NOTE


def class_numbers(y: pd.Series, classes: list[Any]) -> tuple[np.ndarray, list[Any]]:
    """Each row's position in `classes`, and the labels that are not among them.

    A row without a label gets -1, and one with an unknown label gets ``len(classes)``.
    """
    codes, present = pd.factorize(y)
    matched = match_values(map(str, present), classes)
    numbers = [
        classes.index(label) if label in classes else matched.get(str(label), len(classes))
        for label in present.tolist()
    ]
    unknown = [label for label, at in zip(present, numbers, strict=True) if at == len(classes)]
    return np.array([*numbers, -1])[codes], unknown


def make_task_for(
    model: Any,
    X: Any,
    y: Any,
    groups: Any = None,
    *,
    drop: Collection[str] = (),
    keep: Collection[str] = (),
    align: bool | None = None,
) -> tuple[Task, np.ndarray]:
    """The task of a table in memory, and the positions of its rows that can be predicted.

    A frame is read as a file is, and so may have more columns than the model takes.
    """
    findings = list(out_of_order(X, y=y, groups=groups))
    n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
    labelled, rows = outcome_of_model(model, y).new_labels(y, n_rows), np.arange(n_rows)
    frame, expected = as_pandas(X), _expected_of(model)
    if expected is None or not isinstance(frame, pd.DataFrame):
        X = columns_of(model, X)
    else:
        X, done_to_it = frame_for(expected, frame.assign(**dict.fromkeys(drop, np.nan)))
        findings += done_to_it
        X = aligned(X, expected, frame.columns.tolist(), findings) if align else X
        findings += differences(X, expected, [*keep, *drop], asks_about_scale=align is None)
        ask(findings)
        X, is_predicted = _screened(model, X, findings)
        rows = np.flatnonzero(is_predicted)
    ask(findings)
    task = _task_for(X, labelled, groups, findings)
    return (task if len(rows) == n_rows else task.take(rows)), rows


def _expected_of(model: Any) -> Expected | None:
    """None for an estimator that is not covey's, or that was fitted on an array."""
    return Expected.of(model) if "columns" in (getattr(model, "recipe_", None) or {}) else None


def _screened(
    model: Any, X: pd.DataFrame, findings: list[Finding]
) -> tuple[pd.DataFrame, np.ndarray]:
    """The rows as ``covey predict`` takes them, and which of them it predicts."""
    if hasattr(model, "fitted_"):
        X, table, is_refused = model.fitted_.screened(X)
        notes = np.asarray(table.get(NOTE, ()))
    else:
        is_refused = (notes := refusals(X, Expected.of(model))) != ""
    if is_refused.all():
        raise CoveyError(f"No row can be predicted. In the first: {notes[0]}")
    if is_refused.any():
        text = (
            f"Left out as empty, or for a value unlike any in training: "
            f"{counted(is_refused.sum(), 'row')}. The model gives them no prediction."
        )
        first = f"In the first: {notes[is_refused.argmax()]}"
        findings.append(done("not-predicted", text, private=first, n_rows=int(is_refused.sum())))
    return X, ~is_refused


def grouped_by_ids(dataset: Dataset) -> Dataset:
    """Unless there are groups already, labelled rows with the same id are related."""
    ids, y = dataset.ids, dataset.y
    if dataset.groups is not None or ids is None or y is None or ids[y.notna()].dropna().is_unique:
        return dataset
    text = f"{quoted(ids.name)} repeats, so rows with the same value are taken to be related."
    finding = done("subjects", text, Answer.of("If they are not", groups="none"))
    return replace(dataset, groups=ids).noting(finding)


def task_for(model: Any, dataset: Dataset, **options: Any) -> Task:
    """The task of a file that :func:`read_new` has read: its labelled rows."""
    if dataset.y is None or dataset.y.isna().all():
        raise CoveyError(
            "The file has no labels to validate against. Name their column with --target, or "
            "use 'covey predict' for rows without labels."
        )
    findings, is_labelled = list(dataset.findings), dataset.y.notna()
    n_unlabelled = int((~is_labelled).sum())
    rows, is_predicted = _screened(model, dataset.X[is_labelled], findings)
    is_labelled.loc[is_labelled] = is_predicted
    aside = {name: own[is_labelled] for name, own in dataset.aside.items()}
    with_target = replace(dataset, X=rows[is_predicted], y=dataset.y[is_labelled], aside=aside)
    labelled = outcome_of_model(model, with_target.y).new_file_labels(with_target, **options)
    is_labelled.loc[is_labelled] = labelled_rows = labelled.is_labelled
    if n_unlabelled := n_unlabelled + int((~labelled.is_labelled).sum()):
        text = f"Left out for lack of a label: {counted(n_unlabelled, 'row')}."
        findings.append(done("unlabelled", text))
    labelled = labelled._replace(labels=labelled.labels[labelled.is_labelled])
    X, y = as_fitted(model, with_target.X[labelled_rows]), dataset.y[is_labelled]
    groups, ids = (
        None if own is None else own[is_labelled] for own in (dataset.groups, dataset.ids)
    )
    recipe = {"target": y.name, "groups": None if groups is None else groups.name}
    groups = None if groups is None else tidy_groups(groups, findings)
    task = _task_for(X, labelled, groups, findings)
    return replace(task, ids=ids, recipe=recipe, n_unlabelled=n_unlabelled)


def as_fitted(model: Any, X: pd.DataFrame) -> pd.DataFrame:
    """A file's table without its names, if the model was fitted without any."""
    return X if hasattr(model, "feature_names_in_") else X.set_axis(range(X.shape[1]), axis=1)


def columns_of(model: Any, X: Any) -> Any:
    """A frame's columns that `model` was fitted on, by name. Those it ignores may be absent."""
    frame, names = as_pandas(X), list(getattr(model, "feature_names_in_", ()))
    if not (names and isinstance(frame, pd.DataFrame) and frame.columns.is_unique):
        return X
    if absent := [n for n in getattr(model, "used_features_", names) if n not in frame.columns]:
        raise CoveyError(f"X lacks {listing(absent)}, which the model needs. Add or rename them.")
    return frame.reindex(columns=names)


def _task_for(X: Any, labelled: Labelled, groups: Any, findings: list[Any]) -> Task:
    outcome, labels, found = labelled
    codes, y = group_codes(groups, len(labels)), outcome.as_y(labels, None)
    return Task(X, y, outcome, labels, codes, findings=(*findings, *found))
