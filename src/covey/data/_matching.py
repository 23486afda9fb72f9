"""Reading a new file with a model's own columns and types."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey._findings import as_findings
from covey.data._dataset import Dataset
from covey.data._raw import Column, Layout, Place, RawTable, Source
from covey.data._wording import counted, folded, listing, quoted
from covey.data.checks._drift import drift_warnings
from covey.data.checks._identifiers import has_id_name
from covey.data.checks._spellings import loose_key
from covey.data.columns._cells import WrittenColumn, may_be_missing, to_categories
from covey.data.columns._counts import to_log_cpm
from covey.data.columns._covariates import sheet_positions
from covey.data.columns._dates import band_of
from covey.data.columns._non_features import BASELINE, Aside, columns_aside
from covey.data.columns._numeric import without_infinities
from covey.data.columns._roles import (
    assemble,
    is_none,
    labels_of,
    locate,
    positions_of,
    text_of,
    written,
)
from covey.data.columns._tick_boxes import is_ticks, tick_code
from covey.data.formats._genes import names_as_dates
from covey.data.formats._libsvm import PREFIX
from covey.data.formats._recognise import load
from covey.data.formats._visit_rows import join_visits_by

_TRUTH = {"true": 1.0, "false": 0.0}


@dataclass(frozen=True)
class Expected:
    """What a model takes.

    Attributes
    ----------
    names : list of str
        All its columns, in order. They are made up if not `is_named`.
    categories : dict
        The values of each nominal column, by name.
    used : frozenset of str
        The columns on which predictions depend. The others may be absent.
    recipe : dict
        The training table's `Dataset.recipe`, with its `describe_columns` as "columns".
    """

    names: list[str]
    categories: dict[str, list[Any]]
    used: frozenset[str]
    recipe: dict[str, Any]
    is_named: bool = True

    @classmethod
    def of(cls, model: Any) -> Self:
        """A model may have no recipe, and one fitted on an array has no names."""
        recipe = getattr(model, "recipe_", None) or {}
        if "columns" in recipe:
            names, categories = recipe["columns"]["names"], recipe["columns"]["categories"]
        else:
            numbered = [f"column {at + 1}" for at in range(model.schema_.n_columns)]
            names = list(getattr(model, "feature_names_in_", numbered))
            categories = {names[at]: values for at, values in model.schema_.categories.items()}
        is_named = "columns" in recipe or hasattr(model, "feature_names_in_")
        used = getattr(model, "used_features_", names) if is_named else names
        return cls(list(names), categories, frozenset(used), recipe, is_named)


def read_new(
    path: Source,
    expected: Expected,
    layout: Layout,
    *,
    target: str | None = None,
    drop: Sequence[Column] = (),
    log_cpm: bool = False,
    groups: str | None = None,
    aside: Aside | None = None,
    baseline: Expected | None = None,
) -> Dataset:
    """Every row of a file, in the model's columns, with whichever labels and ids it has.

    The columns of the model's `baseline` are set aside too, if the file has them all.
    """
    recipe = expected.recipe
    missing = [*recipe.get("missing", ()), *layout.missing]
    table = load(path, replace(layout, missing=missing), expected.used, recipe.get("missing", ()))
    target_at = _place(table, target, recipe.get("target"), "--target")
    ids_at = _place(table, layout.ids, recipe.get("ids"), "--id")
    is_ungrouped = is_none(table, groups)
    groups_at = None if is_ungrouped else _place(table, groups, recipe.get("groups"), "--groups")
    taken = positions_of(table, drop, "--drop")
    taken |= {at for home, at in filter(None, [target_at, ids_at]) if home is table}
    free = [position for position in table.positions if position not in taken]

    genes = recipe.get("log_cpm")
    if log_cpm and "log_cpm" in recipe and not genes:
        raise CoveyError("This model was fitted without --log-cpm. Leave the option out.")
    if log_cpm and not genes:
        genes = [name for name in expected.names if name not in expected.categories]
    names = list(dict.fromkeys([*expected.names, *(genes or ())]))
    needed = expected.used.union(genes or ())
    found = _by_name(table, free, names) if expected.is_named else _by_position(free, names)
    in_sheet = sheet_positions(table, [n for n in recipe.get("covariates", ()) if n not in found])
    present = found | in_sheet
    _check_present(table, [name for name in names if name in needed and name not in present], genes)

    has_empty_rows = False
    if key_at := _place(table, None, recipe.get("joined_by"), "--id"):
        used = [found[name] for name in needed if name in found]
        join_visits_by(*key_at, [*used, *([target_at[1]] if target_at else [])], missing)
    elif _settle_empty_lines(table):
        has_empty_rows = True
        _restore_empty_rows(table)
    _label_codes(table, recipe.get("value_labels", {}))

    set_aside = columns_aside(table, aside or {}, target_at, (), missing)
    if baseline and (own_columns := _baseline_columns(table, baseline, missing)) is not None:
        set_aside[BASELINE] = own_columns
    X = _typed_columns(table, names, found, needed, expected.categories, missing)
    _match_percentages(X, table, found, recipe)
    if in_sheet and (sheet := table.annotations) is not None:
        sheet.findings, own = table.findings, list(in_sheet)
        X[own] = _typed_columns(sheet, own, in_sheet, needed, expected.categories, missing)
    if genes:
        X = to_log_cpm(X, genes)[expected.names]
    X = without_infinities(X, table.findings)
    table.findings += drift_warnings(X, expected.used, recipe.get("columns"))

    y = labels_of(*target_at, missing) if target_at else None
    related = labels_of(*groups_at, missing).astype(object) if groups_at else None
    if not ids_at:
        extra = sorted(set(free) - set(found.values()))
        ids_at = next(((table, at) for at in extra if has_id_name(table.names[at])), None)
    ids = text_of(*ids_at) if ids_at else table.ids
    notes = as_findings(table.findings)
    return Dataset(
        X,
        y,
        related,
        ids,
        notes,
        {"has_empty_rows": has_empty_rows},
        aside=set_aside,
        _chosen_rows=table.chosen_rows,
    )


def _match_percentages(
    X: pd.DataFrame, table: RawTable, found: dict[str, int], recipe: dict[str, Any]
) -> None:
    """Make 0.55 of 55% where the model learnt fractions."""
    columns = recipe.get("columns") or {"names": []}
    for at, name in enumerate(columns["names"]):
        position = found.get(name)
        if position not in table.texts or name in columns["categories"]:
            continue
        is_percent = any("%" in cell for cell in table.texts[position])
        if is_percent and recipe.get("variables", {}).get(name, {}).get("unit") != "%":
            usual_high = columns["quantiles"][2][at]
            is_stored = position in table.stored_as_fractions
            if usual_high <= 1 or (is_stored and X[name].median() > 10 * usual_high):
                X[name] /= 100


def _baseline_columns(
    table: RawTable, baseline: Expected, missing: Sequence[str]
) -> pd.DataFrame | None:
    columns = []
    for name in baseline.names:
        if (place := _place(table, None, name, "--baseline")) is None:
            return None
        home, needed = place[0], frozenset([name])
        home.findings = table.findings
        columns.append(
            _typed_columns(home, [name], {name: place[1]}, needed, baseline.categories, missing)
        )
    return without_infinities(pd.concat(columns, axis=1), table.findings)


def _settle_empty_lines(table: RawTable) -> bool:
    """Whether any row is empty. Python on Windows often leaves an empty line after every row."""
    if len(table.lines) > 2 and len({line % 2 for line in table.lines}) == 1:
        table.empty_lines = [line for line in table.empty_lines if (line - table.lines[0]) % 2 == 0]
    return bool(table.empty_lines)


def _restore_empty_rows(table: RawTable) -> None:
    """Without them, the predictions below would stand beside other subjects' rows."""
    lines = np.array([*table.lines, *table.empty_lines])
    order = np.argsort(lines)
    table.findings.append(
        f"The file has {counted(len(table.empty_lines), 'empty row')}, from line "
        f"{min(table.empty_lines)}. Each gets a prediction, to keep the rows in step, but it rests "
        "on no values."
    )
    table.rearrange(np.where(order < len(table), order, -1)[:, None], lines[order].tolist())


def _label_codes(table: RawTable, value_labels: dict[str, dict[str, str]]) -> None:
    """Give bare codes, as SPSS exports them to CSV, the labels that they had in training."""
    for name, labels in value_labels.items():
        position = table.search(name)
        if position is not None and position not in table.coded:
            cells, codes = table.spelled([position])[position], list(labels)
            code_of = match_values(set(cells) - set(labels.values()), codes)
            named = [labels[codes[code_of[cell]]] if cell in code_of else cell for cell in cells]
            table.typed.pop(position, None)
            table.texts[position] = np.array(named, object)


def match_values(cells: Iterable[str], values: Sequence[Any]) -> dict[str, int]:
    """The position in `values` of each cell that is one of them, despite case and padding."""
    exact = {str(value): position for position, value in enumerate(values)}
    loose = defaultdict(list)
    for position, value in enumerate(values):
        loose[loose_key(value)].append(position)
    matched = {}
    for cell in cells:
        alike = [exact[cell]] if cell in exact else loose[loose_key(cell)]
        if len(alike) == 1:
            matched[cell] = alike[0]
    return matched


def _place(
    table: RawTable, asked: Column | None, remembered: str | None, option: str
) -> Place | None:
    """A column that the user asks for must exist. One that the model remembers need not."""
    if asked is not None:
        return locate(table, asked, option)
    for home in (table.annotations, table):
        if home is not None and remembered is not None:
            position = home.search(remembered)
            if position is None and home is table.annotations:  # of a two-channel array
                position = home.search(f"{remembered}:ch1")
            if position is not None:
                return home, position
    return None


def _by_name(table: RawTable, free: list[int], names: list[str]) -> dict[str, int]:
    exact = {table.names[position]: position for position in free}
    found = {name: exact.pop(name) for name in names if name in exact}
    if twice := [name for name in table.repeated if name in found and f"{name}.1" not in found]:
        raise CoveyError(
            f"Several columns are named {listing(twice)}, and the model has one. Keep just it."
        )
    offered, wanted = defaultdict(list), defaultdict(list)
    for name, position in exact.items():
        offered[folded(name)].append(position)
    for name in names:
        if name not in found:
            wanted[folded(name)].append(name)
    for key, alike in wanted.items():
        if len(alike) == len(offered[key]) == 1:
            found[alike[0]] = offered[key][0]
    return found


def _by_position(free: list[int], names: list[str]) -> dict[str, int]:
    if len(free) != len(names):
        raise CoveyError(
            f"The model was fitted on {counted(len(names), 'column')} without names, so they are "
            f"taken in order, but the file has {len(free):,}. Name those that are not features "
            "with --target, --id or --drop."
        )
    return dict(zip(names, free, strict=True))


def _is_omitted_zero(table: RawTable, name: str) -> bool:
    return table.omits_zeros and name.startswith(PREFIX)


def _check_present(table: RawTable, absent: list[str], genes: list[str] | None) -> None:
    absent = [name for name in absent if not _is_omitted_zero(table, name)]
    if absent:
        why = " (log-CPM sums over every gene of the training file)" if genes else ""
        dates = names_as_dates(table)
        cause = f" A spreadsheet seems to have made dates of genes: {listing(dates)}." * bool(dates)
        raise CoveyError(
            f"The file lacks {counted(len(absent), 'column')} that the model uses{why}: "
            f"{listing(absent, 30)}. Add or rename them. The file has {listing(table.names)}."
            f"{cause}"
        )


def _typed_columns(
    table: RawTable,
    names: list[str],
    found: dict[str, int],
    needed: frozenset[str],
    categories: dict[str, list[Any]],
    missing: Sequence[str],
) -> pd.DataFrame:
    numbers = table.numbers.take([found.get(name, 0) for name in names], axis=1)
    spelled = table.spelled(found[name] for name in categories if name in found)
    nominal = {}
    for column, name in enumerate(names):
        position = found.get(name)
        if name in categories:
            is_read = position is not None and name in needed
            cells = spelled[found[name]] if is_read else np.full(len(table), "", object)
            if position in table.coded and not match_values(set(cells), categories[name]):
                cells = table.coded[position][0] if is_read else cells  # it learnt the bare codes
            nominal[column] = _as_categories(name, cells, categories[name], missing, table.findings)
        elif position is None:
            numbers[:, column] = 0 if _is_omitted_zero(table, name) else np.nan
        elif position in table.texts or position in table.typed:
            numbers[:, column] = _as_numbers(table, position, missing) if name in needed else np.nan
    return assemble(numbers, list(range(len(names))), nominal, names)


def _as_numbers(table: RawTable, position: int, missing: Sequence[str]) -> np.ndarray:
    if position in table.coded:  # the model learnt the bare codes
        codes = table.coded[position][0]
        return WrittenColumn(table.names[position], codes, table.lines, ".", missing).to_numbers()
    if position in table.counted_dates:  # the model learnt the count
        return table.numbers[:, position]
    column = written(table, position, missing, holds_numbers=True)
    words = [cell.lower() for cell in column.cells[column.is_word]]
    if not set(words) <= set(_TRUTH):
        return column.to_numbers()
    # A DataFrame's booleans are numbers to a model, and words once saved.
    column.numbers[column.is_word] = [_TRUTH[word] for word in words]
    column.check_mark()
    return column.numbers


def _as_categories(
    name: str, cells: np.ndarray, values: list[Any], missing: Sequence[str], warnings: list[str]
) -> pd.Series:
    present = to_categories(cells, missing).cat.categories
    code_of = {
        cell: code
        for cell, code in match_values(set(cells) - {"", *missing}, values).items()
        # NA is not the category Na in another letter case.
        if cell in present or cell == values[code] or not may_be_missing(cell)
    }
    bands = {cell: band for cell in set(present) - set(code_of) if (band := band_of(cell))}
    code_of |= {cell: values.index(band) for cell, band in bands.items() if band in values}
    if is_ticks(values):
        code_of |= {cell: 0 for cell in set(cells) if cell not in present}
        code_of |= {cell: code for cell in present if (code := tick_code(cell)) is not None}
    unseen = [cell for cell in present if cell not in code_of]
    if unseen:
        warnings.append(
            f"Column {quoted(name)} has values that the model has not seen, which are treated as "
            f"missing: {listing(unseen, 10)}. If they are misspelt, use {listing(values, 10)}."
        )
    codes = np.array([code_of.get(cell, -1) for cell in cells], np.int64)
    return pd.Series(pd.Categorical.from_codes(codes, values))
