"""A task: what every fit and every assessment starts from, however the table arrived."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._findings import Finding, ask
from covey._outcome import Outcome, outcome_named
from covey.data._dataset import Dataset
from covey.data._in_memory import as_read, recipe_of
from covey.data.checks._checked_table import Prepared
from covey.data.checks._frames_and_arrays import (
    as_advice,
    check_in_memory,
    with_missing,
    without_columns,
)
from covey.data.checks._prepare import prepare
from covey.data.checks._samples import Samples
from covey.data.columns._numeric import in_few_blocks
from covey.data.columns._population import remembered_columns


@dataclass(frozen=True, eq=False, repr=False)
class Task:
    """A labelled table that has been checked. Build it with :func:`make_task` or :func:`task_of`.

    Attributes
    ----------
    X : any table with `len(self)` rows
        As the user gave it, for estimators that do their own encoding.
    y : Series or ndarray
        The labels as an estimator's ``fit`` gets them.
    outcome : Outcome
    labels : ndarray
        One entry for each row, as `outcome` reads them.
    groups, batches : ndarray or None
        Each row's group, and its batch, as a number.
    ids : Series or None
    recipe : dict
        How the table was read, as in ``Dataset``.
    findings : tuple of Finding
        What the checks set aside or doubt.
    own_groups : array-like or None
        The groups as a Python caller gave them, for the caller's own splitters and estimators.
    """

    X: Any
    y: Any
    outcome: Any
    labels: np.ndarray
    groups: np.ndarray | None = None
    ids: pd.Series | None = None
    recipe: dict[str, Any] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    own_groups: Any = None
    n_unlabelled: int = 0  # rows of the file that were left out
    batches: np.ndarray | None = None
    samples: Samples | None = None

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def strata(self) -> np.ndarray:
        return self.outcome.strata(self.labels)

    @property
    def index(self) -> pd.Index:
        return self.X.index if isinstance(self.X, pd.DataFrame) else pd.RangeIndex(len(self))

    @property
    def feature_names(self) -> list[Any]:
        """The columns' names, or else their positions."""
        if hasattr(self.X, "columns"):  # in an Arrow table, those are the cells
            names = getattr(self.X, "column_names", self.X.columns)
            return names.tolist() if isinstance(names, pd.Index) else list(names)
        return list(range(np.prod(np.shape(self.X[:1]))))

    @property
    def as_given(self) -> tuple[Any, Any, Any]:
        """X, y and groups for a splitter or a ``fit``, which may read their values."""
        return self.X, self.y, self.groups if self.own_groups is None else self.own_groups

    def remembered(self) -> dict[str, Any]:
        """What a model keeps of its table: the recipe, and a frame's named columns."""
        frame = as_read(self.X)
        if frame is None or not all(isinstance(name, str) for name in frame.columns.tolist()):
            return self.recipe
        columns = remembered_columns(frame)
        # A label may be as telling as a cell, so only those of the columns in use are kept.
        value_labels = {
            name: {
                code: label
                for code, label in labels.items()
                if name == self.recipe["target"] or label in columns["categories"].get(name, ())
            }
            for name, labels in self.recipe.get("value_labels", {}).items()
        }
        return self.recipe | {"columns": columns, "value_labels": value_labels}

    def take(self, rows: np.ndarray) -> Self:
        """Some of the rows. Labels and groups keep their numbers, and nothing is checked again."""
        parts = ("X", "y", "labels", "groups", "batches", "ids", "own_groups")
        return replace(self, **{part: take_rows(getattr(self, part), rows) for part in parts})

    def with_labels_of(self, rows: np.ndarray) -> Self:
        """The same table, in which each row has the label of the one that `rows` names."""
        return replace(self, y=take_rows(self.y, rows), labels=self.labels[rows])


def make_task(
    X: Any,
    y: Any,
    groups: Any = None,
    positive: Any = None,
    *,
    kind: type[Outcome] | None = None,
    to_estimate: bool = False,
    drop: Sequence[Any] = (),
    keep: Collection[Any] = (),
    missing: Any = (),
    **options: Any,
) -> Task:
    """The task of a table in memory, by default of classes. Its columns are used as given.

    If it is `to_estimate` performance, related rows are grouped and questions are raised.
    Otherwise only a frame is checked, and the findings are advice.
    """
    whole = X.tocsr() if hasattr(X, "tocsr") else in_few_blocks(with_missing(X, missing))
    X = without_columns(whole, drop)
    n_rows = X.shape[0] if hasattr(X, "shape") else len(X)
    options["positive"] = positive
    outcome, labels, found = read = (kind or outcome_named("classes")).from_y(y, n_rows, **options)
    given = None if to_estimate and isinstance(groups, str) else groups
    codes = group_codes(given, n_rows)
    task = Task(X, outcome.as_y(labels, y), outcome, labels, codes, own_groups=given)
    task = replace(task, recipe=recipe_of(X))
    if to_estimate:
        more, table = check_in_memory(whole, y, read, groups, keep, options | {"drop": drop})
        findings = _settled((*found, *more), options)
        is_named = isinstance(groups, str) and groups != "none"
        if table is None and (is_named or options.get("batch") is not None):
            raise CoveyError("batch, or groups by name, needs X as a DataFrame or an array.")
        return replace(task, findings=findings, **(_structure(table) if table else {}))
    if hasattr(X, "columns"):
        with suppress(CoveyError):  # a table that allows no estimate may still be fitted
            found = [*found, *map(as_advice, check_in_memory(X, y, read, groups, keep, options)[0])]
    return replace(task, findings=tuple(found))


def task_of(dataset: Dataset, positive: Any = None, **options: Any) -> Task:
    """The task of a file: what :func:`prepare` leaves, with `options`, if no question is open."""
    ready = (
        dataset if isinstance(dataset, Prepared) else prepare(dataset, positive=positive, **options)
    )
    return Task(
        ready.X,
        ready.outcome.as_y(ready.labels, ready.y),
        ready.outcome,
        ready.labels,
        ids=ready.ids,
        recipe=ready.recipe,
        findings=_settled(ready.findings, options),
        n_unlabelled=ready.n_unlabelled,
        **_structure(ready),
    )


def _settled(findings: Sequence[Finding], options: dict[str, Any]) -> tuple[Finding, ...]:
    """Raise the questions. Where models are only ranked, just those that could flatter them all."""
    if options.get("to_compare"):
        findings = [
            replace(own, kind="note")
            if own.kind == "question" and own.code in ("event", "missing-code")
            else replace(own, answers=tuple(a for a in own.answers if "time" not in a.options))
            for own in findings
        ]
    ask(findings)
    return tuple(findings)


def _structure(table: Prepared) -> dict[str, Any]:
    groups = group_codes(table.groups, len(table.X))
    return {"groups": groups, "batches": table.batches, "samples": table.samples}


def group_codes(groups: Any, n_rows: int) -> np.ndarray | None:
    """Number the groups from 0, in order of first appearance."""
    if groups is None:
        return None
    groups = np.asarray(groups)
    if groups.shape != (n_rows,):
        raise CoveyError(
            f"groups has shape {groups.shape} but there are {n_rows} rows. Give one group per row."
        )
    codes = pd.factorize(groups)[0]
    if (codes < 0).any():
        raise CoveyError(
            f"{(codes < 0).sum()} rows have no group. Give every row one; a row that is unrelated "
            "to the others gets a group of its own."
        )
    return codes.astype(np.int64, copy=False)


def take_rows(data: Any, rows: np.ndarray) -> Any:
    """The given rows of any table, column, sparse matrix or list. None stays None."""
    if data is None:
        return None
    if hasattr(data, "iloc") or type(data).__module__.startswith("pyarrow"):
        return data.take(rows)
    return [data[row] for row in rows] if isinstance(data, list | tuple) else data[rows]
