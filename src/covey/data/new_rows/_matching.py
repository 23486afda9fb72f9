"""A new table's columns under a model's own names, types and transforms."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from covey._errors import CoveyError
from covey.data._raw import RawTable
from covey.data._wording import counted, folded, listing
from covey.data.checks._spellings import loose_key
from covey.data.columns._cells import WrittenColumn, is_non_answer, may_be_missing, to_categories
from covey.data.columns._counts import is_log_cpm, to_log_cpm
from covey.data.columns._covariates import sheet_positions
from covey.data.columns._dates import band_of
from covey.data.columns._numeric import without_infinities
from covey.data.columns._roles import assemble, written
from covey.data.columns._tick_boxes import is_ticks, tick_code
from covey.data.formats._libsvm import PREFIX
from covey.data.new_rows._absent import stand_ins
from covey.data.new_rows._expected import Expected

_TRUTH = {"true": 1.0, "false": 0.0}


def find_columns(table: RawTable, free: list[int], expected: Expected) -> dict[str, int]:
    """The position, among those that are `free`, of each of the model's columns that is there."""
    names = expected.inputs
    return _by_name(table, free, names) if expected.is_named else _by_position(free, names)


def features_for(
    table: RawTable,
    found: dict[str, int],
    expected: Expected,
    missing: Sequence[str],
    blanked: Collection[str] = (),
) -> pd.DataFrame:
    """The model's columns as its training table had them. The user wants those `blanked` empty."""
    recipe, names, categories = expected.recipe, expected.inputs, expected.categories
    genes = recipe.get("log_cpm") or []
    needed = expected.used.union(genes)
    wanted = [name for name in recipe.get("covariates", ()) if name not in {*found, *blanked}]
    in_sheet = sheet_positions(table, wanted)
    label_codes(table, recipe.get("value_labels", {}))
    X = typed_columns(table, names, found, needed, categories, missing)
    _match_percentages(X, table, found, recipe)
    if in_sheet and (sheet := table.annotations) is not None:
        sheet.findings = table.findings
        X[wanted] = typed_columns(sheet, wanted, in_sheet, needed, categories, missing)
    present = {*found, *in_sheet, *blanked}
    absent = [name for name in names if name not in present and not _is_omitted_zero(table, name)]
    if genes and is_log_cpm(X[genes], is_whole=not absent):
        genes = []
    values = stand_ins(table, X, absent, expected, genes)
    X = to_log_cpm(X, genes) if genes else X
    X = X if len(names) == len(expected.names) else X[expected.names]
    if values:
        X = X.drop(columns=list(values)).join(pd.DataFrame(values, X.index))[expected.names]
    return without_infinities(X, table.findings)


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


def label_codes(table: RawTable, value_labels: dict[str, dict[str, str]]) -> None:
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


def _by_name(table: RawTable, free: list[int], names: list[str]) -> dict[str, int]:
    exact = {table.names[position]: position for position in free}
    found = {name: exact.pop(name) for name in names if name in exact}
    if twice := [name for name in table.repeated if name in found and f"{name}.1" not in found]:
        raise CoveyError(
            f"Several columns are named {listing(twice)}, and the model has one. Keep just it."
        )
    offered, wanted = defaultdict(list), defaultdict(list)
    for name, position in exact.items():
        offered[_key(name)].append(position)
    for name in names:
        if name not in found:
            wanted[_key(name)].append(name)
    for key, alike in wanted.items():
        if len(alike) == len(offered[key]) == 1:
            found[alike[0]] = offered[key][0]
    return found


def _key(name: str) -> str:
    """Another search may add proteins to a group, and another table may spell out a lineage."""
    return folded(name.rpartition("|")[2] if "|s__" in name else name.partition(";")[0])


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


def typed_columns(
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
            nominal[column] = _as_categories(cells, categories[name], missing)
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


def _as_categories(cells: np.ndarray, values: list[Any], missing: Sequence[str]) -> pd.Series:
    """The model's `values`, and after them those that it does not know."""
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
    unseen = [cell for cell in present if cell not in code_of and not is_non_answer(cell)]
    code_of |= {cell: code for code, cell in enumerate(unseen, len(values))}
    codes = np.array([code_of.get(cell, -1) for cell in cells], np.int64)
    return pd.Series(pd.Categorical.from_codes(codes, [*values, *unseen]))
