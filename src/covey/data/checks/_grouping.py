"""Giving a file's rows their ids and, unless the user has, their groups."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._findings import Answer, Finding, done
from covey.data._dataset import Dataset
from covey.data._raw import RawTable, spell
from covey.data._wording import listing, quoted
from covey.data.checks._distinct_values import Tally
from covey.data.checks._identifiers import columns_to_check, find_identifiers
from covey.data.checks._subjects import STEM, find_stems, find_subjects
from covey.data.columns._dates import as_dates
from covey.data.columns._numeric import MANY_COLUMNS
from covey.data.columns._roles import groups_of, locate, text_of


def stem_asked(table: RawTable, groups: Any) -> pd.Series | None:
    """The column of ids, if `groups` is "stem:" and its name."""
    if not str(groups).startswith(STEM) or table.search(groups) is not None:
        return None
    name = groups.removeprefix(STEM)
    is_row_names = table.ids is not None and table.ids.name == name
    return table.ids if is_row_names else text_of(*locate(table, name, "--groups"))


def facts_of(
    table: RawTable, unused: Collection[int], y: pd.Series | None
) -> tuple[list[pd.Series], list[pd.Series]]:
    """What else is known of the rows: the `unused` columns, and those of any sample sheet."""
    sheet = table.annotations
    facts = [] if sheet is None else [groups_of(sheet, at, (), []) for at in sheet.positions]
    return (
        _typed(groups_of(table, at, (), []) for at in sorted(unused)[:MANY_COLUMNS]),
        _typed(own for own in facts[:MANY_COLUMNS] if y is None or own.name != y.name),
    )


def identified(dataset: Dataset, table: RawTable, dropped: Collection[int], groups: Any) -> Dataset:
    """Take the identifiers out of the features, and let one that repeats give the groups.

    The `dropped` columns of `table` may name the subjects too, as may those of its sample sheet.
    `groups` is the user's option.
    """
    X, ids, y = dataset.X, dataset.ids, dataset.y
    is_matrix, sheet = table.transposed or table.omits_zeros, table.annotations
    columns = columns_to_check(X)
    kept = dataset._kept.union(X.columns) if is_matrix else dataset._kept
    found = [] if table.as_declared else find_identifiers(columns, kept)
    labels = None if y is None else y.cat.codes.to_numpy(np.intp)
    unused, facts = facts_of(table, dropped, y)

    subjects = None
    if groups is None:
        # An id with blanks may be written only on each subject's first row.
        gapped = [c.name for c in columns if c.name in found and c.n_present < len(X)]
        filled = _typed(groups_of(table, table.names.index(name), (), []) for name in gapped)
        named = _typed(own for own in (ids, table.ids) if own is not None)
        others = [_tally(own) for own in named + facts + filled + unused if own.dtype.kind != "M"]
        subjects = find_subjects(columns, others, labels, ids=[o.name for o in named], kept=kept)
    elif (stemmed := stem_asked(table, groups)) is not None:
        subjects = find_stems(_tally(_typed([stemmed])[0]), columns, labels)
        if subjects is None:
            raise CoveyError(
                f"The values of {quoted(stemmed.name)} share no stem, as P01_V1 and P01_V2 do. Put "
                "the subject in a column of its own, and name that with --groups."
            )

    recipe = dict(dataset.recipe)
    if subjects is not None and subjects.is_certain:
        name = subjects.groups.name
        dataset = replace(dataset, groups=subjects.groups.as_text().set_axis(X.index))
        if name in X and name not in found and subjects.is_id and not table.as_declared:
            found.append(name)
        if subjects.is_id and not subjects.partial:
            recipe["groups"] = name
    dataset = dataset.noting(*_left_out(found), *([subjects.finding] if subjects else []))

    if ids is None and found and (table.ids is None or sheet is None):
        ids = text_of(table, table.names.index(found[0]))
    ids = table.ids if ids is None else ids
    return replace(
        dataset,
        X=X.drop(columns=found) if found else X,
        ids=ids,
        recipe=recipe | {"ids": None if ids is None else ids.name},
        _is_without_ids=not table.as_declared,
        _is_matrix=is_matrix,
        _dropped=pd.concat(unused, axis=1) if unused else None,
        _sheet=pd.concat(facts, axis=1) if facts else None,
    )


def without_identifiers(dataset: Dataset) -> Dataset:
    """For a table whose reader has left them in, as it does where a file declares its features."""
    X, ids, groups = dataset.X, dataset.ids, dataset.groups
    if dataset._is_without_ids:
        return dataset
    found = find_identifiers(columns_to_check(X), dataset._kept)
    if groups is not None and groups.name in X and groups.name not in {*dataset._kept, *found}:
        found.append(groups.name)
    if not found:
        return dataset
    ids = X[found[0]].astype(object).map(spell) if ids is None else ids
    recipe = dataset.recipe | {"ids": ids.name}
    return replace(dataset, X=X.drop(columns=found), ids=ids, recipe=recipe).noting(
        *_left_out(found)
    )


def _left_out(names: list[Any]) -> list[Finding]:
    overrule = Answer.of("If it is a real feature", keep=names[:1])
    found = done(
        "identifier", f"Left out as identifiers: {listing(names)}.", overrule, columns=names
    )
    return [found] if names else []


def _typed(columns: Iterable[pd.Series]) -> list[pd.Series]:
    """Text as numbers or dates where it holds them, so that each is judged as what it is."""
    typed = []
    for column in columns:
        cells = column.astype(object).where(column != "")
        numbers = pd.to_numeric(cells, errors="coerce").astype(np.float64)
        cells = numbers if (numbers.abs() < 2**53).sum() == cells.count() else cells
        dates = as_dates(cells)
        typed.append(cells if dates is None else dates)
    return typed


def _tally(column: pd.Series) -> Tally:
    return Tally.of(column.name, column.to_numpy())
