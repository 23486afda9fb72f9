"""A task: what every fit and every assessment starts from, however the table arrived."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse

from covey._errors import CoveyError
from covey._findings import Finding, as_findings, ask
from covey.data._dataset import Dataset
from covey.data._in_memory import as_read, doubts_in_memory, recipe_of
from covey.data.checks._prepare import prepare
from covey.data.columns._labels import encode_labels, positive_class
from covey.data.columns._population import describe_columns


@dataclass(frozen=True, eq=False, repr=False)
class Task:
    """A labelled table that has been checked. Build it with :func:`make_task` or :func:`task_of`.

    Attributes
    ----------
    X : any table with `len(self)` rows
        As the user gave it, for estimators that do their own encoding.
    y : Series or ndarray
        The labels as an estimator's ``fit`` gets them.
    classes, labels : ndarray
        The sorted classes, and each row's position among them.
    positive : int or None
        A position in `classes`; None unless there are two.
    groups : ndarray or None
        Each row's group, as a number.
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
    classes: np.ndarray
    labels: np.ndarray
    positive: int | None
    groups: np.ndarray | None = None
    ids: pd.Series | None = None
    recipe: dict[str, Any] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    own_groups: Any = None
    n_unlabelled: int = 0  # rows of the file that were left out

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def positive_label(self) -> Any:
        return None if self.positive is None else self.classes.tolist()[self.positive]

    @property
    def class_sizes(self) -> dict[str, int]:
        counts = np.bincount(self.labels, minlength=len(self.classes)).tolist()
        return dict(zip(map(str, self.classes), counts, strict=True))

    @property
    def index(self) -> pd.Index:
        return self.X.index if isinstance(self.X, pd.DataFrame) else pd.RangeIndex(len(self))

    @property
    def feature_names(self) -> list[Any]:
        """The columns' names, or else their positions."""
        if hasattr(self.X, "columns"):  # in an Arrow table, those are the cells
            return list(getattr(self.X, "column_names", self.X.columns))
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
        return self.recipe | {"columns": describe_columns(frame)}

    def take(self, rows: np.ndarray) -> Self:
        """Some of the rows. Classes and groups keep their numbers, and nothing is checked again."""
        parts = ("X", "y", "labels", "groups", "ids", "own_groups")
        return replace(self, **{part: take_rows(getattr(self, part), rows) for part in parts})

    def with_labels_of(self, rows: np.ndarray) -> Self:
        """The same table, in which each row has the label of the one that `rows` names."""
        return replace(self, y=take_rows(self.y, rows), labels=self.labels[rows])


def make_task(
    X: Any, y: Any, groups: Any = None, positive: Any = None, *, by_accuracy: bool = True
) -> Task:
    """The task of a table in memory. A frame is checked, but is used as it is given."""
    task = _task(X, y, groups, positive)
    labels = pd.Categorical.from_codes(task.labels, task.classes)
    target = pd.Series(labels, name=getattr(y, "name", None))
    findings = doubts_in_memory(X, y, target, groups, task.groups, by_accuracy)
    return replace(task, recipe=recipe_of(X), findings=as_findings(findings), own_groups=groups)


def task_of(
    dataset: Dataset, positive: Any = None, *, n_folds: int = 10, by_accuracy: bool = True
) -> Task:
    """The task of a file: its labelled rows and its usable columns."""
    ready = prepare(dataset, n_folds=n_folds, by_accuracy=by_accuracy)
    ask(ready.findings)
    task = _task(ready.X, ready.y, ready.groups, positive, ready.findings)
    n_unlabelled = len(dataset.X) - len(task)
    return replace(task, ids=ready.ids, recipe=ready.recipe, n_unlabelled=n_unlabelled)


def _task(X: Any, y: Any, groups: Any, positive: Any, findings: Sequence[Finding] = ()) -> Task:
    X = X.tocsr() if sparse.issparse(X) else X
    classes, labels = encode_labels(y, X.shape[0] if hasattr(X, "shape") else len(X))
    if len(classes) < 2:
        raise CoveyError("A classifier needs at least two classes, but y has one class.")
    # The classic learners break ties by the order of declared categories, so those stay.
    is_categorical = isinstance(getattr(y, "dtype", None), pd.CategoricalDtype)
    return Task(
        X,
        pd.Series(y) if is_categorical else classes[labels],
        classes,
        labels,
        positive_class(classes, labels, positive),
        group_codes(groups, len(labels)),
        findings=tuple(findings),
    )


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
