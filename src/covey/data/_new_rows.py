"""The task of labelled rows that a finished model has never seen."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._findings import as_findings
from covey._outcome import Labelled, outcome_of_model
from covey.data._dataset import Dataset
from covey.data._in_memory import as_pandas, as_read
from covey.data._matching import match_values
from covey.data._task import Task, group_codes
from covey.data._wording import counted, listing, quoted
from covey.data.checks._drift import drift_warnings
from covey.data.checks._frames_and_arrays import out_of_order
from covey.data.checks._related_rows import tidy_groups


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


def positive_of(model: Any) -> int | None:
    """The position of a fitted model's positive class: its own, or else the second of two."""
    classes = list(model.classes_)
    label = getattr(model, "positive_", classes[1] if len(classes) == 2 else None)
    return None if label is None else classes.index(label)


def make_task_for(model: Any, X: Any, y: Any, groups: Any = None) -> Task:
    """The task of a table in memory. A frame may have more columns than the model takes."""
    findings = list(out_of_order(X, y=y, groups=groups))
    X = columns_of(model, X)
    if (frame := as_read(X)) is not None:
        columns = (getattr(model, "recipe_", None) or {}).get("columns")
        findings += drift_warnings(frame, getattr(model, "used_features_", frame.columns), columns)
    labelled = outcome_of_model(model, y).new_labels(
        y, X.shape[0] if hasattr(X, "shape") else len(X)
    )
    return _task_for(X, labelled, groups, findings)


def task_for(model: Any, dataset: Dataset, *, groups_from_ids: bool, **options: Any) -> Task:
    """The task of a file that :func:`read_new` has read: its labelled rows."""
    if dataset.y is None or dataset.y.isna().all():
        raise CoveyError(
            "The file has no labels to validate against. Name their column with --target, or "
            "use 'covey predict' for rows without labels."
        )
    findings, is_labelled = list(dataset.findings), dataset.y.notna()
    aside = {name: own[is_labelled] for name, own in dataset.aside.items()}
    with_target = replace(dataset, X=dataset.X[is_labelled], y=dataset.y[is_labelled], aside=aside)
    labelled = outcome_of_model(model, with_target.y).new_file_labels(with_target, **options)
    is_labelled.loc[is_labelled] = labelled.is_labelled
    labelled = labelled._replace(labels=labelled.labels[labelled.is_labelled])
    if n_unlabelled := int((~is_labelled).sum()):
        findings.append(f"Left out for lack of a label: {counted(n_unlabelled, 'row')}.")
    X, y = as_fitted(model, dataset.X[is_labelled]), dataset.y[is_labelled]
    groups, ids = (
        None if own is None else own[is_labelled] for own in (dataset.groups, dataset.ids)
    )
    if groups is None and groups_from_ids and ids is not None and not ids.dropna().is_unique:
        groups = ids
        findings.append(
            f"{quoted(ids.name)} repeats, so rows with the same value are taken to be related. If "
            "they are not, give --groups none."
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
    return Task(X, y, outcome, labels, codes, findings=as_findings([*findings, *found]))
