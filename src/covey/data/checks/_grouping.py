"""Giving a file's rows their ids and, unless the user has, their groups."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from covey._findings import as_findings
from covey.data._dataset import Dataset
from covey.data._raw import RawTable
from covey.data._wording import FOR_COMMAND
from covey.data.checks._distinct_values import Tally
from covey.data.checks._identifiers import columns_to_check, find_identifiers, identifier_warning
from covey.data.checks._subjects import find_subjects
from covey.data.columns._numeric import MANY_COLUMNS
from covey.data.columns._roles import groups_of, text_of


def identified(
    dataset: Dataset, table: RawTable, dropped: Collection[int], *, infers_groups: bool
) -> Dataset:
    """Take the identifiers out of the features, and let one that repeats give the groups.

    The `dropped` columns of `table` may name the subjects too, as may those of its sample sheet.
    """
    X, ids, groups, warnings = dataset.X, dataset.ids, dataset.groups, list(dataset.findings)
    columns = columns_to_check(X)
    found = [] if table.as_declared else find_identifiers(columns, dataset._kept)
    subjects = None
    if infers_groups:
        # An id with blanks may be written only on each subject's first row.
        gapped = [c.name for c in columns if c.name in found and c.n_present < len(X)]
        places = [(table, at) for at in [*map(table.names.index, gapped), *sorted(dropped)]]
        if (sheet := table.annotations) is not None:
            places = [(sheet, at) for at in sheet.positions] + places
        named, y = [own for own in (ids, table.ids) if own is not None], dataset.y
        others = [groups_of(*place, (), []) for place in places[:MANY_COLUMNS]]
        others = [own for own in others if y is None or own.name != y.name]
        subjects = find_subjects(
            columns,
            [_tally(own) for own in named + others],
            None if y is None else y.cat.codes.to_numpy(np.intp),
            ids=[own.name for own in named],
            kept=dataset._kept,
        )

    if subjects is not None and subjects.is_certain:
        name = subjects.groups.name
        groups = subjects.groups.as_text().set_axis(X.index)
        warnings.append(
            f"{subjects.rows} were taken as one subject's and stay in one fold: {subjects.count}. "
            "Name another column with --groups; or if the rows are unrelated, give --groups none."
        )
        if name in X and not table.as_declared:
            found = list(dict.fromkeys([*found, name]))
    elif subjects is not None:
        warnings.append(subjects.doubt(FOR_COMMAND))
    if found:
        warnings.insert(len(dataset.findings), identifier_warning(found))

    if ids is None and found and (table.ids is None or table.annotations is None):
        ids = text_of(table, table.names.index(found[0]))
    ids = table.ids if ids is None else ids
    recipe = dataset.recipe | {"ids": None if ids is None else ids.name}
    if subjects is not None and subjects.is_certain and not subjects.partial:
        recipe["groups"] = subjects.groups.name
    X = X.drop(columns=found) if found else X
    parts = {"X": X, "ids": ids, "groups": groups, "_is_without_ids": not table.as_declared}
    return replace(dataset, **parts, findings=as_findings(warnings), recipe=recipe)


def _tally(column: pd.Series) -> Tally:
    """Numbers stay numbers, so that a measurement in a sample sheet is judged as one."""
    cells = column.astype(object).where(column != "")
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(np.float64)
    is_numbers = np.count_nonzero(np.abs(numbers) < 2**53) == cells.count()
    return Tally.of(column.name, numbers if is_numbers else cells.to_numpy())
