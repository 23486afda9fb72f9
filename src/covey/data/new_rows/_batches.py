"""The batches of a validation, which flatter a finished model as they would a new one."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from covey._findings import ask
from covey.data._dataset import Dataset
from covey.data._task import Task, group_codes
from covey.data.checks._batches import with_batches
from covey.data.checks._checked_table import Prepared


def within_batches(task: Task, dataset: Dataset, named: Sequence[str]) -> Task:
    """The `task` that was made of `dataset`, with the batches that are `named` or found there."""
    rows = dataset._take(dataset.X.index.get_indexer(task.index))
    groups = None if task.groups is None else pd.Series(task.groups, task.index, name="groups")
    X, unused = rows.X, rows._dropped
    if unused is not None:  # the model's table has blanks in their place
        X = pd.concat([X.drop(columns=unused.columns, errors="ignore"), unused], axis=1)
    rows = replace(rows, X=X, _dropped=None, groups=groups, findings=())
    table = Prepared(**vars(rows), outcome=task.outcome, labels=task.labels)
    table = with_batches(table, X.iloc[:, :0], named)
    ask(table.findings)
    return replace(
        task,
        groups=group_codes(table.groups, len(task)),
        batches=table.batches,
        samples=table.samples,
        findings=(*task.findings, *table.findings),
    )
