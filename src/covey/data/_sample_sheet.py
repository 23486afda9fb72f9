"""Joining a sample sheet to a table by id, never by position."""

import warnings
from dataclasses import dataclass

import numpy as np
import pandas as pd

from covey._errors import CoveyError, CoveyWarning
from covey.data._genes import annotations, transposed
from covey.data._identifiers import has_id_name
from covey.data._raw import Layout, RawTable
from covey.data._roles import text_of
from covey.data._wording import counted, folded, listing, quoted


@dataclass(frozen=True)
class _Key:
    """Cells that may be the ids: a column, the row names, or the header."""

    cells: pd.Series
    position: int | None = None
    is_header: bool = False

    @property
    def name(self) -> str:
        return str(self.cells.name)

    @property
    def values(self) -> list[str]:
        return [cell for cell in self.cells.tolist() if cell]


def join(table: RawTable, sheet: RawTable, layout: Layout) -> RawTable:
    """Make `sheet` the table's annotations. A table whose header holds the ids is transposed."""
    ours, theirs = _table_keys(table, sheet, layout), _sheet_keys(sheet)
    if not ours:
        raise CoveyError(
            "The data has no column of ids to match with the sample sheet, and covey never joins "
            "by position. Add one, or name it with --id."
        )
    own, their = max(((a, b) for a in ours for b in theirs), key=lambda pair: _fit(*pair))
    if not set(own.values) & set(their.values):
        raise _mismatch(own.values, their.values, their.name)
    if own.is_header:
        table = transposed(table, layout)
    elif own.position is not None:
        table.ids = own.cells
        table.ignored.add(own.position)
    assert table.ids is not None

    columns = {sheet.names[at]: cells for at, cells in sheet.spelled(sheet.positions).items()}
    rows = _rows_by_id(table.ids.tolist(), their, list(columns.values()))
    # Row -1, for a sample that the sheet lacks, is the empty cell at the end.
    joined = {
        sheet.names[at]: np.append(columns[sheet.names[at]], "")[rows].tolist()
        for at in sheet.positions
    }
    table.annotations = annotations(joined, len(table))
    if their.position is not None:
        table.annotations.ignored.add(sheet.positions.index(their.position))
    table.warnings += sheet.warnings
    return table


def _row_name_keys(table: RawTable) -> list[_Key]:
    """The row names, unless they only count the rows: to match those is to join by position."""
    if table.ids is None:
        return []
    counts = [[str(row + start) for row in range(len(table))] for start in (0, 1)]
    is_count = not table.transposed and table.ids.tolist() in counts
    return [] if is_count else [_Key(table.ids)]


def _table_keys(table: RawTable, sheet: RawTable, layout: Layout) -> list[_Key]:
    if table.transposed:
        return _row_name_keys(table)
    named = table.search(layout.ids) if isinstance(layout.ids, str) else None
    if named is not None:
        return [_Key(text_of(table, named), named)]
    first = table.positions[0]
    is_first_id = (
        first in table.texts or first in table.typed or sheet.search(table.names[first]) is not None
    )
    positions = [
        at
        for at in table.positions
        if has_id_name(table.names[at]) or (at == first and is_first_id)
    ]
    keys = _row_name_keys(table) + [_Key(text_of(table, at), at) for at in positions]
    if keys or table.ids is None:
        header = [table.names[at] for at in table.positions[table.ids is None :]]
        if keys or set(header) & {cell for key in _sheet_keys(sheet) for cell in key.values}:
            keys.append(_Key(pd.Series(header), is_header=True))
    return keys


def _sheet_keys(sheet: RawTable) -> list[_Key]:
    sheet.spelled(sheet.positions)  # in one walk over the file
    keys = _row_name_keys(sheet) + [_Key(text_of(sheet, at), at) for at in sheet.positions]
    return [key for key in keys if len(set(key.values)) > len(sheet) / 2] or keys[:1]


def _fit(own: _Key, their: _Key) -> tuple[bool, bool, int, bool, int]:
    """The merit of a pair of keys. Where none match, it picks the pair to show the user."""
    n_shared = len(set(own.values) & set(their.values))
    has_same_name = folded(own.name) == folded(their.name)
    gap = abs(len(own.cells) - len(their.cells))
    return n_shared > 0, has_same_name, n_shared, has_id_name(their.name), -gap


def _rows_by_id(ids: list[str], key: _Key, columns: list[np.ndarray]) -> list[int]:
    row_of: dict[str, int] = {}
    for row, cell in enumerate(key.cells):
        first = row_of.setdefault(cell, row) if cell else row
        if any(column[first] != column[row] for column in columns):
            raise CoveyError(
                f"The sample sheet has different rows for the id {quoted(cell)} in its column "
                f"{quoted(key.name)}. Keep one row for each sample."
            )
    known = set(ids)
    unlisted = [cell for cell in dict.fromkeys(ids) if cell not in row_of]
    unused = [cell for cell in row_of if cell not in known]
    if unlisted and unused:
        raise _mismatch(unlisted, unused, key.name)
    # These quote ids, so they are for the screen, and not among the warnings kept in reports.
    if unlisted:
        text = f"The sample sheet lacks {listing(unlisted)}. Add them to give them a label."
        warnings.warn(text, CoveyWarning, stacklevel=5)
    if unused:
        text = f"The data lacks {listing(unused)} of the sample sheet. Check that this is meant."
        warnings.warn(text, CoveyWarning, stacklevel=5)
    return [row_of.get(cell, -1) for cell in ids]


def _mismatch(ours: list[str], theirs: list[str], column: str) -> CoveyError:
    return CoveyError(
        f"The ids do not match. The data has {counted(len(ours), 'id')} that the sample sheet "
        f"lacks: {listing(sorted(ours), 4)}. The sheet's column {quoted(column)} has "
        f"{counted(len(theirs), 'id')} that the data lacks: {listing(sorted(theirs), 4)}. Spell "
        "them alike in both files; covey never joins by position."
    )
