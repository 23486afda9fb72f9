"""The checks, in their order. Each does what the data decide, and asks or notes the rest."""

from dataclasses import replace
from typing import Any

import numpy as np

from covey._findings import done
from covey._outcome import outcome_of_file
from covey.data._dataset import Dataset
from covey.data._wording import counted
from covey.data.checks._afterwards import without_leaks
from covey.data.checks._batches import with_batches
from covey.data.checks._checked_table import Prepared
from covey.data.checks._distinct_values import Tally, days_of, tallies_of
from covey.data.checks._examination import Examination, strongest_genes
from covey.data.checks._grouping import without_identifiers
from covey.data.checks._identifiers import columns_to_check
from covey.data.checks._predictors import notes_on_types, with_clean_cells, with_usable_columns
from covey.data.checks._related_rows import noting_few_groups, with_related_rows
from covey.data.checks._target import with_clean_target


def prepare(
    dataset: Dataset, outcome: str | None = None, *, n_folds: int = 10, **options: Any
) -> Prepared:
    """Run every check. Questions are among the findings, and are not raised.

    Raises
    ------
    CoveyError
        If no honest estimate can be made from the table.
    """
    n_rows, dataset = len(dataset.X), with_clean_target(without_identifiers(dataset))
    assert dataset.y is not None
    dataset = dataset._take(np.flatnonzero(dataset.y.notna()))
    read = outcome_of_file(dataset, outcome, **options).from_file(dataset, **options)
    table = Prepared(**vars(dataset), outcome=read.outcome, labels=read.labels)
    table = table._take(np.flatnonzero(read.is_labelled)).noting(*read.findings)
    if n_unlabelled := n_rows - len(table.X):
        text = f"Left out for lack of a label: {counted(n_unlabelled, 'row')}."
        table = replace(table, n_unlabelled=n_unlabelled).noting(done("unlabelled", text))
    return examined(table, n_folds, options)


def examined(
    table: Prepared, n_folds: int, options: dict[str, Any], *, keeps_rows: bool = False
) -> Prepared:
    """The checks of the predictors, which a file and a table in memory share."""
    own_dates = table.X.loc[:, [dtype.kind == "M" for dtype in table.X.dtypes.tolist()]]
    table = with_clean_cells(with_usable_columns(table))
    table = with_related_rows(table, keeps_rows=keeps_rows)
    own_dates = own_dates.loc[table.X.index]
    table = with_batches(table, own_dates, options.get("batch") or ())
    if table.samples is None or not table.samples.are_batches_held_out:
        table = noting_few_groups(table)

    X, dropped = table.X, table._dropped
    columns = columns_to_check(X, list(strongest_genes(X, table.targets)))
    dates, unused, dropped_dates = days_of(own_dates), list[Tally](), list[Tally]()
    if dropped is not None:
        dropped_dates = days_of(dropped)
        unused = tallies_of(dropped.drop(columns=[own.name for own in dropped_dates]))
        unused = [own for own in unused if len(own.values) > 1]
    assert table.y is not None
    examination = Examination(
        columns + unused,
        table.labels,
        table.y.name,
        frozenset(own.name for own in columns) - table._kept,
        dates,
        table.aside,
        table.groups,
        n_folds,
        table.is_wide,
        options,
    )
    table = without_leaks(table, examination, dates + dropped_dates)
    left = [own for own in columns if own.name in examination.unsettled and own.name in table.X]
    return table.noting(*notes_on_types(left, is_wide=examination.is_wide))
