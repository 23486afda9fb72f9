"""Joining a sample sheet to a table by id, never by position."""

import re
import warnings
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from covey._errors import CoveyError, CoveyWarning
from covey._findings import Answer, Finding, done, question
from covey.data._raw import Layout, RawTable
from covey.data._wording import counted, folded, listing, quoted
from covey.data.columns._cells import categorical, is_number
from covey.data.columns._id_names import has_id_name
from covey.data.columns._roles import text_of
from covey.data.formats._file_names import is_file_name, samples_in
from covey.data.formats._genes import annotations, transposed

_COUNTER_NAME = re.compile(
    r"(?:(?:row|line|serial|seq|item|s|sl|sr|lfd)[\W_]*)?(?:n[or°º]?|num|number|#)\.?|"
    r"row|line|index|idx|obs|order|serial|seq|x|column \d+|unnamed: 0|\.\.\.1",
    re.IGNORECASE,
)
_JUDGED_COLUMNS = 20
_MOST_FILES = 10_000  # more are genes


@dataclass(frozen=True)
class _Key:
    """Cells that may be the ids: a column, the row names, or the header."""

    cells: pd.Series
    position: int | None = None
    is_header: bool = False

    @property
    def name(self) -> str:
        return str(self.cells.name)

    @cached_property
    def values(self) -> list[str]:
        return [cell for cell in self.cells.tolist() if cell]

    @cached_property
    def distinct(self) -> set[str]:
        return set(self.values)

    @cached_property
    def counts_rows(self) -> bool:
        if not all(cell.isdecimal() and len(cell) < 10 for cell in self.values):
            return False
        numbers = np.array(list(map(int, self.values)))
        return len(numbers) > 1 and numbers[0] <= 1 and bool((np.diff(numbers) == 1).all())

    @property
    def is_counter(self) -> bool:
        """Whether it numbers the rows of its own file, and so may say nothing of the samples."""
        return bool(_COUNTER_NAME.fullmatch(self.name)) and all(map(str.isdecimal, self.values))

    @property
    def has_words(self) -> bool:
        return not all(map(is_number, self.values))


def join(table: RawTable, sheet: RawTable, layout: Layout) -> RawTable:
    """Make `sheet` the table's annotations. A table whose header holds the ids is transposed."""
    ours, theirs = _table_keys(table, sheet, layout), _sheet_keys(sheet)
    if not ours:
        raise CoveyError(
            "The data has no column of ids to match with the sample sheet, and covey never joins "
            "by position. Add one, or name it with --id."
        )
    own, their = _best_pair(ours, theirs)
    if layout.ids is None and not table.transposed and (own.counts_rows or own.is_counter):
        ours += _serial_keys(table)
        own, their = _best_pair(ours, theirs)
    sample_of: dict[str, str] = {}
    if own.is_counter or not own.distinct & their.distinct:
        own, their, sample_of = _pair_by_files(ours, theirs) or (own, their, {})
    if sample_of:
        text = (
            "Samples are named by their files, and were paired with the sample sheet's "
            f"{quoted(their.name)} by the name inside each. To pair them otherwise, rename them."
        )
        table.findings.append(done("paired-by-file-names", text))
    elif not own.distinct & their.distinct:
        raise _mismatch(own.values, their.values, their.name)
    elif layout.ids is None and own.is_counter and own.counts_rows and their.counts_rows:
        table.findings.append(_doubt_about_counter(own, ours, theirs))
    if own.is_header:
        table = transposed(table, layout)
    elif own.position is not None:
        table.ids = own.cells
        table.ignored.add(own.position)
    assert table.ids is not None
    if sample_of:
        table.ids = table.ids.replace(sample_of)
        their = replace(their, cells=their.cells.replace(sample_of))

    columns = {sheet.names[at]: cells for at, cells in sheet.spelled(sheet.positions).items()}
    rows = _rows_by_id(table.ids.tolist(), their, list(columns.values()))
    # Row -1, for a sample that the sheet lacks, is the empty cell at the end.
    joined = {
        sheet.names[at]: np.append(columns[sheet.names[at]], "")[rows].tolist()
        for at in sheet.positions
    }
    table.annotations = annotations(joined, len(table))
    table.variables |= sheet.variables
    for position, at in enumerate(sheet.positions):
        if at in sheet.typed and sheet.typed[at].dtype == "category":  # in the file's order
            cells, values = table.annotations.texts.pop(position), sheet.typed[at].cat.categories
            table.annotations.typed[position] = categorical(cells, values.tolist())
    if their.position is not None:
        table.annotations.ignored.add(sheet.positions.index(their.position))
    table.findings += sheet.findings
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
    worded = {*table.texts, *table.typed}.intersection(table.positions[:_JUDGED_COLUMNS])
    distinct = {at for at in worded - {first} if text_of(table, at).nunique() > 0.9 * len(table)}
    positions = [
        at
        for at in table.positions
        if has_id_name(table.names[at]) or (at == first and is_first_id) or at in distinct
    ]
    keys = _row_name_keys(table) + [_Key(text_of(table, at), at) for at in positions]
    if keys or table.ids is None:
        header = [table.names[at] for at in table.positions[table.ids is None :]]
        listed = (cell for key in _sheet_keys(sheet) for cell in key.values)
        if keys or set(header).intersection(listed) or any(map(is_file_name, header[-1:])):
            keys.append(_Key(pd.Series(header), is_header=True))
    return keys


def _serial_keys(table: RawTable) -> list[_Key]:
    """The first columns of distinct whole numbers, which may be ids under any name."""
    positions = []
    for at in table.positions[:_JUDGED_COLUMNS]:
        if at not in table.texts and at not in table.typed:
            column = table.numbers[:, at]
            if (column == np.rint(column)).all() and len(np.unique(column)) == len(column):
                positions.append(at)
    table.spelled(positions)  # in one walk over the file
    return [_Key(text_of(table, at), at) for at in positions]


def _sheet_keys(sheet: RawTable) -> list[_Key]:
    sheet.spelled(sheet.positions)  # in one walk over the file
    keys = _row_name_keys(sheet) + [_Key(text_of(sheet, at), at) for at in sheet.positions]
    return [key for key in keys if len(set(key.values)) > len(sheet) / 2] or keys[:1]


def _best_pair(ours: list[_Key], theirs: list[_Key]) -> tuple[_Key, _Key]:
    return max(((a, b) for a in ours for b in theirs), key=lambda pair: _fit(*pair))


def _fit(own: _Key, their: _Key) -> tuple[int, ...]:
    """The merit of a pair of keys. Where none match, it picks the pair to show the user."""
    shared = own.distinct & their.distinct
    has_same_name = folded(own.name) == folded(their.name)
    # Any two columns of whole numbers share some by chance, and any two counters share all.
    is_distinct = len(their.distinct) == len(their.values)
    is_full = is_distinct and len(shared) >= 0.8 * min(len(own.distinct), len(their.values))
    is_telling = not all(map(is_number, shared)) or (
        is_full and not any(key.counts_rows or key.is_counter for key in (own, their))
    )
    return (
        bool(shared),
        is_telling,
        bool(shared) and (is_full or has_same_name),
        -own.is_counter - their.is_counter,
        has_same_name,
        len(shared),
        has_id_name(their.name),
        -abs(len(own.cells) - len(their.cells)),
    )


def _doubt_about_counter(own: _Key, ours: list[_Key], theirs: list[_Key]) -> Finding:
    """To join on the numbers of the rows is to join by position: refuse it beside real ids."""
    names = [
        next((key for key in keys if key.has_words and not key.is_header), None)
        for keys in (ours, theirs)
    ]
    if names[0] and names[1]:
        error = _mismatch(names[0].values, names[1].values, names[1].name)
        raise CoveyError(
            f"{error} If {quoted(own.name)} is an id and no count of the rows, say so with --id."
        )
    return question(
        "joined-on-counter",
        f"The data and the sample sheet share only {quoted(own.name)}, which counts the rows of "
        "both. Does a number mean the same sample in each? If either file was sorted and numbered "
        "afresh, give both a column of real ids.",
        Answer.of("It is the samples' id", ids=own.name),
        columns=[own.name],
    )


def _pair_by_files(
    ours: list[_Key], theirs: list[_Key]
) -> tuple[_Key, _Key, dict[str, str]] | None:
    """The keys of which one has files and the other their samples, and the sample of each file."""
    found = [
        (own, their, samples_in(files.values, samples.values))
        for own in ours
        for their in theirs
        for files, samples in ((own, their), (their, own))
        if not samples.is_counter and len(files.values) <= _MOST_FILES
    ]
    own, their, sample_of = max(
        found, key=lambda pair: len(set(pair[2].values())), default=(ours[0], theirs[0], {})
    )
    if len(set(sample_of.values())) < 2:
        return None
    first_file: dict[str, str] = {}
    for file, sample in sample_of.items():
        if first_file.setdefault(sample, file) != file:
            raise CoveyError(
                f"The files {listing([first_file[sample], file])} both bear the name of the "
                f"sample {quoted(sample)}. Add up a sample's lanes, or give each file its own row "
                "in the sample sheet, spelled as in the data."
            )
    return own, their, sample_of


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
