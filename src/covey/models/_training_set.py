"""A task as numbers, its inner folds, and what fitting on it gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey.data import Task, as_pandas, group_codes
from covey.folds import HeldOut, Memo, Split, groups_argument, make_splits, stratified_sample
from covey.learners import Table, TableClassifier
from covey.models._description import InnerFolds
from covey.models._family import Shape

# Settings are compared on at most so many rows on each side of an inner split.
MAX_TUNING_ROWS = 2500


@dataclass(frozen=True)
class TrainingSet:
    """`classes` and `groups` are numbered afresh, so a fold is fitted like a table of its own.

    `encode` turns further rows into numbers, as those of `table` were. `covariates` are the columns
    that every model keeps, and that no penalty shrinks.
    """

    task: Task
    table: Table
    classes: np.ndarray
    groups: np.ndarray | None
    seed: int
    encode: Callable[[Any], np.ndarray]
    covariates: tuple[int, ...] = ()

    def inner_splits(self, cv: Any, small_table_folds: int = 5) -> list[Split]:
        """Those of `cv`. By default more rows get fewer folds, which then estimate as well."""
        labels, seed = self.table.labels, self.seed
        if cv is not None:
            return make_splits(cv, labels, self.groups, seed, given=self.task.as_given)
        n_folds = small_table_folds if len(labels) <= 1000 else 5 if len(labels) <= 3000 else 3
        return [
            Split(*(stratified_sample(side, labels, MAX_TUNING_ROWS, seed) for side in split))
            for split in make_splits(n_folds, labels, self.groups, seed)
        ]

    def inner_design(self, splits: Sequence[Split], shape: Shape) -> InnerFolds:
        grouped = self.groups is not None
        return InnerFolds(n_folds=len(splits), grouped=grouped, selection=shape.gene_score)

    def held_out(
        self, splits: Sequence[Split], shape: Shape, memo: Memo | None = None, **options: Any
    ) -> HeldOut:
        options |= {"gene_score": shape.gene_score, "seed": self.seed, "memo": memo or Memo()}
        return HeldOut(self.table, self.groups, splits, covariates=self.covariates, **options)

    @property
    def for_estimators(self) -> Task:
        """The task for parts that do their own encoding. Only a DataFrame stays as it was."""
        X = self.task.X if isinstance(self.task.X, pd.DataFrame) else self.table.values
        outcome = self.task.outcome.among(self.task.labels)[0]
        return replace(
            self.task, X=X, outcome=outcome, labels=self.table.labels, groups=self.groups
        )

    def with_unlabelled(self, X: Any) -> Self:
        """Add rows at the end, to be predicted. Their label is 0, and must not be read."""
        values = np.vstack([self.table.values, self.encode(X)])
        labels = np.pad(self.table.labels, (0, len(values) - len(self.table)))
        return replace(self, table=replace(self.table, values=values, labels=labels))


class TaskClassifier(TableClassifier):
    """A classifier whose ``fit`` starts from a task."""

    def _read_task(self, task: Task, seed: int) -> TrainingSet:
        task = replace(task, X=as_pandas(task.X))
        table = self._read_training(task.X, task.y)
        if table.n_classes < 2:
            raise CoveyError("A classifier needs at least two classes, but y has one class.")
        groups = group_codes(task.groups, len(table))
        return TrainingSet(task, table, self.classes_, groups, seed, self._read_rows)


def training_set(task: Task, seed: int = 0) -> TrainingSet:
    """The task as covey's classifiers read it. What they cannot read is refused."""
    return TaskClassifier()._read_task(task, seed)


def fitted_on(task: Task, estimator: Any) -> Any:
    """`estimator` itself, after its own ``fit``, which gets the groups if it takes them."""
    X, y, groups = task.as_given
    estimator.fit(X, y, **groups_argument(estimator, groups))
    return estimator


class InnerProbabilities(NamedTuple):
    """Probabilities for the training rows that the inner folds held out, and their labels."""

    probabilities: np.ndarray
    labels: np.ndarray


class Learned(NamedTuple):
    """A classifier's fitted attributes by name, all but its decision rule.

    `inner` is a function, as a model that tunes nothing has to be cross-validated for it.
    """

    attributes: dict[str, Any]
    inner: Callable[[], InnerProbabilities]
